/* Sliding windows: how to read them from an operator's arguments, how many there are, and where
 * they meet the image.
 *
 * A driver computes exactly the outputs that its axes describe, and takes any steps in memory. So a
 * band of output rows is only a smaller layer. pt_input_range says which input rows the band needs,
 * pt_keep_outputs narrows the axis to it, and the driver is given views that start at those rows.
 * The views may be parts of a whole image, or line buffers that hold nothing else.
 */
#ifndef PT_DRIVERS_WINDOW_H
#define PT_DRIVERS_WINDOW_H

#include "../../micro/counts.h"
#include "../../micro/window.h"
#include "types.h"

/* Consecutive rows, columns or channels, from `first` up to but not including `end`. */
typedef struct pt_range {
    int32_t first, end;
} pt_range;

/* How many elements apart the neighbours along each dimension of a batch of images lie. */
typedef struct pt_steps {
    ptrdiff_t image, channel, row, column;
} pt_steps;

/* An axis on which each output reads only the same position of the input. */
static inline pt_window_axis pt_pointwise_axis(int32_t size) {
    return (pt_window_axis){.size = size, .outputs = size, .kernel = 1, .stride = 1, .dilation = 1};
}

/* How many positions `count` neighbouring windows cover, from the first tap of the first to the
 * last of the last. */
static inline int64_t pt_window_extent(const pt_window_axis *axis, int32_t count) {
    return (int64_t)(count - 1) * axis->stride + (int64_t)(axis->kernel - 1) * axis->dilation + 1;
}

static inline int64_t pt_padded_size(const pt_window_axis *axis) {
    return (int64_t)axis->padding + axis->size + axis->padding_after;
}

/* How many windows fit the padded axis, which must be shorter than 2^32. `ceil_mode` adds a window
 * that hangs over the end, unless it would start in the padding there. */
PT_ALWAYS_INLINE int64_t pt_window_count(const pt_window_axis *axis, bool ceil_mode) {
    const int64_t room = pt_padded_size(axis) - pt_window_extent(axis, 1);
    const int64_t whole = room < 0 ? 0 : (int64_t)((uint32_t)room / (uint32_t)axis->stride) + 1;
    const int64_t next = whole * axis->stride;
    return whole +
           (ceil_mode && next < room + axis->stride && next < (int64_t)axis->padding + axis->size);
}

/* The positions of the input that these outputs read. It is empty if they read only padding. Here
 * and in pt_keep_outputs, the padded axis must be shorter than 2^31. */
pt_range pt_input_range(const pt_window_axis *axis, pt_range outputs);

/* Narrow an axis to these outputs, of which there is at least one. Its input becomes their
 * pt_input_range. */
void pt_keep_outputs(pt_window_axis *axis, pt_range outputs);

/* `count` neighbouring windows that the image's edges cut alike. Each has `taps` taps inside the
 * image, from `first_tap` on, and in the first window that tap reads position `first`. */
typedef struct pt_window_run {
    int32_t count, first_tap, taps, first;
} pt_window_run;

/* The longest run that starts at `output` and stops before `end`. */
pt_window_run pt_window_run_at(const pt_window_axis *axis, int32_t output, int32_t end);

/* Where a run starts to read, along an axis with this step. A run with no taps reads nothing, and
 * gives 0. */
static inline ptrdiff_t pt_run_offset(const pt_window_run *run, ptrdiff_t step) {
    return run->taps ? run->first * step : 0;
}

/* How many taps of an undilated window lie in the image or its padding. Only `ceil_mode` makes that
 * less than all. */
static inline int32_t pt_padded_taps(const pt_window_axis *axis, int32_t output) {
    const int64_t room = pt_padded_size(axis) - (int64_t)output * axis->stride;
    return room < axis->kernel ? (int32_t)room : axis->kernel;
}

/* A run for pooling, in which all windows also have the same pt_padded_taps. */
pt_window_run pt_pooling_run_at(const pt_window_axis *axis, int32_t output);

/* How a family of operators writes its lists. Each has an item for each axis, below 2^31, and
 * `padding` lies on both sides, except as said here. */
typedef enum pt_window_form {
    PT_ATEN_WINDOWS,  /* One item may stand for all axes. An empty `stride` is the `kernel_size`. */
    PT_EXACT_WINDOWS, /* There is no exception. This is for col2im and resizing. */
    PT_FUSED_WINDOWS, /* `padding` is top, bottom, left, right. */
    PT_INT8_WINDOWS,  /* `padding` may be top, left, bottom, right. Items are at most 2^15. */
    PT_INT8_TRANSPOSED_WINDOWS /* Items are at most 2^14. */
} pt_window_form;

/* `kernel_size` is NULL if the weight's shape gives it, and `dilation` is NULL if the operator has
 * none. */
typedef struct pt_window_arguments {
    pt_window_form form;
    const pt_ints *kernel_size, *stride, *padding, *dilation;
    bool ceil_mode;
} pt_window_arguments;

/* The windows of a pooling operator's arguments `a`. */
#define PT_POOLING_WINDOWS(a, dilation)                                                            \
    (&(const pt_window_arguments){PT_ATEN_WINDOWS, &(a)->kernel_size, &(a)->stride, &(a)->padding, \
                                  dilation, (a)->ceil_mode})

/* The rest only prepare. As in checks.h, a function that fails the call still gives something safe
 * to use. */

/* Item `index` of a list that must have `count`, none of them below `least`. */
int32_t pt_window_item(pt_context *ctx, pt_window_form form, const pt_ints *list, int count,
                       int index, int32_t least);

/* Set all that the arguments say of axis `index` of so many `axes`. That leaves out `size` and
 * `outputs`. */
void pt_read_window_axis(pt_context *ctx, const pt_window_arguments *arguments, int axes, int index,
                         pt_window_axis *axis);

/* Set the `size` of an axis that has been read, and count its `outputs`. An error names `input`. */
void pt_fit_windows(pt_context *ctx, pt_window_axis *axis, const pt_tensor *input, int32_t size);

/* The reverse, for a transposed convolution: set `outputs`, and find the `size` that has so many
 * windows. */
void pt_fit_transposed_windows(pt_context *ctx, pt_window_axis *axis, const pt_tensor *input,
                               int32_t outputs, int32_t output_padding);

/* Read one axis of a pooling, and count its outputs by PyTorch's rules. */
void pt_read_pooling_axis(pt_context *ctx, const pt_window_arguments *arguments, int axes,
                          int index, int32_t size, pt_window_axis *axis);

/* The tensor is [batch,] channels and `dims` more, and is not empty from dimension `filled` on. */
bool pt_expect_image(pt_context *ctx, const pt_tensor *tensor, int dims, int filled);

#endif
