/* The Cortex-M back end's convolutions and matrix products, on their weights as they lie. An offset is a negated zero
 * point, but that of an output. The `scratch` tensors are CMSIS-NN's, and go unused. */
#include "cortex_m_layers.h"
#include "../drivers/checks.h"

static int32_t offset(pt_context *ctx, const int64_t *value) {
    return pt_require(ctx, *value >= -127 && *value <= 128, value, "must be a negated int8") ? (int32_t)*value : 0;
}

static const int32_t *per_channel(pt_context *ctx, const pt_tensor *row, int32_t channels) {
    if (!row) return NULL;
    pt_expect_dtype(ctx, row, PT_I32);
    pt_require_value(ctx, pt_numel(row) == (size_t)channels && row->rank && row->sizes[row->rank - 1] == channels, row,
                     "must be a row of %e items", channels, 0);
    return row->data;
}

bool pt_cortex_m_weights(pt_context *ctx, const pt_cortex_m_convolution *c, int outputs, pt_int8_plain *plain,
                         pt_i8_range *range) {
    const pt_tensor *weight = c->weight;
    pt_expect_dtype(ctx, c->input, PT_I8);
    pt_expect_rank(ctx, c->input, 4);
    pt_expect_dtype(ctx, weight, PT_I8);
    pt_expect_rank(ctx, weight, 4);
    pt_require(ctx, pt_numel(weight), weight, "is empty");
    const int32_t channels = weight->sizes[outputs], *strides = weight->strides;
    *plain = (pt_int8_plain){
        .weights = weight->data,
        .steps = {(size_t)strides[outputs], (size_t)strides[1], (size_t)strides[2], (size_t)strides[3 - outputs]},
        .input_offset = offset(ctx, c->input_offset),
        .bias = per_channel(ctx, c->bias, channels),
        .multipliers = per_channel(ctx, c->multipliers, channels),
        .shifts = per_channel(ctx, c->shifts, channels)};
    return pt_int8_range(ctx, range, c->output_offset, c->low, c->high);
}

/* A depthwise weight is [1, height, width, out], and any other [out, height, width, in / groups]. */
static void convolve(pt_context *ctx, const pt_cortex_m_convolution *c, const int64_t *depth_multiplier) {
    const int outputs = depth_multiplier ? 3 : 0;
    pt_int8_layer layer = {.input = c->input, .out = c->out, .dim = c->dim};
    pt_int8_plain plain;
    if (!pt_cortex_m_weights(ctx, c, outputs, &plain, &layer.scaling.range)) return;
    const int32_t *filter = c->weight->sizes, inputs = c->input->sizes[c->dim], groups = inputs / filter[3 - outputs];
    if (!pt_require(ctx,
                    groups && groups * filter[3 - outputs] == inputs && filter[outputs] % groups == 0 &&
                        (!depth_multiplier || filter[0] == 1),
                    c->weight, "does not fit the input's channels"))
        return;
    layer.groups = (size_t)groups;
    layer.channels = (size_t)(filter[outputs] / groups);
    if (depth_multiplier)
        pt_require_value(ctx, *depth_multiplier == (int64_t)layer.channels, depth_multiplier, "must be %e",
                         layer.channels, 0);
    const pt_int8_geometry geometry = {c->stride, c->dilation, c->padding, (int64_t[]){filter[1], filter[2]},
                                       c->weight};
    int32_t sizes[4];
    if (!pt_int8_windows(ctx, &layer.windows, c->input, c->dim, &geometry, sizes)) return;
    sizes[c->dim] = filter[outputs];
    if (ctx->preparing && c->input->flags & PT_DYNAMIC && groups > 1 && !depth_multiplier) {
        layer.groups = 1; /* fewer channels make fewer groups, which need more scratch */
        layer.channels = (size_t)filter[outputs];
    }
    if (pt_output(ctx, c->out, PT_I8, 4, sizes)) pt_int8_run_plain(ctx, &layer, &plain);
}

