/* Neighbouring windows are copied together where the image's edges cut them alike, which is most of
 * a row. */
#include "int8_im2col.h"

pt_steps pt_byte_steps(const pt_int8_layer *layer, const pt_tensor *tensor) {
    const pt_steps steps = pt_int8_steps(layer, tensor);
    const ptrdiff_t bytes = tensor->dtype == PT_I16 ? 2 : 1;
    return (pt_steps){steps.image * bytes, steps.channel, steps.row * bytes, steps.column * bytes};
}

/* Copy the taps of a run that lie inside the image. The micro-kernel takes two loops around a
 * contiguous copy. */
static void copy_taps(const pt_im2col *s, const int8_t *from, size_t rows, const pt_window_run *x,
                      int8_t *to) {
    const size_t column_step = (size_t)s->steps->column, channel_step = (size_t)s->steps->channel;
    const pt_i8_loop along = {(size_t)x->count, s->panel_window,
                              (size_t)s->x->stride * column_step};
    const pt_i8_loop down = {rows, (size_t)s->x->kernel * s->panel_tap,
                             (size_t)s->y->dilation * (size_t)s->steps->row};
    const pt_i8_loop across = {(size_t)x->taps, s->panel_tap, (size_t)s->x->dilation * column_step};
    const size_t bytes = channel_step == 1 ? s->channels : pt_bytes_of(1, s->layer->reads_int16);
    if (across.to == bytes && across.from == bytes) { /* each row of a window is contiguous */
        const bool is_long = along.count > rows;
        const pt_i8_loop loops[2] = {is_long ? down : along, is_long ? along : down};
        PT_MICRO(s->micro, copy_i8)(to, from, across.count * bytes, loops);
        return;
    }
    for (size_t channel = 0; channel < s->channels; channel += bytes)
        for (size_t window = 0; window < along.count; window++)
            PT_MICRO(s->micro, copy_i8)(to + window * along.to + channel,
                                        from + window * along.from + channel * channel_step, bytes,
                                        (pt_i8_loop[2]){down, across});
}

static void copy_run(const pt_im2col *s, const int8_t *image, const pt_window_run *y,
                     const pt_window_run *x, int8_t *panel) {
    const int32_t taps = s->y->kernel * s->x->kernel;
    if (y->taps * x->taps < taps)
        for (size_t window = 0; window < (size_t)x->count; window++)
            s->layer->format.fill(panel + window * s->panel_window, s->layer->fill,
                                  (size_t)taps * s->panel_tap);
    if (y->taps && x->taps)
        copy_taps(s, image + y->first * s->steps->row + x->first * s->steps->column,
                  (size_t)y->taps, x,
                  panel + (size_t)(y->first_tap * s->x->kernel + x->first_tap) * s->panel_tap);
}

void pt_im2col_windows(const pt_im2col *s, const int8_t *image, size_t first, size_t count,
                       int8_t *panel) {
    const int32_t width = s->x->outputs;
    int32_t column = (int32_t)first % width, left = (int32_t)count;
    for (int32_t row = (int32_t)first / width; left > 0; row++) {
        const pt_window_run y = pt_window_run_at(s->y, row, row + 1);
        const int32_t end = pt_min_i32(width, column + left);
        left -= end - column;
        while (column < end) {
            const pt_window_run x = pt_window_run_at(s->x, column, end);
            copy_run(s, image, &y, &x, panel);
            column += x.count;
            panel += (size_t)x.count * s->panel_window;
        }
        column = 0;
    }
}

/* One window of `kernel` adjacent taps, which can start at any position of the padded axis. */
static pt_window_axis one_window(const pt_window_axis *axis, int32_t kernel) {
    return (pt_window_axis){axis->size, 1, kernel, 1, 1, axis->padding, axis->padding_after};
}

/* The pixels of the rows are the taps of one large window. */
void pt_im2col_rows(const pt_im2col *source, const int8_t *image, size_t first, size_t count,
                    int8_t *band) {
    const pt_window_axis y = one_window(source->y, (int32_t)count);
    const pt_window_axis x =
        one_window(source->x, (int32_t)pt_window_extent(source->x, source->x->outputs));
    pt_im2col rows = *source;
    rows.y = &y;
    rows.x = &x;
    pt_im2col_windows(&rows, image, first, 1, band);
}
