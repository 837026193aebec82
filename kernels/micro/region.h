/* The argument of the micro-kernels for channels-last float32 layers. Steps are in elements. */
#ifndef PT_MICRO_REGION_H
#define PT_MICRO_REGION_H

#include <stddef.h>

/* `dense` may read this many floats past the weights of the last channel. They reach no result. */
#define PT_WEIGHT_SLACK 16

/* One of the nested loops over a window. */
typedef struct pt_terms {
    size_t count;
    ptrdiff_t in, weight;
} pt_terms;

/* A rectangle of output pixels whose windows all have one shape, with the padding already cut off. The channels of
 * `out`, `residual`, `bias` and `weight` are contiguous. With t running over the terms in order,
 *
 *     dense        y = bias[c] + sum of in[pixel + t] * weight[t + c]
 *     channelwise  y = bias[c] + sum of in[pixel + t + c] * weight[t + c]
 *     average      y = scale * sum of in[pixel + t + c]
 *     largest      y = the largest in[pixel + t + c], or NaN if one is
 *
 * and out[pixel + c] is y + residual[pixel + c], clamped to [low, high]. A NaN stays. */
typedef struct pt_region {
    size_t lines, pixels, channels; /* `pixels` in each line; none is 0 */
    const float *in, *weight;
    const float *bias, *residual; /* may be NULL; `residual` lies as `out` does, and may be `out` */
    float *out;
    ptrdiff_t in_line, in_pixel, out_line, out_pixel;
    pt_terms terms[3]; /* outermost first; only `dense` has the first */
    float scale, low, high;
} pt_region;

typedef void pt_region_kernel(const pt_region *region);

#endif
