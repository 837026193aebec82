/* The gradients of smooth activations, each in one pass. In a row, x is the output's gradient and y
 * the saved value. */
#include "../drivers/checks.h"
#include "../drivers/map.h"

static void backward(pt_context *ctx, const pt_map_op *op, pt_tensor *out,
                     const pt_tensor *grad_output, const pt_tensor *saved) {
    pt_expect_dtype(ctx, grad_output, PT_F32);
    if (pt_expect_tensor(ctx, saved, PT_F32, grad_output->rank, grad_output->sizes))
        pt_map2(ctx, op, NULL, out, grad_output, saved);
}

PT_ROW(sigmoid_row, float, float, 2, (x * (y * (1 - y))))
void pt_op_sigmoid_backward(pt_context *ctx, const pt_sigmoid_backward_args *a) {
    static const pt_map_op op = {.f32 = sigmoid_row};
    backward(ctx, &op, a->out, a->grad_output, a->output);
}

PT_ROW(tanh_row, float, float, 2, (x * (1 - y * y)))
void pt_op_tanh_backward(pt_context *ctx, const pt_tanh_backward_args *a) {
    static const pt_map_op op = {.f32 = tanh_row};
    backward(ctx, &op, a->out, a->grad_output, a->output);
}

/* The slope of x * sigmoid(u), given u and x * du/dx. */
static float gated_slope(float u, float stretch) {
    const float e = expf(-fabsf(u)), large = 1 / (1 + e), small = e * large;
    return u < 0 ? small * (1 + stretch * large) : large * (1 + stretch * small);
}

PT_ROW(silu_row, float, float, 2, (x * gated_slope(y, y)))
void pt_op_silu_backward(pt_context *ctx, const pt_silu_backward_args *a) {
    static const pt_map_op op = {.f32 = silu_row, .tuned = PT_ROW_SILU_BACKWARD};
    backward(ctx, &op, a->out, a->grad_output, a->self);
}

PT_ROW(gelu_row, float, float, 2,
       (x * (erfcf(y * -0.707106781f) / 2 + y * (expf(y * y / -2) * 0.398942280f))))
void pt_op_gelu_backward(pt_context *ctx, const pt_gelu_backward_args *a) {
    static const pt_map_op op = {.f32 = gelu_row, .tuned = PT_ROW_GELU_BACKWARD};
    backward(ctx, &op, a->out, a->grad_output, a->self);
}

PT_ROW(gelu_tanh_row, float, float, 2,
       (x * gated_slope(y * (y * y * 0.0713548163f + 1.59576912f),
                        y *(y * y * 0.214064449f + 1.59576912f))))
void pt_op_gelu_tanh_backward(pt_context *ctx, const pt_gelu_tanh_backward_args *a) {
    static const pt_map_op op = {.f32 = gelu_tanh_row, .tuned = PT_ROW_GELU_TANH_BACKWARD};
    backward(ctx, &op, a->out, a->grad_output, a->self);
}
