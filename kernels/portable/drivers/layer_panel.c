#include "layer_panel.h"

#include "../../micro/counts.h"

enum {
    CACHED_WEIGHTS = 1 << 14, /* floats, up to which fetching them ahead costs more than it saves */
    MOST_UPCOMING = 1 << 16,  /* floats, which must fit the cache beside the panel in use */
    LEAST_SHARERS = 8,        /* pixels; with fewer, the memory is busy all the time as it is */
};

typedef pt_layer_range range;

/* Along one axis: outputs whose windows have the same taps inside the image. */
typedef struct span {
    int32_t outputs, first_tap, taps;
    ptrdiff_t in; /* the offset of the first output's first such tap */
} span;

/* Of a number that is positive. */

static span span_at(const pt_layer_axis *axis, int32_t output, int32_t end) {
    const int32_t origin = output * axis->stride - axis->padding, dilation = axis->dilation;
    const int32_t first = origin < 0 ? pt_min_i32(pt_divide_up_i32(-origin, dilation), axis->kernel) : 0;
    const int32_t last =
        origin < axis->size ? pt_min_i32(pt_divide_up_i32(axis->size - origin, dilation), axis->kernel) : 0;
    int32_t outputs = end - output;
    if (first > 0) outputs = pt_min_i32(outputs, pt_divide_up_i32(-origin - (first - 1) * dilation, axis->stride));
    if (last > 0)
        outputs = pt_min_i32(outputs, pt_divide_up_i32(axis->size - origin - (last - 1) * dilation, axis->stride));
    if (first >= last) return (span){outputs, 0, 0, 0};
    return (span){outputs, first, last - first, (origin + first * dilation) * axis->in};
}

/* A step that is taken `count` - 1 times. One that is never taken could overflow. */
static ptrdiff_t step_of(int32_t count, int32_t times, ptrdiff_t step) { return count > 1 ? times * step : 0; }

/* Loop over a window so that the innermost loop is the longest that can be had. */
static void set_terms(const pt_layer *l, const span *y, const span *x, ptrdiff_t width, pt_terms *terms) {
    const ptrdiff_t tap = l->depth * width;
    const pt_terms rows = {(size_t)y->taps, step_of(y->taps, l->y.dilation, l->y.in), l->x.kernel * tap};
    const pt_terms columns = {(size_t)x->taps, step_of(x->taps, l->x.dilation, l->x.in), tap};
    const pt_terms channels = {(size_t)l->depth, l->in_channel, width};
    if (l->depth <= x->taps && l->in_channel != 1) {
        terms[0] = channels, terms[1] = rows, terms[2] = columns;
    } else if (l->depth == 1 || columns.in == l->depth * channels.in) {
        terms[0] = (pt_terms){1, 0, 0}, terms[1] = rows;
        terms[2] = (pt_terms){columns.count * channels.count, l->depth == 1 ? columns.in : channels.in, width};
    } else {
        terms[0] = rows, terms[1] = columns, terms[2] = channels;
    }
}

/* The kernels take only contiguous channels, so others go one at a time. */
static void run_region(const pt_layer *l, pt_region *r, size_t channels) {
    const bool contiguous = l->out_channel == 1 && (!l->channelwise || l->in_channel == 1);
    r->channels = contiguous ? channels : 1;
    for (size_t left = channels;;) {
        l->kernel(r);
        left -= r->channels;
        if (left == 0) return;
        r->out += l->out_channel;
        if (l->channelwise) r->in += l->in_channel;
        if (r->weight) r->weight++;
        if (r->bias) r->bias++;
        if (r->residual) r->residual += l->out_channel;
    }
}

/* Whether to fetch the panel that starts at `channel` while the one before it is in use. */
static bool find_upcoming(const pt_layer *l, range lines, range pixels, ptrdiff_t channel, pt_upcoming *upcoming) {
    const size_t count = (size_t)(lines.end - lines.first) * (size_t)(pixels.end - pixels.first);
    const size_t terms = (size_t)l->depth * (size_t)l->y.kernel * (size_t)l->x.kernel;
    const size_t all = terms * (size_t)l->channels * (size_t)l->groups, next = terms * (size_t)channel;
    if (l->channelwise || count < LEAST_SHARERS || all <= CACHED_WEIGHTS || next == all) return false;
    const size_t panel = terms * (size_t)pt_min_i32(l->panel, l->channels * l->groups - (int32_t)channel);
    *upcoming = pt_upcoming_weights(l->weight + next, panel < MOST_UPCOMING ? panel : MOST_UPCOMING, count, terms);
    return true;
}

void pt_layer_panel(const pt_layer *l, int32_t image, range lines, range pixels, int32_t group, int32_t first) {
    const ptrdiff_t width = pt_min_i32(l->panel, l->channels - first), channel = (ptrdiff_t)group * l->channels + first;
    const ptrdiff_t in = image * l->in_image + (l->channelwise ? first : group * l->depth) * l->in_channel;
    const pt_epilogue *e = &l->epilogue;
    pt_region r;
    r.out_line = l->y.out, r.out_pixel = l->x.out;
    r.low = e->low, r.high = e->high;
    pt_upcoming upcoming;
    r.upcoming = PT_HAS_CACHES && find_upcoming(l, lines, pixels, channel + width, &upcoming) ? &upcoming : NULL;
    for (int32_t line = lines.first; line < lines.end;) {
        const span y = span_at(&l->y, line, lines.end);
        for (int32_t pixel = pixels.first; pixel < pixels.end;) {
            const span x = span_at(&l->x, pixel, pixels.end);
            const ptrdiff_t out = image * l->out_image + channel * l->out_channel + line * l->y.out + pixel * l->x.out;
            r.lines = (size_t)y.outputs, r.pixels = (size_t)x.outputs;
            r.in = l->in + in + y.in + x.in;
            r.in_line = y.taps ? step_of(y.outputs, l->y.stride, l->y.in) : 0;
            r.in_pixel = x.taps ? step_of(x.outputs, l->x.stride, l->x.in) : 0;
            r.out = l->out + out;
            r.residual = e->residual ? e->residual + out : NULL;
            r.bias = e->bias ? e->bias + channel : NULL;
            r.weight = l->weight;
            if (l->weight)
                r.weight += (channel * l->y.kernel * l->x.kernel + (y.first_tap * l->x.kernel + x.first_tap) * width) *
                            l->depth;
            else
                r.scale = 1 / (l->divisor != 0 ? l->divisor : (float)y.taps * (float)x.taps);
            set_terms(l, &y, &x, l->weight ? width : 0, r.terms);
            run_region(l, &r, (size_t)width);
            pixel += x.outputs;
        }
        line += y.outputs;
    }
}
