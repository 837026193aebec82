/* The argument of the micro-kernels for channels-last float32 layers. Steps are in elements. */
#ifndef PT_MICRO_REGION_H
#define PT_MICRO_REGION_H

#include "counts.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* `dense` may read this many weights past the weights of the last channel. They reach no result. */
#define PT_WEIGHT_SLACK 16

/* One of the nested loops over a window. */
typedef struct pt_terms {
    size_t count;
    ptrdiff_t in, weight;
} pt_terms;

/* Weights that a later call will need. With each term of a tile, a host's `dense` asks the cache
 * for the next `step` bytes of them. They may lie outside any tensor, so their address is an
 * integer. */
typedef struct pt_upcoming {
    uintptr_t address, end;
    size_t step;
} pt_upcoming;

/* Spread the requests for so many bytes over the work on so many pixels and terms. */
static inline pt_upcoming pt_upcoming_weights(const void *weight, size_t bytes, size_t pixels,
                                              size_t terms) {
    const size_t step = pt_divide_up(bytes, pt_divide_up(pixels, 6) * terms);
    return (pt_upcoming){(uintptr_t)weight, (uintptr_t)weight + bytes,
                         pt_min(step, (size_t)2 * PT_CACHE_LINE_BYTES)};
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
    const float *in;
    union {
        const float *weight;
        const uint16_t *half_weight; /* for the kernels of half_floats.h */
    };
    const float *bias, *residual; /* may be NULL; `residual` lies as `out` does, and may be `out` */
    float *out;
    ptrdiff_t in_line, in_pixel, out_line, out_pixel;
    pt_terms terms[3];     /* outermost first; only `dense` has the first */
    pt_upcoming *upcoming; /* may be NULL */
    union {
        float scale;
        const float *scales; /* of the sums with `half_weight`, by channel; may be NULL */
    };
    float low, high;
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

/* The values of `count` kernels of 3 x 3 at one column of the points. The weights of each tap are
 * contiguous, and so are the values at each point. */
typedef struct pt_winograd_kernels {
    size_t size, column, count;
    const float *weight;
    float *out;
    size_t tap, point; /* the steps in `weight` and in `out` */
} pt_winograd_kernels;

typedef void pt_winograd_transform(const pt_winograd_kernels *kernels);

/* Returns a bit for each of `rows` whose sums cannot be trusted. docs/design/micro-kernels.md gives
 * the rule. */
typedef unsigned pt_winograd_sums(const pt_winograd_tile *tile);

#endif
