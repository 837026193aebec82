/* Copying the windows of an int8 or int16 image, so that the micro-kernels meet no edge. */
#ifndef PT_DRIVERS_INT8_IM2COL_H
#define PT_DRIVERS_INT8_IM2COL_H

#include "int8_driver.h"

/* panel[window][tap][channel] = the image there, or the layer's `fill` in the padding. */
typedef struct pt_im2col {
    const pt_micro *micro;
    const pt_int8_layer *layer;
    const pt_window_axis *y, *x;
    const pt_steps *steps;          /* of the image, from pt_byte_steps */
    size_t channels;                /* in bytes, as the next two are */
    size_t panel_window, panel_tap; /* bytes between `channels` and `panel_tap` may be filled too */
} pt_im2col;

/* Copy `count` windows, from `first` on in row-major order. */
void pt_im2col_windows(const pt_im2col *source, const int8_t *image, size_t first, size_t count,
                       int8_t *panel);

/* Copy `count` rows of the padded image, from `first` on, each as far as any window reaches. */
void pt_im2col_rows(const pt_im2col *source, const int8_t *image, size_t first, size_t count,
                    int8_t *band);

#endif
