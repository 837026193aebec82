/* Int8 convolutions and linear layers whose weights the compiler has packed. docs/int8-kernels.md has the layouts. */
#include "../drivers/checks.h"
#include "drivers/int8_driver.h"

/* The items of the argument `addition`, which says how a residual is added to the result. */
enum {
    RESIDUAL_ZERO_POINT,
    RESULT_MULTIPLIER,
    RESULT_SHIFT,
    RESIDUAL_MULTIPLIER,
    RESIDUAL_SHIFT,
    SUM_MULTIPLIER,
    SUM_SHIFT,
    SUM_ZERO_POINT,
    SUM_LOW,
    SUM_HIGH,
    ADDITION_ITEMS
};

/* A group's output channels, with those that pad its last block. */
static size_t packed_channels(const pt_int8_gemm *g) { return pt_round_up(g->channels, g->layout->block); }

static void multiply_packed(const pt_int8_gemm *g, size_t group, size_t first, pt_i8_product *product,
                            const pt_i8_overlaps *overlaps, pt_i8_scaling *scaling) {
    *scaling = pt_scaling_from(scaling, group * g->channels + first);
    product->weights = (const int8_t *)g->weights + (group * packed_channels(g) + first) * g->depth;
    if (PT_HAS_LARGE_STACK && overlaps)
        g->micro->convolve_i8(product, overlaps);
    else if (!PT_MICRO(g->micro, multiply_i8)(product))
        pt_int8_multiply_any(product);
}

/* `numbers` holds every channel's bias, then the multipliers, then the shifts. Returns the number of channels. */
static size_t read_scaling(pt_context *ctx, pt_i8_scaling *scaling, const pt_tensor *numbers, const pt_ints *output) {
    const size_t channels = (size_t)numbers->sizes[0] / 3;
    pt_require(ctx, numbers->dtype == PT_I32 && numbers->rank == 1 && channels && numbers->sizes[0] % 3 == 0, numbers,
               "must be a row of three int32s for each channel");
    pt_int8_listed_range(ctx, &scaling->range, output);
    if (pt_ready(ctx)) {
        scaling->bias = numbers->data;
        scaling->multipliers = scaling->bias + channels;
        scaling->shifts = scaling->multipliers + channels;
    }
    return channels;
}

/* The weight is a row of exactly `count` times `size` int8s. */
static void expect_packed(pt_context *ctx, const pt_tensor *weight, size_t count, uint64_t size) {
    const size_t bytes = (size_t)weight->sizes[0];
    pt_require(ctx, weight->dtype == PT_I8 && weight->rank == 1 && bytes % count == 0 && bytes / count == size, weight,
               "is not packed for this layer");
}

static void read_residual(pt_context *ctx, pt_int8_gemm *g, const pt_ints *addition) {
    pt_expect_tensor(ctx, g->residual, PT_I8, g->layer.out->rank, g->layer.out->sizes);
    if (!pt_require(ctx, addition->count == ADDITION_ITEMS, addition, "must have 10 items")) return;
    const int64_t *items = addition->items;
    pt_i8_addition *sum = &g->addition;
    sum->a = (pt_i8_addend){g->layer.scaling.range.zero_point,
                            pt_scale_of((int32_t)items[RESULT_MULTIPLIER], (int32_t)items[RESULT_SHIFT])};
    sum->b = (pt_i8_addend){pt_int8_value(ctx, &items[RESIDUAL_ZERO_POINT]),
                            pt_scale_of((int32_t)items[RESIDUAL_MULTIPLIER], (int32_t)items[RESIDUAL_SHIFT])};
    sum->scale = pt_scale_of((int32_t)items[SUM_MULTIPLIER], (int32_t)items[SUM_SHIFT]);
    pt_int8_range(ctx, &sum->range, &items[SUM_ZERO_POINT], &items[SUM_LOW], &items[SUM_HIGH]);
}

