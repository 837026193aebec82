/* Gathering takes neighbouring windows together where the image's edges cut them alike, which is most of a row. */
#include "int8_windows.h"

/* The taps of a window that lie inside the image: how many come before them, their number, and the first's offset. */
typedef struct inside {
    size_t before, count, offset;
} inside;

static inside taps_inside(const pt_i8_axis *axis, size_t window) {
    const int32_t start = (int32_t)window * axis->stride - axis->padding, dilation = axis->dilation;
    const int32_t before = start < 0 ? (dilation - 1 - start) / dilation : 0;
    const int32_t reach = (axis->size - start + dilation - 1) / dilation,
                  end = reach < axis->kernel ? reach : axis->kernel;
    return (inside){(size_t)before, end > before ? (size_t)(end - before) : 0,
                    (size_t)(start + before * dilation) * axis->step};
}

/* Copy `count` windows with the same taps inside. The micro-kernel takes two loops, and runs that are contiguous. */
static void copy_windows(const pt_micro *micro, const pt_i8_windows *w, const int8_t *from, size_t count, size_t rows,
                         size_t taps, int8_t *to) {
    const pt_i8_loop along = {count, w->panel_window, (size_t)w->x.stride * w->x.step};
    const pt_i8_loop down = {rows, (size_t)w->x.kernel * w->panel_tap, (size_t)w->y.dilation * w->y.step};
    const pt_i8_loop across = {taps, w->panel_tap, (size_t)w->x.dilation * w->x.step};
    const size_t run = w->channel_step == 1 ? w->channels : 1;
    if (across.to == run && across.from == run) {
        const bool is_long = count > rows;
        PT_MICRO(micro, copy_i8)(to, from, taps * run, (pt_i8_loop[]){is_long ? down : along, is_long ? along : down});
        return;
    }
    for (size_t channel = 0; channel < w->channels; channel += run)
        for (size_t window = 0; window < count; window++)
            PT_MICRO(micro, copy_i8)(to + window * along.to + channel,
                                     from + window * along.from + channel * w->channel_step, run,
                                     (pt_i8_loop[]){down, across});
}

void pt_int8_gather(const pt_micro *micro, const pt_i8_windows *windows, const int8_t *image, size_t first,
                    size_t count, int8_t *panel) {
    const pt_i8_windows *const w = windows;
    const size_t kernel_columns = (size_t)w->x.kernel, taps = (size_t)w->y.kernel * kernel_columns;
    /* The windows before this one end inside the image, if any does. */
    const size_t whole = (size_t)((w->x.size + w->x.padding - 1 - (w->x.kernel - 1) * w->x.dilation) / w->x.stride) + 1;
    for (const size_t end = first + count; first < end; first += count, panel += count * w->panel_window) {
        const size_t column = first % w->width;
        const inside y = taps_inside(&w->y, first / w->width), x = taps_inside(&w->x, column);
        count = x.count == kernel_columns ? whole - column : 1;
        if (count > w->width - column) count = w->width - column;
        if (count > end - first) count = end - first;
        if (y.count * x.count < taps)
            for (size_t window = 0; window < count; window++)
                PT_MICRO(micro, fill_i8)(panel + window * w->panel_window, w->fill, taps * w->panel_tap);
        if (y.count && x.count)
            copy_windows(micro, w, image + y.offset + x.offset, count, y.count, x.count,
                         panel + (y.before * kernel_columns + x.before) * w->panel_tap);
    }
}

/* The rows are the taps of one large window. */
void pt_int8_gather_rows(const pt_micro *micro, const pt_i8_windows *windows, const int8_t *image, size_t first,
                         size_t count, int8_t *band) {
    pt_i8_windows window = *windows;
    window.y.kernel = (int32_t)count, window.x.kernel = (int32_t)pt_int8_span(&windows->x, windows->width);
    window.y.dilation = window.x.dilation = 1;
    window.y.padding -= (int32_t)first;
    pt_int8_gather(micro, &window, image, 0, 1, band);
}
