/* From indices and masks to element offsets, a batch at a time. A position counts elements in logical order. */
#ifndef PT_DRIVERS_PLACES_H
#define PT_DRIVERS_PLACES_H

#include "types.h"

/* How many offsets a kernel keeps on the stack. */
#define PT_BATCH_SIZE (PT_HAS_LARGE_STACK ? 512 : 16)

static inline size_t pt_batch(size_t left) { return left < PT_BATCH_SIZE ? left : PT_BATCH_SIZE; }

/* The tensor is int32 or int64. */
bool pt_expect_index_dtype(pt_context *ctx, const pt_tensor *index);

/* Each value of a dense int32 or int64 tensor lies in [low, size). This reads data. */
bool pt_expect_indices(pt_context *ctx, const pt_tensor *index, int32_t low, int32_t size);

static inline int64_t pt_index_at(const void *indices, unsigned dtype, ptrdiff_t offset) {
    return dtype == PT_I64 ? ((const int64_t *)indices)[offset] : ((const int32_t *)indices)[offset];
}

/* An index that has been checked, as a number in [0, size). It stays in there even if a program lays an output
 * over its indices, and so changes them after the check. */
static inline int32_t pt_wrap_index(int64_t index, int32_t size) {
    const uint32_t wrapped = (uint32_t)index + ((uint32_t)size & (0u - ((uint32_t)index >> 31)));
    return wrapped < (uint32_t)size ? (int32_t)wrapped : 0;
}

/* Add to each offset the next index, times the stride of the table's dimension `dim`. */
void pt_add_offsets(size_t count, int32_t *offsets, const void *indices, unsigned dtype, ptrdiff_t step,
                    const pt_tensor *table, int dim);

/* Turn a position within `rank` dimensions of a view, from `first` on, into an offset; or many of them. */
int32_t pt_offset_of(const pt_tensor *view, int first, int rank, int32_t position);
void pt_locate(const pt_tensor *view, int first, int rank, size_t count, int32_t *positions);

/* The nonzero elements of a dense tensor. */
size_t pt_count_nonzero(const pt_tensor *tensor);

/* Find the positions of a view's next nonzero elements, `limit` at most, and move the cursor past them. */
size_t pt_find_nonzero(const pt_tensor *view, size_t *cursor, size_t limit, int32_t *positions);

#endif
