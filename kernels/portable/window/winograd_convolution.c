/* A dense 3 x 3 convolution of stride 1 by Winograd's method, with the plain sums wherever that
 * would lose something. docs/design/micro-kernels.md gives the rules. */
#include "../drivers/checks.h"
#include "drivers/winograd.h"

#include <math.h>
#include <string.h>

#define LARGEST_INPUT 0x1p64f
#define LAST_BITS 0xffu /* of a float32, which are clear in any integer up to 2^16 */

/* Whether both weights describe one layer. The last point is at infinity, where a kernel's value is
 * its last tap. */
static bool weights_agree(const pt_fused_layer *l, const pt_winograd *w) {
    const ptrdiff_t width = l->panel < l->channels ? l->panel : l->channels;
    const ptrdiff_t tap = l->depth * width;
    const ptrdiff_t last_tap = 8 * tap;
    const ptrdiff_t last_point = ((w->tile + 2) * (w->tile + 2) - 1) * tap;
    for (ptrdiff_t at = 0; at < tap; at += width) {
        if (l->weight[last_tap + at] != w->weight[last_point + at]) return false;
    }
    return true;
}

/* Whether no number has more than 16 significant bits, as in masks and counts, whose plain sums can
 * be exact. */
static bool is_coarse(const float *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint32_t bits;
        memcpy(&bits, numbers + i, sizeof bits);
        if (bits & LAST_BITS) return false;
    }
    return true;
}

/* Whether no number is a NaN, or could overflow in the transforms. */
static bool is_moderate(const float *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!(fabsf(numbers[i]) < LARGEST_INPUT)) return false;
    }
    return true;
}

/* `a` is either operator's arguments, since errors find an argument by its address. */
#define WINOGRAD_ARGUMENTS(a, activation)                                                          \
    (&(const arguments){(a)->input,                                                                \
                        (a)->weight,                                                               \
                        (a)->transformed,                                                          \
                        &(a)->features,                                                            \
                        &(a)->layout,                                                              \
                        &(a)->panel,                                                               \
                        &(a)->tile,                                                                \
                        &(a)->padding,                                                             \
                        {(a)->bias, (a)->residual, &(a)->min, &(a)->max, activation},              \
                        (a)->out})

typedef struct arguments {
    const pt_tensor *input, *weight, *transformed;
    const int64_t *features, *layout, *panel, *tile;
    const pt_ints *padding;
    pt_epilogue_arguments epilogue;
    pt_tensor *out;
} arguments;

static void convolve(pt_context *ctx, const arguments *a) {
    static const int64_t threes[] = {3, 3}, ones[] = {1, 1};
    const pt_ints kernel = {threes, 2}, steps = {ones, 2};
    const pt_window_arguments windows = {PT_FUSED_WINDOWS, &kernel, &steps,
                                         a->padding,       NULL,    false};
    pt_fused_layer l = {
        .kernel = PT_MICRO_OF(ctx, dense), .groups = 1, .depth = a->input->sizes[1]};
    l.channels = pt_size(ctx, a->features, *a->features);
    pt_require(ctx, *a->tile == 2 || *a->tile == 4, a->tile, "must be 2 or 4");
    if (!pt_expect_rank(ctx, a->input, 4) ||
        !pt_fused_images(ctx, &l, a->input, &windows, l.channels, a->out))
        return;

    pt_fused_layer at_points = l;
    at_points.y.kernel = at_points.x.kernel = (int32_t)*a->tile + 2;
    pt_fused_weights(ctx, &l, a->weight, a->layout, a->panel);
    if (a->transformed) pt_fused_weights(ctx, &at_points, a->transformed, a->layout, a->panel);
    if (pt_failed(ctx)) return;
    pt_winograd winograd = {.weight = at_points.weight, .tile = (int32_t)*a->tile};
    pt_winograd_scratch(ctx, &l, &winograd);
    if (!pt_prepare_epilogue(ctx, &l.epilogue, &a->epilogue, a->out, l.channels)) return;

    /* The results of weights that differ cannot be mixed, so there the input alone chooses between
     * them. */
    winograd.is_guarded = !a->transformed || weights_agree(&l, &winograd);
    const size_t count = pt_numel(a->input);
    if (winograd.is_guarded ? !is_coarse(l.in, count) : is_moderate(l.in, count))
        pt_winograd_run(ctx, &l, &winograd);
    else
        pt_fused_run(ctx, &l);
}

void pt_op_winograd_convolution(pt_context *ctx, const pt_winograd_convolution_args *a) {
    static const int64_t no_activation = PT_NO_ACTIVATION;
    convolve(ctx, WINOGRAD_ARGUMENTS(a, &no_activation));
}

void pt_op_winograd_activated(pt_context *ctx, const pt_winograd_activated_args *a) {
    convolve(ctx, WINOGRAD_ARGUMENTS(a, &a->activation));
}
