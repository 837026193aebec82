/* Cutting one panel of a fused layer's channels into regions, for the micro-kernel. */
#include "fused.h"

#include <math.h>

enum {
    CACHED_WEIGHTS = 1 << 14, /* floats, up to which fetching them ahead costs more than it saves */
    MOST_UPCOMING = 1 << 18,  /* bytes, which must fit the cache beside the panel in use */
    LONG_RUN = 1024,          /* terms, above which a run is cut into slices */
    SLICE_TERMS = 512,
    NEAR_SLICE_BYTES = 1 << 15 /* of weights, which stay in the first level of cache */
};

static size_t count_terms(const pt_fused_layer *l) {
    return (size_t)l->depth * (size_t)l->y.kernel * (size_t)l->x.kernel;
}

static size_t count_pixels(const pt_fused_tile *tile) {
    return (size_t)pt_tile_images(tile) * (size_t)(tile->rows.end - tile->rows.first) *
           (size_t)(tile->columns.end - tile->columns.first);
}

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

static bool has_half_weights(const pt_fused_layer *l) {
    return PT_WITH_HALF && l->has_half_weights;
}

static void skip_weights(const pt_fused_layer *l, pt_region *r, ptrdiff_t count) {
    if (has_half_weights(l))
        r->half_weight += count;
    else
        r->weight += count;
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
        if (r->weight) skip_weights(l, r, 1);
        if (has_half_weights(l) && r->scales) r->scales++;
        if (r->bias) r->bias++;
        if (r->residual) r->residual += l->out_steps.channel;
        l->kernel(r);
    }
}

static bool is_worth_fetching(const pt_fused_layer *l, const pt_fused_tile *tile) {
    const size_t weights = count_terms(l) * (size_t)l->channels * (size_t)l->groups;
    return !l->channelwise && count_pixels(tile) >= PT_LEAST_SHARERS && weights > CACHED_WEIGHTS;
}

static size_t term_bytes(const pt_fused_layer *l, size_t width) {
    return width * (has_half_weights(l) ? sizeof(uint16_t) : sizeof(float));
}

/* While some terms of a panel are in use, fetch as many weights as they have from where they end.
 * After the last panel, those of the next layer mostly follow. */
static pt_upcoming weights_after(const pt_fused_layer *l, const void *first, size_t terms,
                                 size_t width, size_t pixels) {
    const size_t bytes = terms * term_bytes(l, width);
    return pt_upcoming_weights((const char *)first + bytes, pt_min(bytes, MOST_UPCOMING), pixels,
                               terms);
}

/* A long run of terms goes in slices, so that one slice of the weights and the next both fit the
 * cache. Each slice adds its sums to the results of those before it. */
static void run_slices(const pt_fused_layer *l, const pt_region *whole, size_t width, size_t most) {
    const pt_terms *run = &whole->terms[2];
    const size_t slice = pt_divide_up(run->count, pt_divide_up(run->count, most));
    for (size_t done = 0; done < run->count; done += slice) {
        pt_region r = *whole;
        r.terms[2].count = pt_min(slice, run->count - done);
        r.in += (ptrdiff_t)done * run->in;
        skip_weights(l, &r, (ptrdiff_t)done * run->weight);
        if (done > 0) {
            r.bias = NULL;
            r.residual = r.out;
        }
        if (done + slice < run->count) {
            r.low = -INFINITY;
            r.high = INFINITY;
        }
        if (r.upcoming)
            *r.upcoming = weights_after(l, r.weight, r.terms[2].count, width, r.lines * r.pixels);
        run_region(l, &r, width);
    }
}

/* Slices change the rounding, so they must not depend on how the layer is cut into tasks. */
static size_t longest_slice(const pt_fused_layer *l, const pt_terms *terms) {
    if (l->channelwise || terms[0].count * terms[1].count != 1) return SIZE_MAX;
    if (l->has_few_pixels)
        return pt_divide_up(NEAR_SLICE_BYTES,
                            term_bytes(l, (size_t)pt_min_i32(l->panel, l->channels)));
    return terms[2].count > LONG_RUN ? SLICE_TERMS : SIZE_MAX;
}

PT_ALWAYS_INLINE void run_terms(const pt_fused_layer *l, pt_region *r, size_t width) {
    const size_t slice = PT_HAS_CACHES ? longest_slice(l, r->terms) : SIZE_MAX;
    if (PT_HAS_CACHES && r->terms[2].count > slice)
        run_slices(l, r, width, slice);
    else
        run_region(l, r, width);
}

/* Each line of a region goes with the same line of the other images, so even a corner fills a tile.
 */
static void run_across_images(const pt_fused_layer *l, const pt_region *first, size_t width,
                              size_t images) {
    for (ptrdiff_t line = 0; (size_t)line < first->lines; line++) {
        pt_region r = *first;
        r.lines = images;
        r.in += line * first->in_line;
        r.in_line = l->in_steps.image;
        r.out += line * first->out_line;
        r.out_line = l->out_steps.image;
        if (r.residual) r.residual += line * first->out_line;
        run_terms(l, &r, width);
    }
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
    if (PT_HAS_CACHES && is_worth_fetching(l, tile)) {
        r.weight = l->weight;
        skip_weights(l, &r, channel * (ptrdiff_t)count_terms(l));
        upcoming = weights_after(l, r.weight, count_terms(l), (size_t)width, count_pixels(tile));
        r.upcoming = &upcoming;
    }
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
            if (has_half_weights(l)) r.scales = l->scales ? l->scales + channel : NULL;
            if (l->weight) {
                const ptrdiff_t tap = y.first_tap * l->x.kernel + x.first_tap;
                r.weight = l->weight;
                skip_weights(l, &r, (channel * l->y.kernel * l->x.kernel + tap * width) * l->depth);
            } else {
                r.scale = 1 / (l->divisor != 0 ? l->divisor : (float)y.taps * (float)x.taps);
            }
            set_terms(l, y.taps, x.taps, l->weight ? width : 0, r.terms);
            if (pt_tile_images(tile) > 1)
                run_across_images(l, &r, (size_t)width, (size_t)pt_tile_images(tile));
            else
                run_terms(l, &r, (size_t)width);
        }
    }
}
