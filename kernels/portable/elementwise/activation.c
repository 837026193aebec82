/* Activation functions. hardtanh is in clamp.c. */
#include "../drivers/checks.h"
#include "../drivers/map.h"
#include "../drivers/views.h"

#include <string.h>

/* A constant in the type of x. */
#define REAL(constant) _Generic((x), float: (float)PT_DOUBLE(constant), double: PT_DOUBLE(constant))

/* Hand the rows a number that the compute type of `self` must hold. */
static void set_factor(pt_context *ctx, pt_params *params, int index, const pt_scalar *number,
                       const pt_tensor *self) {
    pt_expect_holds(ctx, number, self->dtype == PT_F64 ? PT_F64 : PT_F32);
    pt_set_param(params, index, number);
}

PT_INTEGER_ROW(relu, 1, x < 0 ? 0 : x)
PT_ROW(relu_f64, double, double, 1, x < 0 ? 0 : x)
void pt_op_relu(pt_context *ctx, const pt_relu_args *a) {
    const pt_map_op op = {PT_MICRO_SLOTS(relu, PT_MICRO_OF(ctx, clamp)), .flags = PT_MAP_NO_BOOL};
    pt_map1(ctx, &op, &(pt_params){.f32 = {0, INFINITY}}, a->out, a->self);
}

PT_REAL_ROWS1(sigmoid, 1 / (1 + PT_MATH(exp, x)(-x)))
void pt_op_sigmoid(pt_context *ctx, const pt_sigmoid_args *a) {
    static const pt_map_op op = {PT_REAL_ROWS(sigmoid), .tuned = PT_ROW_SIGMOID,
                                 .flags = PT_MAP_FLOATING};
    pt_map1(ctx, &op, NULL, a->out, a->self);
}

PT_REAL_ROWS1(tanh, PT_MATH(tanh, x)(x))
void pt_op_tanh(pt_context *ctx, const pt_tanh_args *a) {
    static const pt_map_op op = {PT_REAL_ROWS(tanh), .tuned = PT_ROW_TANH,
                                 .flags = PT_MAP_FLOATING};
    pt_map1(ctx, &op, NULL, a->out, a->self);
}

PT_REAL_ROWS1(leaky_relu, x > 0 ? x : PT_PARAM(0) * x)
void pt_op_leaky_relu(pt_context *ctx, const pt_leaky_relu_args *a) {
    static const pt_map_op op = {PT_REAL_ROWS(leaky_relu), .tuned = PT_ROW_LEAKY_RELU};
    pt_params params = {0};
    set_factor(ctx, &params, 0, &a->negative_slope, a->self);
    pt_map1(ctx, &op, &params, a->out, a->self);
}

PT_REAL_ROWS1(elu, PT_PARAM(1) * (x < 0 ? PT_PARAM(0) * PT_MATH(expm1, x)(PT_PARAM(2) * x) : x))
void pt_op_elu(pt_context *ctx, const pt_elu_args *a) {
    static const pt_map_op op = {PT_REAL_ROWS(elu), .tuned = PT_ROW_ELU};
    pt_params params = {0};
    set_factor(ctx, &params, 0, &a->alpha, a->self);
    set_factor(ctx, &params, 1, &a->scale, a->self);
    set_factor(ctx, &params, 2, &a->input_scale, a->self);
    pt_map1(ctx, &op, &params, a->out, a->self);
}

/* 1 + erf(u) is erfc(-u), and 1 + tanh(u) is 2 / (1 + exp(-2u)): these forms do not cancel for
 * negative x. */
PT_REAL_ROWS1(gelu, PT_MATH(erfc, x)(REAL(-0.70710678118654752) * x) / 2 * x)
PT_REAL_ROWS1(gelu_tanh, x / (1 + PT_MATH(exp, x)(REAL(-1.5957691216057307) *
                                                  (x + REAL(0.044715) * x * x * x))))
void pt_op_gelu(pt_context *ctx, const pt_gelu_args *a) {
    static const pt_map_op exact = {PT_REAL_ROWS(gelu), .tuned = PT_ROW_GELU};
    static const pt_map_op with_tanh = {PT_REAL_ROWS(gelu_tanh), .tuned = PT_ROW_GELU_TANH};
    const bool is_exact = strcmp(a->approximate, "none") == 0;
    pt_require(ctx, is_exact || strcmp(a->approximate, "tanh") == 0, &a->approximate,
               "must be \"none\" or \"tanh\"");
    pt_map1(ctx, is_exact ? &exact : &with_tanh, NULL, a->out, a->self);
}

PT_REAL_ROWS2(glu,
              (y < 0 ? PT_MATH(exp, y)(y) * x : x) / (1 + PT_MATH(exp, y)(-PT_MATH(fabs, y)(y))))
void pt_op_glu(pt_context *ctx, const pt_glu_args *a) {
    static const pt_map_op op = {PT_REAL_ROWS(glu), .tuned = PT_ROW_GLU};
    pt_expect_kind(ctx, a->self, PT_FLOATS);
    pt_require(ctx, a->self->rank > 0, a->self, "must have a dimension to halve");
    const int dim = pt_dim(ctx, &a->dim, a->self->rank);
    const int32_t size = a->self->sizes[dim];
    pt_require_value(ctx, size % 2 == 0, a->self, "has size %f along dim, which is odd", 0, size);
    const pt_tensor values = pt_narrowed(a->self, dim, 0, size / 2);
    pt_output_like(ctx, a->out, &values);
    if (!pt_ready(ctx) || pt_numel(a->out) == 0) return;
    const pt_tensor gates = pt_narrowed(a->self, dim, size / 2, size / 2);
    pt_map_run(ctx, &op, NULL, values.dtype, a->out, 2, (const pt_tensor *[]){&values, &gates});
}
