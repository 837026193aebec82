/* A convolution and the depthwise convolution or max pooling after it. It is a schedule over the
 * fused driver: both run a band of rows at a time, and the image between them exists only as a line
 * buffer. */
#include "../drivers/checks.h"
#include "../drivers/fused.h"
#include "../drivers/tasks.h"

#include <string.h>

enum {
    MOST_ROWS = 8,         /* of the output, in a band */
    BAND_FLOATS = 1 << 16, /* of the line buffer, beyond which more rows would leave the cache */
    NEXT_COST =
        16, /* of the second layer, in multiply-accumulates for each element that it reads */
    WORKER_PIECES = 6,
    RESUMING_WORKERS = 16
};

/* What a worker's last task left in its buffer. If it goes on with the next, no row is done twice.
 */
typedef struct leftover {
    size_t next_task;
    pt_range held;
} leftover;

typedef struct chain {
    pt_fused_layer first, next;
    float *buffers;
    size_t room;          /* floats, for each worker */
    int32_t band, pieces; /* each image is cut into so many tasks */
#if PT_HAS_THREADS
    leftover leftovers[RESUMING_WORKERS];
#endif
} chain;

/* The floats of the line buffer for a band of so many output rows. */
static size_t buffer_floats(const pt_fused_layer *next, int32_t band) {
    const int32_t rows = pt_min_i32((int32_t)pt_window_extent(&next->y, band), next->y.size);
    return pt_round_up((size_t)rows * (size_t)next->in_steps.row, PT_CACHE_LINE_FLOATS);
}

/* Make a buffer that holds the rows `held` hold those `needed`. The first layer computes the ones
 * that are new. */
static void refill(const chain *c, ptrdiff_t image, float *buffer, pt_range held, pt_range needed) {
    const pt_fused_layer *l = &c->first;
    const ptrdiff_t row_floats = l->out_steps.row;
    const int32_t kept = held.end > needed.first ? held.end - needed.first : 0;
    if (kept)
        memmove(buffer, buffer + (needed.first - held.first) * row_floats,
                (size_t)(kept * row_floats) * sizeof(float));
    const pt_range rows = {needed.first + kept, needed.end};
    if (rows.first == rows.end) return;
    const float *in =
        l->in + image * l->in_steps.image + pt_input_range(&l->y, rows).first * l->in_steps.row;
    pt_fused_run_band(NULL, l,
                      &(pt_fused_band){.rows = rows, .in = in, .out = buffer + kept * row_floats});
}

static int32_t first_row(const chain *c, int32_t piece) {
    const int64_t rows = (int64_t)piece * c->next.y.outputs;
    return (int32_t)(PT_HAS_CACHES ? rows / c->pieces : rows);
}

static void run_piece(void *data, size_t task, unsigned worker) {
    chain *c = data;
    const pt_fused_layer *l = &c->next;
    const int32_t image = (int32_t)(task / (size_t)c->pieces),
                  piece = (int32_t)(task % (size_t)c->pieces);
    const int32_t end = first_row(c, piece + 1);
    float *buffer = c->buffers + worker * c->room;
    pt_range held = {0, 0};
#if PT_HAS_THREADS
    leftover *last = worker < RESUMING_WORKERS ? &c->leftovers[worker] : NULL;
    if (last && piece > 0 && last->next_task == task) held = last->held;
#endif
    for (int32_t row = first_row(c, piece); row < end;) {
        const pt_range rows = {row, row + pt_min_i32(c->band, end - row)};
        const pt_range needed = pt_input_range(&l->y, rows);
        float *out = l->out + image * l->out_steps.image + row * l->out_steps.row;
        refill(c, image, buffer, held, needed);
        pt_fused_run_band(NULL, l, &(pt_fused_band){.rows = rows, .in = buffer, .out = out});
        held = needed;
        row = rows.end;
    }
#if PT_HAS_THREADS
    if (last) *last = (leftover){task + 1, held};
#endif
}

