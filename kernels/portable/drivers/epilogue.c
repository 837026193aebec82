#include "epilogue.h"
#include "checks.h"
#include "map.h"

/* x * sigmoid(u), in a form that does not overflow where the result is tiny. */
static float gated(float x, float u) { return (u < 0 ? expf(u) * x : x) / (1 + expf(-fabsf(u))); }

PT_ROW(gelu, float, float, 1, erfcf(-0.70710678f * x) / 2 * x)
PT_ROW(gelu_tanh, float, float, 1, gated(x, 1.59576912f * (x + 0.044715f * x * x * x)))
PT_ROW(silu, float, float, 1, gated(x, x))
PT_ROW(hardswish, float, float, 1, (x < -3 ? 0 : x > 3 ? 1 : (x + 3) / 6) * x)
PT_ROW(sigmoid, float, float, 1, 1 / (1 + expf(-x)))
PT_ROW(hyperbolic_tangent, float, float, 1, tanhf(x))

static pt_row *activation_row(pt_context *ctx, pt_activation which) {
    static const struct {
        pt_row *plain;
        pt_tuned_row tuned;
    } rows[PT_ACTIVATION_COUNT] = {
        [PT_GELU] = {gelu, PT_ROW_GELU},          [PT_GELU_TANH] = {gelu_tanh, PT_ROW_GELU_TANH},
        [PT_SILU] = {silu, PT_ROW_SILU},          [PT_HARDSWISH] = {hardswish, PT_ROW_HARDSWISH},
        [PT_SIGMOID] = {sigmoid, PT_ROW_SIGMOID}, [PT_TANH] = {hyperbolic_tangent, PT_ROW_TANH},
    };
    pt_row *tuned = PT_MICRO_OF(ctx, tuned_row)(rows[which].tuned);
    return tuned ? tuned : rows[which].plain;
}

static float bound(pt_context *ctx, const pt_scalar *number, float otherwise) {
    const float value = number->kind == PT_NONE ? otherwise : (float)number->f;
    pt_require(ctx, !isnan(value), number, "must not be NaN");
    return value;
}

/* The optimizer never asks for this, so it is small and not fast. */
static void reorder(const pt_tensor *to, const pt_tensor *from) {
    for (int32_t at = 0, count = (int32_t)pt_numel(to); at < count; at++) {
        int32_t source = 0;
        for (int dim = 0; dim < to->rank; dim++)
            source += at / to->strides[dim] % to->sizes[dim] * from->strides[dim];
        ((float *)to->data)[at] = ((const float *)from->data)[source];
    }
}

bool pt_prepare_epilogue(pt_context *ctx, pt_epilogue *epilogue,
                         const pt_epilogue_arguments *arguments, const pt_tensor *out,
                         int32_t channels) {
    const pt_tensor *bias = arguments->bias, *residual = arguments->residual;
    const int64_t activation = *arguments->activation;
    if (pt_failed(ctx)) return false;
    pt_expect_tensor(ctx, bias, PT_F32, 1, &channels);
    pt_expect_tensor(ctx, residual, PT_F32, out->rank, out->sizes);
    pt_require(ctx, activation >= 0 && activation < PT_ACTIVATION_COUNT, arguments->activation,
               "is not a known one");
    if (activation && !PT_WITH_FUSED_ACTIVATIONS)
        pt_fail(ctx, PT_UNSUPPORTED, arguments->activation, PT_TEXT("is left out of this build"), 0,
                0);
    *epilogue = (pt_epilogue){.bias = bias ? bias->data : NULL,
                              .residual = residual ? residual->data : NULL,
                              .low = bound(ctx, arguments->min, -INFINITY),
                              .high = bound(ctx, arguments->max, INFINITY)};
    if (!pt_ready(ctx)) return false;
    if (activation && PT_WITH_FUSED_ACTIVATIONS)
        epilogue->activation = activation_row(ctx, (pt_activation)activation);
    if (residual && !pt_same_layout(residual, out)) {
        reorder(out, residual);
        epilogue->residual = out->data;
    }
    return true;
}
