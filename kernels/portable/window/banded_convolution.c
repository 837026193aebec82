/* A convolution that may overwrite its input, since its results wait in the scratch for as long as they must. */
#include "../../micro/counts.h"
#include "../drivers/checks.h"
#include "../drivers/layer.h"

#include <string.h>

enum { BAND_LINES = 4, BAND_PIXELS = 12 }; /* what is computed at once in 2-D and in 1-D; each fills whole tiles */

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
static void run_in_bands(pt_context *ctx, const pt_layer *l, int32_t image, int32_t band, float *held) {
    const ptrdiff_t pixel = (ptrdiff_t)l->channels * l->groups, line = l->x.outputs * pixel;
    for (int32_t done = 0, waiting = 0; done < l->y.outputs;) {
        pt_layer part = *l;
        pt_layer_keep_lines(&part, image, done, pt_min_i32(band, l->y.outputs - done));
        part.out = held + waiting * line, part.y.out = line, part.x.out = pixel, part.out_channel = 1;
        float *out = l->out + image * l->out_image + (done - waiting) * l->y.out;
        done += part.y.outputs, waiting += part.y.outputs;
        pt_layer_run(ctx, &part);

        const int32_t kept = done < l->y.outputs ? pt_min_i32(waiting, l->y.padding) : 0;
        copy_lines(l, out, held, waiting - kept);
        memmove(held, held + (waiting - kept) * line, (size_t)(kept * line) * sizeof(float));
        waiting = kept;
    }
}

void pt_op_banded_convolution(pt_context *ctx, const pt_banded_convolution_args *a) {
    const pt_epilogue_arguments epilogue = {a->bias, NULL, &a->min, &a->max, &a->activation};
    pt_layer l;
    if (!pt_layer_convolution(ctx, &l, PT_LAYER_ARGUMENTS(a), a->out)) return;
    if (a->input->rank == 3) l.y = l.x, l.x = pt_pointwise_axis(1, 0, 0);
    const int32_t band = a->input->rank == 3 ? BAND_PIXELS : BAND_LINES;
    const int32_t lines = pt_min_i32(l.y.outputs, band + pt_min_i32(l.y.padding, INT32_MAX - band));
    const size_t floats = (size_t)pt_size(
        ctx, a->out, (int64_t)pt_size(ctx, a->out, (int64_t)lines * l.x.outputs) * l.channels * l.groups);
    float *held = pt_scratch(ctx, floats, sizeof(float));
    if (!pt_prepare_epilogue(ctx, &l.epilogue, &epilogue, a->out, l.channels * l.groups) || floats == 0) return;
    for (int32_t image = 0; image < l.images; image++) run_in_bands(ctx, &l, image, band, held);
}