/* Finish and run a layer whose windows, groups, channels and scaling are set. */
static void run_packed(pt_context *ctx, pt_int8_gemm *g, const pt_tensor *weight, const int64_t *layout,
                       const pt_ints *addition) {
    const size_t inputs = (size_t)g->layer.input->sizes[g->layer.dim] / g->groups;
    const uint64_t terms = (uint64_t)inputs * pt_count_taps(&g->layer);
    pt_require(ctx, *layout >= 1 && *layout <= PT_LAYOUTS, layout, "is not one that this version knows");
    pt_require(ctx, terms && terms < 1 << 23, g->layer.input, "must give sums of 1 to 2^23 - 1 terms");
    if (pt_failed(ctx)) return;
    g->layout = &pt_i8_layouts[*layout - 1];
    g->depth = pt_round_up((size_t)terms, g->layout->group);
    g->multiply = multiply_packed;
    g->weights = weight->data;
    expect_packed(ctx, weight, g->depth, (uint64_t)g->groups * packed_channels(g));
    if (!pt_int8_output(ctx, &g->layer, (int32_t)(g->groups * g->channels))) return;
    if (g->residual) read_residual(ctx, g, addition);
    pt_int8_run_gemm(ctx, g);
}

void pt_op_int8_linear(pt_context *ctx, const pt_int8_linear_args *a) {
    pt_int8_gemm g = {.layer = {.input = a->input, .out = a->out}, .groups = 1, .residual = a->residual};
    pt_expect_dtype(ctx, a->input, PT_I8);
    pt_require(ctx, a->input->rank, a->input, "must have a dimension");
    g.layer.dim = pt_dim(ctx, &a->dim, a->input->rank);
    g.channels = read_scaling(ctx, &g.layer.scaling, a->scaling, &a->output);
    run_packed(ctx, &g, a->weight, &a->layout, &a->addition);
}

void pt_op_int8_convolution(pt_context *ctx, const pt_int8_convolution_args *a) {
    const pt_window_arguments windows = {PT_INT8_WINDOWS, &a->kernel_size, &a->stride,
                                         &a->padding,     &a->dilation,    false};
    pt_int8_gemm g = {.layer = {.input = a->input, .out = a->out, .dim = 1}, .residual = a->residual};
    g.layer.fill = (int8_t)pt_int8_value(ctx, &a->fill);
    const size_t channels = read_scaling(ctx, &g.layer.scaling, a->scaling, &a->output);
    if (!pt_int8_windows(ctx, &g.layer, &windows)) return;
    const int32_t inputs = a->input->sizes[1];
    g.groups = (size_t)pt_bounded(ctx, &a->groups, &a->groups, 1, inputs);
    pt_require(ctx, (size_t)inputs % g.groups == 0 && channels % g.groups == 0, &a->groups,
               "must divide the input's channels and the output's");
    g.channels = channels / g.groups;
    run_packed(ctx, &g, a->weight, &a->layout, &a->addition);
}

void pt_op_int8_depthwise(pt_context *ctx, const pt_int8_depthwise_args *a) {
    const pt_window_arguments windows = {PT_INT8_WINDOWS, &a->kernel_size, &a->stride,
                                         &a->padding,     &a->dilation,    false};
    pt_int8_layer l = {.input = a->input, .out = a->out, .dim = 1, .fill = (int8_t)pt_int8_value(ctx, &a->fill)};
    const size_t channels = read_scaling(ctx, &l.scaling, a->scaling, &a->output);
    if (!pt_int8_windows(ctx, &l, &windows)) return;
    pt_expect_size(ctx, a->input, 1, (int32_t)channels);
    /* A spare tap at the end lets a slice of one channel be read at full width. */
    expect_packed(ctx, a->weight, PT_SLICE, (uint64_t)pt_divide_up(channels, PT_SLICE) * pt_count_taps(&l) + 1);
    if (pt_int8_output(ctx, &l, (int32_t)channels)) pt_int8_run_depthwise(ctx, &l, a->weight->data);
}
