/* Reading windows from arguments. Nothing else knows how each family of operators orders its
 * padding. */
#include "checks.h"
#include "window.h"

int32_t pt_window_item(pt_context *ctx, pt_window_form form, const pt_ints *list, int count,
                       int index, int32_t least) {
    const int32_t most = form == PT_INT8_WINDOWS              ? 1 << 15
                         : form == PT_INT8_TRANSPOSED_WINDOWS ? 1 << 14
                                                              : INT32_MAX;
    const bool is_for_all = form == PT_ATEN_WINDOWS && list->count == 1;
    if (!pt_require_value(ctx, is_for_all || list->count == (size_t)count, list,
                          "has %f items, but must have %e", count, list->count))
        return least;
    return pt_bounded(ctx, list, &list->items[is_for_all ? 0 : index], least, most);
}

/* Where an axis's padding lies in a list of `count` items. */
typedef struct padding_items {
    int count, before, after;
} padding_items;

static padding_items find_padding(const pt_window_arguments *a, int axes, int index) {
    if (a->form == PT_FUSED_WINDOWS) return (padding_items){2 * axes, 2 * index, 2 * index + 1};
    if (a->form == PT_INT8_WINDOWS && a->padding->count > (size_t)axes)
        return (padding_items){2 * axes, index, axes + index};
    return (padding_items){axes, index, index};
}

void pt_read_window_axis(pt_context *ctx, const pt_window_arguments *a, int axes, int index,
                         pt_window_axis *axis) {
    const bool has_default_stride =
        a->form == PT_ATEN_WINDOWS && a->kernel_size && a->stride->count == 0;
    if (a->kernel_size) axis->kernel = pt_window_item(ctx, a->form, a->kernel_size, axes, index, 1);
    axis->stride =
        has_default_stride ? axis->kernel : pt_window_item(ctx, a->form, a->stride, axes, index, 1);
    const padding_items items = find_padding(a, axes, index);
    axis->padding = pt_window_item(ctx, a->form, a->padding, items.count, items.before, 0);
    axis->padding_after = pt_window_item(ctx, a->form, a->padding, items.count, items.after, 0);
    axis->dilation = a->dilation ? pt_window_item(ctx, a->form, a->dilation, axes, index, 1) : 1;
}

void pt_fit_windows(pt_context *ctx, pt_window_axis *axis, const pt_tensor *input, int32_t size) {
    axis->size = size;
    const bool fits =
        pt_require(ctx, pt_padded_size(axis) <= INT32_MAX, input, "is too large once padded");
    axis->outputs = fits ? (int32_t)pt_window_count(axis, false) : 0;
    pt_require(ctx, axis->outputs > 0, input, "is too small to give any output");
}

void pt_fit_transposed_windows(pt_context *ctx, pt_window_axis *axis, const pt_tensor *input,
                               int32_t outputs, int32_t output_padding) {
    const int64_t padded = pt_window_extent(axis, outputs) + output_padding;
    const int64_t size = padded - axis->padding - axis->padding_after;
    pt_require(ctx, padded <= INT32_MAX, input, "is too large once padded");
    pt_require(ctx, size > 0, input, "is too small to give any output");
    axis->size = pt_failed(ctx) ? 0 : (int32_t)size;
    axis->outputs = outputs;
}

void pt_read_pooling_axis(pt_context *ctx, const pt_window_arguments *a, int axes, int index,
                          int32_t size, pt_window_axis *axis) {
    axis->size = size;
    pt_read_window_axis(ctx, a, axes, index, axis);
    pt_require(ctx, axis->padding <= axis->kernel / 2, a->padding,
               "must be at most half of the kernel size");
    axis->outputs = pt_size(ctx, a->padding, pt_window_count(axis, a->ceil_mode));
    pt_require(ctx, axis->outputs > 0, a->kernel_size, "is larger than the padded input");
}

bool pt_expect_image(pt_context *ctx, const pt_tensor *tensor, int dims, int filled) {
    if (!pt_require_value(ctx, tensor->rank == dims + 1 || tensor->rank == dims + 2, tensor,
                          "has %f dimensions, but must have %e, or one more for a batch", dims + 1,
                          tensor->rank))
        return false;
    for (int dim = filled; dim < tensor->rank; dim++)
        pt_require_value(ctx, tensor->sizes[dim] > 0, tensor, "is empty in dimension %f", 0, dim);
    return !pt_failed(ctx);
}
