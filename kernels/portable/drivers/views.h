/* Strided views. Copy a tensor, change the copy with these, and hand it to a driver: drivers take
 * any strides, zero and negative ones too. Arguments are not checked here, and `order` is not kept
 * up. */
#ifndef PT_DRIVERS_VIEWS_H
#define PT_DRIVERS_VIEWS_H

#include "types.h"

/* The address of the element at this offset from the first. */
static inline void *pt_at(const pt_tensor *tensor, ptrdiff_t offset) {
    return (char *)tensor->data + offset * (ptrdiff_t)pt_dtype_size(tensor->dtype);
}

/* Keep `count` entries of a dimension: start, start + step, and so on. */
void pt_slice(pt_tensor *view, int dim, int32_t start, int32_t count, int32_t step);

/* Keep one entry, and drop the dimension. */
void pt_select(pt_tensor *view, int dim, int32_t index);

/* These give a new view: of `count` entries in a row, or of one entry with its dimension dropped.
 */
pt_tensor pt_narrowed(const pt_tensor *tensor, int dim, int32_t start, int32_t count);
pt_tensor pt_selected(const pt_tensor *tensor, int dim, int32_t index);

/* Add a dimension. The rank must be below PT_MAX_RANK. */
void pt_insert_dim(pt_tensor *view, int dim, int32_t size, int32_t stride);

void pt_swap_dims(pt_tensor *view, int a, int b);

/* Broadcast to a shape that pt_expect_broadcasts has passed. */
void pt_expand(pt_tensor *view, int rank, const int32_t *sizes);

/* Turn a complex view into a real one of its real (0) or imaginary (1) parts. */
void pt_complex_part(pt_tensor *view, int part);

/* The stride along dimension `dim` of a shape of this rank, which the tensor broadcasts to. */
static inline int32_t pt_broadcast_stride(const pt_tensor *tensor, int rank, int dim) {
    const int own = dim - rank + tensor->rank;
    return own >= 0 && tensor->sizes[own] != 1 ? tensor->strides[own] : 0;
}

/* The offset of the element that has this row-major position in `rank` dimensions, from `first` on.
 */
int32_t pt_offset_of(const pt_tensor *view, int first, int rank, int32_t position);

/* Whether the elements lie row-major with no gaps. */
bool pt_is_contiguous(const pt_tensor *tensor);

#endif
