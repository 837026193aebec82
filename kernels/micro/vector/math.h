/* Float functions on the vector layer, right to a few units in the last place, and on NaN,
 * infinities, zeros and subnormal results. Include it after <isa>/vector.h. It is written with the
 * compiler's vector operators, so an instruction set needs nothing more for it. A series with a
 * range in its comment is a minimax fit over it. */
#ifndef PT_VECTOR_MATH_H
#define PT_VECTOR_MATH_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The lanes as integers. A comparison of vectors gives one, with all bits set where it holds. */
typedef int32_t vec_bits __attribute__((vector_size(sizeof(vec))));
typedef uint32_t vec_unsigned __attribute__((vector_size(sizeof(vec))));

/* Adding this to a float below 2^22 rounds it to an integer, and leaves that integer in the low
 * bits. */
#define VEC_ROUNDER 0x1.8p23f

VEC_INLINE vec_unsigned vec_rounded_bits(vec sum) {
    return (vec_unsigned)sum - (vec_unsigned)vec_splat(VEC_ROUNDER);
}

#ifdef __ARM_FEATURE_MVE
/* Helium's `less` holds for NaN, which Clang 19 overlooks: with it, x < bound is true for NaN and x
 * != x never is. The mask comes from a shift, since GCC 12 miscompiles the & of two comparisons
 * there. */
VEC_INLINE vec_bits vec_is_nan(vec x) { return (0x7F800000 - ((vec_bits)x & INT32_MAX)) >> 31; }
VEC_INLINE vec_bits vec_is_below(vec x, float bound) { return (x < bound) & ~vec_is_nan(x); }
#else
VEC_INLINE vec_bits vec_is_nan(vec x) { return x != x; }
VEC_INLINE vec_bits vec_is_below(vec x, float bound) { return x < bound; }
#endif

VEC_INLINE vec vec_select(vec_bits mask, vec yes, vec no) {
    return (vec)((mask & (vec_bits)yes) | (~mask & (vec_bits)no));
}

VEC_INLINE vec vec_zero_where(vec_bits mask, vec x) { return (vec)(~mask & (vec_bits)x); }
VEC_INLINE bool vec_any(vec_bits mask) { return vec_sum(vec_zero_where(~mask, vec_splat(1))) > 0; }
VEC_INLINE vec vec_abs(vec x) { return (vec)((vec_bits)x & INT32_MAX); }
VEC_INLINE vec vec_copysign(vec x, vec sign) {
    return (vec)((vec_bits)vec_abs(x) | ((vec_bits)sign & INT32_MIN));
}

/* To the nearest integer, ties to even. The sign goes on last: Clang 19 miscompiles a select of a
 * copysign and its operand for AVX-512. */
VEC_INLINE vec vec_rint(vec x) {
    const vec size = vec_abs(x);
    return vec_copysign(vec_select(size < 0x1p23f, (size + 0x1p23f) - 0x1p23f, size), x);
}

VEC_INLINE vec vec_floor(vec x) {
    const vec nearest = vec_rint(x);
    return nearest - vec_select(nearest > x, vec_splat(1), vec_splat(0));
}

VEC_INLINE vec vec_trunc(vec x) { return vec_copysign(vec_floor(vec_abs(x)), x); }

/* The coefficients go from the highest power down. */
#define VEC_POLYNOMIAL(x, coefficients)                                                            \
    vec_polynomial(x, coefficients, sizeof(coefficients) / sizeof(float))
VEC_INLINE vec vec_polynomial(vec x, const float *coefficients, size_t count) {
    vec sum = vec_splat(coefficients[0]);
    PT_UNROLL(16)
    for (size_t i = 1; i < count; i++) sum = vec_fma(sum, x, vec_splat(coefficients[i]));
    return sum;
}

/* exp(x) as (1 + excess) * 2^power, for |x| < 176. */
typedef struct vec_exponential {
    vec excess;
    vec_bits power;
} vec_exponential;

/* (exp(r) - 1 - r) / r^2 for |r| <= ln(2) / 2 */
VEC_INLINE vec vec_exp_series(vec r) {
    static const float series[] = {0.00138825155f, 0.00836653821f, 0.0416672006f, 0.166665435f,
                                   0.49999997f};
    return VEC_POLYNOMIAL(r, series);
}

/* x - n ln(2) */
VEC_INLINE vec vec_rest_of(vec x, vec n) {
    return vec_fma(n, vec_splat(1.90465430e-9f), vec_fma(n, vec_splat(-0.693147182f), x));
}

VEC_INLINE vec_exponential vec_split_exp(vec x) {
    const vec shifted = vec_fma(x, vec_splat(1.44269504f), vec_splat(VEC_ROUNDER));
    const vec r = vec_rest_of(x, shifted - VEC_ROUNDER);
    return (vec_exponential){vec_fma(vec_exp_series(r), r * r, r),
                             (vec_bits)vec_rounded_bits(shifted)};
}

