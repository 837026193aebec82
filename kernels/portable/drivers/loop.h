/* The iterator. It walks a few tensors together, one row at a time:
 *
 *     pt_loop loop;
 *     for (bool more = pt_loop_rows(&loop, 2, operands); more; more = pt_loop_next(&loop))
 *         use loop.count elements of operand k, from loop.at[k], loop.step[k] elements apart;
 *
 * The first operand gives the shape, and the others broadcast to it.
 */
#ifndef PT_DRIVERS_LOOP_H
#define PT_DRIVERS_LOOP_H

#include "types.h"

#define PT_MAX_OPERANDS 4

typedef struct pt_loop {
    void *at[PT_MAX_OPERANDS];
    ptrdiff_t step[PT_MAX_OPERANDS];
    size_t count;

    /* The outer dimensions, innermost first, with their strides in bytes. */
    int operands, rank;
    int32_t sizes[PT_MAX_RANK], index[PT_MAX_RANK];
    ptrdiff_t strides[PT_MAX_RANK][PT_MAX_OPERANDS];
} pt_loop;

/* Rows as long as the layouts allow, in the memory order of the first operand. */
bool pt_loop_rows(pt_loop *loop, int count, const pt_tensor *const *operands);

/* The same in logical (row-major) order. */
bool pt_loop_in_order(pt_loop *loop, int count, const pt_tensor *const *operands);

/* One row for each line along `dim`, in logical order, unless every operand is empty. The operands
 * have one rank, and may differ in their size along `dim`. */
bool pt_loop_lanes(pt_loop *loop, int dim, int count, const pt_tensor *const *operands);

/* For work in any order, before the first step: if rows are very short, make them run along a
 * longer dimension. */
void pt_loop_lengthen(pt_loop *loop, const pt_tensor *const *operands);

/* For threads, on a loop from pt_loop_rows that has not been lengthened or stepped: keep only one
 * of so many parts. It returns false if that part is empty. */
bool pt_loop_keep_part(pt_loop *loop, size_t part, size_t parts);

bool pt_loop_next(pt_loop *loop);

#endif
