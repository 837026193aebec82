/* Copies of views that show a whole tensor in another shape. */
#include "../drivers/checks.h"
#include "../drivers/copy.h"
#include "../drivers/outputs.h"
#include "../drivers/views.h"

void pt_op_view_copy(pt_context *ctx, const pt_view_copy_args *a) {
    int32_t sizes[PT_MAX_RANK];
    const int rank = pt_infer_shape(ctx, a->self, &a->size, sizes);
    pt_output(ctx, a->out, a->self->dtype, rank, sizes);
    if (pt_ready(ctx)) pt_copy_flat(a->out, a->self, 0);
}

/* Show each element as several of a dtype that is no wider, along a new last dimension. */
static void split_elements(pt_tensor *view, unsigned dtype) {
    const int32_t parts = (int32_t)(pt_dtype_size(view->dtype) / pt_dtype_size(dtype));
    view->dtype = (uint8_t)dtype;
    if (parts == 1) return;
    for (int dim = 0; dim < view->rank; dim++) view->strides[dim] *= parts;
    pt_insert_dim(view, view->rank, parts, 1);
}

/* The same bytes as another dtype. If that has another width, the last dimension makes up
 * for it. */
void pt_op_view_copy_dtype(pt_context *ctx, const pt_view_copy_dtype_args *a) {
    if (!pt_require(ctx, pt_names_dtype(a->dtype, PT_ALL_DTYPES), &a->dtype,
                    "is not a known dtype"))
        return;
    const unsigned dtype = (unsigned)a->dtype;
    const size_t width = pt_dtype_size(dtype);
    const size_t given_width = pt_dtype_size(a->self->dtype);
    pt_require(ctx, dtype != PT_BOOL || a->self->dtype == PT_BOOL, &a->dtype,
               "is bool, which only some bytes are");
    pt_tensor shape = *a->self;
    if (width != given_width) {
        if (!pt_require(ctx, shape.rank, a->self, "must have a dimension, since the widths differ"))
            return;
        pt_expect_room(ctx, a->self, shape.rank);
        const uint64_t bytes = (uint64_t)shape.sizes[shape.rank - 1] * given_width;
        pt_require(ctx, bytes % width == 0, a->self,
                   "has a last dimension that is no whole number of the new elements");
        shape.sizes[shape.rank - 1] = pt_size(ctx, a->self, (int64_t)(bytes / width));
    }
    pt_output(ctx, a->out, dtype, shape.rank, shape.sizes);
    if (!pt_ready(ctx) || !pt_numel(a->out)) return;

    pt_tensor to = *a->out;
    pt_tensor from = *a->self;
    if (width > given_width)
        split_elements(&to, from.dtype);
    else
        split_elements(&from, dtype);
    pt_copy_flat(&to, &from, 0);
}

void pt_op_permute_copy(pt_context *ctx, const pt_permute_copy_args *a) {
    pt_output_permuted(ctx, a->out, a->self, &a->dims);
}

void pt_op_transpose_copy_int(pt_context *ctx, const pt_transpose_copy_int_args *a) {
    pt_tensor view = *a->self;
    const int dim0 = pt_dim(ctx, &a->dim0, view.rank);
    pt_swap_dims(&view, dim0, pt_dim(ctx, &a->dim1, view.rank));
    pt_output_copy(ctx, a->out, &view);
}

void pt_op_t_copy(pt_context *ctx, const pt_t_copy_args *a) {
    pt_tensor view = *a->self;
    pt_require(ctx, view.rank <= 2, a->self, "must have at most 2 dimensions");
    pt_swap_dims(&view, 0, view.rank == 2);
    pt_output_copy(ctx, a->out, &view);
}

static void squeeze(pt_context *ctx, pt_tensor *out, const pt_tensor *self, uint32_t dims) {
    pt_tensor view = *self;
    for (int d = self->rank - 1; d >= 0; d--)
        if ((dims >> d & 1) && self->sizes[d] == 1) pt_select(&view, d, 0);
    pt_output_copy(ctx, out, &view);
}

void pt_op_squeeze_copy_dim(pt_context *ctx, const pt_squeeze_copy_dim_args *a) {
    squeeze(ctx, a->out, a->self, 1u << pt_dim(ctx, &a->dim, a->self->rank));
}

