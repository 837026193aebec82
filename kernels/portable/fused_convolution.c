/* Convolution with packed weights and an epilogue, which is fast on channels-last tensors. */
#include "drivers/checks.h"
#include "drivers/layer.h"

static bool prepare(pt_context *ctx, const pt_fused_convolution_args *a, pt_layer *l) {
    const pt_layer_windows windows = {&a->kernel_size, &a->stride, &a->padding, &a->dilation};
    const int32_t features = pt_size(ctx, &a->features, a->features), groups = pt_size(ctx, &a->groups, a->groups);
    const int32_t inputs = a->input->sizes[1];
    if (!pt_layer_images(ctx, l, a->input, &windows, features, a->out)) return false;
    if (!pt_require(ctx, groups > 0 && inputs % groups == 0 && features % groups == 0, &a->groups,
                    "must divide the channels of the input and of the output"))
        return false;
    l->channelwise = groups == inputs && groups == features;
    l->kernel = l->channelwise ? pt_micro_of(ctx)->channelwise : pt_micro_of(ctx)->dense;
    l->groups = l->channelwise ? 1 : groups;
    l->depth = inputs / groups;
    l->channels = features / l->groups;
    pt_layer_weights(ctx, l, a->weight, &a->layout, &a->panel);
    return !pt_failed(ctx);
}

static bool finish_preparing(pt_context *ctx, const pt_fused_convolution_args *a, pt_layer *l) {
    const pt_epilogue_arguments epilogue = {a->bias, a->residual, &a->min, &a->max, &a->activation};
    return pt_prepare_epilogue(ctx, &l->epilogue, &epilogue, a->out, l->channels * l->groups);
}

void pt_op_fused_convolution(pt_context *ctx, const pt_fused_convolution_args *a) {
    pt_layer l;
    if (prepare(ctx, a, &l) && finish_preparing(ctx, a, &l)) pt_layer_run(ctx, &l);
}
