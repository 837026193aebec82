/* Float32 pooling with no indices, which is fast on channels-last tensors. */
#include "../drivers/checks.h"
#include "../drivers/layer.h"

static void pool(pt_context *ctx, pt_region_kernel *kernel, const pt_tensor *input, const pt_layer_windows *windows,
                 int32_t divisor, pt_tensor *out) {
    const int32_t channels = input->sizes[1];
    pt_layer l = {.kernel = kernel,
                  .groups = 1,
                  .depth = 1,
                  .channels = channels,
                  .panel = channels,
                  .channelwise = true,
                  .divisor = (float)divisor};
    if (pt_layer_images(ctx, &l, input, windows, channels, out) && pt_ready(ctx)) pt_layer_run(ctx, &l);
}

void pt_op_fused_max_pool(pt_context *ctx, const pt_fused_max_pool_args *a) {
    const pt_layer_windows windows = {&a->kernel_size, &a->stride, &a->padding, &a->dilation};
    pool(ctx, pt_micro_of(ctx)->largest, a->input, &windows, 1, a->out);
}

void pt_op_fused_avg_pool(pt_context *ctx, const pt_fused_avg_pool_args *a) {
    const pt_layer_windows windows = {&a->kernel_size, &a->stride, &a->padding, NULL};
    pool(ctx, pt_micro_of(ctx)->average, a->input, &windows, pt_size(ctx, &a->divisor, a->divisor), a->out);
}
