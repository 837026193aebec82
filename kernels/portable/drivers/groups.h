/* The iterator for work on groups of elements: reductions, normalizations and scans. A group is the
 * elements that differ only along the reduced dimensions. Groups are visited in blocks, whose
 * running values each fit in a pt_chunk with one lane for each group, and a block is read in
 * strips:
 *
 *     for (bool more = pt_first_strip(block); more; more = pt_next_strip(block))
 *         fold block->tile.count elements from pt_strip_read(block, 0, &chunk)
 *         into the lanes from block->lane on;
 *
 * Strips follow the memory of the first operand. So they run either along one group, or `across`
 * the block, with one element of each group. Along any one dimension, a group's elements come in
 * order.
 *
 * Work that can take several strips at once, as the rows of a pt_tile, names in `tiled` the
 * operands that it reads or writes by strips. It gets tiles if none of those needs converting or
 * gathering.
 */
#ifndef PT_DRIVERS_GROUPS_H
#define PT_DRIVERS_GROUPS_H

#include "../../micro/micro.h"
#include "convert.h"

#define PT_GROUP_OPERANDS 8
#define PT_ALL_DIMS UINT32_MAX

/* Elements that are worth handing to a thread. */
#define PT_TASK_ELEMENTS 32768

/* Offsets are computed modulo 2^32, which suits negative strides, and the sizes of empty tensors.
 */
typedef struct pt_group_axis {
    uint32_t size, strides[PT_GROUP_OPERANDS];
} pt_group_axis;

typedef struct pt_block pt_block;
typedef void pt_visit(pt_block *block, const void *data);

typedef struct pt_groups {
    const pt_tensor *operands[PT_GROUP_OPERANDS];
    const pt_micro *micro;
    unsigned type; /* the dtype that operands are read in and written from */
    uint8_t type_size, item_sizes[PT_GROUP_OPERANDS];
    uint8_t tiled; /* a set of operands; 0 for single strips */
    int count, rank;
    pt_group_axis axes[PT_MAX_RANK + 1];

    /* Set by pt_groups_run, which puts the reduced axes first, innermost first. */
    int lanes; /* the first kept axis, which blocks lie along */
    uint32_t size, width,
        stretch; /* elements in a group, groups in a block, elements in a strip along a group */
    int row_axis;
    uint32_t height; /* the rows of a tile */
    uint32_t blocks, task_blocks;
    bool across;
    pt_visit *visit;
    const void *data;
} pt_groups;

struct pt_block {
    const pt_groups *groups;
    size_t width; /* its groups */
    size_t lane;  /* of the strip's first element */
    pt_tile tile; /* the strip; its stride is that of operand 0 */
    uint32_t index[PT_MAX_RANK + 1];
};

/* Start with `x`, which gives the shape, as operand 0. */
void pt_groups_init(pt_groups *groups, pt_context *ctx, unsigned type, const pt_tensor *x);

/* Add the next operand, which may be NULL. It broadcasts to the shape that the set `dims` picks
 * out. */
void pt_groups_add(pt_groups *groups, const pt_tensor *operand, uint32_t dims);

/* Split a dimension in two, of which the first has size `outer`. There is room to do this once. */
void pt_groups_split(pt_groups *groups, int dim, uint32_t outer);

/* Visit each block, on the caller's threads. The blocks do not depend on their number. This uses
 * `groups` up. */
void pt_groups_run(pt_context *ctx, pt_groups *groups, uint32_t reduced, pt_visit *visit,
                   const void *data);

/* Walk a block to its end, as often as needed. */
bool pt_first_strip(pt_block *block);
bool pt_next_strip(pt_block *block);

/* Where the strip starts in an operand, and the step between its elements. */
ptrdiff_t pt_strip_offset(const pt_block *block, int operand);
static inline ptrdiff_t pt_strip_step(const pt_block *block, int operand) {
    return (int32_t)block->groups->axes[block->tile.across ? block->groups->lanes : 0]
        .strides[operand];
}

/* The step between the rows of a tile. */
static inline ptrdiff_t pt_strip_stride(const pt_block *block, int operand) {
    return (int32_t)block->groups->axes[block->groups->row_axis].strides[operand];
}

/* An operand's strip: where it lies if that will do, else converted into `chunk`. */
const void *pt_strip_read(const pt_block *block, int operand, pt_chunk *chunk);

/* The same with a step of 0 where the strip repeats one element. A NULL operand gives a NULL term.
 */
pt_term pt_strip_term(const pt_block *block, int operand, pt_chunk *chunk);

/* Where to compute an operand's strip, and the call that completes the write. */
void *pt_strip_target(const pt_block *block, int operand, pt_chunk *chunk);
void pt_strip_write(const pt_block *block, int operand, const void *values);

/* The strip's lanes of a chunk. */
static inline void *pt_strip_lanes(const pt_block *block, pt_chunk *chunk) {
    return (char *)chunk + block->lane * block->groups->type_size;
}

static inline pt_term pt_lanes_term(const pt_block *block, pt_chunk *chunk) {
    return (pt_term){pt_strip_lanes(block, chunk), block->tile.across, block->tile.row_totals};
}

/* Between walks: read or write the first element of each group. Writing to a NULL operand does
 * nothing. */
void pt_block_load(const pt_block *block, int operand, pt_chunk *values);
void pt_block_store(const pt_block *block, int operand, const void *values, unsigned dtype);

/* Fold operand 0 into `totals`, which start at each group's first element. Groups must not be
 * empty. */
void pt_block_pick(pt_block *block, pt_chunk *totals, pt_fold *fold);

/* Sum from zero: `accumulate` adds a strip's terms to its lanes, and `add` joins partial sums. */
typedef void pt_accumulate(const pt_block *block, void *lanes, const void *data);
void pt_block_sum(pt_block *block, pt_chunk *totals, pt_fold *add, pt_accumulate *accumulate,
                  const void *data);

/* Define a pt_fold that has no use for centers, from an expression in `total` and `x`. */
#define PT_FOLD(name, Type, expression)                                                            \
    static inline Type name##_step(Type total, Type x) { return (expression); }                    \
    static void name(const pt_tile *tile, void *totals, const void *values, const void *centers) { \
        const size_t count = tile->count;                                                          \
        (void)centers;                                                                             \
        for (size_t row = 0; row < tile->rows; row++) {                                            \
            const Type *xs = (const Type *)values + (ptrdiff_t)row * tile->stride;                 \
            Type *lanes = (Type *)totals + row * tile->row_totals, first = *lanes;                 \
            if (tile->across) {                                                                    \
                for (size_t i = 0; i < count; i++) lanes[i] = name##_step(lanes[i], xs[i]);        \
            } else {                                                                               \
                for (size_t i = 0; i < count; i++) first = name##_step(first, xs[i]);              \
                *lanes = first;                                                                    \
            }                                                                                      \
        }                                                                                          \
    }

#endif
