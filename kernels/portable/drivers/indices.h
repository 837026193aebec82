/* Checking and reading tensors of indices. Kernels turn them into offsets a batch at a time. */
#ifndef PT_DRIVERS_INDICES_H
#define PT_DRIVERS_INDICES_H

#include "../../micro/counts.h"
#include "types.h"

/* How many offsets a kernel keeps on the stack. */
#define PT_BATCH_SIZE (PT_HAS_LARGE_STACK ? 512 : 16)

static inline size_t pt_batch(size_t left) { return pt_min(left, PT_BATCH_SIZE); }

/* The tensor is int32 or int64. */
bool pt_expect_index_dtype(pt_context *ctx, const pt_tensor *index);

/* Each value of a dense int32 or int64 tensor lies in [low, size). This reads data. */
bool pt_expect_indices(pt_context *ctx, const pt_tensor *index, int32_t low, int32_t size);

static inline int64_t pt_index_at(const void *indices, unsigned dtype, ptrdiff_t offset) {
    return dtype == PT_I64 ? ((const int64_t *)indices)[offset]
                           : ((const int32_t *)indices)[offset];
}

static inline void pt_set_index(void *indices, unsigned dtype, ptrdiff_t offset, int32_t index) {
    if (dtype == PT_I64) {
        ((int64_t *)indices)[offset] = index;
    } else {
        ((int32_t *)indices)[offset] = index;
    }
}

/* An index that has been checked, as a number in [0, size). It stays in there even if a program
 * lays an output over its indices, and so changes them after the check. */
static inline int32_t pt_wrap_index(int64_t index, int32_t size) {
    const uint32_t wrapped = (uint32_t)index + ((uint32_t)size & (0u - ((uint32_t)index >> 31)));
    return wrapped < (uint32_t)size ? (int32_t)wrapped : 0;
}

#endif
