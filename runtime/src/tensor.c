#include "method.h"

#include <string.h>

size_t pt_dtype_size(unsigned dtype) {
    static const uint8_t sizes[] = {[PT_U8] = 1,   [PT_I8] = 1,   [PT_I16] = 2, [PT_I32] = 4, [PT_I64] = 8,
                                    [PT_F16] = 2,  [PT_F32] = 4,  [PT_F64] = 8, [PT_C64] = 8, [PT_C128] = 16,
                                    [PT_BOOL] = 1, [PT_BF16] = 2, [PT_U16] = 2};
    return dtype < sizeof sizes ? sizes[dtype] : 0;
}

size_t pt_numel(const pt_tensor *tensor) {
    size_t count = 1;
    for (int dim = 0; dim < tensor->rank; dim++) count *= (size_t)tensor->sizes[dim];
    return count;
}

void pt_restride(pt_tensor *tensor) {
    uint32_t stride = 1;
    for (int at = tensor->rank - 1; at >= 0; at--) {
        const int dim = tensor->order[at];
        tensor->strides[dim] = (int32_t)stride;
        stride *= (uint32_t)tensor->sizes[dim];
    }
    /* Nothing addresses an empty tensor, and the product of its other sizes may not fit. */
    for (int dim = 0; !stride && dim < tensor->rank; dim++) tensor->strides[dim] = 0;
}

void pt_tensor_init(pt_tensor *tensor, void *data, pt_dtype dtype, int rank, const int32_t *sizes) {
    for (int dim = 0; dim < PT_MAX_RANK; dim++) {
        tensor->sizes[dim] = dim < rank ? sizes[dim] : 1;
        tensor->strides[dim] = 1;
        tensor->order[dim] = (uint8_t)dim;
    }
    tensor->data = data;
    tensor->dtype = (uint8_t)dtype;
    tensor->rank = (uint8_t)rank;
    tensor->flags = 0;
    tensor->capacity = (uint32_t)pt_numel(tensor);
    pt_restride(tensor);
}

bool pt_same_layout(const pt_tensor *a, const pt_tensor *b) {
    bool same = a->rank == b->rank;
    for (int dim = 0; same && dim < a->rank; dim++)
        same = a->sizes[dim] == b->sizes[dim] && (a->sizes[dim] == 1 || a->strides[dim] == b->strides[dim]);
    return same;
}

ptrdiff_t pt_same_element(const pt_tensor *dense, size_t element, const pt_tensor *other) {
    ptrdiff_t offset = 0;
    for (int at = dense->rank - 1; element; at--) {
        const int dim = dense->order[at];
        offset += (ptrdiff_t)(element % (size_t)dense->sizes[dim]) * other->strides[dim];
        element /= (size_t)dense->sizes[dim];
    }
    return offset;
}

void pt_tensor_copy(const pt_tensor *to, const pt_tensor *from) {
    const size_t size = pt_dtype_size(to->dtype), count = pt_numel(to);
    const size_t run = pt_same_layout(to, from) ? count : 1;
    for (size_t element = 0; element < count; element += run)
        memmove((char *)to->data + element * size,
                (const char *)from->data + pt_same_element(to, element, from) * (ptrdiff_t)size, run * size);
}

size_t pt_checked_numel(int rank, const int32_t *sizes) {
    uint32_t count = 1;
    for (int dim = 0; dim < rank; dim++) {
        if (sizes[dim] < 0) return SIZE_MAX;
        const uint64_t product = (uint64_t)count * (uint32_t)sizes[dim];
        count = product > INT32_MAX ? (uint32_t)INT32_MAX + 1 : (uint32_t)product;
    }
    return count > INT32_MAX ? SIZE_MAX : count;
}
