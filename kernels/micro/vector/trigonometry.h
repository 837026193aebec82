/* Circular and hyperbolic functions and their inverses on the vector layer, to the standard of
 * math.h. They need vec_sqrt, and so a host's instruction set. */
#ifndef PT_VECTOR_TRIGONOMETRY_H
#define PT_VECTOR_TRIGONOMETRY_H

#include "math.h"

/* sin(x - turns * pi), negated where the lowest bit of `odd` is set. Three floats carry pi far
 * enough for |x| < 2^17. */
VEC_INLINE vec vec_reduced_sin(vec x, vec turns, vec odd) {
    /* (sin(r) - r) / r^3 in r^2, for |r| <= pi / 2 */
    static const float series[] = {2.60574211e-06f, -0.000198095862f, 0.00833306648f,
                                   -0.166666597f};
    vec r = vec_fma(turns, vec_splat(-0x1.921FB6p1f), x);
    r = vec_fma(turns, vec_splat(0x1.777A5Cp-24f), r);
    r = vec_fma(turns, vec_splat(0x1.EE59DAp-49f), r);
    const vec sine = vec_fma(VEC_POLYNOMIAL(r * r, series) * (r * r), r, r);
    return (vec)((vec_unsigned)sine ^ ((vec_unsigned)odd << 31));
}

/* libm takes the rare lanes that are larger. */
VEC_INLINE vec vec_redo_large(vec result, vec x, float (*function)(float)) {
    const vec_bits large = vec_abs(x) >= 0x1p17f;
    if (!vec_any(large)) return result;
    for (int lane = 0; lane < VEC_LANES; lane++)
        if (large[lane]) result[lane] = function(x[lane]);
    return result;
}

VEC_INLINE vec vec_sin(vec x) {
    const vec shifted = vec_fma(x, vec_splat(0.318309886f), vec_splat(VEC_ROUNDER));
    return vec_redo_large(
        vec_select(x == 0.0f, x, vec_reduced_sin(x, shifted - VEC_ROUNDER, shifted)), x, sinf);
}

VEC_INLINE vec vec_cos(vec x) {
    const vec shifted = vec_fma(x, vec_splat(0.318309886f), vec_splat(0.5f)) + VEC_ROUNDER;
    return vec_redo_large(vec_reduced_sin(x, (shifted - VEC_ROUNDER) - 0.5f, shifted), x, cosf);
}

VEC_INLINE vec vec_atan2(vec y, vec x) {
    /* (atan(t) - t) / t^3 in t^2, for 0 <= t <= 1 */
    static const float series[] = {0.00292068045f, -0.0163678825f, 0.0432117917f, -0.0755220875f,
                                   0.106660023f,   -0.142110541f,  0.199937731f,  -0.333331525f};
    const vec rise = vec_abs(y), run = vec_abs(x);
    const vec_bits steep = rise > run;
    const vec ratio = vec_select(steep, run, rise) / vec_select(steep, rise, run);
    const vec t = vec_select(rise == run, vec_zero_where(run == 0.0f, vec_splat(1)), ratio);
    const vec octant = vec_fma(VEC_POLYNOMIAL(t * t, series) * (t * t), t, t);
    const vec quadrant = vec_select(steep, 1.57079633f - octant, octant);
    return vec_copysign(vec_select((vec_bits)x < 0, 3.14159265f - quadrant, quadrant), y);
}

/* sqrt(1 - x^2) */
VEC_INLINE vec vec_cos_of_asin(vec x) { return vec_sqrt(vec_fma(-x, x, vec_splat(1))); }
VEC_INLINE vec vec_asin(vec x) { return vec_atan2(x, vec_cos_of_asin(x)); }
VEC_INLINE vec vec_acos(vec x) { return vec_atan2(vec_cos_of_asin(x), x); }

/* exp(|x|) / 2, which stays finite a little longer than exp does. */
VEC_INLINE vec vec_half_exp(vec x) {
    const vec_exponential e = vec_split_exp(vec_at_most(vec_abs(x), vec_splat(90)));
    return vec_scale(e.excess + 1.0f, e.power - 1);
}

VEC_INLINE vec vec_cosh(vec x) { return vec_half_exp(x) + 0.25f / vec_half_exp(x); }

VEC_INLINE vec vec_sinh(vec x) {
    static const float series[] = {1.0f / 362880, 1.0f / 5040, 1.0f / 120, 1.0f / 6};
    const vec small = vec_fma(VEC_POLYNOMIAL(x * x, series) * (x * x), x, x),
              half = vec_half_exp(x);
    return vec_copysign(vec_select(vec_abs(x) < 1.0f, small, half - 0.25f / half), x);
}

/* log(1 + near), or log(2x) where x is too large to square. */
VEC_INLINE vec vec_area(vec x, vec near) {
    const vec_bits far = x > 0x1p24f;
    return vec_log1p(vec_select(far, x, near)) + vec_zero_where(~far, vec_splat(0.693147182f));
}

VEC_INLINE vec vec_asinh(vec x) {
    const vec size = vec_abs(x);
    return vec_copysign(
        vec_area(size, size + x * x / (1.0f + vec_sqrt(vec_fma(x, x, vec_splat(1))))), x);
}

VEC_INLINE vec vec_acosh(vec x) {
    return vec_select(x < 1.0f, vec_splat(NAN),
                      vec_area(x, (x - 1.0f) + vec_sqrt(vec_fma(x, x, vec_splat(-1)))));
}

VEC_INLINE vec vec_atanh(vec x) {
    const vec size = vec_abs(x);
    return vec_copysign(vec_log1p(size / (1.0f - size) * 2.0f) * 0.5f, x);
}

#endif
