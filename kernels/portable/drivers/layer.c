#include "layer.h"

#include "../../micro/counts.h"
#include "layer_panel.h"

enum {
    BLOCK_PIXELS = 256,    /* of a line, that one panel of weights is used for before the next */
    BAND_FLOATS = 1 << 15, /* of the input and the output of a band of lines, which should stay in the cache */
    LEAST_LINES = 8,       /* in a band, so that its edges fill tiles */
    TILE_PIXELS = 6,       /* the height of most tiles */
    LOADING_COST = 4,      /* of the weights, in pixels */
    CHANNELWISE_COST = 4,  /* of a term, in dense ones, at stride 1 */
};

typedef pt_layer_range range;

/* A task is a band of lines, a block of their pixels, and a part of the panels of all groups. */
typedef struct plan {
    const pt_layer *layer;
    int32_t bands, blocks, parts;
    int32_t panels; /* in a group */
} plan;

/* Of a number that is positive. */

/* Apply the activation in the longest contiguous runs that there are. */
static void activate(const pt_layer *l, int32_t image, range lines, range pixels, range channels) {
    const int32_t run = l->out_channel == 1 ? channels.end - channels.first : 1;
    const int32_t joined = l->x.out == run ? pixels.end - pixels.first : 1;
    for (ptrdiff_t y = lines.first; y < lines.end; y++) {
        for (ptrdiff_t x = pixels.first; x < pixels.end; x += joined) {
            float *pixel = l->out + image * l->out_image + y * l->y.out + x * l->x.out;
            for (ptrdiff_t c = channels.first; c < channels.end; c += run)
                pt_activate(&l->epilogue, pixel + c * l->out_channel, (size_t)run * (size_t)joined);
        }
    }
}

/* Take the next digit of a task's number, and give that one of `count` even pieces, in whole units but the last. */
static range piece(size_t *task, int32_t count, int32_t total, int32_t unit) {
    if (!(PT_HAS_THREADS || PT_HAS_CACHES) || count == 1) return (range){0, total};
    const int64_t index = (int64_t)(*task % (size_t)count), units = pt_divide_up_i32(total, unit);
    const int64_t first = index * units / count * unit, end = (index + 1) * units / count * unit;
    *task /= (size_t)count;
    return (range){(int32_t)first, end < total ? (int32_t)end : total};
}

/* The first channel of a panel, counted over all groups. */
static int32_t first_channel(const plan *p, int32_t panel) {
    return panel / p->panels * p->layer->channels + panel % p->panels * p->layer->panel;
}

static void run_task(void *data, size_t task, unsigned worker) {
    const plan *p = data;
    const pt_layer *l = p->layer;
    const range pixels = piece(&task, p->blocks, l->x.outputs, TILE_PIXELS);
    const range lines = piece(&task, p->bands, l->y.outputs, 1);
    const range panels = piece(&task, p->parts, p->panels * l->groups, 1);
    (void)worker;
    for (int32_t panel = panels.first; panel < panels.end; panel++)
        pt_layer_panel(l, (int32_t)task, lines, pixels, panel / p->panels, panel % p->panels * l->panel);
    if (PT_WITH_FUSED_ACTIVATIONS && l->epilogue.activation)
        activate(l, (int32_t)task, lines, pixels,
                 (range){first_channel(p, panels.first), first_channel(p, panels.end)});
}

static bool is_pointwise(const pt_layer_axis *axis) {
    return axis->kernel == 1 && axis->padding == 0 && axis->size == axis->outputs &&
           (axis->stride == 1 || axis->size == 1);
}

/* Make `outer` a part of `inner`, if its steps carry on from there. */
static void merge(pt_layer_axis *outer, pt_layer_axis *inner) {
    if (!is_pointwise(outer) || !is_pointwise(inner)) return;
    if (inner->size == 1)
        *inner = *outer;
    else if (outer->in == inner->size * inner->in && outer->out == inner->size * inner->out)
        *inner = pt_pointwise_axis(inner->size * outer->size, inner->in, inner->out);
    else
        return;
    *outer = pt_pointwise_axis(1, 0, 0);
}

