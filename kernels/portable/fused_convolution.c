/* Convolution with packed weights and an epilogue, which is fast on channels-last tensors. */
#include "drivers/checks.h"
#include "drivers/layer.h"

#include <string.h>

/* What both operators have. The arguments are given by address, so that an error can name them. */
typedef struct arguments {
    const pt_tensor *input, *weight;
    const int64_t *features, *layout, *panel, *groups;
    pt_layer_windows windows;
    pt_tensor *out;
} arguments;

#define ARGUMENTS(a)                                                                                                   \
    {(a)->input,                                                                                                       \
     (a)->weight,                                                                                                      \
     &(a)->features,                                                                                                   \
     &(a)->layout,                                                                                                     \
     &(a)->panel,                                                                                                      \
     &(a)->groups,                                                                                                     \
     {&(a)->kernel_size, &(a)->stride, &(a)->padding, &(a)->dilation},                                                 \
     (a)->out}

enum { BAND_LINES = 4, BAND_PIXELS = 12 }; /* what is computed at once in place; each fills whole tiles */

static bool prepare(pt_context *ctx, const arguments *a, pt_layer *l) {
    const int32_t features = pt_size(ctx, a->features, *a->features), groups = pt_size(ctx, a->groups, *a->groups);
    const int32_t inputs = a->input->sizes[1];
    if (!pt_layer_images(ctx, l, a->input, &a->windows, features, a->out)) return false;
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

void pt_op_fused_convolution(pt_context *ctx, const pt_fused_convolution_args *a) {
    const pt_epilogue_arguments epilogue = {a->bias, a->residual, &a->min, &a->max, &a->activation};
    pt_layer l;
    if (!prepare(ctx, &(const arguments)ARGUMENTS(a), &l)) return;
    if (pt_prepare_epilogue(ctx, &l.epilogue, &epilogue, a->out, l.channels * l.groups)) pt_layer_run(ctx, &l);
}

static int32_t least(int32_t a, int32_t b) { return a < b ? a : b; }

static void copy_lines(const pt_layer *l, float *out, const float *held, int32_t lines) {
    const int32_t channels = l->channels * l->groups;
    for (ptrdiff_t y = 0; y < lines; y++) {
        for (ptrdiff_t x = 0; x < l->x.outputs; x++, held += channels) {
            float *to = out + y * l->y.out + x * l->x.out;
            if (l->out_channel == 1)
                memcpy(to, held, (size_t)channels * sizeof(float));
            else
                for (ptrdiff_t c = 0; c < channels; c++) to[c * l->out_channel] = held[c];
        }
    }
}

/* Compute a band of lines at a time into `held`. A line moves on to the output once no later window can reach it. */
static void run_in_bands(pt_context *ctx, const pt_layer *l, ptrdiff_t image, int32_t band, float *held) {
    const ptrdiff_t pixel = (ptrdiff_t)l->channels * l->groups, line = l->x.outputs * pixel;
    for (int32_t done = 0, waiting = 0; done < l->y.outputs;) {
        pt_layer part = *l;
        part.images = 1, part.in += image * l->in_image;
        part.y.outputs = least(band, l->y.outputs - done), part.y.padding -= done * l->y.stride;
        part.out = held + waiting * line, part.y.out = line, part.x.out = pixel, part.out_channel = 1;
        float *out = l->out + image * l->out_image + (done - waiting) * l->y.out;
        done += part.y.outputs, waiting += part.y.outputs;
        pt_layer_run(ctx, &part);

        const int32_t kept = done < l->y.outputs ? least(waiting, l->y.padding) : 0;
        copy_lines(l, out, held, waiting - kept);
        memmove(held, held + (waiting - kept) * line, (size_t)(kept * line) * sizeof(float));
        waiting = kept;
    }
}

void pt_op_banded_convolution(pt_context *ctx, const pt_banded_convolution_args *a) {
    const pt_epilogue_arguments epilogue = {a->bias, NULL, &a->min, &a->max, &a->activation};
    pt_layer l;
    if (!prepare(ctx, &(const arguments)ARGUMENTS(a), &l)) return;
    if (a->input->rank == 3) l.y = l.x, l.x = pt_pointwise_axis(1, 0, 0);
    const int32_t band = a->input->rank == 3 ? BAND_PIXELS : BAND_LINES;
    const int32_t lines = least(l.y.outputs, band + least(l.y.padding, INT32_MAX - band));
    const size_t floats = (size_t)pt_size(
        ctx, a->out, (int64_t)pt_size(ctx, a->out, (int64_t)lines * l.x.outputs) * l.channels * l.groups);
    float *held = pt_scratch(ctx, floats, sizeof(float));
    if (!pt_prepare_epilogue(ctx, &l.epilogue, &epilogue, a->out, l.channels * l.groups) || floats == 0) return;
    for (ptrdiff_t image = 0; image < l.images; image++) run_in_bands(ctx, &l, image, band, held);
}
