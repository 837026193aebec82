/* Read a slice, an entry or a diagonal of a tensor, or replace it. Each `*_of` function checks its
 * arguments and gives the view. */
#include "../../micro/counts.h"
#include "../drivers/checks.h"
#include "../drivers/copy.h"
#include "../drivers/outputs.h"
#include "../drivers/views.h"

static pt_tensor entry_of(pt_context *ctx, const pt_tensor *tensor, const int64_t *dim,
                          const int64_t *index) {
    pt_tensor view = *tensor;
    const int axis = pt_axis(ctx, tensor, dim);
    const int32_t size = view.sizes[axis];
    pt_require_value(ctx, *index >= -size && *index < size, index, "is %f, but the size is %e",
                     size, *index);
    if (!pt_failed(ctx)) pt_select(&view, axis, (int32_t)(*index < 0 ? *index + size : *index));
    return view;
}

static int32_t slice_bound(const pt_scalar *bound, int32_t size, int32_t otherwise) {
    if (bound->kind == PT_NONE) return otherwise;
    const int64_t at = bound->i < 0 ? bound->i + size : bound->i;
    return at < 0 ? 0 : at > size ? size : (int32_t)at;
}

static pt_tensor slice_of(pt_context *ctx, const pt_tensor *tensor, const int64_t *dim,
                          const pt_scalar *start, const pt_scalar *end, const int64_t *step) {
    pt_tensor view = *tensor;
    const int axis = pt_axis(ctx, tensor, dim);
    if (!pt_require(ctx, *step > 0, step, "must be positive")) return view;
    const int32_t size = view.sizes[axis];
    const int32_t stride = *step < INT32_MAX ? (int32_t)*step : INT32_MAX;
    const int32_t first = slice_bound(start, size, 0), span = slice_bound(end, size, size) - first;
    pt_slice(&view, axis, first, span > 0 ? pt_divide_up_i32(span, stride) : 0, stride);
    return view;
}

static pt_tensor diagonal_of(pt_context *ctx, const pt_tensor *tensor, int64_t offset,
                             const int64_t *dim1, const int64_t *dim2) {
    pt_tensor view = *tensor;
    const int down = pt_dim(ctx, dim1, view.rank), across = pt_dim(ctx, dim2, view.rank);
    if (!pt_require(ctx, down != across, dim2, "must differ from dim1")) return view;
    const int32_t rows = view.sizes[down], columns = view.sizes[across];
    const int32_t shift = offset < -rows ? -rows : offset > columns ? columns : (int32_t)offset;
    const int32_t top = shift < 0 ? -shift : 0, left = shift > 0 ? shift : 0;
    const int32_t count = pt_min_i32(rows - top, columns - left);
    const int32_t stride =
        count > 1 && pt_numel(tensor) > 0 ? view.strides[down] + view.strides[across] : 0;
    pt_slice(&view, down, top, count, 1);
    pt_slice(&view, across, left, count, 1);
    pt_select(&view, down > across ? down : across, 0);
    pt_select(&view, down > across ? across : down, 0);
    pt_insert_dim(&view, view.rank, count, stride);
    return view;
}

void pt_op_select_copy_int(pt_context *ctx, const pt_select_copy_int_args *a) {
    const pt_tensor view = entry_of(ctx, a->self, &a->dim, &a->index);
    pt_output_copy(ctx, a->out, &view);
}

void pt_op_slice_copy_tensor(pt_context *ctx, const pt_slice_copy_tensor_args *a) {
    const pt_tensor view = slice_of(ctx, a->self, &a->dim, &a->start, &a->end, &a->step);
    pt_output_copy(ctx, a->out, &view);
}

void pt_op_diagonal_copy(pt_context *ctx, const pt_diagonal_copy_args *a) {
    const pt_tensor view = diagonal_of(ctx, a->self, a->offset, &a->dim1, &a->dim2);
    pt_output_copy(ctx, a->out, &view);
}

void pt_op_narrow_copy(pt_context *ctx, const pt_narrow_copy_args *a) {
    const int dim = pt_axis(ctx, a->self, &a->dim);
    const int32_t size = a->self->sizes[dim];
    if (!pt_require_value(ctx, a->start >= -size && a->start <= size, &a->start,
                          "is %f, but the size is %e", size, a->start))
        return;
    const int32_t start = (int32_t)(a->start < 0 ? a->start + size : a->start), most = size - start;
    if (!pt_require_value(ctx, a->length >= 0 && a->length <= most, &a->length,
                          "must lie in [0, %e]", most, 0))
        return;
    const pt_tensor view = pt_narrowed(a->self, dim, start, (int32_t)a->length);
    pt_output_copy(ctx, a->out, &view);
}

/* Copy `self` to `out`, if `src` has the shape of this view of it. Returns whether to go on and
 * write `src`. */
static bool begin_scatter(pt_context *ctx, pt_tensor *out, const pt_tensor *self,
                          const pt_tensor *view, const pt_tensor *src) {
    pt_expect_shape(ctx, src, view->rank, view->sizes);
    pt_output_copy(ctx, out, self);
    return pt_ready(ctx);
}

void pt_op_select_scatter(pt_context *ctx, const pt_select_scatter_args *a) {
    pt_tensor view = entry_of(ctx, a->self, &a->dim, &a->index);
    if (!begin_scatter(ctx, a->out, a->self, &view, a->src)) return;
    view = entry_of(ctx, a->out, &a->dim, &a->index);
    pt_copy(ctx, &view, a->src);
}

void pt_op_slice_scatter(pt_context *ctx, const pt_slice_scatter_args *a) {
    pt_tensor view = slice_of(ctx, a->self, &a->dim, &a->start, &a->end, &a->step);
    if (!begin_scatter(ctx, a->out, a->self, &view, a->src)) return;
    view = slice_of(ctx, a->out, &a->dim, &a->start, &a->end, &a->step);
    pt_copy(ctx, &view, a->src);
}

void pt_op_diagonal_scatter(pt_context *ctx, const pt_diagonal_scatter_args *a) {
    pt_tensor view = diagonal_of(ctx, a->self, a->offset, &a->dim1, &a->dim2);
    if (!begin_scatter(ctx, a->out, a->self, &view, a->src)) return;
    view = diagonal_of(ctx, a->out, a->offset, &a->dim1, &a->dim2);
    pt_copy(ctx, &view, a->src);
}
