/* Sums, means, products, `any` and variances. */
#include "../drivers/checks.h"
#include "../drivers/complex_math.h"
#include "../drivers/reduce.h"
#include "../drivers/statistics.h"

#include <string.h>

enum { SELF, RESULT, SECOND_RESULT };

static void total(pt_context *ctx, pt_reduction reduction, unsigned dtype, pt_tensor *out,
                  pt_visit *visit, bool is_mean) {
    pt_expect_kind(ctx, reduction.x, PT_ALL_DTYPES);
    pt_reduction_output(ctx, &reduction, out, dtype);
    if (!pt_ready(ctx) || !pt_expect_kind(ctx, out, PT_ALL_DTYPES)) return;
    if (pt_is(reduction.x->dtype, PT_COMPLEXES) && pt_is(dtype, PT_INTEGERS | PT_FLOATS))
        ctx->dropped_imaginary = true;
    pt_groups groups;
    pt_reduction_groups(&groups, ctx, &reduction, pt_compute_type(dtype), out, NULL);
    if (groups.type != dtype) groups.tiled = 0; /* read_cast takes one strip at a time */
    pt_groups_run(ctx, &groups, reduction.dims, visit, &is_mean);
}

/* PyTorch casts to the result's dtype first, which shows only where that is bool or a
 * 16-bit float. */
static const void *read_cast(const pt_block *block, pt_chunk *chunk) {
    const pt_groups *groups = block->groups;
    const pt_tensor *self = groups->operands[SELF];
    const unsigned dtype = groups->operands[RESULT]->dtype;
    if (dtype == self->dtype || !pt_is(dtype, PT_BOOLS | PT_HALVES))
        return pt_strip_read(block, SELF, chunk);
    uint16_t narrow[PT_CHUNK_BYTES / sizeof(float)];
    const char *start =
        (const char *)self->data + pt_strip_offset(block, SELF) * groups->item_sizes[SELF];
    pt_convert(block->tile.count, narrow, dtype, 1, start, self->dtype, pt_strip_step(block, SELF));
    pt_convert(block->tile.count, chunk, groups->type, 1, narrow, dtype, 1);
    return chunk;
}

/* A mean, unlike a sum, does not cast its terms. */
typedef struct summation {
    pt_fold *add;
    bool is_mean;
} summation;

static void add_strip(const pt_block *block, void *lanes, const void *data) {
    const summation *sum = data;
    pt_chunk chunk;
    const void *terms =
        sum->is_mean ? pt_strip_read(block, SELF, &chunk) : read_cast(block, &chunk);
    sum->add(&block->tile, lanes, terms, NULL);
}

static void sum_block(pt_block *block, const void *is_mean) {
    const summation sum = {pt_adder(block->groups), *(const bool *)is_mean};
    pt_chunk sums;
    pt_block_sum(block, &sums, sum.add, add_strip, &sum);
    if (sum.is_mean) pt_block_average(block, &sums);
    pt_block_store(block, RESULT, &sums, block->groups->type);
}

void pt_op_sum_intlist(pt_context *ctx, const pt_sum_intlist_args *a) {
    const pt_reduction reduction = pt_reduce_dims(ctx, a->self, &a->dim, a->keepdim);
    total(ctx, reduction, pt_total_dtype(ctx, a->self, &a->dtype), a->out, sum_block, false);
}

static void mean(pt_context *ctx, pt_reduction reduction, const pt_scalar *asked, pt_tensor *out) {
    const unsigned dtype = pt_dtype_argument(ctx, asked, reduction.x->dtype);
    const void *culprit = asked->kind == PT_NONE ? (const void *)reduction.x : asked;
    pt_require(ctx, pt_is(dtype, PT_FLOATS | PT_COMPLEXES), culprit, "must be floating or complex");
    total(ctx, reduction, dtype, out, sum_block, true);
}

void pt_op_mean(pt_context *ctx, const pt_mean_args *a) {
    mean(ctx, pt_reduce_dims(ctx, a->self, &a->dim, a->keepdim), &a->dtype, a->out);
}

void pt_op_mean_dtype(pt_context *ctx, const pt_mean_dtype_args *a) {
    mean(ctx, pt_reduce_all(a->self), &a->dtype, a->out);
}

PT_FOLD(multiply_i64, uint64_t, (total * x))
PT_FOLD(multiply_f32, float, (total * x))
PT_FOLD(multiply_f64, double, (total * x))
PT_FOLD(multiply_c64, pt_c64, pt_complex_mul_f32(total, x))
PT_FOLD(multiply_c128, pt_c128, pt_complex_mul_f64(total, x))

/* Only one product in eight waits for the one before. Nothing is lost: a double has the range for
 * eight floats. */
static void multiply_by_eights(const pt_tile *tile, void *totals, const void *values,
                               const void *centers) {
    if (tile->across || tile->count < 32) {
        multiply_f32(tile, totals, values, centers);
        return;
    }
    for (size_t row = 0; row < tile->rows; row++) {
        const float *x = (const float *)values + (ptrdiff_t)row * tile->stride,
                    *end = x + tile->count;
        float *total = (float *)totals + row * tile->row_totals;
        double product = *total;
        for (; end - x >= 8; x += 8) {
            const double even = (double)x[0] * (double)x[2] * ((double)x[4] * (double)x[6]);
            const double odd = (double)x[1] * (double)x[3] * ((double)x[5] * (double)x[7]);
            product *= even * odd;
        }
        while (x < end) product *= (double)*x++;
        *total = (float)product;
    }
}

