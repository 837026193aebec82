/* Arithmetic on plain values, as Python does it, except that integers wrap at 64 bits. */
#include "../drivers/types.h"

#include <math.h>

static pt_scalar integer(uint64_t value) {
    return (pt_scalar){.i = (int64_t)value, .kind = PT_INT};
}
static pt_scalar floating(double value) { return (pt_scalar){.f = value, .kind = PT_FLOAT}; }
static pt_scalar boolean(bool value) { return (pt_scalar){.i = value, .kind = PT_BOOLEAN}; }

static void set_result(const pt_context *ctx, pt_scalar *out, pt_scalar value) {
    if (pt_ready(ctx)) *out = value;
}

static bool any_float(const pt_scalar *a, const pt_scalar *b) {
    return a->kind == PT_FLOAT || b->kind == PT_FLOAT;
}
static bool truth(const pt_scalar *a) { return a->kind == PT_FLOAT ? a->f != 0 : a->i != 0; }

void pt_op_prim_add_scalar(pt_context *ctx, const pt_prim_add_scalar_args *a) {
    set_result(ctx, a->out,
               any_float(&a->a, &a->b) ? floating(pt_to_double(&a->a) + pt_to_double(&a->b))
                                       : integer((uint64_t)a->a.i + (uint64_t)a->b.i));
}

void pt_op_prim_sub_scalar(pt_context *ctx, const pt_prim_sub_scalar_args *a) {
    set_result(ctx, a->out,
               any_float(&a->a, &a->b) ? floating(pt_to_double(&a->a) - pt_to_double(&a->b))
                                       : integer((uint64_t)a->a.i - (uint64_t)a->b.i));
}

void pt_op_prim_mul_scalar(pt_context *ctx, const pt_prim_mul_scalar_args *a) {
    set_result(ctx, a->out,
               any_float(&a->a, &a->b) ? floating(pt_to_double(&a->a) * pt_to_double(&a->b))
                                       : integer((uint64_t)a->a.i * (uint64_t)a->b.i));
}

void pt_op_prim_neg_scalar(pt_context *ctx, const pt_prim_neg_scalar_args *a) {
    set_result(ctx, a->out,
               a->a.kind == PT_FLOAT ? floating(-a->a.f) : integer(0 - (uint64_t)a->a.i));
}

static bool ready_to_divide(pt_context *ctx, bool nonzero, const void *divisor) {
    pt_require(ctx, nonzero, divisor, "is zero, and cannot divide");
    return pt_ready(ctx);
}

