/* Functions of one number, applied to each element. */
#include "../drivers/complex_math.h"

/* An operator that is the libm function of the same name. */
#define LIBM_OP(name, tuned_row)                                                                   \
    PT_REAL_ROWS1(name, PT_MATH(name, x)(x))                                                       \
    static const pt_map_op name##_op = {PT_REAL_ROWS(name), .tuned = (tuned_row),                  \
                                        .flags = PT_MAP_FLOATING}

/* One that also takes complex numbers. */
#define COMPLEX_OP(name, tuned_row)                                                                \
    PT_REAL_ROWS1(name, PT_MATH(name, x)(x))                                                       \
    PT_COMPLEX_ROWS(name, 1, PT_COMPLEX(name, x)(x))                                               \
    static const pt_map_op name##_op = {PT_REAL_ROWS(name), PT_COMPLEX_SLOTS(name),                \
                                        .tuned = (tuned_row), .flags = PT_MAP_FLOATING}

LIBM_OP(acos, PT_ROW_ACOS);
void pt_op_acos(pt_context *ctx, const pt_acos_args *a) {
    pt_map1(ctx, &acos_op, NULL, a->out, a->self);
}

LIBM_OP(acosh, PT_ROW_ACOSH);
void pt_op_acosh(pt_context *ctx, const pt_acosh_args *a) {
    pt_map1(ctx, &acosh_op, NULL, a->out, a->self);
}

LIBM_OP(asin, PT_ROW_ASIN);
void pt_op_asin(pt_context *ctx, const pt_asin_args *a) {
    pt_map1(ctx, &asin_op, NULL, a->out, a->self);
}

LIBM_OP(asinh, PT_ROW_ASINH);
void pt_op_asinh(pt_context *ctx, const pt_asinh_args *a) {
    pt_map1(ctx, &asinh_op, NULL, a->out, a->self);
}

LIBM_OP(atan, PT_ROW_ATAN);
void pt_op_atan(pt_context *ctx, const pt_atan_args *a) {
    pt_map1(ctx, &atan_op, NULL, a->out, a->self);
}

LIBM_OP(atanh, PT_ROW_ATANH);
void pt_op_atanh(pt_context *ctx, const pt_atanh_args *a) {
    pt_map1(ctx, &atanh_op, NULL, a->out, a->self);
}

LIBM_OP(cos, PT_ROW_COS);
void pt_op_cos(pt_context *ctx, const pt_cos_args *a) {
    pt_map1(ctx, &cos_op, NULL, a->out, a->self);
}

LIBM_OP(cosh, PT_ROW_COSH);
void pt_op_cosh(pt_context *ctx, const pt_cosh_args *a) {
    pt_map1(ctx, &cosh_op, NULL, a->out, a->self);
}

LIBM_OP(erf, PT_ROW_ERF);
void pt_op_erf(pt_context *ctx, const pt_erf_args *a) {
    pt_map1(ctx, &erf_op, NULL, a->out, a->self);
}

LIBM_OP(erfc, PT_ROW_ERFC);
void pt_op_erfc(pt_context *ctx, const pt_erfc_args *a) {
    pt_map1(ctx, &erfc_op, NULL, a->out, a->self);
}

COMPLEX_OP(exp, PT_ROW_EXP);
void pt_op_exp(pt_context *ctx, const pt_exp_args *a) {
    pt_map1(ctx, &exp_op, NULL, a->out, a->self);
}

LIBM_OP(exp2, PT_ROW_EXP2);
void pt_op_exp2(pt_context *ctx, const pt_exp2_args *a) {
    pt_map1(ctx, &exp2_op, NULL, a->out, a->self);
}

LIBM_OP(expm1, PT_ROW_EXPM1);
void pt_op_expm1(pt_context *ctx, const pt_expm1_args *a) {
    pt_map1(ctx, &expm1_op, NULL, a->out, a->self);
}

COMPLEX_OP(log, PT_ROW_LOG);
void pt_op_log(pt_context *ctx, const pt_log_args *a) {
    pt_map1(ctx, &log_op, NULL, a->out, a->self);
}

LIBM_OP(log10, PT_ROW_LOG10);
void pt_op_log10(pt_context *ctx, const pt_log10_args *a) {
    pt_map1(ctx, &log10_op, NULL, a->out, a->self);
}

LIBM_OP(log1p, PT_ROW_LOG1P);
void pt_op_log1p(pt_context *ctx, const pt_log1p_args *a) {
    pt_map1(ctx, &log1p_op, NULL, a->out, a->self);
}

LIBM_OP(log2, PT_ROW_LOG2);
void pt_op_log2(pt_context *ctx, const pt_log2_args *a) {
    pt_map1(ctx, &log2_op, NULL, a->out, a->self);
}

LIBM_OP(sin, PT_ROW_SIN);
void pt_op_sin(pt_context *ctx, const pt_sin_args *a) {
    pt_map1(ctx, &sin_op, NULL, a->out, a->self);
}

LIBM_OP(sinh, PT_ROW_SINH);
void pt_op_sinh(pt_context *ctx, const pt_sinh_args *a) {
    pt_map1(ctx, &sinh_op, NULL, a->out, a->self);
}

COMPLEX_OP(sqrt, PT_ROW_SQRT);
void pt_op_sqrt(pt_context *ctx, const pt_sqrt_args *a) {
    pt_map1(ctx, &sqrt_op, NULL, a->out, a->self);
}

LIBM_OP(tan, PT_ROW_TAN);
void pt_op_tan(pt_context *ctx, const pt_tan_args *a) {
    pt_map1(ctx, &tan_op, NULL, a->out, a->self);
}

