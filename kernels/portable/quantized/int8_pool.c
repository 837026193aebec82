/* Pooling of int8 images. It is fastest with the channels innermost. */
#include "../drivers/checks.h"
#include "../drivers/views.h"
#include "../drivers/windows.h"
#include "drivers/int8_layer.h"

enum { CHUNK = PT_HAS_LARGE_STACK ? 256 : 16, MOST_TAPS = 1 << 23 };

typedef struct pool {
    pt_pooling windows; /* first, so that a visitor finds the rest */
    pt_i8_range range;
    int32_t zero_point;
    float ratio;
    void (*mean)(pt_context *ctx, const struct pool *p, const pt_windows *tile, size_t count, int8_t *out,
                 const int8_t *first, const pt_i8_taps *taps);
    pt_window_visitor *visit;
} pool;

static pt_i8_taps taps_of(const pt_windows *tile) {
    const pt_walk *down = &tile->taps[1], *across = &tile->taps[2];
    if (down->image == across->count * across->image)
        return (pt_i8_taps){1, down->count * across->count, 0, across->image};
    return (pt_i8_taps){down->count, across->count, down->image, across->image};
}

/* Lanes that do not lie side by side are taken as the pixels of one channel. */
static void take_maxima(const pt_windows *tile, const pt_pooling *windows, pt_context *ctx) {
    const pt_i8_range *range = &((const pool *)windows)->range;
    const bool packed = tile->lanes.pooled == 1 && tile->lanes.image == 1;
    const pt_walk *pixels = packed ? &tile->rows : &tile->lanes;
    const pt_i8_maxima maxima = {
        taps_of(tile), packed ? tile->lanes.count : 1, pixels->count, pixels->image, pixels->pooled, range->low,
        range->high};
    for (size_t row = 0; row < (packed ? 1 : tile->rows.count); row++)
        pt_micro_of(ctx)->window_maxima((int8_t *)windows->pooled->data + tile->pooled + row * tile->rows.pooled,
                                        (const int8_t *)windows->image->data + tile->image + row * tile->rows.image,
                                        &maxima);
}

static void take_means(const pt_windows *tile, const pt_pooling *windows, pt_context *ctx) {
    const pool *p = (const pool *)windows;
    const pt_walk *lanes = &tile->lanes;
    const pt_i8_taps taps = taps_of(tile);
    const size_t most = lanes->pooled == 1 && lanes->image == 1 ? CHUNK : 1;
    for (size_t row = 0; row < tile->rows.count; row++) {
        const int8_t *from = (const int8_t *)windows->image->data + tile->image + row * tile->rows.image;
        int8_t *to = (int8_t *)windows->pooled->data + tile->pooled + row * tile->rows.pooled;
        for (size_t lane = 0; lane < lanes->count; lane += most)
            p->mean(ctx, p, tile, lanes->count - lane < most ? lanes->count - lane : most, to + lane * lanes->pooled,
                    from + lane * lanes->image, &taps);
    }
}

static pt_tensor channels_first(const pt_tensor *nhwc) {
    pt_tensor view = *nhwc;
    pt_swap_dims(&view, 2, 3);
    pt_swap_dims(&view, 1, 2);
    return view;
}

static void run(pt_context *ctx, pool *p, const pt_tensor *input, bool nhwc, const pt_window_arguments *arguments,
                pt_tensor *out) {
    pt_expect_dtype(ctx, input, PT_I8);
    if (nhwc && !pt_expect_rank(ctx, input, 4)) return;
    pt_tensor image, pooled;
    if (nhwc) image = channels_first(input);
    if (!pt_fixed_windows(ctx, &p->windows, nhwc ? &image : input, 2, arguments)) return;
    pt_require(ctx, (uint64_t)p->windows.axes[1].kernel * p->windows.axes[2].kernel < MOST_TAPS, arguments->kernel_size,
               "must give fewer than 2^23 taps");
    const int32_t *sizes = p->windows.sizes;
    pt_output(ctx, out, PT_I8, input->rank, nhwc ? (int32_t[]){sizes[0], sizes[2], sizes[3], sizes[1]} : sizes);
    if (!pt_ready(ctx)) return;
    if (nhwc) pooled = channels_first(out);
    p->windows.pooled = nhwc ? &pooled : out;
    pt_each_window(ctx, &p->windows, p->visit);
}

