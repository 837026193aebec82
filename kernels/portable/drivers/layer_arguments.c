/* Checking the arguments of fused layers. */
#include "checks.h"
#include "layer.h"

static int32_t item(pt_context *ctx, const pt_ints *list, size_t count, size_t index, int32_t least) {
    if (!list ||
        !pt_require_value(ctx, list->count == count, list, "has %f items, but must have %e", count, list->count))
        return least;
    const int64_t value = list->items[index];
    const bool fits = value >= least && value <= INT32_MAX;
    return pt_require_value(ctx, fits, list, "must be at least %e, and below 2^31", least, 0) ? (int32_t)value : least;
}

static void read_axis(pt_context *ctx, const pt_tensor *input, const pt_layer_windows *w, size_t index,
                      pt_layer_axis *axis) {
    const size_t axes = input->rank - 2u;
    axis->size = input->sizes[index + 2];
    axis->in = input->strides[index + 2];
    axis->kernel = item(ctx, w->kernel_size, axes, index, 1);
    axis->stride = item(ctx, w->stride, axes, index, 1);
    axis->dilation = item(ctx, w->dilation, axes, index, 1);
    axis->padding = item(ctx, w->padding, 2 * axes, 2 * index, 0);
    const int64_t padded = (int64_t)axis->size + axis->padding + item(ctx, w->padding, 2 * axes, 2 * index + 1, 0);
    const int64_t room = padded - (int64_t)(axis->kernel - 1) * axis->dilation - 1;
    pt_require(ctx, padded <= INT32_MAX, input, "is too large once padded");
    pt_require(ctx, room >= 0, input, "is too small to give any output");
    axis->outputs = pt_failed(ctx) ? 0 : (int32_t)room / axis->stride + 1;
}

bool pt_layer_images(pt_context *ctx, pt_layer *l, const pt_tensor *input, const pt_layer_windows *windows,
                     int32_t channels, pt_tensor *out) {
    const int last = input->rank - 1;
    pt_expect_dtype(ctx, input, PT_F32);
    if (!pt_require(ctx, last == 2 || last == 3, input, "must have 3 or 4 dimensions")) return false;
    for (int dim = 1; dim <= last; dim++)
        pt_require(ctx, input->sizes[dim] > 0, input, "may be empty only in its batch");
    l->y = pt_pointwise_axis(1, 0, 0);
    if (last == 3) read_axis(ctx, input, windows, 0, &l->y);
    read_axis(ctx, input, windows, (size_t)last - 2, &l->x);
    const int32_t sizes[] = {input->sizes[0], channels, last == 3 ? l->y.outputs : l->x.outputs, l->x.outputs};
    if (!pt_output(ctx, out, PT_F32, input->rank, sizes)) return false;
    l->images = input->sizes[0];
    l->in = input->data, l->in_image = input->strides[0], l->in_channel = input->strides[1];
    l->out = out->data, l->out_image = out->strides[0], l->out_channel = out->strides[1];
    l->y.out = last == 3 ? out->strides[2] : 0, l->x.out = out->strides[last];
    return true;
}

void pt_layer_weights(pt_context *ctx, pt_layer *l, const pt_tensor *weight, const int64_t *layout,
                      const int64_t *panel) {
    pt_require_value(ctx, *layout == PT_PANELS_LAYOUT, layout, "is %f, but this version reads only %e",
                     PT_PANELS_LAYOUT, *layout);
    pt_require(ctx, *panel > 0 && *panel <= INT32_MAX, panel, "must be positive, and below 2^31");
    const int64_t taps = pt_size(ctx, weight, (int64_t)l->y.kernel * l->x.kernel);
    const int64_t terms = pt_size(ctx, weight, taps * l->depth);
    const int32_t size = pt_size(ctx, weight, terms * l->channels * l->groups + PT_WEIGHT_SLACK);
    pt_expect_dtype(ctx, weight, PT_F32);
    pt_expect_shape(ctx, weight, 1, &size);
    l->weight = weight->data;
    l->panel = (int32_t)*panel;
}

bool pt_layer_convolution(pt_context *ctx, pt_layer *l, const pt_layer_arguments *a, pt_tensor *out) {
    const int32_t features = pt_size(ctx, a->features, *a->features), groups = pt_size(ctx, a->groups, *a->groups);
    const int32_t inputs = a->input->sizes[1];
    if (!pt_layer_images(ctx, l, a->input, &a->windows, features, out)) return false;
    if (!pt_require(ctx, groups > 0 && inputs % groups == 0 && features % groups == 0, a->groups,
                    "must divide the channels of the input and of the output"))
        return false;
    l->channelwise = groups == inputs && groups == features;
    l->kernel = l->channelwise ? pt_micro_of(ctx)->channelwise : pt_micro_of(ctx)->dense;
    l->groups = l->channelwise ? 1 : groups;
    l->depth = inputs / groups;
    l->channels = features / l->groups;
    pt_layer_weights(ctx, l, a->weight, a->layout, a->panel);
    return !pt_failed(ctx);
}
