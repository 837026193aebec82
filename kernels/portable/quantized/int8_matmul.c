/* The product of two batches of int8 matrices. */
#include "../drivers/checks.h"
#include "drivers/int8_plain.h"
#include "pteron/operators.h"

/* One matrix of a batch. */
static pt_tensor matrix(const pt_tensor *batch, size_t index) {
    pt_tensor view = *batch;
    view.sizes[0] = 1;
    if (view.data) view.data = (int8_t *)view.data + index * (size_t)view.strides[0];
    return view;
}

void pt_op_int8_matmul(pt_context *ctx, const pt_int8_matmul_args *a) {
    const int terms = a->transposed ? 2 : 1, columns = 3 - terms;
    pt_i8_range range = {0};
    pt_expect_dtype(ctx, a->self, PT_I8);
    pt_expect_rank(ctx, a->self, 3);
    pt_expect_dtype(ctx, a->other, PT_I8);
    pt_expect_rank(ctx, a->other, 3);
    pt_expect_size(ctx, a->other, 0, a->self->sizes[0]);
    pt_expect_size(ctx, a->other, terms, a->self->sizes[2]);
    pt_require(ctx, a->self->sizes[2], a->self, "has rows of no terms");
    pt_require(ctx, a->self_zero_point >= INT8_MIN && a->self_zero_point <= INT8_MAX, &a->self_zero_point,
               "must be an int8");
    pt_require(ctx, a->other_zero_point >= INT8_MIN && a->other_zero_point <= INT8_MAX, &a->other_zero_point,
               "must be an int8");
    if (pt_require(ctx, a->output.count == 3, &a->output, "must have 3 items"))
        pt_int8_range(ctx, &range, &a->output.items[0], &a->output.items[1], &a->output.items[2]);
    const int32_t sizes[] = {a->self->sizes[0], a->self->sizes[1], a->other->sizes[columns]};
    if (!pt_output(ctx, a->out, PT_I8, 3, sizes) || !pt_numel(a->out)) return;

    pt_int8_plain plain = {.steps = {(size_t)a->other->strides[columns], 0, 0, (size_t)a->other->strides[terms]},
                           .input_offset = -(int32_t)a->self_zero_point,
                           .weight_offset = -(int32_t)a->other_zero_point,
                           .multiplier = (int32_t)a->multiplier,
                           .shift = (int32_t)a->shift};
    const size_t scratch_used = ctx->scratch_used;
    for (size_t index = 0; index < (size_t)sizes[0] && (!index || pt_ready(ctx)); index++) {
        pt_tensor input = matrix(a->self, index), out = matrix(a->out, index);
        pt_int8_layer layer = {.input = &input, .out = &out, .dim = 2, .groups = 1, .channels = (size_t)sizes[2]};
        layer.scaling.range = range;
        plain.weights = matrix(a->other, index).data;
        ctx->scratch_used = scratch_used;
        pt_int8_run_plain(ctx, &layer, &plain);
    }
}
