/* Faster forms of the float32 rows of elementwise operators, for processors with room for all of
 * them. The twin of each is the operator's own row in kernels/portable. */
#if PT_HAS_LARGE_CODE
#include "power.h"
#include "trigonometry.h"

/* Define a row that writes a bool for each pair of elements. */
#define COMPARISON_ROW(name, relation)                                                             \
    VEC_TARGET static void name(size_t count, void *out, const void *const *in,                    \
                                pt_params *params) {                                               \
        const float *xs = in[0], *ys = in[1];                                                      \
        uint8_t *flags = out;                                                                      \
        size_t i = 0;                                                                              \
        (void)params;                                                                              \
        for (; i + VEC_LANES <= count; i += VEC_LANES)                                             \
            vec_store_flags(flags + i, (vec)(vec_load(xs + i) relation vec_load(ys + i)));         \
        for (; i < count; i++) flags[i] = xs[i] relation ys[i];                                    \
    }

COMPARISON_ROW(eq_row, ==)
COMPARISON_ROW(ne_row, !=)
COMPARISON_ROW(lt_row, <)
COMPARISON_ROW(le_row, <=)
COMPARISON_ROW(gt_row, >)
COMPARISON_ROW(ge_row, >=)

VEC_TARGET static void where_row(size_t count, void *out, const void *const *in,
                                 pt_params *params) {
    const uint8_t *flags = in[0];
    const float *xs = in[1], *ys = in[2];
    float *chosen = out;
    size_t i = 0;
    (void)params;
    for (; i + VEC_LANES <= count; i += VEC_LANES)
        vec_store(chosen + i, vec_select((vec_bits)vec_load_flags(flags + i) != 0, vec_load(xs + i),
                                         vec_load(ys + i)));
    for (; i < count; i++) chosen[i] = flags[i] ? xs[i] : ys[i];
}

/* The result is exact. The rounded quotient is at most one too large; libm takes the rare lanes
 * where it has too many digits. */
VEC_INLINE vec vec_fmod(vec x, vec y) {
    const vec a = vec_abs(x), b = vec_abs(y);
    const vec rest = vec_fma(-vec_floor(a / b), b, a);
    const vec_bits hard = ~((a / b < 0x1p23f) & (b < INFINITY));
    vec result = vec_copysign(vec_select(rest < 0.0f, rest + b, rest), x);
    if (!vec_any(hard)) return result;
    for (int lane = 0; lane < VEC_LANES; lane++)
        if (hard[lane]) result[lane] = fmodf(x[lane], y[lane]);
    return result;
}

/* Where rounding the quotient down differs from rounding it toward zero. */
VEC_INLINE vec_bits vec_overshoots(vec rest, vec y) {
    return (rest != 0.0f) & ((rest < 0.0f) ^ (y < 0.0f));
}

VEC_INLINE vec vec_remainder(vec x, vec y) {
    const vec rest = vec_fmod(x, y);
    return vec_select(vec_overshoots(rest, y), rest + y, rest);
}

VEC_INLINE vec vec_div_floor(vec x, vec y) {
    const vec rest = vec_fmod(x, y), whole = vec_rint((x - rest) / y);
    return vec_select(
        y == 0.0f, x / y,
        vec_copysign(vec_select(vec_overshoots(rest, y), whole - 1.0f, whole), x / y));
}

/* On the bits of int32 elements. A count that is negative or too large shifts them all out. */
VEC_INLINE vec vec_shift_left(vec_unsigned x, vec_unsigned by) {
    return vec_zero_where(by > 31, (vec)(x << (by & 31)));
}
VEC_INLINE vec vec_shift_right(vec_bits x, vec_unsigned by) {
    return (vec)(x >> (((vec_bits)by | (by > 31)) & 31));
}

/* The slope of x * sigmoid(u), given u and x * du/dx. */
VEC_INLINE vec vec_gated_slope(vec u, vec stretch) {
    const vec e = vec_exp(-vec_abs(u)), large = 1.0f / (1.0f + e), small = e * large;
    return vec_select(u < 0.0f, small * (1.0f + stretch * large), large * (1.0f + stretch * small));
}

VEC_INLINE vec vec_gelu_slope(vec x) {
    return vec_erfc(x * -0.707106781f) * 0.5f + x * (vec_exp(x * x * -0.5f) * 0.398942280f);
}

VEC_INLINE vec vec_gelu_tanh_slope(vec x) {
    return vec_gated_slope(x * (x * x * 0.0713548163f + 1.59576912f),
                           x * (x * x * 0.214064449f + 1.59576912f));
}

