/* The Cortex-M back end's matrix products, as adapters on the int8 driver. */
#include "../drivers/checks.h"
#include "cortex_m.h"

/* A `kernel_sum` has the bias and the input's offset in it. Only the first multiplier and shift
 * count. */
void pt_op_cortex_m_quantized_linear(pt_context *ctx, const pt_cortex_m_quantized_linear_args *a) {
    const pt_tensor *weight = a->weights;
    pt_int8_gemm g = {.layer = {.input = a->input, .out = a->out, .dim = a->input->rank - 1},
                      .groups = 1,
                      .channels = (size_t)weight->sizes[0]};
    pt_expect_dtype(ctx, a->input, PT_I8);
    pt_expect_tensor(ctx, weight, PT_I8, 2, NULL);
    pt_require(ctx, pt_numel(weight), weight, "is empty");
    pt_expect_size(ctx, a->input, g.layer.dim, weight->sizes[1]);
    pt_require(ctx, a->requantize_multipliers.count, &a->requantize_multipliers, "is empty");
    pt_require(ctx, a->requantize_shifts.count, &a->requantize_shifts, "is empty");
    pt_int8_range(ctx, &g.layer.scaling.range, &a->output_offset, &a->activation_min,
                  &a->activation_max);
    if (pt_failed(ctx)) return;
    const pt_int8_plain plain = {
        .weights = weight->data,
        .output_step = (size_t)weight->strides[0],
        .input_step = (size_t)weight->strides[1],
        .input_offset = a->kernel_sum ? 0 : pt_cortex_m_offset(ctx, &a->input_offset),
        .weight_offset = pt_cortex_m_offset(ctx, &a->filter_offset),
        .bias = pt_cortex_m_row(ctx, a->kernel_sum ? a->kernel_sum : a->bias, weight->sizes[0]),
        .multiplier = (int32_t)a->requantize_multipliers.items[0],
        .shift = (int32_t)a->requantize_shifts.items[0]};
    if (pt_int8_output(ctx, &g.layer, weight->sizes[0])) pt_int8_run_plain(ctx, &g, &plain);
}

void pt_op_cortex_m_quantized_batch_matmul(pt_context *ctx,
                                           const pt_cortex_m_quantized_batch_matmul_args *a) {
    const int64_t output[] = {pt_int8_value(ctx, &a->output_zero_point), INT8_MIN, INT8_MAX};
    const pt_int8_matmul_args product = {
        .self = a->lhs,
        .other = a->rhs_transposed,
        .transposed = true,
        .self_zero_point = -pt_cortex_m_offset(ctx, &a->lhs_zero_point),
        .other_zero_point = -pt_cortex_m_offset(ctx, &a->rhs_zero_point),
        .multiplier = a->output_multiplier,
        .shift = a->output_shift,
        .output = {output, 3},
        .out = a->out};
    pt_op_int8_matmul(ctx, &product);
}
