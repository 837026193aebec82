/* Advanced indexing: table[indices], where an index is None, a tensor of integers or a mask.
 *
 * The indices broadcast together, a mask as the list of its true positions. Their shape stands in
 * the result where they stood in the table, or first if a None comes
 * between them. */
#ifndef PT_DRIVERS_SUBSCRIPT_H
#define PT_DRIVERS_SUBSCRIPT_H

#include "../../drivers/transfer.h"

typedef struct pt_subscript {
    int rank; /* of the result */
    int32_t sizes[PT_MAX_RANK];

    const pt_tensor *indices;
    int count, first; /* how many indices, and the table dimension of the first */
    int at, depth;    /* which dimensions of the result are the indices' */
    uint32_t indexed; /* the table dimensions that have an index */
    uint32_t masks;   /* the indices that are masks */
    uint32_t singles; /* the masks with one true element */
} pt_subscript;

static inline bool pt_is_mask(const pt_tensor *index) {
    return index->dtype == PT_BOOL || index->dtype == PT_U8;
}

/* Plan table[indices]. This reads the masks. */
bool pt_subscript_list(pt_context *ctx, pt_subscript *plan, const pt_tensor *table,
                       const pt_tensors *indices);

/* Plan one integer index in dimension `dim`, of a table that has it. The index counts as at least
 * `depth`-D. */
bool pt_subscript_dim(pt_context *ctx, pt_subscript *plan, const pt_tensor *table, int dim,
                      const pt_tensor *index, int depth);

/* Plan what index_select reads. Returns the size of the dimension. */
int32_t pt_subscript_vector(pt_context *ctx, pt_subscript *plan, const pt_tensor *table,
                            const int64_t *dim, const pt_tensor *index);

/* Check the values of a list of indices, which may be negative. */
bool pt_subscript_check(pt_context *ctx, const pt_subscript *plan, const pt_tensor *table);

/* Pair the result with `list`, which broadcasts to it. The table has the planned shape, in any
 * layout. */
void pt_subscript_run(const pt_subscript *plan, pt_transfer *transfer, const pt_tensor *table,
                      const pt_tensor *list);

#endif
