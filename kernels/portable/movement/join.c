/* Joining tensors along a dimension, and splitting them. */
#include "../../micro/counts.h"
#include "../drivers/checks.h"
#include "../drivers/copy.h"
#include "../drivers/outputs.h"
#include "../drivers/views.h"

static unsigned common_dtype(const pt_tensors *tensors) {
    unsigned dtype = tensors->items[0].dtype;
    for (size_t i = 1; i < tensors->count; i++) dtype = pt_promote(dtype, tensors->items[i].dtype);
    return dtype;
}

/* A tensor of shape [0] joins with any other. */
static bool is_skipped(const pt_tensor *tensor) {
    return tensor->rank == 1 && tensor->sizes[0] == 0;
}

void pt_op_cat(pt_context *ctx, const pt_cat_args *a) {
    if (!pt_require(ctx, a->tensors.count > 0, &a->tensors, "is empty")) return;
    const pt_tensor *first = a->tensors.items, *end = first + a->tensors.count;
    while (first + 1 < end && is_skipped(first)) first++;
    pt_require(ctx, first->rank > 0, first, "must have at least one dimension");
    const int dim = is_skipped(first) ? 0 : pt_dim(ctx, &a->dim, first->rank);
    pt_tensor view = *first;
    int64_t total = 0;
    for (const pt_tensor *part = first; part < end; part++) {
        if (is_skipped(part)) continue;
        view.sizes[dim] = part->sizes[dim];
        total += part->sizes[dim];
        pt_expect_shape(ctx, part, view.rank, view.sizes);
    }
    view.sizes[dim] = pt_size(ctx, &a->tensors, total);
    pt_output(ctx, a->out, common_dtype(&a->tensors), view.rank, view.sizes);
    if (!pt_ready(ctx)) return;
    int32_t start = 0;
    for (const pt_tensor *part = first; part < end; part++) {
        if (is_skipped(part)) continue;
        view = pt_narrowed(a->out, dim, start, part->sizes[dim]);
        pt_copy(ctx, &view, part);
        start += part->sizes[dim];
    }
}

void pt_op_stack(pt_context *ctx, const pt_stack_args *a) {
    const pt_tensor *parts = a->tensors.items;
    const int32_t count = pt_size(ctx, &a->tensors, (int64_t)a->tensors.count);
    if (!pt_require(ctx, count > 0, &a->tensors, "is empty") ||
        !pt_expect_room(ctx, parts, parts->rank))
        return;
    const int dim = pt_dim(ctx, &a->dim, parts->rank + 1);
    for (int32_t i = 1; i < count; i++) pt_expect_shape(ctx, &parts[i], parts->rank, parts->sizes);
    pt_tensor view = *parts;
    pt_insert_dim(&view, dim, count, 0);
    pt_output(ctx, a->out, common_dtype(&a->tensors), view.rank, view.sizes);
    for (int32_t i = 0; i < count && pt_ready(ctx); i++) {
        view = pt_selected(a->out, dim, i);
        pt_copy(ctx, &view, &parts[i]);
    }
}

static bool expect_outputs(pt_context *ctx, const pt_tensors *out, size_t count) {
    pt_require_value(ctx, out->count == count, out, "has %f tensors, but must have %e", count,
                     out->count);
    return !pt_failed(ctx);
}

static void output_slice(pt_context *ctx, pt_tensor *out, const pt_tensor *self, int dim,
                         int32_t start, int32_t count) {
    const pt_tensor view = pt_narrowed(self, dim, start, count);
    pt_output_copy(ctx, out, &view);
}

void pt_op_split_copy_tensor(pt_context *ctx, const pt_split_copy_tensor_args *a) {
    const int dim = pt_axis(ctx, a->self, &a->dim);
    const int32_t size = a->self->sizes[dim];
    if (!pt_require(ctx, a->split_size >= (size > 0), &a->split_size, "must be positive")) return;
    const int32_t step = a->split_size < size ? (int32_t)a->split_size : size;
    const int32_t count = size > 0 ? pt_divide_up_i32(size, step) : 1;
    if (!expect_outputs(ctx, &a->out, (size_t)count)) return;
    for (int32_t i = 0; i < count; i++)
        output_slice(ctx, &a->out.items[i], a->self, dim, i * step,
                     i + 1 < count ? step : size - i * step);
}

void pt_op_split_with_sizes_copy(pt_context *ctx, const pt_split_with_sizes_copy_args *a) {
    const int dim = pt_axis(ctx, a->self, &a->dim);
    const pt_ints *sizes = &a->split_sizes;
    int64_t total = 0;
    for (size_t i = 0; i < sizes->count; i++) total += pt_size(ctx, sizes, sizes->items[i]);
    pt_require_value(ctx, total == a->self->sizes[dim], sizes, "must add up to %e, not %f",
                     a->self->sizes[dim], total);
    if (!expect_outputs(ctx, &a->out, sizes->count)) return;
    int32_t start = 0;
    for (size_t i = 0; i < sizes->count; i++) {
        output_slice(ctx, &a->out.items[i], a->self, dim, start, (int32_t)sizes->items[i]);
        start += (int32_t)sizes->items[i];
    }
}

void pt_op_unbind_copy_int(pt_context *ctx, const pt_unbind_copy_int_args *a) {
    const int dim = pt_axis(ctx, a->self, &a->dim);
    const int32_t count = a->self->sizes[dim];
    if (!expect_outputs(ctx, &a->out, (size_t)count)) return;
    for (int32_t i = 0; i < count; i++) {
        const pt_tensor view = pt_selected(a->self, dim, i);
        pt_output_copy(ctx, &a->out.items[i], &view);
    }
}
