/* The inner loops of indexing. Each pairs scattered elements of a table with evenly spaced ones of
 * a list, and goes through them in order, so that the last of several writes to one place wins. */
#ifndef PT_DRIVERS_TRANSFER_H
#define PT_DRIVERS_TRANSFER_H

#include "types.h"

/* Offsets and steps are in elements. */
typedef struct pt_pairs {
    size_t count;
    void *table, *list;
    const int32_t *offsets; /* into the table; NULL to go by `table_step` */
    ptrdiff_t table_step, list_step;
    unsigned table_dtype, list_dtype;
} pt_pairs;

typedef void pt_transfer(const pt_pairs *pairs);

static inline ptrdiff_t pt_table_offset(const pt_pairs *pairs, size_t i) {
    return pairs->offsets ? pairs->offsets[i] : (ptrdiff_t)i * pairs->table_step;
}

/* Copy from the table to the list, or back. Both have one dtype. */
pt_transfer pt_take, pt_scatter;

/* Fold the list into the table. Both have one compute type, which only pt_scatter_sum lets be
 * complex. */
pt_transfer pt_scatter_sum, pt_scatter_product, pt_scatter_max, pt_scatter_min;

/* Count, in a table of int32, how often each place is named. */
pt_transfer pt_scatter_count;

#endif
