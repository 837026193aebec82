/* Softmax of int8 with no libm, so that every target gives the same bytes. */
#include "../drivers/checks.h"
#include "../drivers/loop.h"
#include "drivers/int8_driver.h"

static int32_t largest(const int8_t *x, size_t count, size_t step) {
    int8_t most = INT8_MIN;
    for (size_t i = 0; i < count; i++) most = x[i * step] > most ? x[i * step] : most;
    return most;
}

/* powers[k] is the exponential of k steps below the largest element. With no `output`, the result
 * is float32. */
void pt_op_int8_softmax(pt_context *ctx, const pt_int8_softmax_args *a) {
    const int64_t *output = a->output.items;
    pt_i8_range range = {0};
    pt_expect_dtype(ctx, a->input, PT_I8);
    const int dim = pt_dim(ctx, &a->dim, a->input->rank);
    pt_expect_tensor(ctx, a->powers, PT_F32, 1, (int32_t[]){256});
    if (output) pt_int8_listed_range(ctx, &range, &a->output);
    pt_output(ctx, a->out, output ? PT_I8 : PT_F32, a->input->rank, a->input->sizes);
    if (!pt_ready(ctx)) return;

    const float *powers = a->powers->data, inverse_scale = (float)a->inverse_scale;
    pt_loop loop;
    for (bool more = pt_loop_lanes(&loop, dim, 2, (const pt_tensor *[]){a->input, a->out}); more;
         more = pt_loop_next(&loop)) {
        const int8_t *x = loop.at[0];
        const size_t count = loop.count, step = (size_t)loop.step[0],
                     out_step = (size_t)loop.step[1];
        const int32_t most = largest(x, count, step);
        float sum = 0;
        for (size_t i = 0; i < count; i++) sum += powers[(uint8_t)(most - x[i * step])];
        const pt_rounding rounding = pt_rounding_to(inverse_scale / sum, &range);
        for (size_t i = 0; i < count; i++) {
            const float power = powers[(uint8_t)(most - x[i * step])];
            if (output)
                ((int8_t *)loop.at[1])[i * out_step] = (int8_t)pt_quantized(power, &rounding);
            else
                ((float *)loop.at[1])[i * out_step] = power * rounding.inverse_scale;
        }
    }
}

/* The rest is the fixed-point arithmetic of gemmlowp and CMSIS-NN. Qm.n has m integer bits and n
 * fraction bits. */

static int32_t times(int32_t a, int32_t b) { return (int32_t)(((int64_t)a * b + (1 << 30)) >> 31); }

/* Ties round away from zero. */
static int32_t halved(int32_t x, unsigned count) {
    const uint32_t half = (1u << count) >> 1;
    return (int32_t)(x < 0 ? 0 - ((half - (uint32_t)x) >> count) : (half + (uint32_t)x) >> count);
}

/* From Q5.26, at most zero, to Q0.31: a series about -1/8, times a factor for each whole quarter's
 * bit. */
static int32_t exponential(int32_t x) {
    enum { QUARTER = 1 << 24, EXP_MINUS_EIGHTH = 1895147668, THIRD = 715827883 };
    static const int32_t factors[] = {1672461947, 1302514674, 790015084, 290630308,
                                      39332535,   720401,     242};
    if (x == 0) return INT32_MAX;
    const int32_t rest = (x & (QUARTER - 1)) - QUARTER, t = rest * 32 + (1 << 28),
                  square = times(t, t);
    const int32_t higher =
        halved(times(halved(times(square, square), 2) + times(square, t), THIRD) + square, 1);
    int32_t result = EXP_MINUS_EIGHTH + times(EXP_MINUS_EIGHTH, t + higher);
    const int32_t *factor = factors;
    for (int32_t quarters = (rest - x) / QUARTER; quarters; quarters /= 2, factor++)
        if (quarters & 1) result = times(result, *factor);
    return result;
}

/* From Q1.31, in [1, 2), to Q0.31: three of Newton's steps in Q2.29. */
static int32_t reciprocal(uint32_t x) {
    enum { ONE = 1 << 29, FIRST_GUESS = 1515870810, SLOPE = -1010580540 };
    const int32_t half = (int32_t)(x / 2);
    int32_t guess = FIRST_GUESS + times(half, SLOPE);
    for (int step = 0; step < 3; step++) guess += times(guess, ONE - times(half, guess)) * 4;
    return guess < 2 * ONE ? guess * 2 : INT32_MAX;
}