void pt_op_squeeze_copy_dims(pt_context *ctx, const pt_squeeze_copy_dims_args *a) {
    squeeze(ctx, a->out, a->self, pt_dim_set(ctx, &a->dim, a->self->rank));
}

void pt_op_unsqueeze_copy(pt_context *ctx, const pt_unsqueeze_copy_args *a) {
    pt_tensor view = *a->self;
    if (!pt_expect_room(ctx, a->self, view.rank)) return;
    pt_insert_dim(&view, pt_dim(ctx, &a->dim, view.rank + 1), 1, 0);
    pt_output_copy(ctx, a->out, &view);
}

void pt_op_expand_copy(pt_context *ctx, const pt_expand_copy_args *a) {
    const pt_tensor *self = a->self;
    if (!pt_require_value(ctx, a->size.count >= self->rank && a->size.count <= PT_MAX_RANK,
                          &a->size, "must have from %e to %f items", self->rank, PT_MAX_RANK))
        return;
    const int rank = (int)a->size.count, added = rank - self->rank;
    int32_t sizes[PT_MAX_RANK];
    for (int d = 0; d < rank; d++) {
        const int32_t old = d < added ? 1 : self->sizes[d - added];
        sizes[d] =
            d >= added && a->size.items[d] == -1 ? old : pt_size(ctx, &a->size, a->size.items[d]);
        pt_require_value(ctx, old == 1 || old == sizes[d], &a->size,
                         "cannot expand a size of %e to %f", old, sizes[d]);
    }
    pt_output_broadcast(ctx, a->out, self->dtype, rank, sizes, self);
}

void pt_op_unfold_copy(pt_context *ctx, const pt_unfold_copy_args *a) {
    pt_tensor view = *a->self;
    const int dim = pt_dim(ctx, &a->dimension, view.rank);
    const int32_t size = view.sizes[dim], stride = view.strides[dim];
    pt_expect_room(ctx, a->self, view.rank);
    pt_require_value(ctx, a->size >= 0 && a->size <= size, &a->size, "must lie in [0, %e]", size,
                     0);
    pt_require(ctx, a->step > 0, &a->step, "must be positive");
    if (pt_failed(ctx)) return;
    const int32_t slack = size - (int32_t)a->size, step = a->step <= slack ? (int32_t)a->step : 0;
    if (view.rank > 0)
        pt_slice(&view, dim, 0, pt_size(ctx, &a->size, step ? slack / step + INT64_C(1) : 1), step);
    pt_insert_dim(&view, view.rank, (int32_t)a->size, stride);
    pt_output_copy(ctx, a->out, &view);
}

/* Strides and the offset count elements as they lie in memory, whatever the input's dim order. */
void pt_op_as_strided_copy(pt_context *ctx, const pt_as_strided_copy_args *a) {
    pt_tensor view = *a->self;
    view.rank = (uint8_t)pt_sizes(ctx, &a->size, view.sizes);
    const int64_t offset = a->storage_offset.kind == PT_NONE ? 0 : a->storage_offset.i;
    pt_require(ctx, a->stride.count == a->size.count, &a->stride,
               "must have as many items as size");
    for (size_t d = 0; d < a->stride.count; d++)
        pt_require(ctx, a->stride.items[d] >= 0, &a->stride, "must not be negative");
    pt_require(ctx, offset >= 0, &a->storage_offset, "must not be negative");
    if (!pt_output_like(ctx, a->out, &view) || pt_numel(&view) == 0) return;

    int64_t room = (int64_t)pt_numel(a->self) - 1 - offset;
    if (!pt_require(ctx, room >= 0, &a->storage_offset, "is past the end of self")) return;
    for (int d = 0; d < view.rank; d++) {
        const int64_t stride = view.sizes[d] > 1 ? a->stride.items[d] : 0;
        room = stride > room ? -1 : room - stride * (view.sizes[d] - 1);
        if (!pt_require(ctx, room >= 0, &a->stride, "reaches past the end of self")) return;
        view.strides[d] = (int32_t)stride;
    }
    if (!pt_ready(ctx)) return;
    view.data = pt_at(&view, (ptrdiff_t)offset);
    pt_copy(ctx, a->out, &view);
}