#define MAX_POOL(ctx, a, nhwc)                                                                                         \
    pool p = {.visit = take_maxima};                                                                                   \
    pt_int8_range(ctx, &p.range, &a->output_zero_point, &a->activation_min, &a->activation_max);                       \
    run(ctx, &p, a->input, nhwc,                                                                                       \
        &(pt_window_arguments){&a->kernel_size, &a->stride, &a->padding, &a->dilation, a->ceil_mode}, a->out)

void pt_op_cortex_m_quantized_max_pool2d(pt_context *ctx, const pt_cortex_m_quantized_max_pool2d_args *a) {
    MAX_POOL(ctx, a, false);
}

void pt_op_cortex_m_quantized_max_pool2d_nhwc(pt_context *ctx, const pt_cortex_m_quantized_max_pool2d_nhwc_args *a) {
    MAX_POOL(ctx, a, true);
}

/* CMSIS-NN averages the stored numbers, and rounds ties away from zero. */
static void mean_row(pt_context *ctx, const pool *p, const pt_windows *tile, size_t count, int8_t *out,
                     const int8_t *first, const pt_i8_taps *taps) {
    const int32_t divisor = (int32_t)(taps->rows * taps->columns), half = divisor / 2;
    int32_t sums[CHUNK];
    (void)p, (void)tile;
    pt_micro_of(ctx)->window_sums(count, sums, first, taps);
    for (size_t i = 0; i < count; i++) out[i] = (int8_t)((sums[i] + (sums[i] > 0 ? half : -half)) / divisor);
}

#define WINDOWS(a) &(pt_window_arguments){&a->kernel_size, &a->stride, &a->padding, NULL, a->ceil_mode}

void pt_op_cortex_m_quantized_avg_pool2d(pt_context *ctx, const pt_cortex_m_quantized_avg_pool2d_args *a) {
    run(ctx, &(pool){.mean = mean_row, .visit = take_means}, a->input, false, WINDOWS(a), a->out);
}

void pt_op_cortex_m_quantized_avg_pool2d_nhwc(pt_context *ctx, const pt_cortex_m_quantized_avg_pool2d_nhwc_args *a) {
    run(ctx, &(pool){.mean = mean_row, .visit = take_means}, a->input, true, WINDOWS(a), a->out);
}

static void rescaled_mean_row(pt_context *ctx, const pool *p, const pt_windows *tile, size_t count, int8_t *out,
                              const int8_t *first, const pt_i8_taps *taps) {
    const pt_rounding rounding = pt_rounding_to(p->ratio / (float)(int32_t)tile->divisor, &p->range);
    const int32_t zeros = p->zero_point * (int32_t)(taps->rows * taps->columns);
    int32_t sums[CHUNK];
    float totals[CHUNK];
    pt_micro_of(ctx)->window_sums(count, sums, first, taps);
    for (size_t i = 0; i < count; i++) totals[i] = (float)(sums[i] - zeros);
    pt_micro_of(ctx)->quantize(count, out, 1, totals, &rounding);
}

/* `ratio` is the input's scale over the output's. An empty `kernel_size` is the whole image. */
void pt_op_int8_avg_pool2d(pt_context *ctx, const pt_int8_avg_pool2d_args *a) {
    pool p = {
        .zero_point = (int32_t)a->zero_point, .ratio = (float)a->ratio, .mean = rescaled_mean_row, .visit = take_means};
    pt_require(ctx, a->zero_point >= INT8_MIN && a->zero_point <= INT8_MAX, &a->zero_point, "must be an int8");
    if (pt_require(ctx, a->output.count == 3, &a->output, "must have 3 items"))
        pt_int8_range(ctx, &p.range, &a->output.items[0], &a->output.items[1], &a->output.items[2]);
    pt_window_divisor(ctx, &p.windows, a->count_include_pad, &a->divisor_override);
    pt_require(ctx, p.windows.divisor == (int32_t)p.windows.divisor, &a->divisor_override, "must be an int32");
    const int32_t *plane = a->input->sizes + (a->input->rank > 2 ? a->input->rank - 2 : 0);
    const pt_ints whole = {(int64_t[]){plane[0], plane[1]}, 2};
    const pt_window_arguments windows = {a->kernel_size.count ? &a->kernel_size : &whole, &a->stride, &a->padding, NULL,
                                         a->ceil_mode};
    run(ctx, &p, a->input, false, &windows, a->out);
}
