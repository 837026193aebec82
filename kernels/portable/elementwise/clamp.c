/* The larger or smaller of two values, and values held between bounds. */
#include "../drivers/checks.h"
#include "../drivers/map.h"

/* These give NaN if either operand is NaN, and `a` on a tie. */
#define IS_NAN(a)                                                                                  \
    _Generic((a), int64_t: false, float: isnan((float)(a)), double: isnan((double)(a)))
#define LARGER(a, b) ((a) < (b) || IS_NAN(b) ? (b) : (a))
#define SMALLER(a, b) ((a) > (b) || IS_NAN(b) ? (b) : (a))

PT_ORDERED_ROWS(maximum, 2, LARGER(x, y))
static const pt_map_op maximum_op = {PT_ORDERED_SLOTS(maximum), .tuned = PT_ROW_MAXIMUM};
void pt_op_maximum(pt_context *ctx, const pt_maximum_args *a) {
    pt_map2(ctx, &maximum_op, NULL, a->out, a->self, a->other);
}

PT_ORDERED_ROWS(minimum, 2, SMALLER(x, y))
static const pt_map_op minimum_op = {PT_ORDERED_SLOTS(minimum), .tuned = PT_ROW_MINIMUM};
void pt_op_minimum(pt_context *ctx, const pt_minimum_args *a) {
    pt_map2(ctx, &minimum_op, NULL, a->out, a->self, a->other);
}

PT_REAL_ROWS2(fmax, x < y || isnan(x) ? y : x)
static const pt_map_op fmax_op = {.i64 = maximum_i64, PT_REAL_ROWS(fmax)};
void pt_op_fmax(pt_context *ctx, const pt_fmax_args *a) {
    pt_map2(ctx, &fmax_op, NULL, a->out, a->self, a->other);
}

PT_REAL_ROWS2(fmin, x > y || isnan(x) ? y : x)
static const pt_map_op fmin_op = {.i64 = minimum_i64, PT_REAL_ROWS(fmin)};
void pt_op_fmin(pt_context *ctx, const pt_fmin_args *a) {
    pt_map2(ctx, &fmin_op, NULL, a->out, a->self, a->other);
}

PT_ORDERED_ROWS(between, 3, SMALLER(LARGER(x, y), z))
void pt_op_clamp_tensor(pt_context *ctx, const pt_clamp_tensor_args *a) {
    static const pt_map_op op = {PT_ORDERED_SLOTS(between), .flags = PT_MAP_NO_BOOL};
    if (a->min && a->max)
        pt_map(ctx, &op, NULL, a->out, 3, (const pt_tensor *[]){a->self, a->min, a->max});
    else if (a->min)
        pt_map2(ctx, &maximum_op, NULL, a->out, a->self, a->min);
    else if (a->max)
        pt_map2(ctx, &minimum_op, NULL, a->out, a->self, a->max);
    else
        pt_refuse(ctx, &a->min, PT_TEXT("and max must not both be None"));
}

/* Hold `self` between two numbers, either of which may be None, as `dtype`. */
PT_ORDERED_ROWS(clamp, 1, SMALLER(LARGER(x, PT_PARAM(0)), PT_PARAM(1)))
static void clamp(pt_context *ctx, pt_tensor *out, const pt_tensor *self,
                  const pt_scalar *const *bounds, unsigned dtype) {
    pt_params params = {
        .i64 = {INT64_MIN, INT64_MAX}, .f32 = {-INFINITY, INFINITY}, .f64 = {-HUGE_VAL, HUGE_VAL}};
    pt_expect_kind(ctx, self, dtype == PT_BOOL ? PT_INTEGERS | PT_FLOATS : PT_REALS);
    for (int k = 0; k < 2; k++)
        if (bounds[k]->kind != PT_NONE && pt_expect_holds(ctx, bounds[k], dtype))
            pt_set_param_as(&params, k, bounds[k], dtype);
    /* The micro-kernel would ignore a bound that is NaN. */
    const bool has_nan = isnan(params.f32[0]) || isnan(params.f32[1]);
    const pt_map_op op = {PT_MICRO_SLOTS(clamp, has_nan ? clamp_f32 : PT_MICRO_OF(ctx, clamp))};
    pt_output(ctx, out, dtype, self->rank, self->sizes);
    if (pt_ready(ctx)) pt_map_run(ctx, &op, &params, dtype, out, 1, &self);
}

void pt_op_clamp(pt_context *ctx, const pt_clamp_args *a) {
    pt_require(ctx, a->min.kind != PT_NONE || a->max.kind != PT_NONE, &a->min,
               "and max must not both be None");
    const pt_scalar *higher_kind = a->min.kind > a->max.kind ? &a->min : &a->max;
    if (pt_failed(ctx)) return;
    const pt_tensor bound = pt_number(higher_kind);
    const unsigned dtype = pt_result_type(2, (const pt_tensor *[]){a->self, &bound});
    clamp(ctx, a->out, a->self, (const pt_scalar *[]){&a->min, &a->max}, dtype);
}

/* Unlike those of clamp, these bounds take no part in promotion. */
void pt_op_hardtanh(pt_context *ctx, const pt_hardtanh_args *a) {
    const pt_scalar *const bounds[] = {&a->min_val, &a->max_val};
    for (int k = 0; k < 2 && pt_is(a->self->dtype, PT_UNSIGNED); k++)
        pt_require(ctx, pt_to_double(bounds[k]) >= 0, bounds[k],
                   "must not be negative for an unsigned dtype");
    clamp(ctx, a->out, a->self, bounds, a->self->dtype);
}
