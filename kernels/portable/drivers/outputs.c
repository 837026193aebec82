#include "outputs.h"

#include "checks.h"
#include "copy.h"

void pt_output_broadcast(pt_context *ctx, pt_tensor *out, unsigned dtype, int rank,
                         const int32_t *sizes, const pt_tensor *from) {
    pt_output(ctx, out, dtype, rank, sizes);
    if (pt_ready(ctx)) pt_copy(ctx, out, from);
}

void pt_output_copy(pt_context *ctx, pt_tensor *out, const pt_tensor *view) {
    pt_output_broadcast(ctx, out, view->dtype, view->rank, view->sizes, view);
}

void pt_output_permuted(pt_context *ctx, pt_tensor *out, const pt_tensor *tensor,
                        const pt_ints *dims) {
    pt_tensor view = *tensor;
    pt_require_value(ctx, dims->count == view.rank, dims, "has %f items, but must have %e",
                     view.rank, dims->count);
    pt_dim_set(ctx, dims, view.rank);
    if (pt_failed(ctx)) return;
    for (int d = 0; d < view.rank; d++) {
        const int source = pt_dim(ctx, &dims->items[d], view.rank);
        view.sizes[d] = tensor->sizes[source];
        view.strides[d] = tensor->strides[source];
    }
    pt_output_copy(ctx, out, &view);
}

bool pt_output_sized(pt_context *ctx, pt_tensor *out, unsigned default_dtype, const pt_ints *size) {
    int32_t sizes[PT_MAX_RANK];
    const int rank = pt_sizes(ctx, size, sizes);
    return pt_output(ctx, out, pt_out_dtype(out, default_dtype), rank, sizes);
}

bool pt_expect_fills(pt_context *ctx, const pt_scalar *number, const pt_tensor *tensor) {
    if (pt_failed(ctx)) return false;
    return (pt_is(tensor->dtype, PT_HALVES) && pt_numel(tensor) == 1) ||
           pt_expect_holds(ctx, number, tensor->dtype);
}

bool pt_expect_memory_format(pt_context *ctx, const pt_scalar *format, int rank) {
    const bool valid = format->kind == PT_NONE || format->i == PT_CONTIGUOUS_FORMAT ||
                       format->i == PT_PRESERVE_FORMAT ||
                       (format->i == PT_CHANNELS_LAST && rank == 4) ||
                       (format->i == PT_CHANNELS_LAST_3D && rank == 5);
    return pt_require_value(ctx, valid, format, "is no format for %e dimensions", rank, 0);
}

bool pt_expect_dim_order(pt_context *ctx, const pt_ints *order, int rank) {
    if (!order->items) return true;
    uint32_t seen = 0;
    for (size_t i = 0; i < order->count; i++)
        if (order->items[i] >= 0 && order->items[i] < rank) seen |= 1u << order->items[i];
    return pt_require_value(ctx, order->count == (size_t)rank && seen == (1u << rank) - 1, order,
                            "must name each of %e dimensions once", rank, 0);
}

int pt_infer_shape(pt_context *ctx, const pt_tensor *tensor, const pt_ints *size, int32_t *sizes) {
    if (!pt_require_value(ctx, size->count <= PT_MAX_RANK, size, "gives more than %e dimensions",
                          PT_MAX_RANK, 0))
        return 0;
    const int rank = (int)size->count;
    int open = -1;
    uint32_t known = 1; /* sticks at UINT32_MAX, unless a size is 0 */
    for (int d = 0; d < rank; d++) {
        if (size->items[d] == -1 && open < 0) open = d;
        sizes[d] = open == d ? 1 : pt_size(ctx, size, size->items[d]);
        const uint64_t product = (uint64_t)known * (uint32_t)sizes[d];
        known = product > INT32_MAX ? UINT32_MAX : (uint32_t)product;
    }
    const size_t count = pt_numel(tensor);
    const bool valid =
        open < 0 ? known == count : known > 0 && known <= INT32_MAX && count % known == 0;
    if (pt_require_value(ctx, valid, size, "does not fit %e elements", count, 0) && open >= 0)
        sizes[open] = (int32_t)(count / known);
    return rank;
}