/* Cut the work into pieces that stay in the cache. */
static void cut_for_caches(const pt_layer *l, plan *p) {
    const int64_t inputs = l->channelwise ? l->channels : l->depth;
    const int64_t line = (l->x.size * inputs + (int64_t)l->x.outputs * l->channels) * l->groups;
    p->bands =
        pt_divide_up_i32(l->y.outputs, line < BAND_FLOATS / LEAST_LINES ? (int32_t)(BAND_FLOATS / line) : LEAST_LINES);
    p->blocks = pt_divide_up_i32(l->x.outputs, BLOCK_PIXELS);
}

/* Cut it evenly for the workers, if it is worth it: by channels where the weights outweigh the image. */
static bool cut_for_workers(const pt_layer *l, plan *p, int32_t workers) {
    const int64_t pixels = (int64_t)l->images * l->y.outputs * l->x.outputs,
                  channels = (int64_t)l->channels * l->groups;
    const int32_t panels = p->panels * l->groups;
    const float terms = (float)l->y.kernel * (float)l->x.kernel *
                        (l->channelwise ? CHANNELWISE_COST * (float)l->y.stride : (float)l->depth);
    if (workers == 1 || (float)(pixels + LOADING_COST) * (float)channels * terms < PT_THREADED_WORK) return false;
    const bool is_heavy = !l->channelwise && terms * (float)channels > 4 * (float)pixels * (float)(l->depth + channels);
    const bool is_even = channels % ((int64_t)workers * l->panel) == 0 || panels / 6 >= workers;
    if (l->images % workers == 0) return true;
    if ((is_heavy && is_even) || pixels / TILE_PIXELS < workers) {
        p->parts = pt_min_i32(panels, workers);
    } else if (l->y.outputs >= workers) {
        p->bands += pt_min_i32((workers - p->bands % workers) % workers, l->y.outputs - p->bands);
    } else {
        p->blocks += pt_min_i32((workers - p->blocks % workers) % workers,
                                pt_divide_up_i32(l->x.outputs, TILE_PIXELS) - p->blocks);
    }
    return true;
}

void pt_layer_run(pt_context *ctx, pt_layer *l) {
    if (!l->images || !l->channels || !l->y.outputs || !l->x.outputs) return;
    merge(&l->y, &l->x);
    if (l->y.size == 1 && is_pointwise(&l->y)) {
        l->y = pt_pointwise_axis(l->images, l->in_image, l->out_image);
        l->images = 1;
        merge(&l->y, &l->x);
    }
    plan p = {l, 1, 1, 1, pt_divide_up_i32(l->channels, l->panel)};
    if (PT_HAS_CACHES) cut_for_caches(l, &p);
    const bool threaded = PT_HAS_THREADS && ctx && cut_for_workers(l, &p, (int32_t)pt_workers(ctx));
    const size_t tasks = (size_t)l->images * (size_t)p.bands * (size_t)p.blocks * (size_t)p.parts;
    if (threaded)
        pt_parallel(ctx, tasks, run_task, &p);
    else
        for (size_t task = 0; task < tasks; task++) run_task(&p, task, 0);
}

void pt_layer_keep_lines(pt_layer *l, int32_t image, int32_t first, int32_t count) {
    pt_layer_axis *y = &l->y;
    const int32_t origin = first * y->stride - y->padding,
                  reach = (count - 1) * y->stride + (y->kernel - 1) * y->dilation + 1;
    const int32_t skipped = origin > 0 && origin < y->size ? origin : 0;
    l->images = 1;
    l->in += image * l->in_image + skipped * y->in;
    y->outputs = count;
    y->padding = origin < 0 ? -origin : 0;
    y->size = origin < y->size && reach > y->padding ? pt_min_i32(y->size - skipped, reach - y->padding) : 0;
}
