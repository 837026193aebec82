#include "views.h"

void pt_slice(pt_tensor *view, int dim, int32_t start, int32_t count, int32_t step) {
    if (count > 0 && view->data) view->data = pt_at(view, (ptrdiff_t)start * view->strides[dim]);
    view->sizes[dim] = count;
    if (count > 1) view->strides[dim] *= step;
}

void pt_select(pt_tensor *view, int dim, int32_t index) {
    pt_slice(view, dim, index, 1, 1);
    if (!view->rank) return;
    for (view->rank--; dim < view->rank; dim++) pt_swap_dims(view, dim, dim + 1);
    view->strides[dim] = 1;
}

pt_tensor pt_narrowed(const pt_tensor *tensor, int dim, int32_t start, int32_t count) {
    pt_tensor view = *tensor;
    pt_slice(&view, dim, start, count, 1);
    return view;
}

pt_tensor pt_selected(const pt_tensor *tensor, int dim, int32_t index) {
    pt_tensor view = *tensor;
    pt_select(&view, dim, index);
    return view;
}

void pt_insert_dim(pt_tensor *view, int dim, int32_t size, int32_t stride) {
    view->sizes[view->rank] = size;
    view->strides[view->rank] = stride;
    for (int at = view->rank++; at > dim; at--) pt_swap_dims(view, at, at - 1);
}

void pt_swap_dims(pt_tensor *view, int a, int b) {
    const int32_t size = view->sizes[a], stride = view->strides[a];
    view->sizes[a] = view->sizes[b];
    view->strides[a] = view->strides[b];
    view->sizes[b] = size;
    view->strides[b] = stride;
}

void pt_expand(pt_tensor *view, int rank, const int32_t *sizes) {
    while (view->rank < rank) pt_insert_dim(view, 0, 1, 0);
    for (int dim = 0; dim < rank; dim++) {
        if (view->sizes[dim] != sizes[dim]) view->strides[dim] = 0;
        view->sizes[dim] = sizes[dim];
    }
}

void pt_complex_part(pt_tensor *view, int part) {
    view->dtype = (uint8_t)pt_real_type(view->dtype);
    if (view->data) view->data = pt_at(view, part);
    for (int dim = 0; dim < view->rank; dim++)
        view->strides[dim] = (int32_t)(2 * (uint32_t)view->strides[dim]);
}

int32_t pt_offset_of(const pt_tensor *view, int first, int rank, int32_t position) {
    int32_t offset = 0;
    for (int d = first + rank - 1; d >= first; d--) {
        offset += position % view->sizes[d] * view->strides[d];
        position /= view->sizes[d];
    }
    return offset;
}

bool pt_is_contiguous(const pt_tensor *tensor) {
    size_t stride = 1;
    bool contiguous = true;
    for (int dim = tensor->rank - 1; dim >= 0; dim--) {
        if (tensor->sizes[dim] != 1 && (size_t)tensor->strides[dim] != stride) contiguous = false;
        stride *= (size_t)tensor->sizes[dim];
    }
    return contiguous || !stride;
}
