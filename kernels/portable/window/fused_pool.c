/* Float32 pooling with no indices, which is fast on channels-last tensors. */
#include "../drivers/checks.h"
#include "../drivers/fused.h"

static void pool(pt_context *ctx, pt_region_kernel *kernel, const pt_tensor *input,
                 const pt_window_arguments *windows, int32_t divisor, pt_tensor *out) {
    pt_fused_layer l = pt_channelwise_layer(kernel, input->sizes[1]);
    l.divisor = (float)divisor;
    if (pt_fused_images(ctx, &l, input, windows, l.channels, out) && pt_ready(ctx))
        pt_fused_run(ctx, &l);
}

void pt_op_fused_max_pool(pt_context *ctx, const pt_fused_max_pool_args *a) {
    const pt_window_arguments windows = {PT_FUSED_WINDOWS, &a->kernel_size, &a->stride,
                                         &a->padding,      &a->dilation,    false};
    pool(ctx, PT_MICRO_OF(ctx, largest), a->input, &windows, 1, a->out);
}

void pt_op_fused_avg_pool(pt_context *ctx, const pt_fused_avg_pool_args *a) {
    const pt_window_arguments windows = {
        PT_FUSED_WINDOWS, &a->kernel_size, &a->stride, &a->padding, NULL, false};
    pool(ctx, PT_MICRO_OF(ctx, average), a->input, &windows, pt_size(ctx, &a->divisor, a->divisor),
         a->out);
}
