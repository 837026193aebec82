/* The checks of int8_layer.h and int8_windows.h. */
#include "../../drivers/checks.h"
#include "int8_layer.h"

enum { LARGEST_STEP = 1 << 15 };

static int32_t number(pt_context *ctx, const int64_t *value, const void *culprit, int32_t least, int32_t most) {
    if (*value >= least && *value <= most) return (int32_t)*value;
    pt_refuse_value(ctx, culprit, PT_TEXT("must lie in [%e, %f]"), least, most);
    return least;
}

bool pt_int8_range(pt_context *ctx, pt_i8_range *range, const int64_t *zero_point, const int64_t *low,
                   const int64_t *high) {
    range->zero_point = number(ctx, zero_point, zero_point, INT8_MIN, INT8_MAX);
    range->low = number(ctx, low, low, INT8_MIN, INT8_MAX);
    range->high = number(ctx, high, high, range->low, INT8_MAX);
    return !pt_failed(ctx);
}

bool pt_int8_windows(pt_context *ctx, pt_i8_windows *windows, const pt_tensor *input, int dim,
                     const pt_int8_geometry *geometry, int32_t sizes[4]) {
    const pt_int8_geometry *const g = geometry;
    pt_expect_dtype(ctx, input, PT_I8);
    pt_expect_rank(ctx, input, 4);
    pt_require(ctx, g->stride->count == 2, g->stride, "must have 2 items");
    pt_require(ctx, g->padding->count == 2 || g->padding->count == 4, g->padding, "must have 2 or 4 items");
    pt_require(ctx, g->dilation->count == 2, g->dilation, "must have 2 items");
    if (pt_failed(ctx)) return false;
    pt_require(ctx, input->sizes[1] && input->sizes[2] && input->sizes[3], input, "has an empty image");
    sizes[0] = input->sizes[0];
    windows->channel_step = (size_t)input->strides[dim];
    for (size_t i = 0; i < 2; i++) {
        pt_i8_axis *const axis = i ? &windows->x : &windows->y;
        const size_t at = i + (dim == 1 ? 2 : 1);
        axis->size = input->sizes[at];
        axis->step = (size_t)input->strides[at];
        axis->kernel = number(ctx, &g->kernel[i], g->kernel_argument, 1, LARGEST_STEP);
        axis->stride = number(ctx, &g->stride->items[i], g->stride, 1, LARGEST_STEP);
        axis->dilation = number(ctx, &g->dilation->items[i], g->dilation, 1, LARGEST_STEP);
        axis->padding = number(ctx, &g->padding->items[i], g->padding, 0, LARGEST_STEP);
        const int32_t after = number(ctx, &g->padding->items[g->padding->count - 2 + i], g->padding, 0, LARGEST_STEP);
        if (!pt_require(ctx, axis->size < 1 << 30, input, "has a side of 2^30 or more")) return false;
        const int32_t room = axis->padding + axis->size + after - 1 - (axis->kernel - 1) * axis->dilation;
        pt_require(ctx, room >= 0, input, "is smaller than the window, even with its padding");
        sizes[at] = room / axis->stride + 1;
        windows->width = (size_t)sizes[at];
    }
    return !pt_failed(ctx);
}
