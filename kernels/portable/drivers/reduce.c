#include "reduce.h"

#include "checks.h"
#include "statistics.h"

pt_reduction pt_reduce_dims(pt_context *ctx, const pt_tensor *x, const pt_ints *dims,
                            bool keepdim) {
    return (pt_reduction){x, dims->count ? pt_dim_set(ctx, dims, x->rank) : PT_ALL_DIMS, keepdim};
}

pt_reduction pt_reduce_dim(pt_context *ctx, const pt_tensor *x, const int64_t *dim, bool keepdim) {
    return (pt_reduction){x, 1u << pt_dim(ctx, dim, x->rank), keepdim};
}

void pt_reduction_output(pt_context *ctx, const pt_reduction *reduction, pt_tensor *out,
                         unsigned dtype) {
    int32_t sizes[PT_MAX_RANK];
    int rank = 0;
    for (int d = 0; d < reduction->x->rank; d++) {
        const bool reduced = reduction->dims >> d & 1;
        if (!reduced || reduction->keepdim) sizes[rank++] = reduced ? 1 : reduction->x->sizes[d];
    }
    pt_output(ctx, out, dtype, rank, sizes);
}

void pt_reduction_groups(pt_groups *groups, pt_context *ctx, const pt_reduction *reduction,
                         unsigned type, const pt_tensor *first, const pt_tensor *second) {
    const uint32_t kept = reduction->keepdim ? PT_ALL_DIMS : ~reduction->dims;
    pt_groups_init(groups, ctx, type, reduction->x);
    pt_groups_add(groups, first, kept);
    pt_groups_add(groups, second, kept);
    groups->tiled = 1 << 0;
}

unsigned pt_total_dtype(pt_context *ctx, const pt_tensor *x, const pt_scalar *dtype) {
    return pt_dtype_argument(ctx, dtype,
                             pt_is(x->dtype, PT_BOOLS | PT_INTEGERS) ? PT_I64 : x->dtype);
}

PT_FOLD(add_i64, uint64_t, total + x)
PT_FOLD(add_c64, pt_c64, ((pt_c64){total.re + x.re, total.im + x.im}))
PT_FOLD(add_c128, pt_c128, ((pt_c128){total.re + x.re, total.im + x.im}))

pt_fold *pt_adder(const pt_groups *groups) {
    switch (groups->type) {
    case PT_I64: return add_i64;
    case PT_C64: return PT_IF_C64(add_c64);
    case PT_C128: return PT_IF_C128(add_c128);
    default: return PT_TILES(groups, sum);
    }
}

/* The terms are operand 0 itself if there is no row. The result is the last operand. */
typedef struct terms {
    pt_fold *add;
    pt_row *row;
    pt_params params;
} terms;

static void add_terms(const pt_block *block, void *lanes, const void *data) {
    const terms *sum = data;
    pt_chunk chunks[4];
    const void *in[3] = {NULL};
    for (int k = 0; k < block->groups->count - 1; k++) in[k] = pt_strip_read(block, k, &chunks[k]);
    if (sum->row) {
        pt_params params = sum->params;
        sum->row(block->tile.count, &chunks[3], in, &params);
    }
    sum->add(&block->tile, lanes, sum->row ? &chunks[3] : in[0], NULL);
}

static void sum_block(pt_block *block, const void *data) {
    pt_chunk totals;
    pt_block_sum(block, &totals, ((const terms *)data)->add, add_terms, data);
    pt_block_store(block, block->groups->count - 1, &totals, block->groups->type);
}

static pt_row *row_for(const pt_map_op *op, unsigned type) {
    switch (type) {
    case PT_I64: return op->i64;
    case PT_F32: return op->f32;
    case PT_F64: return op->f64;
    case PT_C64: return op->c64;
    default: return op->c128;
    }
}

void pt_sum_map_to(pt_context *ctx, const pt_map_op *op, pt_params *params, unsigned common,
                   const pt_tensor *out, int count, const pt_tensor *const *in) {
    pt_groups groups;
    pt_groups_init(&groups, ctx, pt_compute_type(common), in[0]);
    for (int k = 1; k < count; k++) pt_groups_add(&groups, in[k], PT_ALL_DIMS);
    pt_groups_add(&groups, out, PT_ALL_DIMS);

    uint32_t reduced = PT_ALL_DIMS;
    for (int d = 0; d < out->rank; d++)
        if (out->sizes[d] != 1) reduced &= ~(1u << (in[0]->rank - out->rank + d));

    terms sum = {.add = pt_adder(&groups), .row = op ? row_for(op, groups.type) : NULL};
    if (params) sum.params = *params;
    groups.tiled = !op;
    pt_groups_run(ctx, &groups, reduced, sum_block, &sum);
}

void pt_sum_to(pt_context *ctx, const pt_tensor *out, const pt_tensor *x) {
    pt_sum_map_to(ctx, NULL, NULL, out->dtype, out, 1, &x);
}
