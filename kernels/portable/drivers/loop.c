#include "loop.h"

#include "../../micro/counts.h"
#include "views.h"

/* Add a dimension outside those so far, or lengthen the outermost if the new one continues it. */
static void add_dim(pt_loop *loop, const pt_tensor *const *operands, int dim) {
    const int last = loop->rank - 1;
    const int32_t size = operands[0]->sizes[dim];
    if (size == 1) return;
    bool continues = last >= 0 && (int64_t)loop->sizes[last] * size <= INT32_MAX;
    for (int k = 0; k < loop->operands; k++) {
        const ptrdiff_t stride =
            (ptrdiff_t)pt_broadcast_stride(operands[k], operands[0]->rank, dim) *
            (ptrdiff_t)pt_dtype_size(operands[k]->dtype);
        continues = continues && stride == loop->strides[last][k] * loop->sizes[last];
        loop->strides[last + 1][k] = stride;
    }
    if (continues) {
        loop->sizes[last] *= size;
    } else {
        loop->index[loop->rank] = 0;
        loop->sizes[loop->rank++] = size;
    }
}

static void begin(pt_loop *loop, int count, const pt_tensor *const *operands) {
    loop->operands = count;
    loop->rank = 0;
    loop->count = 1;
    for (int k = 0; k < count; k++) {
        loop->at[k] = operands[k]->data;
        loop->step[k] = 1;
    }
}

static int32_t magnitude(int32_t stride) { return stride < 0 ? -stride : stride; }

/* List the dimensions innermost first: in logical order, or else by their strides. */
static void list_dims(uint8_t *dims, const pt_tensor *tensor, bool by_stride) {
    const int32_t *strides = tensor->strides;
    for (int sorted = 0; sorted < tensor->rank; sorted++) {
        const int dim = tensor->rank - 1 - sorted;
        int at = sorted;
        for (; by_stride && at && magnitude(strides[dims[at - 1]]) > magnitude(strides[dim]); at--)
            dims[at] = dims[at - 1];
        dims[at] = (uint8_t)dim;
    }
}

static bool start_rows(pt_loop *loop, int count, const pt_tensor *const *operands, bool by_stride) {
    const pt_tensor *first = operands[0];
    begin(loop, count, operands);
    if (!pt_numel(first)) return false;
    uint8_t dims[PT_MAX_RANK];
    list_dims(dims, first, by_stride);
    for (int at = 0; at < first->rank; at++) add_dim(loop, operands, dims[at]);
    if (loop->rank) { /* the innermost dimension becomes the row */
        loop->count = (size_t)loop->sizes[0];
        loop->sizes[0] = 1;
        for (int k = 0; k < count; k++)
            loop->step[k] = loop->strides[0][k] / (ptrdiff_t)pt_dtype_size(operands[k]->dtype);
    }
    return true;
}

bool pt_loop_rows(pt_loop *loop, int count, const pt_tensor *const *operands) {
    return start_rows(loop, count, operands, true);
}

bool pt_loop_in_order(pt_loop *loop, int count, const pt_tensor *const *operands) {
    return start_rows(loop, count, operands, false);
}

bool pt_loop_lanes(pt_loop *loop, int dim, int count, const pt_tensor *const *operands) {
    const pt_tensor *first = operands[0];
    begin(loop, count, operands);
    if (!first->rank) return true;
    for (int other = first->rank - 1; other >= 0; other--) {
        if (other == dim) continue;
        if (!first->sizes[other]) return false;
        add_dim(loop, operands, other);
    }
    loop->count = (size_t)first->sizes[dim];
    bool any = false;
    for (int k = 0; k < count; k++) {
        loop->step[k] = pt_broadcast_stride(operands[k], first->rank, dim);
        any = any || pt_numel(operands[k]);
    }
    return any;
}

void pt_loop_lengthen(pt_loop *loop, const pt_tensor *const *operands) {
    enum { SHORT_ROW = 8, NEAR_DIMS = 4 };
    if (loop->count >= SHORT_ROW) return;
    int dim = 1;
    const int end = pt_min_i32(loop->rank, NEAR_DIMS);
    while (dim < end && (size_t)loop->sizes[dim] < SHORT_ROW * loop->count) dim++;
    if (dim >= end) return;
    const int32_t count = (int32_t)loop->count;
    loop->count = (size_t)loop->sizes[dim];
    loop->sizes[dim] = count;
    for (int k = 0; k < loop->operands; k++) {
        loop->step[k] = loop->strides[dim][k] / (ptrdiff_t)pt_dtype_size(operands[k]->dtype);
        loop->strides[dim][k] = loop->strides[0][k];
    }
}

bool pt_loop_keep_part(pt_loop *loop, size_t part, size_t parts) {
    enum { EVEN_SHARE = 4 };
    if (!loop->rank) return part == 0;
    int dim = loop->rank - 1;
    while (dim && (size_t)loop->sizes[dim] % parts && (size_t)loop->sizes[dim] < EVEN_SHARE * parts)
        dim--;
    const size_t size = dim ? (size_t)loop->sizes[dim] : loop->count;
    const size_t share = pt_divide_up(size, parts), first = part * share;
    if (first >= size) return false;
    const size_t kept = pt_min(share, size - first);
    if (dim)
        loop->sizes[dim] = (int32_t)kept;
    else
        loop->count = kept;
    for (int k = 0; k < loop->operands; k++)
        loop->at[k] = (char *)loop->at[k] + (ptrdiff_t)first * loop->strides[dim][k];
    return true;
}

bool pt_loop_next(pt_loop *loop) {
    for (int dim = 0; dim < loop->rank; dim++) {
        const bool more = ++loop->index[dim] < loop->sizes[dim];
        const ptrdiff_t steps = more ? 1 : 1 - loop->sizes[dim];
        for (int k = 0; steps && k < loop->operands; k++)
            loop->at[k] = (char *)loop->at[k] + steps * loop->strides[dim][k];
        if (more) return true;
        loop->index[dim] = 0;
    }
    return false;
}