static pt_fold *multiplier(unsigned type) {
    switch (type) {
    case PT_I64: return multiply_i64;
    case PT_F64: return PT_IF_F64(multiply_f64);
    case PT_C64: return PT_IF_C64(multiply_c64);
    case PT_C128: return PT_IF_C128(multiply_c128);
    default: return PT_HAS_LARGE_CODE ? multiply_by_eights : multiply_f32;
    }
}

static void prod_block(pt_block *block, const void *data) {
    (void)data;
    pt_fold *multiply = multiplier(block->groups->type);
    pt_chunk products, chunk;
    pt_convert(block->width, &products, block->groups->type, 1, &(uint8_t){1}, PT_U8, 0);
    for (bool more = pt_first_strip(block); more; more = pt_next_strip(block))
        multiply(&block->tile, pt_strip_lanes(block, &products), read_cast(block, &chunk), NULL);
    pt_block_store(block, RESULT, &products, block->groups->type);
}

void pt_op_prod(pt_context *ctx, const pt_prod_args *a) {
    total(ctx, pt_reduce_all(a->self), pt_total_dtype(ctx, a->self, &a->dtype), a->out, prod_block,
          false);
}

void pt_op_prod_int(pt_context *ctx, const pt_prod_int_args *a) {
    const pt_reduction reduction = pt_reduce_dim(ctx, a->self, &a->dim, a->keepdim);
    total(ctx, reduction, pt_total_dtype(ctx, a->self, &a->dtype), a->out, prod_block, false);
}

PT_FOLD(either, uint8_t, total | x)

static void any_block(pt_block *block, const void *data) {
    (void)data;
    pt_chunk found, chunk;
    memset(&found, 0, block->width);
    for (bool more = pt_first_strip(block); more; more = pt_next_strip(block)) {
        uint8_t *lanes = pt_strip_lanes(block, &found);
        if (block->tile.across || block->tile.rows > 1 || !*lanes)
            either(&block->tile, lanes, pt_strip_read(block, SELF, &chunk), NULL);
    }
    pt_block_store(block, RESULT, &found, PT_BOOL);
}

static void any(pt_context *ctx, pt_reduction reduction, pt_tensor *out) {
    pt_expect_kind(ctx, reduction.x, PT_ALL_DTYPES);
    pt_reduction_output(ctx, &reduction, out, reduction.x->dtype == PT_U8 ? PT_U8 : PT_BOOL);
    if (!pt_ready(ctx)) return;
    pt_groups groups;
    pt_reduction_groups(&groups, ctx, &reduction, PT_BOOL, out, NULL);
    pt_groups_run(ctx, &groups, reduction.dims, any_block, NULL);
}

void pt_op_any(pt_context *ctx, const pt_any_args *a) {
    any(ctx, pt_reduce_dim(ctx, a->self, &a->dim, a->keepdim), a->out);
}

void pt_op_any_all(pt_context *ctx, const pt_any_all_args *a) {
    any(ctx, pt_reduce_all(a->self), a->out);
}

/* Here alone, the empty list means no dimension. */
void pt_op_any_dims(pt_context *ctx, const pt_any_dims_args *a) {
    const uint32_t dims = a->dim.items ? pt_dim_set(ctx, &a->dim, a->self->rank) : PT_ALL_DIMS;
    any(ctx, (pt_reduction){a->self, dims, a->keepdim}, a->out);
}

static void variance_block(pt_block *block, const void *correction) {
    const pt_groups *groups = block->groups;
    double freedom = groups->size - *(const double *)correction;
    if (freedom < 0 || !groups->size) freedom = 0;
    pt_chunk means, squares;
    pt_block_moments(block, &means, &squares);
    for (size_t i = 0; i < block->width; i++) {
        if (pt_in_f64(groups)) {
            squares.f64[i] /= freedom;
        } else {
            squares.f32[i] /= (float)freedom;
        }
    }
    pt_block_store(block, RESULT, &squares, groups->type);
    pt_block_store(block, SECOND_RESULT, &means, groups->type);
}

static void variance(pt_context *ctx, pt_reduction reduction, double correction, pt_tensor *out,
                     pt_tensor *means) {
    const unsigned dtype = reduction.x->dtype;
    pt_expect_kind(ctx, reduction.x, PT_FLOATS);
    pt_reduction_output(ctx, &reduction, out, dtype);
    if (means) pt_reduction_output(ctx, &reduction, means, dtype);
    if (!pt_ready(ctx)) return;
    pt_groups groups;
    pt_reduction_groups(&groups, ctx, &reduction, pt_compute_type(dtype), out, means);
    pt_groups_run(ctx, &groups, reduction.dims, variance_block, &correction);
}

static double correction_of(const pt_scalar *number) {
    return number->kind == PT_NONE ? 1 : pt_to_double(number);
}

void pt_op_var(pt_context *ctx, const pt_var_args *a) {
    variance(ctx, pt_reduce_dims(ctx, a->self, &a->dim, a->keepdim), a->unbiased, a->out, NULL);
}

void pt_op_var_correction(pt_context *ctx, const pt_var_correction_args *a) {
    variance(ctx, pt_reduce_dims(ctx, a->self, &a->dim, a->keepdim), correction_of(&a->correction),
             a->out, NULL);
}

void pt_op_var_mean_correction(pt_context *ctx, const pt_var_mean_correction_args *a) {
    variance(ctx, pt_reduce_dims(ctx, a->self, &a->dim, a->keepdim), correction_of(&a->correction),
             a->out0, a->out1);
}
