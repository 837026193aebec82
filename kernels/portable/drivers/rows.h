/* A tensor as a stack of rows or of matrices, which broadcasts from the last dimension. */
#ifndef PT_DRIVERS_ROWS_H
#define PT_DRIVERS_ROWS_H

#include "types.h"

static inline int32_t pt_size_from_end(const pt_tensor *tensor, int back) {
    return back < tensor->rank ? tensor->sizes[tensor->rank - 1 - back] : 1;
}

/* The stride of a dimension counted from the last, which is 0 where the tensor broadcasts. */
static inline int32_t pt_step_from_end(const pt_tensor *tensor, int back) {
    return pt_size_from_end(tensor, back) == 1 ? 0 : tensor->strides[tensor->rank - 1 - back];
}

/* Where item `index` of the stack starts. The stack has all but the `trailing` dimensions of
 * `like`, which is not empty. Each size of the tensor divides that of `like`, and neighbours share
 * an item where it is smaller. */
static inline ptrdiff_t pt_leading_offset(const pt_tensor *tensor, const pt_tensor *like,
                                          int trailing, size_t index) {
    ptrdiff_t offset = 0;
    for (int back = trailing; back < like->rank; back++) {
        const size_t size = (size_t)pt_size_from_end(like, back);
        const size_t sharing = size / (size_t)pt_size_from_end(tensor, back);
        offset += (ptrdiff_t)(index % size / sharing) * pt_step_from_end(tensor, back);
        index /= size;
    }
    return offset;
}

#endif