/* x * 2^power. The result can overflow or be subnormal, so it takes two steps or an instruction. */
VEC_INLINE vec vec_scale(vec x, vec_bits power) {
#ifdef VEC_HAS_LDEXP
    return vec_ldexp(x, __builtin_convertvector(power, vec));
#else
    const vec_unsigned half = (vec_unsigned)(power >> 1), rest = (vec_unsigned)power - half;
    return x * (vec)((half + 127) << 23) * (vec)((rest + 127) << 23);
#endif
}

/* The cheap form of exp(x) * 2^shift is exp(rest) * power, where rest = x - n ln(2). The caller
 * keeps n + shift within [-127, 128], whose ends give a power of 0 and of infinity. */
typedef struct vec_doublings {
    vec n, power;
} vec_doublings;

VEC_INLINE vec_doublings vec_doublings_in(vec x, float shift) {
    const float rounder = VEC_ROUNDER + 127 + shift;
    const vec biased = vec_fma(x, vec_splat(1.44269504f), vec_splat(rounder));
    return (vec_doublings){biased - rounder, (vec)((vec_unsigned)biased << 23)};
}

/* For |rest| <= ln(2) / 2 */
VEC_INLINE vec vec_exp_of_rest(vec rest) {
    return vec_fma(vec_fma(vec_exp_series(rest), rest, vec_splat(1)), rest, vec_splat(1));
}

/* Lanes that would underflow to 0, such as the masked scores of a softmax, sit out: underflow is
 * slow on x86. */
VEC_INLINE vec vec_exp(vec x) {
    const vec_bits vanishes = vec_is_below(x, -104);
    const vec_exponential e =
        vec_split_exp(vec_at_most(vec_zero_where(vanishes, x), vec_splat(89)));
    return vec_zero_where(vanishes, vec_scale(e.excess + 1.0f, e.power));
}

/* For x <= 0 or NaN, where the result is a weight beside one of 1. It is 0 below 2^-126.5, and its
 * relative error grows by 3e-9 for each unit of x. */
VEC_INLINE vec vec_exp_of_negative(vec x) {
    const vec bounded = vec_at_least(x, vec_splat(-88));
    const vec_doublings d = vec_doublings_in(bounded, 0);
    return vec_exp_of_rest(vec_fma(d.n, vec_splat(-0.693147182f), bounded)) * d.power;
}

VEC_INLINE vec vec_exp2(vec x) {
    const vec bounded = vec_at_most(vec_at_least(x, vec_splat(-160)), vec_splat(160));
    const vec shifted = bounded + VEC_ROUNDER;
    const vec_exponential e = vec_split_exp((bounded - (shifted - VEC_ROUNDER)) * 0.693147182f);
    return vec_scale(e.excess + 1.0f,
                     (vec_bits)((vec_unsigned)e.power + vec_rounded_bits(shifted)));
}

VEC_INLINE vec vec_expm1(vec x) {
    const vec_exponential e =
        vec_split_exp(vec_at_most(vec_at_least(x, vec_splat(-18)), vec_splat(89)));
    return vec_copysign(
        vec_select(e.power == 0, e.excess, vec_scale(e.excess + 1.0f, e.power) - 1.0f), x);
}

/* Both sides of the fraction are scaled down, so that it can be subnormal. */
VEC_INLINE vec vec_sigmoid(vec x) {
    const vec opposite = -vec_at_most(vec_at_least(x, vec_splat(-111)), vec_splat(20));
    const vec_doublings d = vec_doublings_in(opposite, -32);
    const vec one = vec_splat(0x1p-32f);
    return vec_div(one, vec_fma(vec_exp_of_rest(vec_rest_of(opposite, d.n)), d.power, one));
}

VEC_INLINE vec vec_tanh(vec x) {
    const vec_exponential e = vec_split_exp(vec_at_most(vec_abs(x), vec_splat(10)) * 2.0f);
    const vec scale = (vec)(((vec_unsigned)e.power + 127) << 23);
    const vec grown = vec_fma(e.excess, scale, scale - 1.0f);
    return vec_copysign(vec_div(grown, grown + 2.0f), x);
}

/* The logarithm to a base b, given log_b(2) in two parts and log_b(e).
 * With x = (1 + f) * 2^n and 1 + f within sqrt(2) of 1, log(1 + f) is 2 atanh(s) for s = f / (2 +
 * f). */
