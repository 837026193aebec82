/* The Cortex-M back end's convolutions, on their weights as they lie. An offset is a negated zero
 * point, but that of an output. The `scratch` tensors are CMSIS-NN's, and go unused. */
#include "../drivers/checks.h"
#include "cortex_m.h"

int32_t pt_cortex_m_offset(pt_context *ctx, const int64_t *value) {
    return pt_bounded(ctx, value, value, -INT8_MAX, -INT8_MIN);
}

const int32_t *pt_cortex_m_row(pt_context *ctx, const pt_tensor *row, int32_t channels) {
    if (!row) return NULL;
    pt_expect_dtype(ctx, row, PT_I32);
    pt_require_value(ctx,
                     pt_numel(row) == (size_t)channels && row->rank &&
                         row->sizes[row->rank - 1] == channels,
                     row, "must be a row of %e items", channels, 0);
    return row->data;
}

bool pt_cortex_m_layer(pt_context *ctx, const pt_cortex_m_convolution *c, int outputs,
                       pt_int8_layer *layer, pt_int8_plain *plain) {
    const pt_tensor *weight = c->weight;
    pt_expect_tensor(ctx, c->input, PT_I8, 4, NULL);
    pt_expect_tensor(ctx, weight, PT_I8, 4, NULL);
    pt_require(ctx, pt_numel(weight), weight, "is empty");
    *plain =
        (pt_int8_plain){.weights = weight->data,
                        .output_step = (size_t)weight->strides[outputs],
                        .row_step = (size_t)weight->strides[1],
                        .column_step = (size_t)weight->strides[2],
                        .input_step = (size_t)weight->strides[3 - outputs],
                        .input_offset = pt_cortex_m_offset(ctx, c->input_offset),
                        .bias = pt_cortex_m_row(ctx, c->bias, weight->sizes[outputs]),
                        .multipliers = pt_cortex_m_row(ctx, c->multipliers, weight->sizes[outputs]),
                        .shifts = pt_cortex_m_row(ctx, c->shifts, weight->sizes[outputs])};
    *layer = (pt_int8_layer){.input = c->input,
                             .out = c->out,
                             .dim = c->dim,
                             .y.kernel = weight->sizes[1],
                             .x.kernel = weight->sizes[2]};
    pt_int8_range(ctx, &layer->scaling.range, c->output_offset, c->low, c->high);
    return !pt_failed(ctx);
}

/* A depthwise weight is [1, height, width, out], and any other [out, height, width, in / groups].
 */
static void convolve(pt_context *ctx, const pt_cortex_m_convolution *c,
                     const int64_t *depth_multiplier) {
    const int outputs = depth_multiplier ? 3 : 0;
    pt_int8_gemm g = {0};
    pt_int8_plain plain;
    if (!pt_cortex_m_layer(ctx, c, outputs, &g.layer, &plain)) return;
    const int32_t *filter = c->weight->sizes;
    const int32_t inputs = c->input->sizes[c->dim], groups = inputs / filter[3 - outputs];
    const bool fits =
        groups && groups * filter[3 - outputs] == inputs && filter[outputs] % groups == 0;
    if (!pt_require(ctx, fits && (!depth_multiplier || filter[0] == 1), c->weight,
                    "does not fit the input's channels"))
        return;
    if (depth_multiplier)
        pt_require_value(ctx, *depth_multiplier == filter[outputs] / groups, depth_multiplier,
                         "must be %e", filter[outputs] / groups, 0);
    pt_require(ctx, filter[1] <= 1 << 15 && filter[2] <= 1 << 15, c->weight,
               "has a side of more than 2^15");
    const pt_window_arguments windows = {PT_INT8_WINDOWS, NULL,        c->stride,
                                         c->padding,      c->dilation, false};
    if (!pt_int8_windows(ctx, &g.layer, &windows) ||
        !pt_int8_output(ctx, &g.layer, filter[outputs]))
        return;

    /* A dynamic input may come with fewer channels. They make fewer groups, which need more
     * scratch. */
    const bool may_shrink = ctx->preparing && c->input->flags & PT_RESIZABLE && !depth_multiplier;
    g.groups = may_shrink ? 1 : (size_t)groups;
    g.channels = (size_t)filter[outputs] / g.groups;
    pt_int8_run_plain(ctx, &g, &plain);
}

void pt_op_cortex_m_quantized_conv2d(pt_context *ctx, const pt_cortex_m_quantized_conv2d_args *a) {
    convolve(ctx, PT_CORTEX_M_CONVOLUTION(a, 1), NULL);
}

void pt_op_cortex_m_quantized_conv2d_nhwc(pt_context *ctx,
                                          const pt_cortex_m_quantized_conv2d_nhwc_args *a) {
    convolve(ctx, PT_CORTEX_M_CONVOLUTION(a, 3), NULL);
}

void pt_op_cortex_m_quantized_depthwise_conv2d(
    pt_context *ctx, const pt_cortex_m_quantized_depthwise_conv2d_args *a) {
    convolve(ctx, PT_CORTEX_M_CONVOLUTION(a, 1), &a->depth_multiplier);
}

void pt_op_cortex_m_quantized_depthwise_conv2d_nhwc(
    pt_context *ctx, const pt_cortex_m_quantized_depthwise_conv2d_nhwc_args *a) {
    convolve(ctx, PT_CORTEX_M_CONVOLUTION(a, 3), &a->depth_multiplier);
}
