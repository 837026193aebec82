/* Convolutions and linear layers that read or write int16. Their int8 weights are packed as those
 * of int8 layers. */
#include "packed_layers.h"

enum {
    SAFE_TERMS = 496, /* whole groups of any layout, whose products cannot overflow 32 bits */
    WIDE_SUMS = PT_HAS_LARGE_STACK ? 128
                                   : 24 /* on the stack at once: at least a block of any layout */
};

typedef struct weights {
    const int8_t *packed;
    const int64_t *wide_scaling; /* NULL if the sums have 32 bits */
} weights;

/* For a layout that is not the target's own. */
static void multiply_any(const pt_i8_product *p, size_t row_bytes) {
    const size_t block = p->layout->block, group = p->layout->group;
    for (size_t row = 0; row < p->rows; row++) {
        const int16_t *a = pt_int16s(p->a + row * row_bytes);
        for (size_t column = 0; column < p->columns; column++) {
            const int8_t *w =
                p->weights + column / block * block * p->depth + column % block * group;
            uint32_t sum = 0;
            for (size_t term = 0; term < p->depth; term += group, w += block * group)
                for (size_t i = 0; i < group; i++) sum += (uint32_t)(a[term + i] * w[i]);
            p->sums[row * p->columns + column] = (int32_t)sum;
        }
    }
}

static void multiply_int16(const pt_int8_gemm *g, const pt_i8_product *product, size_t row_bytes) {
    if (!PT_MICRO(g->micro, multiply_i16)(product, row_bytes)) multiply_any(product, row_bytes);
}

static const int8_t *weights_from(const pt_int8_gemm *g, size_t group, size_t first) {
    return ((const weights *)g->weights)->packed + (group * packed_channels(g) + first) * g->depth;
}

static void multiply_narrow(const pt_int8_gemm *g, size_t group, size_t first,
                            pt_i8_product *product, const pt_i8_overlaps *overlaps,
                            pt_i8_scaling *scaling) {
    *scaling = pt_scaling_from(scaling, group * g->channels + first);
    product->weights = weights_from(g, group, first);
    if (g->layer.reads_int16)
        multiply_int16(g, product, product->depth * sizeof(int16_t));
    else if (PT_HAS_LARGE_STACK && overlaps)
        PT_MICRO(g->micro, convolve_i8)(product, overlaps);
    else if (!PT_MICRO(g->micro, multiply_i8)(product))
        pt_int8_multiply_any(product);
}

static int64_t clamped(int64_t x, int64_t most) { return x < -most ? -most : x > most ? most : x; }

/* The rounding of pt_layer_scale, for a sum that is held to 48 bits. `numbers` points at the
 * channel's bias. */
static int32_t rescale_wide(int64_t sum, const int64_t *numbers, size_t channels) {
    const pt_scale scale =
        pt_layer_scale((int32_t)numbers[channels], (int32_t)numbers[2 * channels]);
    const int64_t biased =
        clamped((int64_t)((uint64_t)sum + (uint64_t)numbers[0]), INT64_C(1) << 47);
    const int64_t x = biased * (1 << scale.left);
    const int64_t high =
        (x >> 32) * scale.multiplier + (((int64_t)(uint32_t)x * scale.multiplier) >> 32);
    return (int32_t)clamped((high + (1 << (scale.right - 1))) >> scale.right, 1 << 20);
}

/* Sum a few rows by one block of columns, in runs of terms that are safe. */
static void sum_wide(const pt_int8_gemm *g, const pt_i8_product *p, size_t row, size_t rows,
                     size_t column, int64_t *totals) {
    const size_t block = p->layout->block, row_bytes = p->depth * sizeof(int16_t);
    _Alignas(PT_ALIGNMENT) int32_t sums[WIDE_SUMS];
    pt_i8_product run = {
        .layout = p->layout, .rows = rows, .columns = block, .sums = sums, .work = p->work};
    for (size_t term = 0; term < p->depth; term += SAFE_TERMS) {
        run.depth = pt_min(SAFE_TERMS, p->depth - term);
        run.a = p->a + row * row_bytes + term * sizeof(int16_t);
        run.weights = p->weights + column * p->depth + term * block;
        multiply_int16(g, &run, row_bytes);
        for (size_t at = 0; at < rows * block; at++)
            totals[at] = (term ? totals[at] : 0) + sums[at];
    }
}

/* The sums that it leaves are rescaled already, so the scaling that it gives changes nothing. */
static void multiply_wide(const pt_int8_gemm *g, size_t group, size_t first, pt_i8_product *p,
                          const pt_i8_overlaps *overlaps, pt_i8_scaling *scaling) {
    const int64_t *numbers =
        ((const weights *)g->weights)->wide_scaling + group * g->channels + first;
    const size_t block = p->layout->block, columns = pt_min(p->columns, g->channels - first);
    (void)overlaps;
    p->weights = weights_from(g, group, first);
    for (size_t column = 0; column < columns; column += block) {
        for (size_t row = 0; row < p->rows; row += WIDE_SUMS / block) {
            const size_t rows = pt_min(WIDE_SUMS / block, p->rows - row);
            int64_t totals[WIDE_SUMS];
            sum_wide(g, p, row, rows, column, totals);
            for (size_t i = 0; i < rows; i++)
                for (size_t j = column; j < pt_min(column + block, columns); j++)
                    p->sums[(row + i) * p->columns + j] = rescale_wide(
                        totals[i * block + j - column], numbers + j, g->groups * g->channels);
        }
    }
    int32_t *bias = p->work, *multipliers = bias + columns, *shifts = multipliers + columns;
    for (size_t column = 0; column < columns; column++) {
        bias[column] = 0;
        multipliers[column] = 1 << 30;
        shifts[column] = 1;
    }
    *scaling = (pt_i8_scaling){bias, multipliers, shifts, scaling->range};
}