#define TUNED_ROW(name, operands, expression) static VECTOR_ROW(name##_row, operands, expression)

TUNED_ROW(abs, 1, vec_abs(x))
TUNED_ROW(acos, 1, vec_acos(x))
TUNED_ROW(acosh, 1, vec_acosh(x))
TUNED_ROW(asin, 1, vec_asin(x))
TUNED_ROW(asinh, 1, vec_asinh(x))
TUNED_ROW(atan, 1, vec_atan2(x, vec_splat(1)))
TUNED_ROW(atan2, 2, vec_atan2(x, y))
TUNED_ROW(atanh, 1, vec_atanh(x))
TUNED_ROW(ceil, 1, -vec_floor(-x))
TUNED_ROW(cos, 1, vec_cos(x))
TUNED_ROW(cosh, 1, vec_cosh(x))
TUNED_ROW(div, 2, x / y)
TUNED_ROW(div_floor, 2, vec_div_floor(x, y))
TUNED_ROW(div_trunc, 2, vec_trunc(x / y))
TUNED_ROW(elu, 1, vec_select(x < 0.0f, vec_expm1((p2 * x)) * p0, x) * p1)
TUNED_ROW(erf, 1, vec_erf(x))
TUNED_ROW(erfc, 1, vec_erfc(x))
TUNED_ROW(exp, 1, vec_exp(x))
TUNED_ROW(exp2, 1, vec_exp2(x))
TUNED_ROW(expm1, 1, vec_expm1(x))
TUNED_ROW(floor, 1, vec_floor(x))
TUNED_ROW(fmod, 2, vec_fmod(x, y))
TUNED_ROW(gelu, 1, vec_gelu(x))
TUNED_ROW(gelu_backward, 2, vec_gelu_slope(y) * x)
TUNED_ROW(gelu_tanh, 1, vec_gelu_tanh(x))
TUNED_ROW(gelu_tanh_backward, 2, vec_gelu_tanh_slope(y) * x)
TUNED_ROW(glu, 2, vec_sigmoid(y) * x)
TUNED_ROW(hardswish, 1,
          vec_at_most(vec_at_least(x + 3.0f, vec_splat(0)), vec_splat(6)) * (1.0f / 6) * x)
TUNED_ROW(leaky_relu, 1, vec_select(x > 0.0f, x, (p0 * x)))
TUNED_ROW(log, 1, vec_log(x))
TUNED_ROW(log10, 1, vec_log10(x))
TUNED_ROW(log1p, 1, vec_log1p(x))
TUNED_ROW(log2, 1, vec_log2(x))
TUNED_ROW(logit, 1, vec_log(x / (1.0f - x)))
TUNED_ROW(maximum, 2, vec_select(y != y, y, vec_at_least(x, y)))
TUNED_ROW(minimum, 2, vec_select(y != y, y, vec_at_most(x, y)))
TUNED_ROW(neg, 1, -x)
TUNED_ROW(pow, 2, vec_pow(x, y))
TUNED_ROW(reciprocal, 1, 1.0f / x)
TUNED_ROW(remainder, 2, vec_remainder(x, y))
TUNED_ROW(round, 1, vec_rint(x))
TUNED_ROW(rsqrt, 1, 1.0f / vec_sqrt(x))
TUNED_ROW(shift_left, 2, vec_shift_left((vec_unsigned)x, (vec_unsigned)y))
TUNED_ROW(shift_right, 2, vec_shift_right((vec_bits)x, (vec_unsigned)y))
TUNED_ROW(sigmoid, 1, vec_sigmoid(x))
TUNED_ROW(silu, 1, vec_sigmoid(x) * x)
TUNED_ROW(silu_backward, 2, vec_gated_slope(y, y) * x)
TUNED_ROW(sin, 1, vec_sin(x))
TUNED_ROW(sinh, 1, vec_sinh(x))
TUNED_ROW(sqrt, 1, vec_sqrt(x))
TUNED_ROW(square, 1, (x * x))
TUNED_ROW(tan, 1, vec_sin(x) / vec_cos(x))
TUNED_ROW(tanh, 1, vec_tanh(x))
TUNED_ROW(trunc, 1, vec_trunc(x))

#define TUNED_ENTRY(NAME, name) [PT_ROW_##NAME] = name##_row,
pt_row *VEC_KERNEL(tuned_row)(pt_tuned_row which) {
    static pt_row *const rows[] = {PT_TUNED_ROWS(TUNED_ENTRY)};
    return rows[which];
}
#else
pt_row *VEC_KERNEL(tuned_row)(pt_tuned_row which) { return pt_scalar_tuned_row(which); }
#endif
