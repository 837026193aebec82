/* The sliding windows of an int8 convolution, and the copying of them to a panel. */
#ifndef PT_DRIVERS_INT8_WINDOWS_H
#define PT_DRIVERS_INT8_WINDOWS_H

#include "../../../micro/micro.h"

/* Tap i of window j lies at j * stride + i * dilation - padding. */
typedef struct pt_i8_axis {
    int32_t size, kernel, stride, dilation, padding;
    size_t step;
} pt_i8_axis;

/* panel[window][tap][channel] = the image there, or `fill` in the padding. Windows count along rows of `width`. */
typedef struct pt_i8_windows {
    pt_i8_axis y, x;
    size_t width, channels, channel_step;
    size_t panel_window, panel_tap; /* bytes between `channels` and `panel_tap` may be filled too */
    int8_t fill;
} pt_i8_windows;

typedef struct pt_int8_geometry {
    const pt_ints *stride, *dilation; /* two items each */
    const pt_ints *padding;           /* for y and x; or top, left, bottom, right */
    const int64_t *kernel;            /* its height and width */
    const void *kernel_argument;      /* what to blame for them */
} pt_int8_geometry;

/* Check a 4-D int8 input with its channels in dimension `dim`, 1 or 3, and set all of `windows` that describes the
 * image. `sizes` becomes the output's shape, but for the channels. */
bool pt_int8_windows(pt_context *ctx, pt_i8_windows *windows, const pt_tensor *input, int dim,
                     const pt_int8_geometry *geometry, int32_t sizes[4]);

void pt_int8_gather(const pt_micro *micro, const pt_i8_windows *windows, const int8_t *image, size_t first,
                    size_t count, int8_t *panel);

/* Copy padded rows of the image, from padded row `first` on, each as far as any window reaches. */
void pt_int8_gather_rows(const pt_micro *micro, const pt_i8_windows *windows, const int8_t *image, size_t first,
                         size_t count, int8_t *band);

/* The pixels that `count` neighbouring windows cover along an axis. */
static inline size_t pt_int8_span(const pt_i8_axis *axis, size_t count) {
    return (count - 1) * (size_t)axis->stride + (size_t)((axis->kernel - 1) * axis->dilation) + 1;
}

#endif