PT_REAL_ROWS1(rsqrt, 1 / PT_MATH(sqrt, x)(x))
void pt_op_rsqrt(pt_context *ctx, const pt_rsqrt_args *a) {
    static const pt_map_op op = {PT_REAL_ROWS(rsqrt), .tuned = PT_ROW_RSQRT,
                                 .flags = PT_MAP_FLOATING};
    pt_map1(ctx, &op, NULL, a->out, a->self);
}

PT_REAL_ROWS1(reciprocal, 1 / x)
PT_COMPLEX_ROWS(reciprocal, 1, PT_COMPLEX(over, x)(1, x))
void pt_op_reciprocal(pt_context *ctx, const pt_reciprocal_args *a) {
    static const pt_map_op op = {PT_REAL_ROWS(reciprocal), PT_COMPLEX_SLOTS(reciprocal),
                                 .tuned = PT_ROW_RECIPROCAL, .flags = PT_MAP_FLOATING};
    pt_map1(ctx, &op, NULL, a->out, a->self);
}

/* hypotf is slow, and is only needed where the squares overflow or lose bits. */
static inline float magnitude(pt_c64 x) {
    const float square = x.re * x.re + x.im * x.im;
    return square > 0x1p-100f && square < 0x1p+127f ? sqrtf(square) : hypotf(x.re, x.im);
}

PT_INTEGER_ROW(abs, 1, x < 0 ? pt_wrapping_neg(x) : x)
PT_REAL_ROWS1(abs, PT_MATH(fabs, x)(x))
PT_ROW(abs_c64, pt_c64, float, 1, magnitude(x))
PT_ROW(abs_c128, pt_c128, double, 1, hypot(x.re, x.im))
void pt_op_abs(pt_context *ctx, const pt_abs_args *a) {
    static const pt_map_op op = {PT_ORDERED_SLOTS(abs), PT_COMPLEX_SLOTS(abs), .tuned = PT_ROW_ABS,
                                 .flags = PT_MAP_NO_BOOL | PT_MAP_TO_REAL};
    pt_map1(ctx, &op, NULL, a->out, a->self);
}

PT_INTEGER_ROW(neg, 1, pt_wrapping_neg(x))
PT_REAL_ROWS1(neg, -x)
PT_COMPLEX_ROWS(neg, 1, PT_COMPLEX(make, x)(-x.re, -x.im))
void pt_op_neg(pt_context *ctx, const pt_neg_args *a) {
    static const pt_map_op op = {PT_ORDERED_SLOTS(neg), PT_COMPLEX_SLOTS(neg), .tuned = PT_ROW_NEG,
                                 .flags = PT_MAP_NO_BOOL};
    pt_map1(ctx, &op, NULL, a->out, a->self);
}

PT_ORDERED_ROWS(sign, 1, (x > 0) - (x < 0))
void pt_op_sign(pt_context *ctx, const pt_sign_args *a) {
    static const pt_map_op op = {PT_ORDERED_SLOTS(sign)};
    pt_map1(ctx, &op, NULL, a->out, a->self);
}

PT_REAL_TESTS(signbit, 1, signbit(x))
void pt_op_signbit(pt_context *ctx, const pt_signbit_args *a) {
    static const pt_map_op op = {PT_REAL_ROWS(signbit), .flags = PT_MAP_FLOATING | PT_MAP_TO_BOOL};
    pt_map1(ctx, &op, NULL, a->out, a->self);
}

PT_REAL_TESTS(isnan, 1, isnan(x))
PT_COMPLEX_TESTS(isnan, 1, isnan(x.re) || isnan(x.im))
void pt_op_isnan(pt_context *ctx, const pt_isnan_args *a) {
    static const pt_map_op op = {PT_REAL_ROWS(isnan), PT_COMPLEX_SLOTS(isnan),
                                 .flags = PT_MAP_FLOATING | PT_MAP_TO_BOOL};
    pt_map1(ctx, &op, NULL, a->out, a->self);
}

PT_REAL_TESTS(isinf, 1, isinf(x))
PT_COMPLEX_TESTS(isinf, 1, isinf(x.re) || isinf(x.im))
void pt_op_isinf(pt_context *ctx, const pt_isinf_args *a) {
    static const pt_map_op op = {PT_REAL_ROWS(isinf), PT_COMPLEX_SLOTS(isinf),
                                 .flags = PT_MAP_FLOATING | PT_MAP_TO_BOOL};
    pt_map1(ctx, &op, NULL, a->out, a->self);
}

PT_REAL_ROWS1(log_odds, PT_MATH(log, x)(x / (1 - x)))
PT_REAL_ROWS1(confine, x<PT_PARAM(0) ? PT_PARAM(0) : x> PT_PARAM(1) ? PT_PARAM(1) : x)
void pt_op_logit(pt_context *ctx, const pt_logit_args *a) {
    static const pt_map_op log_odds = {PT_REAL_ROWS(log_odds), .tuned = PT_ROW_LOGIT,
                                       .flags = PT_MAP_FLOATING};
    static const pt_map_op confine = {PT_REAL_ROWS(confine), .flags = PT_MAP_FLOATING};
    const pt_tensor *odds = a->self;
    if (a->eps.kind != PT_NONE && a->eps.f >= 0) {
        const unsigned dtype = pt_is(odds->dtype, PT_FLOATS) ? odds->dtype : PT_F32;
        pt_params bounds = {0};
        pt_set_param_as(&bounds, 0, &a->eps, dtype);
        pt_set_param_as(&bounds, 1, &(pt_scalar){.f = 1 - bounds.f64[0], .kind = PT_FLOAT}, dtype);
        pt_map1(ctx, &confine, &bounds, a->out, odds);
        odds = a->out;
    }
    if (!pt_failed(ctx)) pt_map1(ctx, &log_odds, NULL, a->out, odds);
}
