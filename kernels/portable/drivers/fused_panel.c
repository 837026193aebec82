/* Cutting one panel of a fused layer's channels into regions, for the micro-kernel. */
#include "fused.h"

enum {
    CACHED_WEIGHTS = 1 << 14, /* floats, up to which fetching them ahead costs more than it saves */
    MOST_UPCOMING = 1 << 16,  /* floats, which must fit the cache beside the panel in use */
    LEAST_SHARERS = 8,        /* pixels; with fewer, the memory is busy all the time as it is */
};

/* A step that is taken `count` - 1 times. One that is never taken could overflow. */
static ptrdiff_t step_of(int32_t count, int32_t times, ptrdiff_t step) {
    return count > 1 ? times * step : 0;
}

/* Order the loops over a window so that the innermost is the longest that can be had. */
static void set_terms(const pt_fused_layer *l, int32_t row_taps, int32_t column_taps,
                      ptrdiff_t width, pt_terms *terms) {
    const pt_steps *steps = &l->in_steps;
    const ptrdiff_t tap = l->depth * width;
    const pt_terms rows = {(size_t)row_taps, step_of(row_taps, l->y.dilation, steps->row),
                           l->x.kernel * tap};
    const pt_terms columns = {(size_t)column_taps,
                              step_of(column_taps, l->x.dilation, steps->column), tap};
    const pt_terms channels = {(size_t)l->depth, steps->channel, width};
    if (l->depth <= column_taps && steps->channel != 1) {
        terms[0] = channels;
        terms[1] = rows;
        terms[2] = columns;
    } else if (l->depth == 1 ||
               columns.in == l->depth * channels.in) { /* a row of the window is one run */
        terms[0] = (pt_terms){1, 0, 0};
        terms[1] = rows;
        terms[2] = (pt_terms){columns.count * channels.count,
                              l->depth == 1 ? columns.in : channels.in, width};
    } else {
        terms[0] = rows;
        terms[1] = columns;
        terms[2] = channels;
    }
}

/* The micro-kernels take only contiguous channels, so others go one at a time. */
static void run_region(const pt_fused_layer *l, pt_region *r, size_t channels) {
    const bool is_contiguous =
        l->out_steps.channel == 1 && (!l->channelwise || l->in_steps.channel == 1);
    r->channels = is_contiguous ? channels : 1;
    l->kernel(r);
    for (size_t done = r->channels; done < channels; done++) {
        r->out += l->out_steps.channel;
        if (l->channelwise) r->in += l->in_steps.channel;
        if (r->weight) r->weight++;
        if (r->bias) r->bias++;
        if (r->residual) r->residual += l->out_steps.channel;
        l->kernel(r);
    }
}

/* Whether to fetch the panel that starts at `channel` while the one before it is in use. */
static bool find_upcoming(const pt_fused_layer *l, const pt_fused_tile *tile, ptrdiff_t channel,
                          pt_upcoming *upcoming) {
    const size_t pixels = (size_t)(tile->rows.end - tile->rows.first) *
                          (size_t)(tile->columns.end - tile->columns.first);
    const size_t terms = (size_t)l->depth * (size_t)l->y.kernel * (size_t)l->x.kernel;
    const size_t all = terms * (size_t)l->channels * (size_t)l->groups,
                 next = terms * (size_t)channel;
    if (l->channelwise || pixels < LEAST_SHARERS || all <= CACHED_WEIGHTS || next == all)
        return false;
    const size_t panel =
        terms * (size_t)pt_min_i32(l->panel, l->channels * l->groups - (int32_t)channel);
    *upcoming = pt_upcoming_weights(l->weight + next, pt_min(panel, MOST_UPCOMING), pixels, terms);
    return true;
}

void pt_fused_panel(const pt_fused_layer *l, const pt_fused_tile *tile, int32_t group,
                    int32_t first) {
    const pt_steps *from = &l->in_steps, *to = &l->out_steps;
    const pt_epilogue *e = &l->epilogue;
    const ptrdiff_t width = pt_min_i32(l->panel, l->channels - first);
    const ptrdiff_t channel = (ptrdiff_t)group * l->channels + first;
    const ptrdiff_t in =
        tile->image * from->image + (l->channelwise ? first : group * l->depth) * from->channel;
    pt_upcoming upcoming;
    pt_region r = {.out_line = to->row, .out_pixel = to->column, .low = e->low, .high = e->high};
    if (PT_HAS_CACHES && find_upcoming(l, tile, channel + width, &upcoming)) r.upcoming = &upcoming;
    for (int32_t row = tile->rows.first; row < tile->rows.end; row += (int32_t)r.lines) {
        const pt_window_run y = pt_window_run_at(&l->y, row, tile->rows.end);
        r.lines = (size_t)y.count;
        r.in_line = y.taps ? step_of(y.count, l->y.stride, from->row) : 0;
        for (int32_t column = tile->columns.first; column < tile->columns.end;
             column += (int32_t)r.pixels) {
            const pt_window_run x = pt_window_run_at(&l->x, column, tile->columns.end);
            const ptrdiff_t out = tile->image * to->image + channel * to->channel + row * to->row +
                                  column * to->column;
            r.pixels = (size_t)x.count;
            r.in_pixel = x.taps ? step_of(x.count, l->x.stride, from->column) : 0;
            r.in = l->in + in + pt_run_offset(&y, from->row) + pt_run_offset(&x, from->column);
            r.out = l->out + out;
            r.residual = e->residual ? e->residual + out : NULL;
            r.bias = e->bias ? e->bias + channel : NULL;
            if (l->weight)
                r.weight = l->weight + (channel * l->y.kernel * l->x.kernel +
                                        (y.first_tap * l->x.kernel + x.first_tap) * width) *
                                           l->depth;
            else
                r.scale = 1 / (l->divisor != 0 ? l->divisor : (float)y.taps * (float)x.taps);
            set_terms(l, y.taps, x.taps, l->weight ? width : 0, r.terms);
            run_region(l, &r, (size_t)width);
        }
    }
}
