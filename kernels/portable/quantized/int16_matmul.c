/* Products of two batches of matrices, each int8 or int16, with exact sums of 64 bits. */
#include "../drivers/checks.h"
#include "drivers/int8_driver.h"

/* One row of an operand. */
typedef struct row {
    const void *data;
    ptrdiff_t start, step;
    int32_t zero_point;
    bool is_int16;
} row;

static row row_of(const pt_tensor *x, int64_t zero_point, ptrdiff_t matrix, ptrdiff_t index) {
    const ptrdiff_t start = matrix * x->strides[0] + index * x->strides[1];
    return (row){x->data, start, x->strides[2], (int32_t)zero_point, x->dtype == PT_I16};
}

PT_ALWAYS_INLINE int32_t term_of(const row *r, bool is_int16, ptrdiff_t term) {
    const ptrdiff_t at = r->start + term * r->step;
    return (is_int16 ? ((const int16_t *)r->data)[at] : ((const int8_t *)r->data)[at]) -
           r->zero_point;
}

PT_ALWAYS_INLINE int64_t dot_of(const row *x, bool is_x_int16, const row *y, bool is_y_int16,
                                ptrdiff_t terms) {
    int64_t sum = 0;
    for (ptrdiff_t term = 0; term < terms; term++)
        sum += (int64_t)term_of(x, is_x_int16, term) * term_of(y, is_y_int16, term);
    return sum;
}

/* The loop is compiled for each pair of equal widths, and once for the rest. */
static int64_t dot(const row *x, const row *y, ptrdiff_t terms) {
    if (x->is_int16 != y->is_int16) return dot_of(x, x->is_int16, y, y->is_int16, terms);
    return x->is_int16 ? dot_of(x, true, y, true, terms) : dot_of(x, false, y, false, terms);
}

static int64_t clamped(int64_t x, int64_t most) { return x < -most ? -most : x > most ? most : x; }

/* By the top 15 bits of the multiplier, with ties up. */
static int32_t rescaled_once(int64_t sum, int64_t multiplier, int64_t shift) {
    const int64_t product = clamped(sum, INT64_C(1) << 47) * (multiplier >> 16);
    return (int32_t)clamped((product + (INT64_C(1) << (14 - shift))) >> (15 - shift), 1 << 20);
}

static void multiply_row(const pt_int16_matmul_args *a, const pt_i8_range *range, pt_scale scale,
                         ptrdiff_t matrix, ptrdiff_t index) {
    const pt_tensor *bias = a->bias, *out = a->out;
    const row x = row_of(a->self, a->self_zero_point, matrix, index);
    for (ptrdiff_t column = 0; column < out->sizes[2]; column++) {
        const row y = row_of(a->other, a->other_zero_point, matrix, column);
        int64_t sum = dot(&x, &y, a->self->sizes[2]);
        if (bias)
            sum += ((const int32_t *)
                        bias->data)[matrix * bias->strides[0] + column * bias->strides[1]];
        const int32_t scaled = a->rounds_once ? rescaled_once(sum, a->multiplier, a->shift)
                                              : pt_rescale((int32_t)(uint32_t)sum, scale);
        const ptrdiff_t at =
            matrix * out->strides[0] + index * out->strides[1] + column * out->strides[2];
        if (out->dtype == PT_I16)
            ((int16_t *)out->data)[at] = (int16_t)pt_fit(scaled, range);
        else
            ((int8_t *)out->data)[at] = (int8_t)pt_fit(scaled, range);
    }
}

/* out[m][i][j] = requantize(bias[m][j] + the dot product of self[m][i] and other[m][j]) */
void pt_op_int16_matmul(pt_context *ctx, const pt_int16_matmul_args *a) {
    const pt_tensor *x = a->self, *y = a->other;
    pt_expect_levels(ctx, x);
    pt_expect_levels(ctx, y);
    pt_expect_rank(ctx, x, 3);
    pt_expect_rank(ctx, y, 3);
    pt_int16_value(ctx, &a->self_zero_point);
    pt_int16_value(ctx, &a->other_zero_point);
    const pt_scale scale = pt_read_scale(ctx, &a->multiplier, &a->shift);
    pt_require(ctx, a->shift <= 14 || !a->rounds_once, &a->shift, "must be at most 14");
    const bool writes_int16 = pt_expect_levels(ctx, a->out);
    pt_i8_range range = {0};
    pt_listed_range(ctx, &range, &a->output, writes_int16);
    if (pt_failed(ctx)) return;
    const int32_t matrices = x->sizes[0], rows = x->sizes[1], columns = y->sizes[1];
    pt_require(ctx, y->sizes[0] == matrices && y->sizes[2] == x->sizes[2], y, "does not fit self");
    if (a->bias) pt_expect_tensor(ctx, a->bias, PT_I32, 2, (const int32_t[]){matrices, columns});
    pt_output(ctx, a->out, writes_int16 ? PT_I16 : PT_I8, 3,
              (const int32_t[]){matrices, rows, columns});
    if (!pt_ready(ctx) || !rows || !columns) return;
    for (ptrdiff_t matrix = 0; matrix < matrices; matrix++)
        for (ptrdiff_t index = 0; index < rows; index++)
            multiply_row(a, &range, scale, matrix, index);
}
