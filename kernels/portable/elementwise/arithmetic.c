/* Sums, products and libm's functions of two numbers. Quotients are in division.c, and powers in
 * power.c. */
#include "../drivers/checks.h"
#include "../drivers/complex_math.h"

PT_INTEGER_ROW(add, 2, (int64_t)((uint64_t)x + (uint64_t)pt_wrapping_mul(PT_PARAM(0), y)))
PT_ROW(add_f64, double, double, 2, x + PT_PARAM(0) * y)
PT_COMPLEX_ROWS(add, 2, PT_COMPLEX(add, x)(x, PT_COMPLEX(scale, y)(y, PT_PARAM(0))))

static pt_scalar negated(pt_scalar number) {
    if (number.kind == PT_FLOAT) return (pt_scalar){.f = -number.f, .kind = PT_FLOAT};
    return (pt_scalar){.i = pt_wrapping_neg(number.i), .kind = number.kind};
}

/* x + alpha * y, or x - alpha * y. */
static void add_scaled(pt_context *ctx, pt_tensor *out, const pt_tensor *x, const pt_tensor *y,
                       const pt_scalar *alpha, bool subtract) {
    const pt_map_op op = {PT_MICRO_SLOTS(add, PT_MICRO_OF(ctx, add)), PT_COMPLEX_SLOTS(add)};
    const pt_tensor *const in[] = {x, y};
    const unsigned dtype = pt_result_type(2, in);
    const pt_scalar factor = subtract ? negated(*alpha) : *alpha;
    for (int k = 0; subtract && k < 2; k++)
        pt_require(ctx, in[k]->dtype != PT_BOOL, pt_culprit(in[k]),
                   "is bool, which cannot be subtracted");
    pt_require(ctx, alpha->kind != PT_BOOLEAN || dtype == PT_BOOL, alpha,
               "may be a bool only for a bool result");
    pt_require(ctx, alpha->kind != PT_FLOAT || pt_is(dtype, PT_FLOATS | PT_COMPLEXES), alpha,
               "must be an integer, as the result is");
    pt_require_value(ctx, pt_holds(dtype, &factor), alpha, "is out of range for %E", dtype, 0);
    pt_params params = {0};
    pt_set_param_as(&params, 0, &factor, dtype);
    pt_map(ctx, &op, &params, out, 2, in);
}

void pt_op_add(pt_context *ctx, const pt_add_args *a) {
    add_scaled(ctx, a->out, a->self, a->other, &a->alpha, false);
}
void pt_op_sub(pt_context *ctx, const pt_sub_args *a) {
    add_scaled(ctx, a->out, a->self, a->other, &a->alpha, true);
}

void pt_op_add_scalar(pt_context *ctx, const pt_add_scalar_args *a) {
    const pt_tensor other = pt_number(&a->other);
    add_scaled(ctx, a->out, a->self, &other, &a->alpha, false);
}

void pt_op_sub_scalar(pt_context *ctx, const pt_sub_scalar_args *a) {
    const pt_tensor other = pt_number(&a->other);
    add_scaled(ctx, a->out, a->self, &other, &a->alpha, true);
}

void pt_op_rsub_scalar(pt_context *ctx, const pt_rsub_scalar_args *a) {
    const pt_tensor other = pt_number(&a->other);
    add_scaled(ctx, a->out, &other, a->self, &a->alpha, true);
}

PT_INTEGER_ROW(mul, 2, pt_wrapping_mul(x, y))
PT_ROW(mul_f64, double, double, 2, (x * y))
PT_COMPLEX_ROWS(mul, 2, PT_COMPLEX(mul, x)(x, y))
static void multiply(pt_context *ctx, pt_tensor *out, const pt_tensor *x, const pt_tensor *y) {
    const pt_map_op op = {PT_MICRO_SLOTS(mul, PT_MICRO_OF(ctx, mul)), PT_COMPLEX_SLOTS(mul),
                          .flags = PT_MAP_WIDE_SCALARS};
    pt_map2(ctx, &op, NULL, out, x, y);
}

void pt_op_mul(pt_context *ctx, const pt_mul_args *a) { multiply(ctx, a->out, a->self, a->other); }

void pt_op_mul_scalar(pt_context *ctx, const pt_mul_scalar_args *a) {
    const pt_tensor other = pt_number(&a->other);
    multiply(ctx, a->out, a->self, &other);
}

PT_REAL_ROWS2(atan2, PT_MATH(atan2, x)(x, y))
static const pt_map_op atan2_op = {PT_REAL_ROWS(atan2), .tuned = PT_ROW_ATAN2,
                                   .flags = PT_MAP_FLOATING};
void pt_op_atan2(pt_context *ctx, const pt_atan2_args *a) {
    pt_map2(ctx, &atan2_op, NULL, a->out, a->self, a->other);
}

PT_REAL_ROWS2(copysign, PT_MATH(copysign, x)(x, y))
static const pt_map_op copysign_op = {PT_REAL_ROWS(copysign), .flags = PT_MAP_FLOATING};
void pt_op_copysign(pt_context *ctx, const pt_copysign_args *a) {
    pt_map2(ctx, &copysign_op, NULL, a->out, a->self, a->other);
}

PT_REAL_ROWS2(hypot, PT_MATH(hypot, x)(x, y))
static const pt_map_op hypot_op = {PT_REAL_ROWS(hypot)};
void pt_op_hypot(pt_context *ctx, const pt_hypot_args *a) {
    pt_map2(ctx, &hypot_op, NULL, a->out, a->self, a->other);
}
