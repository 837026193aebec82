/* A convolution and the depthwise convolution or max pooling after it, a band of lines at a time. The image between
 * them never exists as a whole, which saves its memory and keeps it in the cache. */
#include "../../micro/counts.h"
#include "../drivers/checks.h"
#include "../drivers/layer.h"

#include <string.h>

enum {
    MOST_LINES = 8,        /* of the output, in a band */
    BAND_FLOATS = 1 << 16, /* of the image between, beyond which more lines would leave the cache */
    NEXT_COST = 16,        /* of the second layer, in multiply-accumulates for each element that it reads */
};

typedef struct chain {
    pt_layer first, next;
    float *held;
    size_t room;          /* floats, for each worker */
    int32_t band, pieces; /* each image is cut into so many tasks */
} chain;

static int32_t clip(int32_t line, int32_t size) { return line < 0 ? 0 : pt_min_i32(line, size); }

/* The floats of the image between that a band of so many lines reads. */
static size_t floats_for(const pt_layer *next, int32_t band) {
    const int32_t lines = pt_min_i32((band - 1) * next->y.stride + next->y.kernel, next->y.size);
    return ((size_t)lines * (size_t)next->y.in + PT_CACHE_LINE_FLOATS - 1) / PT_CACHE_LINE_FLOATS *
           PT_CACHE_LINE_FLOATS;
}

static void run_piece(void *data, size_t task, unsigned worker) {
    const chain *c = data;
    const pt_layer_axis *y = &c->next.y;
    const int32_t image = (int32_t)(task / (size_t)c->pieces), piece = (int32_t)(task % (size_t)c->pieces);
    const int32_t size = y->outputs / c->pieces, end = piece + 1 < c->pieces ? (piece + 1) * size : y->outputs;
    float *held = c->held + worker * c->room;
    for (int32_t line = piece * size, held_first = 0, held_end = 0; line < end;) {
        const int32_t count = pt_min_i32(c->band, end - line), origin = line * y->stride - y->padding;
        const int32_t first = clip(origin, y->size), last = clip(origin + (count - 1) * y->stride + y->kernel, y->size);
        const int32_t kept = held_end > first ? held_end - first : 0;
        if (kept) memmove(held, held + (first - held_first) * y->in, (size_t)(kept * y->in) * sizeof(float));
        held_first = first, held_end = last;

        pt_layer part = c->first;
        if (first + kept < last) {
            pt_layer_keep_lines(&part, image, first + kept, last - first - kept);
            part.out = held + kept * y->in;
            pt_layer_run(NULL, &part);
        }
        part = c->next;
        part.images = 1, part.in = held, part.out += image * part.out_image + line * y->out;
        part.y.outputs = count, part.y.size = last - first, part.y.padding = first > origin ? first - origin : 0;
        pt_layer_run(NULL, &part);
        line += count;
    }
}

static void run(pt_context *ctx, chain *c) {
    size_t bytes;
    uint8_t *spare = pt_spare_scratch(ctx, &bytes);
    const size_t workers = pt_workers(ctx), line = PT_CACHE_LINE_BYTES;
    const size_t each = bytes > line ? (bytes - line) / line / workers * PT_CACHE_LINE_FLOATS : 0;
    const bool is_roomy = PT_HAS_CACHES && each && each >= c->room;
    const float results = (float)c->next.images * (float)c->next.y.size * (float)c->next.y.in;
    const float terms = (float)c->first.y.kernel * (float)c->first.x.kernel * (float)c->first.depth + NEXT_COST;
    const bool is_threaded = is_roomy && results * terms >= PT_THREADED_WORK;
    if (is_roomy) {
        c->held = (float *)(void *)(spare + (0 - (uintptr_t)spare) % line);
        if (is_threaded && c->next.images % (int32_t)workers)
            c->pieces = pt_min_i32((int32_t)workers, c->next.y.outputs);
        while (c->band < pt_min_i32(MOST_LINES, c->next.y.outputs)) {
            const size_t more = floats_for(&c->next, c->band + 1);
            if (more > each || more > BAND_FLOATS) break;
            c->band++;
        }
        c->room = each; /* so that a worker keeps its part from layer to layer */
    }
    const size_t tasks = (size_t)c->next.images * (size_t)c->pieces;
    if (is_threaded)
        pt_parallel(ctx, tasks, run_piece, c);
    else
        for (size_t task = 0; task < tasks; task++) run_piece(c, task, 0);
}

static bool prepare_next(pt_context *ctx, const pt_chained_convolution_args *a, const pt_tensor *between, pt_layer *l) {
    const pt_layer_windows windows = {&a->next_kernel_size, &a->next_stride, &a->next_padding, NULL};
    const int32_t channels = between->sizes[1];
    const bool is_bare =
        !a->next_bias && a->next_min.kind == PT_NONE && a->next_max.kind == PT_NONE && !a->next_activation;
    *l = (pt_layer){.groups = 1, .depth = 1, .channels = channels, .panel = channels, .channelwise = true};
    l->kernel = a->next_weight ? pt_micro_of(ctx)->channelwise : pt_micro_of(ctx)->largest;
    pt_require(ctx, a->next_weight || is_bare, &a->next_weight, "is needed for a bias, a clamp or an activation");
    if (!pt_layer_images(ctx, l, between, &windows, channels, a->out)) return false;
    if (a->next_weight) pt_layer_weights(ctx, l, a->next_weight, &a->layout, &a->features);
    return !pt_failed(ctx);
}

void pt_op_chained_convolution(pt_context *ctx, const pt_chained_convolution_args *a) {
    const pt_epilogue_arguments first = {a->bias, NULL, &a->min, &a->max, &a->activation};
    const pt_epilogue_arguments next = {a->next_bias, NULL, &a->next_min, &a->next_max, &a->next_activation};
    pt_tensor between = {.dtype = PT_F32, .rank = 4, .flags = PT_DYNAMIC, .capacity = INT32_MAX, .order = {0, 2, 3, 1}};
    chain c;
    if (!pt_expect_rank(ctx, a->input, 4) || !pt_layer_convolution(ctx, &c.first, PT_LAYER_ARGUMENTS(a), &between) ||
        !prepare_next(ctx, a, &between, &c.next))
        return;
    c.band = pt_min_i32(2, c.next.y.outputs), c.pieces = 1;
    c.room = floats_for(&c.next, c.band);
    c.held = pt_scratch(ctx, c.room, sizeof(float));
    pt_prepare_epilogue(ctx, &c.first.epilogue, &first, &between, c.next.channels);
    if (pt_prepare_epilogue(ctx, &c.next.epilogue, &next, a->out, c.next.channels)) run(ctx, &c);
}
