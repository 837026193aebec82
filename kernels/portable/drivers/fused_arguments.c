/* Checking the arguments of fused layers. */
#include "checks.h"
#include "fused.h"

/* A tensor with three dimensions is a batch of images that have one row. */
static void set_steps(pt_steps *steps, const pt_tensor *tensor) {
    const int32_t *strides = tensor->strides;
    *steps = (pt_steps){strides[0], strides[1], tensor->rank == 4 ? strides[2] : 0,
                        strides[tensor->rank - 1]};
}

/* The number of axes that windows slide along, or 0 if the input is no image. */
PT_ALWAYS_INLINE int count_axes(pt_context *ctx, const pt_tensor *input) {
    const int axes = input->rank - 2;
    pt_expect_dtype(ctx, input, PT_F32);
    if (!pt_require(ctx, axes == 1 || axes == 2, input, "must have 3 or 4 dimensions")) return 0;
    for (int dim = 1; dim < input->rank; dim++)
        pt_require(ctx, input->sizes[dim] > 0, input, "may be empty only in its batch");
    return axes;
}

PT_ALWAYS_INLINE bool take_images(pt_context *ctx, pt_fused_layer *l, const pt_tensor *input,
                                  const int32_t *sizes, pt_tensor *out) {
    if (!pt_output(ctx, out, PT_F32, input->rank, sizes)) return false;
    l->images = input->sizes[0];
    l->in = input->data;
    set_steps(&l->in_steps, input);
    l->out = out->data;
    set_steps(&l->out_steps, out);
    return true;
}

bool pt_fused_images(pt_context *ctx, pt_fused_layer *l, const pt_tensor *input,
                     const pt_window_arguments *windows, int32_t channels, pt_tensor *out) {
    const int axes = count_axes(ctx, input);
    if (!axes) return false;
    int32_t sizes[4] = {input->sizes[0], channels};
    l->y = pt_pointwise_axis(1);
    for (int index = 0; index < axes; index++) {
        pt_window_axis *axis = index + 1 < axes ? &l->y : &l->x;
        pt_read_window_axis(ctx, windows, axes, index, axis);
        pt_fit_windows(ctx, axis, input, input->sizes[index + 2]);
        sizes[index + 2] = axis->outputs;
    }
    return take_images(ctx, l, input, sizes, out);
}

void pt_fused_weights(pt_context *ctx, pt_fused_layer *l, const pt_tensor *weight,
                      const int64_t *layout, const int64_t *panel) {
    pt_require_value(ctx, *layout == PT_PANELS_LAYOUT, layout,
                     "is %f, but this version reads only %e", PT_PANELS_LAYOUT, *layout);
    l->panel = pt_bounded(ctx, panel, panel, 1, INT32_MAX);
    const int64_t taps = pt_size(ctx, weight, (int64_t)l->y.kernel * l->x.kernel);
    const int64_t terms = pt_size(ctx, weight, taps * l->depth);
    const int32_t size = pt_size(ctx, weight, terms * l->channels * l->groups + PT_WEIGHT_SLACK);
    pt_expect_tensor(ctx, weight, PT_F32, 1, &size);
    l->weight = weight->data;
    if (PT_WITH_HALF) l->has_half_weights = false;
    if (PT_HAS_CACHES) l->has_few_pixels = false;
}

PT_ALWAYS_INLINE bool take_channels(pt_context *ctx, pt_fused_layer *l, const pt_fused_arguments *a,
                                    int32_t features, int32_t groups) {
    const int32_t inputs = a->input->sizes[1];
    if (!pt_require(ctx, groups > 0 && inputs % groups == 0 && features % groups == 0, a->groups,
                    "must divide the channels of the input and of the output"))
        return false;
    l->channelwise = groups == inputs && groups == features;
    l->kernel = l->channelwise ? PT_MICRO_OF(ctx, channelwise) : PT_MICRO_OF(ctx, dense);
    l->groups = l->channelwise ? 1 : groups;
    l->depth = inputs / groups;
    l->channels = features / l->groups;
    pt_fused_weights(ctx, l, a->weight, a->layout, a->panel);
    return !pt_failed(ctx);
}

bool pt_fused_prepare(pt_context *ctx, pt_fused_layer *l, const pt_fused_arguments *a,
                      pt_tensor *out) {
    const int32_t features = pt_size(ctx, a->features, *a->features);
    const int32_t groups = pt_size(ctx, a->groups, *a->groups);
    return pt_fused_images(ctx, l, a->input, &a->windows, features, out) &&
           take_channels(ctx, l, a, features, groups);
}

bool pt_fused_prepare_transposed(pt_context *ctx, pt_fused_layer *l, const pt_fused_arguments *a,
                                 const pt_ints *output_padding, pt_tensor *out) {
    const pt_tensor *input = a->input;
    const int32_t features = pt_size(ctx, a->features, *a->features);
    const int32_t groups = pt_size(ctx, a->groups, *a->groups);
    const int axes = count_axes(ctx, input);
    if (!axes) return false;
    int32_t sizes[4] = {input->sizes[0], features};
    l->y = pt_pointwise_axis(1);
    for (int index = 0; index < axes; index++) {
        pt_window_axis *axis = index + 1 < axes ? &l->y : &l->x;
        pt_read_window_axis(ctx, &a->windows, axes, index, axis);
        pt_require(ctx, axis->stride <= axis->kernel, a->windows.stride,
                   "must be at most the kernel size");
        const int32_t extra = pt_window_item(ctx, PT_EXACT_WINDOWS, output_padding, axes, index, 0);
        pt_fit_transposed_windows(ctx, axis, input, input->sizes[index + 2], extra);
        pt_require(ctx, pt_padded_size(axis) < 1 << 30, input, "is too large once padded");
        sizes[index + 2] = axis->size;
    }
    return take_images(ctx, l, input, sizes, out) && take_channels(ctx, l, a, features, groups);
}
