/* Softmax of int16, in the fixed-point steps of TensorFlow Lite Micro. The result is in 32768ths.
 */
#include "../drivers/checks.h"
#include "../drivers/loop.h"
#include "drivers/int8_driver.h"

enum { ENTRIES = 513, BITS_BETWEEN = 7, LONGEST = 1 << 16 };

typedef struct softmax {
    pt_scale scale;                      /* from the input's levels to those of `powers` */
    const int16_t *powers, *reciprocals; /* the middle entry of each */
} softmax;

/* Write the exponential of each element less the largest, and return their sum, which is at
 * least 1. */
static uint32_t exponentials(pt_context *ctx, const softmax *s, const pt_loop *lane) {
    const int16_t *x = lane->at[0];
    int16_t *y = lane->at[1];
    const size_t step = (size_t)lane->step[0], out_step = (size_t)lane->step[1];
    pt_i16_rescaling below_largest = {INT16_MIN, s->scale, {INT16_MAX, INT16_MIN, INT16_MAX}};
    for (size_t i = 0; i < lane->count; i++)
        if (x[i * step] > below_largest.zero_point) below_largest.zero_point = x[i * step];
    const size_t run = step == 1 && out_step == 1 ? lane->count : 1;
    for (size_t i = 0; i < lane->count; i += run) {
        PT_MICRO_OF(ctx, rescale_i16)(run, y + i * out_step, x + i * step, &below_largest);
        PT_MICRO_OF(ctx, interpolate)(run, y + i * out_step, y + i * out_step, s->powers,
                                      BITS_BETWEEN);
    }
    int32_t sum = 0;
    for (size_t i = 0; i < lane->count; i++) sum += y[i * out_step];
    return sum > 1 ? (uint32_t)sum : 1;
}

/* The sum is (1 + fraction) * 2^exponent, and the table has 1 / (1 + fraction). */
static void divide(pt_context *ctx, const softmax *s, const pt_loop *lane, uint32_t sum) {
    unsigned exponent = 30;
    while (!(sum >> exponent)) exponent--;
    const int32_t fraction = (int32_t)(((sum << (30 - exponent)) + (1 << 13)) >> 14) - (1 << 16);
    int16_t reciprocal = (int16_t)pt_min_i32(fraction + INT16_MIN, INT16_MAX);
    PT_MICRO_OF(ctx, interpolate)(1, &reciprocal, &reciprocal, s->reciprocals, BITS_BETWEEN);
    const int32_t half = (1 << exponent) >> 1;
    for (size_t i = 0; i < lane->count; i++) {
        int16_t *y = (int16_t *)lane->at[1] + i * (size_t)lane->step[1];
        *y = (int16_t)pt_clamped((*y * reciprocal + half) >> exponent, 0, INT16_MAX);
    }
}

void pt_op_int16_softmax(pt_context *ctx, const pt_int16_softmax_args *a) {
    pt_expect_dtype(ctx, a->input, PT_I16);
    const int dim = pt_dim(ctx, &a->dim, a->input->rank);
    softmax s = {.scale = pt_read_scale(ctx, &a->multiplier, &a->shift)};
    pt_expect_tensor(ctx, a->powers, PT_I16, 1, (int32_t[]){ENTRIES});
    pt_expect_tensor(ctx, a->reciprocals, PT_I16, 1, (int32_t[]){ENTRIES});
    pt_require(ctx, !a->input->rank || a->input->sizes[dim] <= LONGEST, a->input,
               "has more than 65536 elements along dim");
    pt_output_like(ctx, a->out, a->input);
    if (!pt_ready(ctx)) return;

    s.powers = (const int16_t *)a->powers->data + ENTRIES / 2;
    s.reciprocals = (const int16_t *)a->reciprocals->data + ENTRIES / 2;
    pt_loop loop;
    for (bool more = pt_loop_lanes(&loop, dim, 2, (const pt_tensor *[]){a->input, a->out}); more;
         more = pt_loop_next(&loop))
        divide(ctx, &s, &loop, exponentials(ctx, &s, &loop));
}
