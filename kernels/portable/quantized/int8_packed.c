/* Int8 convolutions and linear layers whose weights the compiler has packed.
 * docs/design/int8-kernels.md has the layouts. */
#include "packed_layers.h"

static void multiply_packed(const pt_int8_gemm *g, size_t group, size_t first,
                            pt_i8_product *product, const pt_i8_overlaps *overlaps,
                            pt_i8_scaling *scaling) {
    *scaling = pt_scaling_from(scaling, group * g->channels + first);
    product->weights = (const int8_t *)g->weights + (group * packed_channels(g) + first) * g->depth;
    if (PT_HAS_LARGE_STACK && overlaps)
        PT_MICRO(g->micro, convolve_i8)(product, overlaps);
    else if (!PT_MICRO(g->micro, multiply_i8)(product))
        pt_int8_multiply_any(product);
}

/* `numbers` holds every channel's bias, then the multipliers, then the shifts. Returns the number
 * of channels. */
static size_t read_scaling(pt_context *ctx, pt_i8_scaling *scaling, const pt_tensor *numbers,
                           const pt_ints *output) {
    const size_t channels = (size_t)numbers->sizes[0] / 3;
    pt_require(ctx,
               numbers->dtype == PT_I32 && numbers->rank == 1 && channels &&
                   numbers->sizes[0] % 3 == 0,
               numbers, "must be a row of three int32s for each channel");
    pt_int8_listed_range(ctx, &scaling->range, output);
    if (pt_ready(ctx)) {
        scaling->bias = numbers->data;
        scaling->multipliers = scaling->bias + channels;
        scaling->shifts = scaling->multipliers + channels;
    }
    return channels;
}

static void run_packed(pt_context *ctx, pt_int8_gemm *g, const pt_tensor *weight,
                       const int64_t *layout, const pt_ints *addition) {
    if (!read_packed(ctx, g, weight, layout)) return;
    if (g->residual) read_residual(ctx, g, addition, false);
    g->multiply = multiply_packed;
    pt_int8_run_gemm(ctx, g);
}

void pt_op_int8_linear(pt_context *ctx, const pt_int8_linear_args *a) {
    pt_int8_gemm g = {
        .layer = {.input = a->input, .out = a->out}, .groups = 1, .residual = a->residual};
    pt_expect_dtype(ctx, a->input, PT_I8);
    pt_require(ctx, a->input->rank, a->input, "must have a dimension");
    g.layer.dim = pt_dim(ctx, &a->dim, a->input->rank);
    g.channels = read_scaling(ctx, &g.layer.scaling, a->scaling, &a->output);
    run_packed(ctx, &g, a->weight, &a->layout, &a->addition);
}

void pt_op_int8_convolution(pt_context *ctx, const pt_int8_convolution_args *a) {
    const pt_window_arguments windows = {PT_INT8_WINDOWS, &a->kernel_size, &a->stride,
                                         &a->padding,     &a->dilation,    false};
    pt_int8_gemm g = {.layer = {.input = a->input, .out = a->out, .dim = 1},
                      .residual = a->residual};
    g.layer.fill = (int8_t)pt_int8_value(ctx, &a->fill);
    const size_t channels = read_scaling(ctx, &g.layer.scaling, a->scaling, &a->output);
    if (!pt_int8_windows(ctx, &g.layer, &windows)) return;
    read_groups(ctx, &g, &a->groups, channels);
    run_packed(ctx, &g, a->weight, &a->layout, &a->addition);
}

void pt_op_int8_depthwise(pt_context *ctx, const pt_int8_depthwise_args *a) {
    const pt_window_arguments windows = {PT_INT8_WINDOWS, &a->kernel_size, &a->stride,
                                         &a->padding,     &a->dilation,    false};
    pt_int8_layer l = {
        .input = a->input, .out = a->out, .dim = 1, .fill = (int8_t)pt_int8_value(ctx, &a->fill)};
    const size_t channels = read_scaling(ctx, &l.scaling, a->scaling, &a->output);
    if (!pt_int8_windows(ctx, &l, &windows)) return;
    if (read_depthwise(ctx, &l, a->weight, channels))
        pt_int8_run_depthwise(ctx, &l, a->weight->data);
}
