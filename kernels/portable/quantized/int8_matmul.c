/* The product of two batches of int8 matrices. */
#include "../drivers/checks.h"
#include "drivers/int8_driver.h"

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
    pt_expect_tensor(ctx, a->self, PT_I8, 3, NULL);
    pt_expect_tensor(ctx, a->other, PT_I8, 3, NULL);
    pt_expect_size(ctx, a->other, 0, a->self->sizes[0]);
    pt_expect_size(ctx, a->other, terms, a->self->sizes[2]);
    pt_require(ctx, a->self->sizes[2], a->self, "has rows of no terms");
    pt_int8_plain plain = {.output_step = (size_t)a->other->strides[columns],
                           .input_step = (size_t)a->other->strides[terms],
                           .input_offset = -pt_int8_value(ctx, &a->self_zero_point),
                           .weight_offset = -pt_int8_value(ctx, &a->other_zero_point),
                           .multiplier = (int32_t)a->multiplier,
                           .shift = (int32_t)a->shift};
    pt_int8_listed_range(ctx, &range, &a->output);
    const int32_t sizes[] = {a->self->sizes[0], a->self->sizes[1], a->other->sizes[columns]};
    if (!pt_output(ctx, a->out, PT_I8, 3, sizes) || !pt_numel(a->out)) return;

    /* Every matrix needs the same scratch, so a call that only prepares looks at one. */
    for (size_t index = 0; index < (size_t)sizes[0] && (!index || pt_ready(ctx)); index++) {
        pt_tensor input = matrix(a->self, index), out = matrix(a->out, index);
        pt_int8_gemm g = {.layer = {.input = &input, .out = &out, .dim = 2, .scaling.range = range},
                          .groups = 1,
                          .channels = (size_t)sizes[2]};
        plain.weights = matrix(a->other, index).data;
        pt_int8_run_plain(ctx, &g, &plain);
    }
}
