/* The argument of the micro-kernels for channels-last float32 layers. Steps are in elements. */
#ifndef PT_MICRO_REGION_H
#define PT_MICRO_REGION_H

#include <stdbool.h>
#include <stddef.h>

/* `dense` may read this many floats past the weights of the last channel. They reach no result. */
#define PT_WEIGHT_SLACK 16

/* One of the nested loops over a window. */
typedef struct pt_terms {
    size_t count;
    ptrdiff_t in, weight;
} pt_terms;

#define PT_TERMS_PER_BURST 32

/* Weights that a later call will need. A host's `dense` asks the cache for `burst` of them before
 * every PT_TERMS_PER_BURST terms of a tile, and moves on past those. */
typedef struct pt_upcoming {
    const float *weight;
    size_t left, burst;
} pt_upcoming;

/* Spread the requests for `count` weights over the work on so many pixels and terms. */
static inline pt_upcoming pt_upcoming_weights(const float *weight, size_t count, size_t pixels,
                                              size_t terms) {
    const size_t bursts =
        (pixels + 5) / 6 * ((terms + PT_TERMS_PER_BURST - 1) / PT_TERMS_PER_BURST);
    return (pt_upcoming){weight, count, (count / bursts + 15) / 16 * 16};
}

/* A rectangle of output pixels whose windows all have one shape, with the padding already cut off.
 * The channels of `out`, `residual`, `bias` and `weight` are contiguous. With t running over the
 * terms in order,
 *
 *     dense        y = bias[c] + sum of in[pixel + t] * weight[t + c]
 *     channelwise  y = bias[c] + sum of in[pixel + t + c] * weight[t + c]
 *     average      y = scale * sum of in[pixel + t + c]
 *     largest      y = the largest in[pixel + t + c], or NaN if one is
 *
 * and out[pixel + c] is y. The first two add residual[pixel + c], then clamp to [low, high]. A NaN
 * stays. */
typedef struct pt_region {
    size_t lines, pixels, channels; /* `pixels` in each line; none is 0 */
    const float *in, *weight;
    const float *bias, *residual; /* may be NULL; `residual` lies as `out` does, and may be `out` */
    float *out;
    ptrdiff_t in_line, in_pixel, out_line, out_pixel;
    pt_terms terms[3];     /* outermost first; only `dense` has the first */
    pt_upcoming *upcoming; /* may be NULL */
    float scale, low, high;
} pt_region;

typedef void pt_region_kernel(const pt_region *region);

/* One tile of Winograd's method. `winograd_input` reads size + 2 pixels squared of an image, and
 * writes their values at as many points, column by column. `winograd_sums` reads the products at
 * those points, and writes the sums of `size` pixels squared, row by row and `point` apart; it may
 * work in place. `winograd_output` takes those sums through the epilogue into an image, whose
 * columns in the tile must be the first ones. Channels are contiguous. */
typedef struct pt_winograd_tile {
    size_t size, channels;  /* `size` is 2 or 4 */
    unsigned rows, columns; /* a bit for each that lies in the image */
    const float *in, *bias, *residual;
    float *out;
    ptrdiff_t corner, line, pixel; /* in the image, where the corner may be padding */
    ptrdiff_t point;
    float low, high;
} pt_winograd_tile;

typedef void pt_winograd_kernel(const pt_winograd_tile *tile);

/* Returns a bit for each of `rows` whose sums cannot be trusted. docs/micro-kernels.md gives the
 * rule. */
typedef unsigned pt_winograd_sums(const pt_winograd_tile *tile);

#endif
