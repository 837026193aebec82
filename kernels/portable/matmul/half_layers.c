/* Fused float32 layers whose packed weights are float16 or bfloat16. A batch norm cannot be folded
 * into those without rounding them, so each output channel may have a scale. */
#include "../../micro/half_floats.h"
#include "../drivers/half.h"
#include "linear_layer.h"

static float sum_terms(const pt_region *r, unsigned dtype, const float *in, ptrdiff_t channel) {
    const pt_terms *t = r->terms;
    float sum = 0;
    for (ptrdiff_t i = 0; (size_t)i < t[0].count; i++) {
        for (ptrdiff_t j = 0; (size_t)j < t[1].count; j++) {
            for (ptrdiff_t k = 0; (size_t)k < t[2].count; k++) {
                const ptrdiff_t tap = i * t[0].weight + j * t[1].weight + k * t[2].weight;
                const uint16_t half = r->half_weight[tap + channel];
                const float weight = dtype == PT_BF16 ? pt_from_bf16(half) : pt_from_f16(half);
                sum += in[i * t[0].in + j * t[1].in + k * t[2].in] * weight;
            }
        }
    }
    return sum;
}

/* The twin of the micro-kernels, for the tables that have none. */
static void plain_dense(const pt_region *r, unsigned dtype) {
    for (size_t index = 0; index < r->lines * r->pixels; index++) {
        const ptrdiff_t line = (ptrdiff_t)(index / r->pixels),
                        pixel = (ptrdiff_t)(index % r->pixels);
        const float *in = r->in + line * r->in_line + pixel * r->in_pixel;
        const ptrdiff_t out = line * r->out_line + pixel * r->out_pixel;
        for (ptrdiff_t c = 0; (size_t)c < r->channels; c++) {
            float y = sum_terms(r, dtype, in, c);
            if (r->scales) y *= r->scales[c];
            if (r->bias) y += r->bias[c];
            if (r->residual) y += r->residual[out + c];
            r->out[out + c] = y < r->low ? r->low : y > r->high ? r->high : y;
        }
    }
}

static void plain_f16(const pt_region *region) { plain_dense(region, PT_F16); }
static void plain_bf16(const pt_region *region) { plain_dense(region, PT_BF16); }

/* What pt_fused_weights does, and it picks the kernel. */
static void take_weights(pt_context *ctx, pt_fused_layer *l, const pt_tensor *weight,
                         const pt_tensor *scale, const int64_t *panel) {
    static const pt_half_kernels plain = {.f16.dense = plain_f16, .bf16.dense = plain_bf16};
    const pt_half_kernels *kernels = PT_MICRO_OF(ctx, half) ? PT_MICRO_OF(ctx, half) : &plain;
    const int32_t features = l->channels * l->groups;
    l->panel = pt_bounded(ctx, panel, panel, 1, INT32_MAX);
    const int64_t taps = pt_size(ctx, weight, (int64_t)l->y.kernel * l->x.kernel);
    const int64_t terms = pt_size(ctx, weight, taps * l->depth);
    const int32_t size = pt_size(ctx, weight, terms * features + PT_WEIGHT_SLACK);
    pt_expect_kind(ctx, weight, PT_HALVES);
    pt_expect_tensor(ctx, weight, weight->dtype, 1, &size);
    pt_expect_tensor(ctx, scale, PT_F32, 1, &features);
    l->kernel = weight->dtype == PT_BF16 ? kernels->bf16.dense : kernels->f16.dense;
    l->has_half_weights = true;
    l->half_weight = weight->data;
    l->scales = scale ? scale->data : NULL;
}

void pt_op_half_linear(pt_context *ctx, const pt_half_linear_args *a) {
    pt_fused_layer l;
    if (!pt_linear_shape(ctx, &l, a->input, &a->features)) return;
    take_weights(ctx, &l, a->weight, a->scale, &a->panel);
    const pt_epilogue_arguments epilogue = {a->bias, a->residual, &a->min, &a->max, &a->activation};
    pt_linear_finish(ctx, &l, a->input, &epilogue, a->out);
}

/* No layer is channelwise: a depthwise one has a group, and so a panel, for each channel. */
void pt_op_half_convolution(pt_context *ctx, const pt_half_convolution_args *a) {
    const pt_window_arguments windows = {PT_FUSED_WINDOWS, &a->kernel_size, &a->stride,
                                         &a->padding,      &a->dilation,    false};
    const int32_t features = pt_size(ctx, &a->features, a->features);
    pt_fused_layer l = {.groups = pt_size(ctx, &a->groups, a->groups)};
    if (!pt_fused_images(ctx, &l, a->input, &windows, features, a->out)) return;
    const int32_t inputs = a->input->sizes[1];
    if (!pt_require(ctx, l.groups > 0 && inputs % l.groups == 0 && features % l.groups == 0,
                    &a->groups, "must divide the channels of the input and of the output"))
        return;
    l.depth = inputs / l.groups;
    l.channels = features / l.groups;
    take_weights(ctx, &l, a->weight, a->scale, &a->panel);
    const pt_epilogue_arguments epilogue = {a->bias, a->residual, &a->min, &a->max, &a->activation};
    if (pt_prepare_epilogue(ctx, &l.epilogue, &epilogue, a->out, features)) pt_fused_run(ctx, &l);
}