void pt_op_cortex_m_quantized_conv2d(pt_context *ctx, const pt_cortex_m_quantized_conv2d_args *a) {
    convolve(ctx, PT_CORTEX_M_CONVOLUTION(a, 1), NULL);
}

void pt_op_cortex_m_quantized_conv2d_nhwc(pt_context *ctx, const pt_cortex_m_quantized_conv2d_nhwc_args *a) {
    convolve(ctx, PT_CORTEX_M_CONVOLUTION(a, 3), NULL);
}

void pt_op_cortex_m_quantized_depthwise_conv2d(pt_context *ctx, const pt_cortex_m_quantized_depthwise_conv2d_args *a) {
    convolve(ctx, PT_CORTEX_M_CONVOLUTION(a, 1), &a->depth_multiplier);
}

void pt_op_cortex_m_quantized_depthwise_conv2d_nhwc(pt_context *ctx,
                                                    const pt_cortex_m_quantized_depthwise_conv2d_nhwc_args *a) {
    convolve(ctx, PT_CORTEX_M_CONVOLUTION(a, 3), &a->depth_multiplier);
}

/* A `kernel_sum` has the bias and the input's offset in it. Only the first multiplier and shift count. */
void pt_op_cortex_m_quantized_linear(pt_context *ctx, const pt_cortex_m_quantized_linear_args *a) {
    const pt_tensor *weight = a->weights;
    pt_int8_layer layer = {.input = a->input, .out = a->out, .dim = a->input->rank - 1, .groups = 1};
    pt_expect_dtype(ctx, a->input, PT_I8);
    pt_expect_dtype(ctx, weight, PT_I8);
    pt_expect_rank(ctx, weight, 2);
    pt_require(ctx, pt_numel(weight), weight, "is empty");
    pt_expect_size(ctx, a->input, layer.dim, weight->sizes[1]);
    pt_require(ctx, a->requantize_multipliers.count, &a->requantize_multipliers, "is empty");
    pt_require(ctx, a->requantize_shifts.count, &a->requantize_shifts, "is empty");
    if (!pt_int8_range(ctx, &layer.scaling.range, &a->output_offset, &a->activation_min, &a->activation_max)) return;
    const pt_int8_plain plain = {.weights = weight->data,
                                 .steps = {(size_t)weight->strides[0], 0, 0, (size_t)weight->strides[1]},
                                 .input_offset = a->kernel_sum ? 0 : offset(ctx, &a->input_offset),
                                 .weight_offset = offset(ctx, &a->filter_offset),
                                 .bias = per_channel(ctx, a->kernel_sum ? a->kernel_sum : a->bias, weight->sizes[0]),
                                 .multiplier = (int32_t)a->requantize_multipliers.items[0],
                                 .shift = (int32_t)a->requantize_shifts.items[0]};
    pt_tensor shape = *a->input;
    shape.sizes[layer.dim] = weight->sizes[0];
    layer.channels = (size_t)weight->sizes[0];
    if (pt_output_like(ctx, a->out, &shape)) pt_int8_run_plain(ctx, &layer, &plain);
}

void pt_op_cortex_m_quantized_batch_matmul(pt_context *ctx, const pt_cortex_m_quantized_batch_matmul_args *a) {
    const int64_t output[] = {a->output_zero_point, INT8_MIN, INT8_MAX};
    pt_require(ctx, output[0] >= INT8_MIN && output[0] <= INT8_MAX, &a->output_zero_point, "must be an int8");
    const pt_int8_matmul_args product = {.self = a->lhs,
                                         .other = a->rhs_transposed,
                                         .transposed = true,
                                         .self_zero_point = -offset(ctx, &a->lhs_zero_point),
                                         .other_zero_point = -offset(ctx, &a->rhs_zero_point),
                                         .multiplier = a->output_multiplier,
                                         .shift = a->output_shift,
                                         .output = {output, 3},
                                         .out = a->out};
    pt_op_int8_matmul(ctx, &product);
}
