/* The largest and smallest elements, and where they are. A NaN beats every number, and the first of
 * equals wins. */
#include "../drivers/checks.h"
#include "../drivers/reduce.h"
#include "../drivers/statistics.h"

#include <math.h>

enum { SELF, VALUES, INDICES, POSITIONS };
typedef enum direction { SMALLEST, LARGEST } direction;

PT_FOLD(max_i64, int64_t, x > total ? x : total)
PT_FOLD(min_i64, int64_t, x < total ? x : total)

static pt_fold *picker(const pt_groups *groups, direction wanted) {
    if (groups->type == PT_I64) return wanted == LARGEST ? max_i64 : min_i64;
    return wanted == LARGEST ? PT_TILES(groups, max) : PT_TILES(groups, min);
}

static void pick_block(pt_block *block, const void *wanted) {
    pt_chunk best;
    pt_block_pick(block, &best, picker(block->groups, *(const direction *)wanted));
    pt_block_store(block, VALUES, &best, block->groups->type);
}

/* Lower each lane's position to that of a match in a row, and take the match for its sign of zero.
 * The loops without branches are there to be vectorized. */
#define FINDER(name, Type, is_nan)                                                                 \
    static inline bool name##_matches(Type x, Type best) { return (x == best) | (is_nan); }        \
    static void name(const pt_tile *tile, void *lanes, int32_t *restrict found, int32_t position,  \
                     int32_t step, const void *row) {                                              \
        const Type *restrict xs = row;                                                             \
        Type *restrict best = lanes;                                                               \
        const size_t count = tile->count;                                                          \
        size_t i = 0;                                                                              \
        if (tile->across) {                                                                        \
            for (; i < count; i++) {                                                               \
                const bool first = name##_matches(xs[i], best[i]) & (position < found[i]);         \
                const Type x = xs[i], held = best[i];                                              \
                found[i] = first ? position : found[i];                                            \
                best[i] = first ? x : held;                                                        \
            }                                                                                      \
            return;                                                                                \
        }                                                                                          \
        if (*found < position) return;                                                             \
        for (int hits = 0; PT_HAS_LARGE_CODE && i + 32 <= count; i += 32) {                        \
            for (size_t k = 0; k < 32; k++) hits |= name##_matches(xs[i + k], *best);              \
            if (hits) break;                                                                       \
        }                                                                                          \
        while (i < count && !name##_matches(xs[i], *best)) i++;                                    \
        if (i < count && position + (int32_t)i * step < *found) {                                  \
            *found = position + (int32_t)i * step;                                                 \
            *best = xs[i];                                                                         \
        }                                                                                          \
    }
FINDER(find_i64, int64_t, false)
FINDER(find_f32, float, isnan(x))
FINDER(find_f64, double, isnan(x))

typedef void finder(const pt_tile *tile, void *lanes, int32_t *found, int32_t position,
                    int32_t step, const void *row);

/* Picking and then searching is faster than carrying positions through the comparisons. */
static void locate_block(pt_block *block, const void *wanted) {
    const pt_groups *groups = block->groups;
    finder *find = groups->type == PT_I64 ? find_i64 : pt_in_f64(groups) ? find_f64 : find_f32;
    pt_chunk best, chunk;
    int32_t found[PT_CHUNK_BYTES / sizeof(float)];
    pt_block_pick(block, &best, picker(groups, *(const direction *)wanted));
    for (size_t i = 0; i < block->width; i++) found[i] = INT32_MAX;
    for (bool more = pt_first_strip(block); more; more = pt_next_strip(block)) {
        const pt_tile *tile = &block->tile;
        const char *x = pt_strip_read(block, SELF, &chunk);
        const ptrdiff_t first = pt_strip_offset(block, POSITIONS);
        const ptrdiff_t stride = pt_strip_stride(block, POSITIONS);
        const int32_t step = (int32_t)pt_strip_step(block, POSITIONS);
        for (ptrdiff_t row = 0; row < (ptrdiff_t)tile->rows; row++) {
            const size_t lane = block->lane + (size_t)row * tile->row_totals;
            find(tile, (char *)&best + lane * groups->type_size, &found[lane],
                 (int32_t)(first + row * stride), step, x + row * tile->stride * groups->type_size);
        }
    }
    pt_block_store(block, VALUES, &best, groups->type);
    pt_block_store(block, INDICES, found, PT_I32);
}

/* A tensor with no data, whose offsets count through a group in logical order. */
static pt_tensor positions_of(const pt_reduction *reduction) {
    pt_tensor positions = *reduction->x;
    uint32_t stride = 1;
    for (int d = positions.rank - 1; d >= 0; d--) {
        const bool reduced = reduction->dims >> d & 1;
        positions.strides[d] = reduced ? (int32_t)stride : 0;
        if (reduced) stride *= (uint32_t)positions.sizes[d];
    }
    return positions;
}

static void extremes(pt_context *ctx, pt_reduction reduction, direction wanted, pt_tensor *values,
                     pt_tensor *indices) {
    const pt_tensor *self = reduction.x;
    pt_expect_kind(ctx, self, values ? PT_REALS : PT_INTEGERS | PT_FLOATS);
    for (int d = 0; d < self->rank; d++)
        pt_require(ctx, self->sizes[d] || !(reduction.dims >> d & 1), self,
                   "is empty along a reduced dimension");
    if (values) pt_reduction_output(ctx, &reduction, values, self->dtype);
    if (indices) pt_reduction_output(ctx, &reduction, indices, PT_I64);
    if (!pt_ready(ctx)) return;

    const pt_tensor positions = positions_of(&reduction);
    pt_groups groups;
    pt_reduction_groups(&groups, ctx, &reduction, pt_compute_type(self->dtype), values, indices);
    if (indices) pt_groups_add(&groups, &positions, PT_ALL_DIMS);
    pt_groups_run(ctx, &groups, reduction.dims, indices ? locate_block : pick_block, &wanted);
}

void pt_op_amax(pt_context *ctx, const pt_amax_args *a) {
    extremes(ctx, pt_reduce_dims(ctx, a->self, &a->dim, a->keepdim), LARGEST, a->out, NULL);
}

void pt_op_amin(pt_context *ctx, const pt_amin_args *a) {
    extremes(ctx, pt_reduce_dims(ctx, a->self, &a->dim, a->keepdim), SMALLEST, a->out, NULL);
}

void pt_op_max_unary(pt_context *ctx, const pt_max_unary_args *a) {
    extremes(ctx, pt_reduce_all(a->self), LARGEST, a->out, NULL);
}

void pt_op_min_unary(pt_context *ctx, const pt_min_unary_args *a) {
    extremes(ctx, pt_reduce_all(a->self), SMALLEST, a->out, NULL);
}

/* In ATen's signatures, the output for the indices of `max` is the one named max_values. */
void pt_op_max_dim_max(pt_context *ctx, const pt_max_dim_max_args *a) {
    extremes(ctx, pt_reduce_dim(ctx, a->self, &a->dim, a->keepdim), LARGEST, a->max, a->max_values);
}

void pt_op_min_dim_min(pt_context *ctx, const pt_min_dim_min_args *a) {
    extremes(ctx, pt_reduce_dim(ctx, a->self, &a->dim, a->keepdim), SMALLEST, a->min,
             a->min_indices);
}

static pt_reduction optional_dim(pt_context *ctx, const pt_tensor *self, const pt_scalar *dim,
                                 bool keepdim) {
    return dim->kind == PT_NONE ? (pt_reduction){self, PT_ALL_DIMS, keepdim}
                                : pt_reduce_dim(ctx, self, &dim->i, keepdim);
}

void pt_op_argmax(pt_context *ctx, const pt_argmax_args *a) {
    extremes(ctx, optional_dim(ctx, a->self, &a->dim, a->keepdim), LARGEST, NULL, a->out);
}

void pt_op_argmin(pt_context *ctx, const pt_argmin_args *a) {
    extremes(ctx, optional_dim(ctx, a->self, &a->dim, a->keepdim), SMALLEST, NULL, a->out);
}