/* If the spare scratch has a buffer for each worker, move there and take taller bands. */
static bool plan_buffers(const pt_context *ctx, chain *c) {
    const pt_workspace spare = pt_aligned_spare(ctx);
    const size_t room = spare.bytes / PT_CACHE_LINE_BYTES / pt_workers(ctx) * PT_CACHE_LINE_FLOATS;
    if (room == 0 || room < c->room) return false;
    c->buffers = spare.data;
    c->room = room; /* so that a worker keeps its part from layer to layer */
    while (c->band < pt_min_i32(MOST_ROWS, c->next.y.outputs) &&
           buffer_floats(&c->next, c->band + 1) <= pt_min(room, BAND_FLOATS))
        c->band++;
    return true;
}

static bool is_worth_threads(const chain *c) {
    const float results =
        (float)c->next.images * (float)c->next.y.size * (float)c->next.in_steps.row;
    const float terms =
        (float)c->first.y.kernel * (float)c->first.x.kernel * (float)c->first.depth + NEXT_COST;
    return results * terms >= PT_THREADED_WORK;
}

/* A piece is not much less than a band, unless the workers need that. */
static int32_t count_pieces(const chain *c, int32_t workers) {
    const int32_t rows = c->next.y.outputs;
    const int32_t each = pt_min_i32(pt_divide_up_i32(rows, c->band * workers), WORKER_PIECES);
    return pt_min_i32(each * workers, rows);
}

static void run(pt_context *ctx, chain *c) {
    const int32_t workers = (int32_t)pt_workers(ctx);
    const bool has_buffers = PT_HAS_CACHES && plan_buffers(ctx, c);
    const bool is_threaded = has_buffers && is_worth_threads(c);
    c->pieces = is_threaded && workers > 1 ? count_pieces(c, workers) : 1;
#if PT_HAS_THREADS
    memset(c->leftovers, 0, sizeof c->leftovers);
#endif
    pt_run_tasks(ctx, is_threaded, (size_t)c->next.images * (size_t)c->pieces, run_piece, c);
}

static bool prepare_next(pt_context *ctx, const pt_chained_convolution_args *a,
                         const pt_tensor *between, pt_fused_layer *l) {
    const pt_window_arguments windows = {
        PT_FUSED_WINDOWS, &a->next_kernel_size, &a->next_stride, &a->next_padding, NULL, false};
    const bool is_bare = !a->next_bias && a->next_min.kind == PT_NONE &&
                         a->next_max.kind == PT_NONE && !a->next_activation;
    *l = pt_channelwise_layer(a->next_weight ? PT_MICRO_OF(ctx, channelwise)
                                             : PT_MICRO_OF(ctx, largest),
                              between->sizes[1]);
    pt_require(ctx, a->next_weight || is_bare, &a->next_weight,
               "is needed for a bias, a clamp or an activation");
    if (!pt_fused_images(ctx, l, between, &windows, l->channels, a->out)) return false;
    if (a->next_weight) pt_fused_weights(ctx, l, a->next_weight, &a->layout, &a->features);
    return !pt_failed(ctx);
}

/* This is out of line, so that its tensor and arguments are off the stack while the layers run. */
PT_NOINLINE static bool prepare(pt_context *ctx, const pt_chained_convolution_args *a, chain *c) {
    const pt_epilogue_arguments first = {a->bias, NULL, &a->min, &a->max, &a->activation};
    const pt_epilogue_arguments next = {a->next_bias, NULL, &a->next_min, &a->next_max,
                                        &a->next_activation};
    pt_tensor between = {.dtype = PT_F32,
                         .rank = 4,
                         .flags = PT_RESIZABLE,
                         .capacity = INT32_MAX,
                         .order = {0, 2, 3, 1}};
    if (!pt_expect_rank(ctx, a->input, 4) ||
        !pt_fused_prepare(ctx, &c->first, PT_FUSED_ARGUMENTS(a), &between) ||
        !prepare_next(ctx, a, &between, &c->next))
        return false;
    c->band = pt_min_i32(2, c->next.y.outputs);
    c->room = buffer_floats(&c->next, c->band);
    c->buffers = pt_scratch(ctx, c->room, sizeof(float));
    pt_prepare_epilogue(ctx, &c->first.epilogue, &first, &between, c->next.channels);
    return pt_prepare_epilogue(ctx, &c->next.epilogue, &next, a->out, c->next.channels);
}

void pt_op_chained_convolution(pt_context *ctx, const pt_chained_convolution_args *a) {
    chain c;
    if (prepare(ctx, a, &c)) run(ctx, &c);
}
