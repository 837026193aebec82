/* Table look-ups, their gradient, and look-ups reduced by the bag. */
#include "../drivers/checks.h"
#include "../drivers/convert.h"
#include "../drivers/copy.h"
#include "../drivers/indices.h"
#include "../drivers/views.h"
#include "drivers/subscript.h"

#include <string.h>

static void *cell(const pt_tensor *matrix, int32_t row, int32_t column) {
    return pt_at(matrix,
                 (ptrdiff_t)row * matrix->strides[0] + (ptrdiff_t)column * matrix->strides[1]);
}

void pt_op_embedding(pt_context *ctx, const pt_embedding_args *a) {
    pt_subscript plan;
    if (!pt_expect_rank(ctx, a->weight, 2) ||
        !pt_subscript_dim(ctx, &plan, a->weight, 0, a->indices, 0))
        return;
    pt_output(ctx, a->out, a->weight->dtype, plan.rank, plan.sizes);
    if (pt_ready(ctx) && pt_expect_indices(ctx, a->indices, 0, a->weight->sizes[0]))
        pt_subscript_run(&plan, pt_take, a->weight, a->out);
}

static void divide_by_frequency(const pt_tensor *grad, const pt_tensor *indices, int32_t *counts) {
    const int32_t rows = grad->sizes[0];
    memset(counts, 0, (size_t)rows * sizeof *counts);
    for (size_t i = pt_numel(indices); i-- > 0;)
        counts[pt_wrap_index(pt_index_at(indices->data, indices->dtype, (ptrdiff_t)i), rows)]++;
    for (int32_t row = 0; row < rows; row++) {
        for (int32_t column = 0; counts[row] > 1 && column < grad->sizes[1]; column++) {
            const ptrdiff_t at =
                (ptrdiff_t)row * grad->strides[0] + (ptrdiff_t)column * grad->strides[1];
            if (grad->dtype == PT_F32)
                ((float *)grad->data)[at] /= (float)counts[row];
            else if (PT_WITH_F64 && grad->dtype == PT_F64)
                ((double *)grad->data)[at] /= counts[row];
            else
                pt_store_f32(grad, at, pt_load_f32(grad, at) / (float)counts[row]);
        }
    }
}

void pt_op_embedding_dense_backward(pt_context *ctx, const pt_embedding_dense_backward_args *a) {
    const pt_tensor *grad = a->grad_output;
    pt_expect_kind(ctx, grad, PT_FLOATS);
    if (!pt_expect_rank(ctx, grad, a->indices->rank + 1)) return;
    const int32_t rows = pt_size(ctx, &a->num_weights, a->num_weights);
    pt_subscript plan;
    if (!pt_output(ctx, a->out, grad->dtype, 2, (int32_t[]){rows, grad->sizes[grad->rank - 1]}) ||
        !pt_subscript_dim(ctx, &plan, a->out, 0, a->indices, 0))
        return;
    pt_expect_shape(ctx, grad, plan.rank, plan.sizes);
    int32_t *counts = a->scale_grad_by_freq ? pt_scratch(ctx, (size_t)rows, sizeof *counts) : NULL;
    if (!pt_ready(ctx) || !pt_expect_indices(ctx, a->indices, 0, rows) || pt_numel(a->out) == 0)
        return;

    pt_zero(ctx, a->out);
    pt_subscript_run(&plan, pt_scatter_sum, a->out, grad);
    if (counts) divide_by_frequency(a->out, a->indices, counts);
    if (a->padding_idx >= 0 && a->padding_idx < rows) {
        const pt_tensor padding = pt_selected(a->out, 0, (int32_t)a->padding_idx);
        pt_zero(ctx, &padding);
    }
}

typedef pt_embedding_bag_forward_only_args bag_args;
enum { SUM, MEAN, MAX };

#define PT_TEMPLATE "../movement/embedding_bag.inc"
#include "../drivers/each_real.h"

/* The outputs are the bags, each index's bag, each bag's size and the rows of the maxima, shaped as
 * the exporter declares them. Returns the number of bags. */
static int32_t prepare_bags(pt_context *ctx, const bag_args *a) {
    const pt_tensor *weight = a->weight, *offsets = a->offsets;
    pt_expect_kind(ctx, weight, PT_FLOATS);
    pt_require(ctx, a->mode >= SUM && a->mode <= MAX, &a->mode,
               "must be 0 (sum), 1 (mean) or 2 (max)");
    pt_expect_rank(ctx, weight, 2);
    pt_expect_rank(ctx, a->indices, 1);
    pt_expect_index_dtype(ctx, a->indices);
    pt_expect_rank(ctx, offsets, 1);
    pt_expect_index_dtype(ctx, offsets);
    pt_require(ctx, !a->per_sample_weights || a->mode == SUM, a->per_sample_weights,
               "needs mode 0 (sum)");
    pt_expect_tensor(ctx, a->per_sample_weights, weight->dtype, 1, a->indices->sizes);
    const int32_t shape[] = {offsets->sizes[0] - a->include_last_offset, weight->sizes[1]};
    pt_require(ctx, shape[0] >= 0, offsets, "must hold the last offset");
    const bool unmapped = a->mode == SUM && a->padding_idx < 0 &&
                          (weight->dtype == PT_F32 || weight->dtype == PT_F16);
    pt_output(ctx, a->out0, weight->dtype, 2, shape);
    pt_output(ctx, a->out1, offsets->dtype, 1, (int32_t[]){unmapped ? 0 : a->indices->sizes[0]});
    pt_output(ctx, a->out2, offsets->dtype, 1, offsets->sizes);
    pt_output(ctx, a->out3, offsets->dtype, a->mode == MAX ? 2 : 1, shape);
    return shape[0];
}

/* Where a bag starts, which is where the one before it ends. */
static int32_t bag_start(pt_context *ctx, const bag_args *a, int32_t bag, int32_t previous) {
    const int32_t total = a->indices->sizes[0];
    if (bag == a->offsets->sizes[0]) return total;
    const int64_t start = pt_index_at(a->offsets->data, a->offsets->dtype, bag);
    const bool sound =
        pt_require_value(ctx, start >= previous && start <= (bag ? total : 0), a->offsets,
                         "holds %f, but must rise from 0 to at most %e", total, start);
    return sound ? (int32_t)start : previous;
}

void pt_op_embedding_bag_forward_only(pt_context *ctx,
                                      const pt_embedding_bag_forward_only_args *a) {
    const int32_t bags = prepare_bags(ctx, a), width = a->weight->sizes[1];
    if (!pt_ready(ctx) || !pt_expect_indices(ctx, a->indices, 0, a->weight->sizes[0])) return;
    pt_zero(ctx, a->out1);
    pt_zero(ctx, a->out2);
    int32_t begin = bag_start(ctx, a, 0, 0);
    for (int32_t bag = 0; bag < bags && !pt_failed(ctx); bag++) {
        const int32_t end = bag_start(ctx, a, bag + 1, begin);
        int32_t column = 0, members;
        do {
            const size_t count = pt_batch((size_t)(width - column));
            members = PT_FOR_REAL(reduce_bag, a->weight->dtype)(a, bag, begin, end, column, count);
            column += (int32_t)count;
        } while (column < width);
        if (a->mode != SUM) pt_store_i64(a->out2, bag, members);
        if (a->mode != MAX) pt_store_i64(a->out3, bag, a->mode == MEAN ? members : 0);
        for (int32_t at = begin; at < a->out1->sizes[0] && (at < end || bag == bags - 1); at++)
            pt_store_i64(a->out1, at, bag);
        begin = end;
    }
}
