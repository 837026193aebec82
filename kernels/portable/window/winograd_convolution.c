/* A dense 3 x 3 convolution of stride 1 by Winograd's method. The transforms would spread an infinity or a NaN over
 * its whole tile, so an input with one, or with a number that could become one, gets the plain sums. */
#include "../drivers/checks.h"
#include "drivers/winograd.h"

#define LARGEST_INPUT 0x1p64f

enum { MOST_PIECES = 16, LEAST_PIECE = 1 << 14 };

/* The workers each scan the part of the input that they are likely to have written, and to read next. */
typedef struct scan {
    pt_within *within;
    const float *numbers;
    size_t count, pieces;
    bool is_moderate[MOST_PIECES];
} scan;

static void scan_piece(void *data, size_t piece, unsigned worker) {
    scan *s = data;
    const size_t size = s->count / s->pieces, first = piece * size;
    (void)worker;
    s->is_moderate[piece] =
        s->within(piece + 1 < s->pieces ? size : s->count - first, s->numbers + first, LARGEST_INPUT);
}

static bool is_moderate(pt_context *ctx, const pt_tensor *input) {
    scan s = {pt_micro_of(ctx)->within, input->data, pt_numel(input), 1, {false}};
    if (s.count == 0) return true;
    if (s.count > LEAST_PIECE) s.pieces = pt_workers(ctx) < MOST_PIECES ? pt_workers(ctx) : MOST_PIECES;
    pt_parallel(ctx, s.pieces, scan_piece, &s);
    bool all = true;
    for (size_t piece = 0; piece < s.pieces; piece++) all &= s.is_moderate[piece];
    return all;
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
