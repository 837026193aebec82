/* From indices and masks to element offsets. A position counts elements in logical order. */
#ifndef PT_DRIVERS_OFFSETS_H
#define PT_DRIVERS_OFFSETS_H

#include "../../drivers/indices.h"
#include "../../drivers/transfer.h"

/* Add to each offset the next index, times the stride of the table's dimension `dim`. */
void pt_add_offsets(size_t count, int32_t *offsets, const void *indices, unsigned dtype,
                    ptrdiff_t step, const pt_tensor *table, int dim);

/* Replace each position with its pt_offset_of. */
void pt_locate(const pt_tensor *view, int first, int rank, size_t count, int32_t *positions);

/* Count the nonzero elements of a dense tensor. */
size_t pt_count_nonzero(const pt_tensor *tensor);

/* Find the positions of a view's next nonzero elements, `limit` at most, and move the cursor past
 * them. */
size_t pt_find_nonzero(const pt_tensor *view, size_t *cursor, size_t limit, int32_t *positions);

/* Pair offsets with the elements of `list` from position `start` on, in logical order. */
void pt_transfer_flat(pt_transfer *transfer, const pt_tensor *table, size_t count,
                      const int32_t *offsets, const pt_tensor *list, size_t start);

#endif