/* Check the widths, and `numbers`: every channel's bias, then the multipliers, then the shifts.
 * Returns the number of channels. */
static size_t read_layer(pt_context *ctx, pt_int8_layer *l, const pt_tensor *numbers,
                         const pt_ints *output) {
    const size_t channels = (size_t)numbers->sizes[0] / 3;
    l->reads_int16 = pt_expect_levels(ctx, l->input);
    l->writes_int16 = pt_expect_levels(ctx, l->out);
    const bool has_dtype = numbers->dtype == PT_I32 || (numbers->dtype == PT_I64 && l->reads_int16);
    pt_require(ctx, has_dtype && numbers->rank == 1 && channels && numbers->sizes[0] % 3 == 0,
               numbers,
               "must be a row of three int32s for each channel, or for an int16 input, of int64s");
    pt_listed_range(ctx, &l->scaling.range, output, l->writes_int16);
    if (pt_ready(ctx)) {
        l->scaling.bias = numbers->data;
        l->scaling.multipliers = l->scaling.bias + channels;
        l->scaling.shifts = l->scaling.multipliers + channels;
    }
    l->format.fill = l->reads_int16 ? PT_MICRO_OF(ctx, fill_i16) : PT_MICRO_OF(ctx, fill_i8);
    return channels;
}

static void run_packed(pt_context *ctx, pt_int8_gemm *g, const pt_tensor *weight,
                       const pt_tensor *scaling, const int64_t *layout, const pt_ints *addition) {
    if (!read_packed(ctx, g, weight, layout)) return;
    if (g->residual) {
        pt_require(ctx, g->layer.writes_int16, g->residual, "needs an int16 output");
        read_residual(ctx, g, addition, true);
    }
    const bool is_wide = scaling->dtype == PT_I64;
    const weights w = {weight->data, is_wide ? scaling->data : NULL};
    g->weights = &w;
    g->multiply = is_wide ? multiply_wide : multiply_narrow;
    g->work = is_wide ? 3 * sizeof(int32_t) * pt_min(g->channels, PT_INT8_CHUNK) : 0;
    g->layer.format.add = PT_MICRO_OF(ctx, add_i16);
    g->layer.format.requantize = g->layer.writes_int16 ? PT_MICRO_OF(ctx, requantize_i16)
                                                       : PT_MICRO_OF(ctx, requantize_i16_to_i8);
    pt_run_gemm_tiles(ctx, g);
}

void pt_op_int16_linear(pt_context *ctx, const pt_int16_linear_args *a) {
    pt_int8_gemm g = {
        .layer = {.input = a->input, .out = a->out}, .groups = 1, .residual = a->residual};
    g.channels = read_layer(ctx, &g.layer, a->scaling, &a->output);
    pt_require(ctx, a->input->rank, a->input, "must have a dimension");
    g.layer.dim = pt_dim(ctx, &a->dim, a->input->rank);
    run_packed(ctx, &g, a->weight, a->scaling, &a->layout, &a->addition);
}

void pt_op_int16_convolution(pt_context *ctx, const pt_int16_convolution_args *a) {
    const pt_window_arguments windows = {PT_INT8_WINDOWS, &a->kernel_size, &a->stride,
                                         &a->padding,     &a->dilation,    false};
    pt_int8_gemm g = {.layer = {.input = a->input, .out = a->out, .dim = 1},
                      .residual = a->residual};
    const size_t channels = read_layer(ctx, &g.layer, a->scaling, &a->output);
    g.layer.fill = (int16_t)(g.layer.reads_int16 ? pt_int16_value : pt_int8_value)(ctx, &a->fill);
    if (!pt_int8_windows(ctx, &g.layer, &windows)) return;
    read_groups(ctx, &g, &a->groups, channels);
    run_packed(ctx, &g, a->weight, a->scaling, &a->layout, &a->addition);
}

void pt_op_int16_depthwise(pt_context *ctx, const pt_int16_depthwise_args *a) {
    const pt_window_arguments windows = {PT_INT8_WINDOWS, &a->kernel_size, &a->stride,
                                         &a->padding,     &a->dilation,    false};
    pt_int8_layer l = {
        .input = a->input, .out = a->out, .dim = 1, .fill = (int16_t)pt_int16_value(ctx, &a->fill)};
    pt_expect_dtype(ctx, a->input, PT_I16);
    pt_expect_dtype(ctx, a->scaling, PT_I32);
    const size_t channels = read_layer(ctx, &l, a->scaling, &a->output);
    if (!pt_int8_windows(ctx, &l, &windows) || !read_depthwise(ctx, &l, a->weight, channels))
        return;
    l.format.depthwise =
        l.writes_int16 ? PT_MICRO_OF(ctx, depthwise_i16) : PT_MICRO_OF(ctx, depthwise_i16_to_i8);
    pt_run_depthwise_bands(ctx, &l, a->weight->data);
}
