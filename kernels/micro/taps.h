/* The gradients of a convolution, a few taps of one channel at a time. They take any steps, which
 * are in elements, and so have no use for vectors: one version serves every instruction set. */
#ifndef PT_MICRO_TAPS_H
#define PT_MICRO_TAPS_H

#include <stddef.h>

enum { PT_MOST_TAPS = 9 };

typedef struct pt_tap_operand {
    float *data;
    ptrdiff_t channel, line, pixel; /* a weight has neither lines nor pixels */
} pt_tap_operand;

/* A rectangle of windows in which all these taps lie inside the image. No count is 0. */
typedef struct pt_tap_region {
    size_t channels, lines, pixels, taps;
    pt_tap_operand features, image, weight;
    ptrdiff_t image_taps[PT_MOST_TAPS], weight_taps[PT_MOST_TAPS];
} pt_tap_region;

/* The most of so many taps that a region may have. */
static inline size_t pt_region_taps(size_t taps) {
    return taps >= 9 ? 9 : taps >= 6 ? 6 : taps >= 4 ? 4 : taps >= 2 ? 2 : 1;
}

typedef void pt_tap_kernel(const pt_tap_region *region);

/* image[channel, pixel + tap] += features[channel, pixel] * weight[channel, tap] */
pt_tap_kernel pt_scalar_image_taps;

/* weight[channel, tap] += the sum of features[channel, pixel] * image[channel, pixel + tap] */
pt_tap_kernel pt_scalar_weight_taps;

#endif
