/* The one description of sliding windows, which every driver and micro-kernel uses. */
#ifndef PT_MICRO_WINDOW_H
#define PT_MICRO_WINDOW_H

#include <stddef.h>
#include <stdint.h>

/* The windows along one axis of an image. Tap t of output i reads position i * stride + t *
 * dilation - padding of the input, and a position outside [0, size) is padding. It says nothing of
 * where the image lies in memory. */
typedef struct pt_window_axis {
    int32_t size, outputs;
    int32_t kernel, stride, dilation;
    int32_t padding, padding_after;
} pt_window_axis;

#endif
