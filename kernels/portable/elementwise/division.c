/* Quotients and remainders. */
#include "../drivers/complex_math.h"

#include <string.h>

#define PT_TEMPLATE "../elementwise/division.inc"
#include "../drivers/each_real.h"

typedef struct division {
    int64_t quotient, rest;
} division;

/* Division toward zero that never traps. */
static division truncated(int64_t x, int64_t y, pt_params *params) {
    if (y == 0) params->fault = true;
    if (y == 0 || y == -1) return (division){pt_wrapping_neg(x), 0};
    return (division){x / y, x % y};
}

static division floored(int64_t x, int64_t y, pt_params *params) {
    const division d = truncated(x, y, params);
    return d.rest != 0 && (d.rest < 0) != (y < 0) ? (division){d.quotient - 1, d.rest + y} : d;
}

PT_REAL_ROWS2(div, x / y)
PT_COMPLEX_ROWS(div, 2, PT_COMPLEX(div, x)(x, y))
static const pt_map_op div_op = {PT_REAL_ROWS(div), PT_COMPLEX_SLOTS(div), .tuned = PT_ROW_DIV,
                                 .flags = PT_MAP_FLOATING | PT_MAP_WIDE_SCALARS};

PT_INTEGER_ROW(div_trunc, 2, truncated(x, y, params).quotient)
PT_REAL_ROWS2(div_trunc, PT_MATH(trunc, x)(x / y))
static const pt_map_op trunc_op = {PT_ORDERED_SLOTS(div_trunc), .tuned = PT_ROW_DIV_TRUNC,
                                   .flags = PT_MAP_NO_BOOL | PT_MAP_WIDE_SCALARS};

PT_INTEGER_ROW(div_floor, 2, floored(x, y, params).quotient)
static const pt_map_op floor_op = {PT_ORDERED_SLOTS(div_floor), .tuned = PT_ROW_DIV_FLOOR,
                                   .flags = PT_MAP_NO_BOOL | PT_MAP_WIDE_SCALARS};

PT_INTEGER_ROW(fmod, 2, truncated(x, y, params).rest)
PT_REAL_ROWS2(fmod, PT_MATH(fmod, x)(x, y))
static const pt_map_op fmod_op = {PT_ORDERED_SLOTS(fmod), .tuned = PT_ROW_FMOD,
                                  .flags = PT_MAP_NO_BOOL};

PT_INTEGER_ROW(remainder, 2, floored(x, y, params).rest)
static const pt_map_op remainder_op = {PT_ORDERED_SLOTS(remainder), .tuned = PT_ROW_REMAINDER,
                                       .flags = PT_MAP_NO_BOOL};

static void divide(pt_context *ctx, const pt_map_op *op, pt_tensor *out, const pt_tensor *x,
                   const pt_tensor *y) {
    pt_params params = {0};
    pt_map2(ctx, op, &params, out, x, y);
    pt_require(ctx, !params.fault, pt_culprit(y),
               "holds a zero, which an integer cannot be divided by");
}

static void divide_by_number(pt_context *ctx, const pt_map_op *op, pt_tensor *out,
                             const pt_tensor *x, const pt_scalar *number) {
    const pt_tensor y = pt_number(number);
    divide(ctx, op, out, x, &y);
}

static const pt_map_op *op_for_mode(pt_context *ctx, const char *const *mode) {
    if (!*mode) return &div_op;
    if (strcmp(*mode, "trunc") == 0) return &trunc_op;
    pt_require(ctx, strcmp(*mode, "floor") == 0, mode, "must be None, \"trunc\" or \"floor\"");
    return &floor_op;
}

PT_ROW(trunc_f32, float, float, 1, truncf(x))
void pt_op_div_mode(pt_context *ctx, const pt_div_mode_args *a) {
    const pt_map_op *op = op_for_mode(ctx, &a->rounding_mode);
    const unsigned dtype = pt_result_type(2, (const pt_tensor *[]){a->self, a->other});
    /* PyTorch rounds the quotient of two 16-bit tensors before it truncates, which can carry it to
     * the next integer. */
    const bool in_two_steps = op == &trunc_op && pt_is(dtype, PT_HALVES) && a->other->rank > 0;
    divide(ctx, in_two_steps ? &div_op : op, a->out, a->self, a->other);
    if (in_two_steps && pt_ready(ctx))
        pt_map1(ctx, &(pt_map_op){.f32 = trunc_f32}, NULL, a->out, a->out);
}

void pt_op_div_scalar_mode(pt_context *ctx, const pt_div_scalar_mode_args *a) {
    divide_by_number(ctx, op_for_mode(ctx, &a->rounding_mode), a->out, a->self, &a->other);
}

void pt_op_div(pt_context *ctx, const pt_div_args *a) {
    divide(ctx, &div_op, a->out, a->self, a->other);
}

void pt_op_div_scalar(pt_context *ctx, const pt_div_scalar_args *a) {
    divide_by_number(ctx, &div_op, a->out, a->self, &a->other);
}

void pt_op_floor_divide(pt_context *ctx, const pt_floor_divide_args *a) {
    divide(ctx, &floor_op, a->out, a->self, a->other);
}

void pt_op_fmod_tensor(pt_context *ctx, const pt_fmod_tensor_args *a) {
    divide(ctx, &fmod_op, a->out, a->self, a->other);
}

void pt_op_fmod_scalar(pt_context *ctx, const pt_fmod_scalar_args *a) {
    divide_by_number(ctx, &fmod_op, a->out, a->self, &a->other);
}

void pt_op_remainder_tensor(pt_context *ctx, const pt_remainder_tensor_args *a) {
    divide(ctx, &remainder_op, a->out, a->self, a->other);
}

void pt_op_remainder_scalar(pt_context *ctx, const pt_remainder_scalar_args *a) {
    divide_by_number(ctx, &remainder_op, a->out, a->self, &a->other);
}
