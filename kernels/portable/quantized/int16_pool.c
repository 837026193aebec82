/* Pooling of int16 images. */
#include "../drivers/checks.h"
#include "drivers/int8_driver.h"

static pt_int8_layer layer_of(const pt_tensor *input, pt_tensor *out) {
    return (pt_int8_layer){.input = input,
                           .out = out,
                           .dim = input->rank == 4,
                           .reads_int16 = true,
                           .writes_int16 = true};
}

static const int16_t *input_of(const pt_strip *s, size_t pixel) {
    return (const int16_t *)s->layer->input->data + s->in + pixel * s->windows.pixel_step;
}

static int16_t *output_of(const pt_strip *s, size_t pixel) {
    return (int16_t *)s->layer->out->data + s->out + pixel * s->windows.out_pixel;
}

static void take_maxima(pt_context *ctx, const pt_strip *s, const void *data) {
    (void)data;
    for (size_t pixel = 0; pixel < s->windows.pixels; pixel++)
        PT_MICRO_OF(ctx, window_maxima_i16)(s->windows.channels, output_of(s, pixel),
                                            input_of(s, pixel), &s->windows);
}

void pt_op_int16_max_pool2d(pt_context *ctx, const pt_int16_max_pool2d_args *a) {
    pt_int8_layer l = layer_of(a->input, a->out);
    pt_int16_range(ctx, &l.scaling.range, &a->low, &a->low, &a->high);
    if (pt_int8_pooling(ctx, &l, PT_POOLING_WINDOWS(a, &a->dilation)))
        pt_visit_strips(ctx, &l, take_maxima, NULL);
}

typedef struct averaging {
    int32_t zero_point; /* of the input */
    pt_scale scale;
    int32_t divisor; /* 0 divides by the size of the window */
    bool counts_padding;
} averaging;

/* Ties round away from zero. */
static int32_t divided(int32_t x, uint32_t divisor) {
    const uint32_t size = ((x < 0 ? 0 - (uint32_t)x : (uint32_t)x) + divisor / 2) / divisor;
    return (int32_t)(x < 0 ? 0 - size : size);
}

static void take_sums(pt_context *ctx, const pt_strip *s, size_t pixel, size_t first, size_t count,
                      int32_t *sums) {
    const pt_i8_pooling *w = &s->windows;
    const int8_t *bytes = s->layer->input->data;
    if (s->layer->reads_int16)
        PT_MICRO_OF(ctx, window_sums_i16)(count, sums, input_of(s, pixel) + first, &w->taps);
    else
        PT_MICRO_OF(ctx, window_sums)(count, sums, bytes + s->in + pixel * w->pixel_step + first,
                                      &w->taps);
}

static void store_levels(const pt_strip *s, size_t pixel, size_t first, size_t count,
                         const int32_t *levels) {
    const size_t start = (size_t)s->out + pixel * s->windows.out_pixel + first;
    void *const out = s->layer->out->data;
    if (s->layer->writes_int16)
        for (size_t i = 0; i < count; i++) ((int16_t *)out)[start + i] = (int16_t)levels[i];
    else
        for (size_t i = 0; i < count; i++) ((int8_t *)out)[start + i] = (int8_t)levels[i];
}

static void take_averages(pt_context *ctx, const pt_strip *s, const void *data) {
    const averaging a = *(const averaging *)data;
    const pt_i8_pooling *w = &s->windows;
    const pt_i8_range range = s->layer->scaling.range;
    const int32_t taps = (int32_t)(w->taps.rows * w->taps.columns);
    const int32_t divisor = a.divisor ? a.divisor : a.counts_padding ? s->padded_taps : taps;
    const uint32_t zeros = (uint32_t)a.zero_point * (uint32_t)taps;
    int32_t sums[PT_MOST_TOTALS];
    for (size_t pixel = 0; pixel < w->pixels; pixel++) {
        for (size_t first = 0; first < w->channels; first += PT_MOST_TOTALS) {
            const size_t count = pt_min(w->channels - first, PT_MOST_TOTALS);
            take_sums(ctx, s, pixel, first, count, sums);
            for (size_t i = 0; i < count; i++) {
                const int32_t scaled = pt_rescale((int32_t)((uint32_t)sums[i] - zeros), a.scale);
                sums[i] = pt_fit(divisor > 1 ? divided(scaled, (uint32_t)divisor) : scaled, &range);
            }
            store_levels(s, pixel, first, count, sums);
        }
    }
}

/* Each sum is rescaled, and then divided. An empty `kernel_size` is the whole image. Both
 * images may be int8 instead. */
void pt_op_int16_avg_pool2d(pt_context *ctx, const pt_int16_avg_pool2d_args *a) {
    const pt_scalar *divisor = &a->divisor_override;
    pt_int8_layer l = layer_of(a->input, a->out);
    l.reads_int16 = pt_expect_levels(ctx, a->input);
    l.writes_int16 = l.reads_int16;
    averaging average = {.zero_point = pt_int16_value(ctx, &a->zero_point),
                         .counts_padding = a->count_include_pad};
    average.scale = pt_read_scale(ctx, &a->multiplier, &a->shift);
    pt_listed_range(ctx, &l.scaling.range, &a->output, l.writes_int16);
    if (divisor->kind != PT_NONE)
        average.divisor = pt_bounded(ctx, divisor, &divisor->i, 1, INT32_MAX);
    const int32_t *plane = a->input->sizes + pt_row_dim(&l);
    const pt_ints whole = {(int64_t[]){plane[0], plane[1]}, 2};
    const pt_window_arguments windows = {PT_ATEN_WINDOWS,
                                         a->kernel_size.count ? &a->kernel_size : &whole,
                                         &a->stride,
                                         &a->padding,
                                         NULL,
                                         a->ceil_mode};
    if (pt_int8_pooling(ctx, &l, &windows)) pt_visit_strips(ctx, &l, take_averages, &average);
}
