/* The strips of a pooling, and what int8 poolings do with them. */
#include "int8_driver.h"

/* The taps of a window, as one row if its rows carry on from each other. */
static pt_i8_taps taps_of(const pt_int8_layer *l, const pt_steps *steps, size_t rows,
                          size_t columns) {
    const size_t down = (size_t)l->y.dilation * (size_t)steps->row;
    const size_t across = (size_t)l->x.dilation * (size_t)steps->column;
    if (down == columns * across) return (pt_i8_taps){1, rows * columns, 0, across};
    return (pt_i8_taps){rows, columns, down, across};
}

static void visit_row(pt_context *ctx, const pt_int8_layer *l, int32_t image, int32_t row,
                      pt_strip_visitor *visit, const void *data) {
    const pt_steps from = pt_int8_steps(l, l->input), to = pt_int8_steps(l, l->out);
    const pt_window_run y = pt_window_run_at(&l->y, row, row + 1);
    const ptrdiff_t in = image * from.image + pt_run_offset(&y, from.row);
    const ptrdiff_t out = image * to.image + row * to.row;
    const int32_t channels = l->input->sizes[l->dim];
    const int32_t at_once = from.channel == 1 && to.channel == 1 ? channels : 1;
    for (int32_t column = 0; column < l->x.outputs;) {
        const pt_window_run x = pt_pooling_run_at(&l->x, column);
        pt_strip s = {.layer = l,
                      .windows = {.taps = taps_of(l, &from, (size_t)y.taps, (size_t)x.taps),
                                  .channels = (size_t)at_once,
                                  .pixels = (size_t)x.count,
                                  .pixel_step = (size_t)l->x.stride * (size_t)from.column,
                                  .out_pixel = (size_t)to.column,
                                  .low = l->scaling.range.low,
                                  .high = l->scaling.range.high},
                      .padded_taps = pt_padded_taps(&l->y, row) * pt_padded_taps(&l->x, column)};
        for (int32_t channel = 0; channel < channels; channel += at_once) {
            s.in = in + pt_run_offset(&x, from.column) + channel * from.channel;
            s.out = out + column * to.column + channel * to.channel;
            visit(ctx, &s, data);
        }
        column += x.count;
    }
}

void pt_visit_strips(pt_context *ctx, const pt_int8_layer *l, pt_strip_visitor *visit,
                     const void *data) {
    const int32_t images = l->dim == 0 ? 1 : l->input->sizes[0];
    for (int32_t image = 0; image < images; image++)
        for (int32_t row = 0; row < l->y.outputs; row++) visit_row(ctx, l, image, row, visit, data);
}

static const int8_t *input_of(const pt_strip *s) {
    return (const int8_t *)s->layer->input->data + s->in;
}
static int8_t *output_of(const pt_strip *s) { return (int8_t *)s->layer->out->data + s->out; }

static void take_maxima(pt_context *ctx, const pt_strip *s, const void *data) {
    (void)data;
    PT_MICRO_OF(ctx, window_maxima)(output_of(s), input_of(s), &s->windows);
}

void pt_int8_run_max_pool(pt_context *ctx, const pt_int8_layer *layer) {
    pt_visit_strips(ctx, layer, take_maxima, NULL);
}

typedef struct averaging {
    pt_int8_average *average;
    const void *data;
} averaging;

/* The micro-kernel sums windows that lie side by side. Those are channels, or else pixels of one
 * channel. */
static void take_averages(pt_context *ctx, const pt_strip *s, const void *data) {
    const averaging *a = data;
    const pt_i8_pooling *w = &s->windows;
    const bool joins_pixels = w->channels == 1 && w->pixel_step == 1 && w->out_pixel == 1;
    const size_t lanes = joins_pixels ? w->pixels : w->channels;
    int32_t sums[PT_MOST_TOTALS];
    pt_int8_totals totals = {0, sums, (int32_t)(w->taps.rows * w->taps.columns), s->padded_taps};
    for (size_t pixel = 0; pixel < (joins_pixels ? 1 : w->pixels); pixel++) {
        for (size_t lane = 0; lane < lanes; lane += totals.count) {
            totals.count = pt_min(lanes - lane, PT_MOST_TOTALS);
            PT_MICRO_OF(ctx, window_sums)(totals.count, sums,
                                          input_of(s) + pixel * w->pixel_step + lane, &w->taps);
            a->average(ctx, a->data, &totals, output_of(s) + pixel * w->out_pixel + lane);
        }
    }
}

void pt_int8_run_avg_pool(pt_context *ctx, const pt_int8_layer *layer, pt_int8_average *average,
                          const void *data) {
    pt_visit_strips(ctx, layer, take_averages, &(averaging){average, data});
}