/* The remainder takes the divisor's sign. */
static int64_t modulo(int64_t a, int64_t b) {
    const int64_t rest = b == -1 ? 0 : a % b;
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

static pt_scalar floor_divide(int64_t a, int64_t b) {
    if (b == -1) return integer(0 - (uint64_t)a);
    return integer((uint64_t)(a / b - (a % b != 0 && (a < 0) != (b < 0))));
}

/* floor(a / b) would be one too large where the quotient rounds up to a whole number. */
static pt_scalar floor_divide_floats(double a, double b) {
    const double rest = fmod(a, b);
    const double quotient = (a - rest) / b - (rest != 0 && (rest < 0) != (b < 0));
    if (quotient == 0) return floating(copysign(0, a / b));
    const double whole = floor(quotient);
    return floating(quotient - whole > PT_DOUBLE(0.5) ? whole + 1 : whole);
}

void pt_op_prim_floordiv_scalar(pt_context *ctx, const pt_prim_floordiv_scalar_args *a) {
    if (!ready_to_divide(ctx, truth(&a->b), &a->b)) return;
    *a->out = any_float(&a->a, &a->b)
                  ? floor_divide_floats(pt_to_double(&a->a), pt_to_double(&a->b))
                  : floor_divide(a->a.i, a->b.i);
}

void pt_op_prim_floordiv_int(pt_context *ctx, const pt_prim_floordiv_int_args *a) {
    if (ready_to_divide(ctx, a->b != 0, &a->b)) *a->out = floor_divide(a->a, a->b);
}

void pt_op_prim_mod_scalar(pt_context *ctx, const pt_prim_mod_scalar_args *a) {
    if (ready_to_divide(ctx, a->b != 0, &a->b)) *a->out = integer((uint64_t)modulo(a->a, a->b));
}

void pt_op_prim_mod_int(pt_context *ctx, const pt_prim_mod_int_args *a) {
    if (ready_to_divide(ctx, a->b != 0, &a->b)) *a->out = integer((uint64_t)modulo(a->a, a->b));
}

void pt_op_prim_truediv_scalar(pt_context *ctx, const pt_prim_truediv_scalar_args *a) {
    if (ready_to_divide(ctx, truth(&a->b), &a->b))
        *a->out = floating(pt_to_double(&a->a) / pt_to_double(&a->b));
}

enum { LESS = 1, EQUAL = 2, GREATER = 4 };

static unsigned compare_integers(int64_t a, int64_t b) {
    return a < b ? LESS : a == b ? EQUAL : GREATER;
}

/* 0 if either is NaN. An integer is compared exactly, even with a float that it rounds to. */
static unsigned compare(const pt_scalar *a, const pt_scalar *b) {
    if (!any_float(a, b)) return compare_integers(a->i, b->i);
    const double x = pt_to_double(a), y = pt_to_double(b);
    if (x != y) return x < y ? LESS : x > y ? GREATER : 0;
    if (a->kind == b->kind) return EQUAL;
    if (x == PT_DOUBLE(0x1p63)) return a->kind == PT_FLOAT ? GREATER : LESS;
    return a->kind == PT_FLOAT ? compare_integers((int64_t)x, b->i)
                               : compare_integers(a->i, (int64_t)y);
}

void pt_op_prim_eq_scalar(pt_context *ctx, const pt_prim_eq_scalar_args *a) {
    set_result(ctx, a->out, boolean(compare(&a->a, &a->b) & EQUAL));
}

void pt_op_prim_lt_scalar(pt_context *ctx, const pt_prim_lt_scalar_args *a) {
    set_result(ctx, a->out, boolean(compare(&a->a, &a->b) & LESS));
}

void pt_op_prim_le_scalar(pt_context *ctx, const pt_prim_le_scalar_args *a) {
    set_result(ctx, a->out, boolean(compare(&a->a, &a->b) & (LESS | EQUAL)));
}

void pt_op_prim_gt_scalar(pt_context *ctx, const pt_prim_gt_scalar_args *a) {
    set_result(ctx, a->out, boolean(compare(&a->a, &a->b) & GREATER));
}

void pt_op_prim_ge_scalar(pt_context *ctx, const pt_prim_ge_scalar_args *a) {
    set_result(ctx, a->out, boolean(compare(&a->a, &a->b) & (GREATER | EQUAL)));
}

/* `b` if it is beyond `a` in this direction. The result is a float if either is one. */
static pt_scalar extreme(const pt_scalar *a, const pt_scalar *b, unsigned direction) {
    const pt_scalar *chosen = compare(b, a) == direction ? b : a;
    return any_float(a, b) ? floating(pt_to_double(chosen)) : *chosen;
}

void pt_op_prim_sym_max_scalar(pt_context *ctx, const pt_prim_sym_max_scalar_args *a) {
    set_result(ctx, a->out, extreme(&a->a, &a->b, GREATER));
}

void pt_op_prim_sym_min_scalar(pt_context *ctx, const pt_prim_sym_min_scalar_args *a) {
    set_result(ctx, a->out, extreme(&a->a, &a->b, LESS));
}

void pt_op_prim_sym_not_scalar(pt_context *ctx, const pt_prim_sym_not_scalar_args *a) {
    set_result(ctx, a->out, boolean(!truth(&a->a)));
}

void pt_op_prim_sym_ite_scalar(pt_context *ctx, const pt_prim_sym_ite_scalar_args *a) {
    set_result(ctx, a->out, truth(&a->b) ? a->t : a->f);
}

void pt_op_prim_sym_float_scalar(pt_context *ctx, const pt_prim_sym_float_scalar_args *a) {
    set_result(ctx, a->out, floating(pt_to_double(&a->a)));
}

static void to_integer(pt_context *ctx, pt_scalar *out, const pt_scalar *a,
                       double (*rounding)(double)) {
    const bool is_float = a->kind == PT_FLOAT;
    pt_require(ctx, !is_float || (a->f >= -PT_DOUBLE(0x1p63) && a->f < PT_DOUBLE(0x1p63)), a,
               "is out of range for a 64-bit integer");
    if (pt_ready(ctx)) *out = integer((uint64_t)(is_float ? (int64_t)rounding(a->f) : a->i));
}

void pt_op_prim_ceil_scalar(pt_context *ctx, const pt_prim_ceil_scalar_args *a) {
    to_integer(ctx, a->out, &a->a, ceil);
}

void pt_op_prim_round_scalar(pt_context *ctx, const pt_prim_round_scalar_args *a) {
    to_integer(ctx, a->out, &a->a, rint);
}

void pt_op_prim_trunc_scalar(pt_context *ctx, const pt_prim_trunc_scalar_args *a) {
    to_integer(ctx, a->out, &a->a, trunc);
}

void pt_op_prim_sym_int_scalar(pt_context *ctx, const pt_prim_sym_int_scalar_args *a) {
    to_integer(ctx, a->out, &a->a, trunc);
}
