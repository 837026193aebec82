/* Running sums, products and extremes along one dimension. */
#include "../drivers/checks.h"
#include "../drivers/copy.h"
#include "../drivers/map.h"
#include "../drivers/reduce.h"

#include <string.h>

enum { SELF, VALUES, INDICES };

/* A strip, and the two running numbers of each of its groups. */
typedef struct strip {
    size_t count, step; /* element i belongs to the numbers at i * step */
    const void *x;
    void *y, *first, *second;
    int32_t position, *indices; /* along the dimension, for extremes */
    bool smallest;
} strip;

typedef void scan_row(const strip *s);

/* The first running number starts at `start`, or for extremes at the group's first element; the
 * second at 0. */
typedef struct scan_op {
    scan_row *i64, *f32, *f64;
    float start;
    bool smallest;
} scan_op;

/* For extremes, the second running number is an int32 position at the start of a lane. */
#define EXTREME_ROW(name, Type, is_nan)                                                            \
    static void name(const strip *s) {                                                             \
        for (size_t i = 0; i < s->count; i++) {                                                    \
            const Type x = ((const Type *)s->x)[i];                                                \
            Type *best = (Type *)s->first + i * s->step;                                           \
            char *index = (char *)s->second + i * s->step * sizeof(Type);                          \
            if ((is_nan) || (s->smallest ? x <= *best : x >= *best)) {                             \
                *best = x;                                                                         \
                memcpy(index, &(int32_t){s->position + (s->step ? 0 : (int32_t)i)},                \
                       sizeof(int32_t));                                                           \
            }                                                                                      \
            ((Type *)s->y)[i] = *best;                                                             \
            memcpy(&s->indices[i], index, sizeof(int32_t));                                        \
        }                                                                                          \
    }
EXTREME_ROW(extreme_i64, int64_t, false)
EXTREME_ROW(extreme_f32, float, isnan(x))
EXTREME_ROW(extreme_f64, double, isnan(x))

#define RUNNING_ROW(name, Type, operator)                                                          \
    static void name(const strip *s) {                                                             \
        for (size_t i = 0; i < s->count; i++)                                                      \
            ((Type *)s->y)[i] = ((Type *)s->first)[i * s->step] operator((const Type *)s->x)[i];   \
    }
RUNNING_ROW(sum_i64, uint64_t, +=)
RUNNING_ROW(product_i64, uint64_t, *=)
RUNNING_ROW(product_f32, float, *=)
RUNNING_ROW(product_f64, double, *=)

#define PT_TEMPLATE "../reduction/scan.inc"
#include "../drivers/each_real.h"

static void scan_block(pt_block *block, const void *data) {
    const scan_op *op = data;
    const pt_groups *groups = block->groups;
    const pt_tensor *indices = groups->operands[INDICES];
    scan_row *row = groups->type == PT_I64 ? op->i64 : groups->type == PT_F32 ? op->f32 : op->f64;
    pt_chunk first, second, chunk;
    int32_t positions[PT_CHUNK_BYTES / sizeof(float)];
    memset(&second, 0, block->width * groups->type_size);
    if (indices) {
        pt_block_load(block, SELF, &first);
    } else {
        pt_convert(block->width, &first, groups->type, 1, &op->start, PT_F32, 0);
    }
    for (bool more = pt_first_strip(block); more; more = pt_next_strip(block)) {
        const strip s = {
            .count = block->tile.count,
            .step = block->tile.across,
            .x = pt_strip_read(block, SELF, &chunk),
            .y = pt_strip_target(block, VALUES, &chunk),
            .first = pt_strip_lanes(block, &first),
            .second = pt_strip_lanes(block, &second),
            .position = (int32_t)block->index[0],
            .indices = positions,
            .smallest = op->smallest,
        };
        row(&s);
        pt_strip_write(block, VALUES, s.y);
        if (indices)
            pt_convert(s.count, (int64_t *)indices->data + pt_strip_offset(block, INDICES), PT_I64,
                       pt_strip_step(block, INDICES), positions, PT_I32, 1);
    }
}

static void scan(pt_context *ctx, const scan_op *op, const pt_tensor *self, const int64_t *dim,
                 unsigned dtype, pt_tensor *values, pt_tensor *indices) {
    pt_expect_kind(ctx, self, op->i64 ? PT_REALS : PT_FLOATS);
    const int along = pt_dim(ctx, dim, self->rank);
    pt_output(ctx, values, dtype, self->rank, self->sizes);
    if (indices) pt_output(ctx, indices, PT_I64, self->rank, self->sizes);
    if (!pt_ready(ctx) || !pt_expect_kind(ctx, values, PT_REALS) || !pt_numel(self)) return;

    /* PyTorch casts to the result's dtype first, which shows only where that is a 16-bit float. */
    if (dtype != self->dtype && pt_is(dtype, PT_HALVES)) {
        pt_copy(ctx, values, self);
        self = values;
    }
    pt_groups groups;
    pt_groups_init(&groups, ctx, pt_compute_type(dtype), self);
    pt_groups_add(&groups, values, PT_ALL_DIMS);
    pt_groups_add(&groups, indices, PT_ALL_DIMS);
    pt_groups_run(ctx, &groups, 1u << along, scan_block, op);
}

static unsigned running_dtype(pt_context *ctx, const pt_tensor *self, const pt_scalar *asked) {
    pt_expect_kind(ctx, self, PT_REALS);
    const unsigned dtype = pt_total_dtype(ctx, self, asked);
    pt_require(ctx, pt_is(dtype, PT_INTEGERS | PT_FLOATS), asked,
               "must be an integer or floating dtype");
    return dtype;
}

void pt_op_cumsum(pt_context *ctx, const pt_cumsum_args *a) {
    static const scan_op op = {.i64 = sum_i64, PT_REAL_ROWS(sum)};
    scan(ctx, &op, a->self, &a->dim, running_dtype(ctx, a->self, &a->dtype), a->out, NULL);
}

void pt_op_cumprod(pt_context *ctx, const pt_cumprod_args *a) {
    static const scan_op op = {.i64 = product_i64, PT_REAL_ROWS(product), .start = 1};
    scan(ctx, &op, a->self, &a->dim, running_dtype(ctx, a->self, &a->dtype), a->out, NULL);
}

void pt_op_logcumsumexp(pt_context *ctx, const pt_logcumsumexp_args *a) {
    const scan_op op = {PT_REAL_ROWS(log_sum), .start = -INFINITY};
    scan(ctx, &op, a->self, &a->dim, a->self->dtype, a->out, NULL);
}

void pt_op_cummax(pt_context *ctx, const pt_cummax_args *a) {
    static const scan_op op = {.i64 = extreme_i64, PT_REAL_ROWS(extreme)};
    scan(ctx, &op, a->self, &a->dim, a->self->dtype, a->values, a->indices);
}

void pt_op_cummin(pt_context *ctx, const pt_cummin_args *a) {
    static const scan_op op = {.i64 = extreme_i64, PT_REAL_ROWS(extreme), .smallest = true};
    scan(ctx, &op, a->self, &a->dim, a->self->dtype, a->values, a->indices);
}