VEC_INLINE vec vec_logarithm(vec x, float of_two, float of_two_rest, float of_e) {
    static const float series[] = {2.0f / 9, 2.0f / 7, 2.0f / 5, 2.0f / 3};
    const vec_bits subnormal = x < 0x1p-126f;
    const vec_unsigned bits = (vec_unsigned)vec_select(subnormal, x * 0x1p23f, x);
    const vec_bits power = (vec_bits)(bits - (vec_unsigned)vec_splat(0.70710678f)) >> 23;
    const vec f = (vec)(bits - ((vec_unsigned)power << 23)) - 1.0f, s = vec_div(f, f + 2.0f);
    const vec n = __builtin_convertvector(power - (subnormal & 23), vec);
    const vec fraction = vec_fma(s, vec_fma(VEC_POLYNOMIAL(s * s, series), s * s, -f), f);
    const vec result =
        vec_fma(n, vec_splat(of_two), vec_fma(n, vec_splat(of_two_rest), fraction * of_e));
    const vec at_edge =
        vec_select(x == 0.0f, vec_splat(-INFINITY), (vec)((vec_bits)x | (x < 0.0f)));
    return vec_select((vec_unsigned)x - 1 < 0x7F7FFFFF, result,
                      at_edge); /* where x is positive and finite */
}

VEC_INLINE vec vec_log(vec x) { return vec_logarithm(x, 0.693147182f, -1.90465430e-9f, 1); }
VEC_INLINE vec vec_log2(vec x) { return vec_logarithm(x, 1, 0, 1.44269504f); }
VEC_INLINE vec vec_log10(vec x) {
    return vec_logarithm(x, 0.301030010f, -1.43209888e-8f, 0.434294482f);
}

/* The second term puts back what rounding 1 + x lost. */
VEC_INLINE vec vec_log1p(vec x) {
    const vec sum = x + 1.0f, lost = vec_div(x - (sum - 1.0f), sum);
    return vec_copysign(vec_log(sum) + vec_zero_where(lost != lost, lost), x);
}

/* exp(x^2 / 2) times the chance that a standard normal number exceeds x, for 0 <= x <= 14.85. The
 * two sides of a fraction run side by side, where a polynomial in 1 / x would wait for it. */
VEC_INLINE vec vec_scaled_tail(vec x) {
    static const float above[] = {0.3989468f, 3.9411738f, 17.777672f, 42.530514f, 48.518845f};
    static const float below[] = {1, 9.879673f, 45.54763f, 116.68112f, 162.48593f, 97.03769f};
    return vec_div(VEC_POLYNOMIAL(x, above), VEC_POLYNOMIAL(x, below));
}

/* erfc(x) * exp(x^2) */
VEC_INLINE vec vec_scaled_erfc(vec x) { return vec_scaled_tail(x * 1.41421356f) * 2.0f; }

VEC_INLINE vec vec_erf(vec x) {
    /* erf(x) / x - 1 in x^2, for |x| <= 0.875 */
    static const float series[] = {-0.000622255029f, 0.00503589911f, -0.0267939754f,
                                   0.112825252f,     -0.376125574f,  0.128379151f};
    const vec size = vec_at_most(vec_abs(x), vec_splat(4)), square = size * size;
    const vec small = vec_fma(VEC_POLYNOMIAL(square, series), size, size);
    const vec large = vec_fma(-vec_exp(-square), vec_scaled_erfc(size), vec_splat(1));
    return vec_copysign(vec_select(size < 0.875f, small, large), x);
}

VEC_INLINE vec vec_erfc(vec x) {
    const vec size = vec_at_most(vec_abs(x), vec_splat(10.3f)), square = size * size;
    const vec scaled = vec_scaled_erfc(size);
    const vec tail = vec_fma(vec_fma(-size, size, square), scaled, scaled) * vec_exp(-square);
    return vec_select(x == 0.0f, vec_splat(1), vec_select(x < 0.0f, 2.0f - tail, tail));
}

/* x times the normal distribution function. The density is scaled up, so that the tail can be
 * subnormal. */
VEC_INLINE vec vec_gelu_by_density(vec x) {
    const vec size = vec_at_most(vec_abs(x), vec_splat(14.85f));
    const vec half = size * -0.5f, exponent = size * half;
    const vec_doublings d = vec_doublings_in(exponent, 32);
    const vec rest = vec_rest_of(exponent, d.n) + vec_fma(size, half, -exponent);
    const vec tail = vec_scaled_tail(size) * (vec_exp_of_rest(rest) * d.power);
    return vec_select(x < 0.0f, x * tail * 0x1p-32f,
                      x * vec_fma(tail, vec_splat(-0x1p-32f), vec_splat(1)));
}

#ifdef VEC_HAS_LOOK_UP
#include "normal_tail.h"

VEC_INLINE vec vec_gelu(vec x) {
    const vec tail = vec_normal_tail(vec_at_most(vec_abs(x), vec_splat(VEC_TAIL_REACH)));
    const vec near = x * vec_select(x < 0.0f, tail, 1.0f - tail);
    if (__builtin_expect(!vec_any_below(x, -VEC_TAIL_REACH), 1)) return near;
    return vec_select(x < -VEC_TAIL_REACH, vec_gelu_by_density(x), near);
}
#else
VEC_INLINE vec vec_gelu(vec x) { return vec_gelu_by_density(x); }
#endif

VEC_INLINE vec vec_gelu_tanh(vec x) {
    return x * vec_sigmoid(x * vec_fma(x * x, vec_splat(0.0713548163f), vec_splat(1.59576912f)));
}

#endif
