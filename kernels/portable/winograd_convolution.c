/* A dense 3 x 3 convolution of stride 1 by Winograd's method. The transforms would spread an infinity or a NaN over
 * its whole tile, so an input with one, or with a number that could become one, gets the plain sums. */
#include "drivers/checks.h"
#include "drivers/winograd.h"

#define LARGEST_INPUT 0x1p64f

static bool is_moderate(pt_context *ctx, const pt_tensor *input) {
    return !pt_numel(input) || pt_micro_of(ctx)->within(pt_numel(input), input->data, LARGEST_INPUT);
}

void pt_op_winograd_convolution(pt_context *ctx, const pt_winograd_convolution_args *a) {
    static const int64_t threes[] = {3, 3}, ones[] = {1, 1}, no_activation = PT_NO_ACTIVATION;
    const pt_ints kernel = {threes, 2}, steps = {ones, 2};
    const pt_layer_windows windows = {&kernel, &steps, &a->padding, &steps};
    const pt_epilogue_arguments epilogue = {a->bias, a->residual, &a->min, &a->max, &no_activation};
    pt_layer l = {.kernel = pt_micro_of(ctx)->dense, .groups = 1, .depth = a->input->sizes[1]};
    l.channels = pt_size(ctx, &a->features, a->features);
    pt_require(ctx, a->tile == 2 || a->tile == 4, &a->tile, "must be 2 or 4");
    if (!pt_expect_rank(ctx, a->input, 4) || !pt_layer_images(ctx, &l, a->input, &windows, l.channels, a->out)) return;

    pt_layer at_points = l;
    at_points.y.kernel = at_points.x.kernel = (int32_t)a->tile + 2;
    pt_layer_weights(ctx, &l, a->weight, &a->layout, &a->panel);
    pt_layer_weights(ctx, &at_points, a->transformed, &a->layout, &a->panel);
    if (pt_failed(ctx)) return;
    pt_winograd winograd = {.weight = at_points.weight, .tile = (int32_t)a->tile};
    pt_winograd_scratch(ctx, &l, &winograd);
    if (!pt_prepare_epilogue(ctx, &l.epilogue, &epilogue, a->out, l.channels)) return;
    if (is_moderate(ctx, a->input))
        pt_winograd_run(ctx, &l, &winograd);
    else
        pt_layer_run(ctx, &l);
}
