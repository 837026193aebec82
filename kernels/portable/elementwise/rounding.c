/* Rounding to whole numbers, and to decimal places. */
#include "../drivers/map.h"

PT_INTEGER_ROW(whole, 1, x)

PT_REAL_ROWS1(ceil, PT_MATH(ceil, x)(x))
void pt_op_ceil(pt_context *ctx, const pt_ceil_args *a) {
    static const pt_map_op op = {
        .i64 = whole_i64, PT_REAL_ROWS(ceil), .tuned = PT_ROW_CEIL, .flags = PT_MAP_NO_BOOL};
    pt_map1(ctx, &op, NULL, a->out, a->self);
}

PT_REAL_ROWS1(floor, PT_MATH(floor, x)(x))
void pt_op_floor(pt_context *ctx, const pt_floor_args *a) {
    static const pt_map_op op = {
        .i64 = whole_i64, PT_REAL_ROWS(floor), .tuned = PT_ROW_FLOOR, .flags = PT_MAP_NO_BOOL};
    pt_map1(ctx, &op, NULL, a->out, a->self);
}

PT_REAL_ROWS1(trunc, PT_MATH(trunc, x)(x))
void pt_op_trunc(pt_context *ctx, const pt_trunc_args *a) {
    static const pt_map_op op = {
        .i64 = whole_i64, PT_REAL_ROWS(trunc), .tuned = PT_ROW_TRUNC, .flags = PT_MAP_NO_BOOL};
    pt_map1(ctx, &op, NULL, a->out, a->self);
}

PT_REAL_ROWS1(round, PT_MATH(rint, x)(x))
void pt_op_round(pt_context *ctx, const pt_round_args *a) {
    static const pt_map_op op = {
        .i64 = whole_i64, PT_REAL_ROWS(round), .tuned = PT_ROW_ROUND, .flags = PT_MAP_NO_BOOL};
    pt_map1(ctx, &op, NULL, a->out, a->self);
}

PT_REAL_ROWS1(round_fraction, PT_MATH(rint, x)(PT_PARAM(0) * x) / PT_PARAM(0))
PT_REAL_ROWS1(round_tens, PT_MATH(rint, x)(x / PT_PARAM(0)) * PT_PARAM(0))
void pt_op_round_decimals(pt_context *ctx, const pt_round_decimals_args *a) {
    static const pt_map_op fraction = {PT_REAL_ROWS(round_fraction)},
                           tens = {PT_REAL_ROWS(round_tens)};
    pt_scalar scale = {.f = 1, .kind = PT_FLOAT};
    for (int64_t left = a->decimals; left != 0 && isfinite(scale.f); left += left < 0 ? 1 : -1)
        scale.f *= 10;
    pt_params params = {0};
    pt_set_param(&params, 0, &scale);
    pt_map1(ctx, a->decimals < 0 ? &tens : &fraction, &params, a->out, a->self);
}
