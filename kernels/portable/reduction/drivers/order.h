/* The order of a line of real numbers, found with no scratch. NaN is the largest value, the two
 * zeros are equal, and equal values keep their order, descending too. */
#ifndef PT_DRIVERS_ORDER_H
#define PT_DRIVERS_ORDER_H

#include "../../drivers/types.h"

typedef struct pt_line {
    const void *data;
    ptrdiff_t step;
    size_t count;
    unsigned dtype;
    bool descending;
} pt_line;

/* A number that sorts as the value does. That of NaN is UINT64_MAX. */
uint64_t pt_sort_key(const void *value, unsigned dtype);

size_t pt_count_nan(const pt_line *line);

/* The position of the element with this rank, in O(n). */
size_t pt_position_of_rank(const pt_line *line, size_t rank);

/* Write the positions of the first `k` elements in order, in O(n + k log k). `k` is not 0. */
void pt_first_positions(const pt_line *line, size_t k, int64_t *positions, ptrdiff_t step);

#endif