typedef struct exponents {
    int32_t multiplier, unit, least;
} exponents;

static int32_t weight(const exponents *e, int32_t difference) {
    return difference > 0 || difference < e->least
               ? 0
               : exponential(times(difference * e->unit, e->multiplier));
}

/* The result counts 256ths from INT8_MIN, or if it is wide, 65536ths from INT16_MIN. */
PT_ALWAYS_INLINE void fixed_point_softmax(const exponents *e, const pt_loop *lane, bool is_wide) {
    const int8_t *x = lane->at[0];
    const size_t step = (size_t)lane->step[0], out_step = (size_t)lane->step[1];
    const int32_t most = largest(x, lane->count, step);
    uint64_t sum = 0; /* with 19 fraction bits, and at least 1 */
    for (size_t i = 0; i < lane->count; i++)
        sum += (uint32_t)halved(weight(e, x[i * step] - most), 12);
    const unsigned too_many = is_wide ? 36 : 32;
    unsigned surplus = 23; /* the bits that the products have beyond a result in 256ths */
    while (surplus < too_many && sum >> (surplus - 3)) surplus++;
    const int32_t share =
        surplus < too_many ? reciprocal((uint32_t)sum << (35 - surplus) | 1u << 31) : 0;
    for (size_t i = 0; i < lane->count; i++) {
        const int32_t level = share ? halved(times(share, weight(e, x[i * step] - most)),
                                             is_wide ? surplus - 8 : surplus)
                                    : 0;
        if (is_wide)
            ((int16_t *)lane->at[1])[i * out_step] =
                (int16_t)((level < 65535 ? level : 65535) + INT16_MIN);
        else
            ((int8_t *)lane->at[1])[i * out_step] =
                (int8_t)((level < 255 ? level : 255) + INT8_MIN);
    }
}

PT_ALWAYS_INLINE void check_exponents(pt_context *ctx, const int64_t *multiplier,
                                      const int64_t *shift, const int64_t *diff_min) {
    pt_size(ctx, multiplier, *multiplier);
    pt_require(ctx, *shift >= 0 && *shift <= 31, shift, "must be from 0 to 31");
    pt_require(ctx, *diff_min <= 0, diff_min, "must not be positive");
}

PT_ALWAYS_INLINE exponents exponents_of(int64_t multiplier, int64_t shift, int64_t diff_min) {
    const int32_t least = -(INT32_MAX >> shift); /* that the shift does not overflow */
    return (exponents){(int32_t)multiplier, (int32_t)(1u << shift),
                       diff_min > least ? (int32_t)diff_min : least};
}

void pt_op_cortex_m_softmax(pt_context *ctx, const pt_cortex_m_softmax_args *a) {
    pt_expect_dtype(ctx, a->input, PT_I8);
    const int dim = pt_dim(ctx, &a->dim, a->input->rank);
    pt_require(ctx, a->output_zero_point == INT8_MIN, &a->output_zero_point, "must be -128");
    check_exponents(ctx, &a->input_multiplier, &a->input_shift, &a->diff_min);
    pt_output_like(ctx, a->out, a->input);
    if (!pt_ready(ctx)) return;

    const exponents e = exponents_of(a->input_multiplier, a->input_shift, a->diff_min);
    pt_loop loop;
    for (bool more = pt_loop_lanes(&loop, dim, 2, (const pt_tensor *[]){a->input, a->out}); more;
         more = pt_loop_next(&loop))
        fixed_point_softmax(&e, &loop, false);
}

void pt_op_widening_softmax(pt_context *ctx, const pt_widening_softmax_args *a) {
    pt_expect_dtype(ctx, a->input, PT_I8);
    const int dim = pt_dim(ctx, &a->dim, a->input->rank);
    check_exponents(ctx, &a->input_multiplier, &a->input_shift, &a->diff_min);
    pt_output(ctx, a->out, PT_I16, a->input->rank, a->input->sizes);
    if (!pt_ready(ctx)) return;

    const exponents e = exponents_of(a->input_multiplier, a->input_shift, a->diff_min);
    pt_loop loop;
    for (bool more = pt_loop_lanes(&loop, dim, 2, (const pt_tensor *[]){a->input, a->out}); more;
         more = pt_loop_next(&loop))
        fixed_point_softmax(&e, &loop, true);
}
