/* The gathering of int8 windows. The including file defines:
 *
 *     INT8_KERNEL(name), INT8_TARGET, INT8_INLINE
 *     copy_bytes(to, from, count), fill_bytes(to, value, count)    for a count above 0
 *     copy_slice(to, from)                                         PT_SLICE bytes, to an aligned place
 */

/* The taps of a window with no dilation that lie inside the image: how many come before them, and their number. */
INT8_INLINE size_t taps_before(int32_t start) { return start < 0 ? (size_t)-start : 0; }
INT8_INLINE ptrdiff_t taps_inside(const pt_i8_axis *axis, int32_t start) {
    const int32_t end = start + axis->kernel;
    return (ptrdiff_t)(end < axis->size ? end : axis->size) - (start < 0 ? 0 : start);
}

/* With no dilation and no gaps in the panel, what is inside the image is one box. */
INT8_INLINE void gather_box(const pt_i8_windows *w, const int8_t *image, int32_t top, int32_t left, int8_t *panel) {
    const size_t channels = w->channels, panel_row = (size_t)w->x.kernel * channels;
    const size_t image_row = w->y.step, image_tap = w->x.step;
    ptrdiff_t rows = taps_inside(&w->y, top);
    const ptrdiff_t taps = taps_inside(&w->x, left);
    if (rows < w->y.kernel || taps < w->x.kernel) {
        fill_bytes(panel, w->fill, (size_t)w->y.kernel * panel_row);
        if (rows <= 0 || taps <= 0) return;
        panel += taps_before(top) * panel_row + taps_before(left) * channels;
        top = top < 0 ? 0 : top, left = left < 0 ? 0 : left;
    }
    size_t at = (size_t)top * image_row + (size_t)left * image_tap;
    if (image_tap == channels) {
        do copy_bytes(panel, image + at, (size_t)taps * channels), panel += panel_row, at += image_row;
        while (--rows);
        return;
    }
    do {
        size_t from = at;
        int8_t *to = panel, *const end = panel + (size_t)taps * PT_SLICE;
        do copy_slice(to, image + from), from += image_tap;
        while ((to += PT_SLICE) != end);
        panel += panel_row, at += image_row;
    } while (--rows);
}

INT8_TARGET PT_NOINLINE static void gather_taps(const pt_i8_windows *w, const int8_t *image, int32_t top, int32_t left,
                                                int8_t *panel) {
    const size_t channels = w->channels, panel_tap = w->panel_tap;
    for (int32_t i = 0; i < w->y.kernel; i++) {
        const uint32_t y = (uint32_t)(top + i * w->y.dilation);
        const uint32_t width = y < (uint32_t)w->y.size ? (uint32_t)w->x.size : 0;
        uint32_t x = (uint32_t)left;
        for (int32_t j = w->x.kernel; j; j--, x += (uint32_t)w->x.dilation, panel += panel_tap) {
            if (x < width)
                copy_bytes(panel, image + y * w->y.step + x * w->x.step, channels);
            else
                fill_bytes(panel, w->fill, channels);
        }
    }
}

INT8_TARGET void INT8_KERNEL(gather_i8)(const pt_i8_windows *windows, const int8_t *image, size_t first, size_t count,
                                        int8_t *panel) {
    const pt_i8_windows *const w = windows;
    const bool is_box = w->y.dilation == 1 && w->x.dilation == 1 && w->panel_tap == w->channels &&
                        (w->x.step == w->channels || w->channels == PT_SLICE);
    size_t row = first / w->width, column = first % w->width;
    for (; count; count--, panel += w->panel_window) {
        const int32_t top = (int32_t)row * w->y.stride - w->y.padding;
        const int32_t left = (int32_t)column * w->x.stride - w->x.padding;
        if (is_box)
            gather_box(w, image, top, left, panel);
        else
            gather_taps(w, image, top, left, panel);
        if (++column == w->width) column = 0, row++;
    }
}
