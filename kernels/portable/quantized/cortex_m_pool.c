/* The Cortex-M back end's pooling, as adapters on the int8 driver. */
#include "drivers/int8_driver.h"

/* An operator that is not `nhwc` takes [batch,] channels, height, width. */
static pt_int8_layer layer_of(const pt_tensor *input, pt_tensor *out, bool nhwc) {
    return (pt_int8_layer){.input = input, .out = out, .dim = nhwc ? 3 : input->rank == 4};
}

static void max_pool(pt_context *ctx, pt_int8_layer *l, const pt_window_arguments *windows,
                     const int64_t *zero_point, const int64_t *low, const int64_t *high) {
    pt_int8_range(ctx, &l->scaling.range, zero_point, low, high);
    if (pt_int8_pooling(ctx, l, windows)) pt_int8_run_max_pool(ctx, l);
}

void pt_op_cortex_m_quantized_max_pool2d(pt_context *ctx,
                                         const pt_cortex_m_quantized_max_pool2d_args *a) {
    pt_int8_layer l = layer_of(a->input, a->out, false);
    max_pool(ctx, &l, PT_POOLING_WINDOWS(a, &a->dilation), &a->output_zero_point,
             &a->activation_min, &a->activation_max);
}

void pt_op_cortex_m_quantized_max_pool2d_nhwc(pt_context *ctx,
                                              const pt_cortex_m_quantized_max_pool2d_nhwc_args *a) {
    pt_int8_layer l = layer_of(a->input, a->out, true);
    max_pool(ctx, &l, PT_POOLING_WINDOWS(a, &a->dilation), &a->output_zero_point,
             &a->activation_min, &a->activation_max);
}

/* CMSIS-NN averages the stored numbers, and rounds ties away from zero. */
static void divide_sums(pt_context *ctx, const void *data, const pt_int8_totals *totals,
                        int8_t *out) {
    const int32_t *sums = totals->sums;
    const int32_t divisor = totals->taps, half = divisor / 2;
    (void)ctx;
    (void)data;
    for (size_t i = 0; i < totals->count; i++)
        out[i] = (int8_t)((sums[i] + (sums[i] > 0 ? half : -half)) / divisor);
}

void pt_op_cortex_m_quantized_avg_pool2d(pt_context *ctx,
                                         const pt_cortex_m_quantized_avg_pool2d_args *a) {
    pt_int8_layer l = layer_of(a->input, a->out, false);
    if (pt_int8_pooling(ctx, &l, PT_POOLING_WINDOWS(a, NULL)))
        pt_int8_run_avg_pool(ctx, &l, divide_sums, NULL);
}

void pt_op_cortex_m_quantized_avg_pool2d_nhwc(pt_context *ctx,
                                              const pt_cortex_m_quantized_avg_pool2d_nhwc_args *a) {
    pt_int8_layer l = layer_of(a->input, a->out, true);
    if (pt_int8_pooling(ctx, &l, PT_POOLING_WINDOWS(a, NULL)))
        pt_int8_run_avg_pool(ctx, &l, divide_sums, NULL);
}
