/* Cutting a fused layer into tasks, for the caches and for the workers. */
#include "fused.h"
#include "tasks.h"

enum {
    BLOCK_PIXELS = 256, /* of a row, that one panel of weights is used for before the next */
    BAND_FLOATS = 1
        << 15, /* of the input and the output of a band of rows, which should stay in the cache */
    LEAST_ROWS = 8,        /* in a band, so that its edges fill the micro-kernel's tiles */
    SMALL_IMAGE = 64,      /* pixels, up to which edges are much of an image */
    STACKED_IMAGES = 6,    /* that are computed together, if they are small */
    TILE_PIXELS = 6,       /* the height of most of those tiles */
    LOADING_COST = 4,      /* of the weights, in pixels */
    CHANNELWISE_COST = 4,  /* of a term, in dense ones, at stride 1 */
    WORKER_TASKS = 8,      /* so that a faster worker can take a little work from a slower one */
    TASK_WORK = 1 << 19,   /* multiply-accumulates, beside which starting a task costs little */
    TASK_ROWS = 6,         /* with fewer, the tiles at the left and right edges are short */
    TASK_PIXELS = 48,      /* with fewer, too many tiles are short */
    KEPT_WEIGHTS = 1 << 16 /* floats, which stay in the cache from one task to the next */
};

/* A task is a stack of images, a band of their rows, a block of their columns, and a part of the
 * panels of all groups. */
typedef struct plan {
    const pt_fused_layer *layer;
    int32_t stacks, bands, blocks, parts;
    int32_t panels; /* in a group */
    /* A worker starts on a run of neighbouring tasks. That is a band of the image, which its core
     * then has in its cache for the next layer too, or if this is set, a share of the weights. */
    bool shares_weights;
} plan;

/* Cut `total` into `count` even pieces, in whole units but for the last. The task's number is read
 * as digits: this takes off its lowest, and returns that piece. */
static pt_range take_piece(size_t *task, int32_t count, int32_t total, int32_t unit) {
    if (!(PT_HAS_THREADS || PT_HAS_CACHES) || count == 1) return (pt_range){0, total};
    const int64_t index = (int64_t)(*task % (size_t)count), units = pt_divide_up_i32(total, unit);
    const int64_t end = (index + 1) * units / count * unit;
    *task /= (size_t)count;
    return (pt_range){(int32_t)(index * units / count * unit), end < total ? (int32_t)end : total};
}

/* The first channel of a panel, counted over all groups. */
static int32_t first_channel(const plan *p, int32_t panel) {
    return panel / p->panels * p->layer->channels + panel % p->panels * p->layer->panel;
}

static void run_task(void *data, size_t task, unsigned worker) {
    const plan *p = data;
    const pt_fused_layer *l = p->layer;
    const bool is_by_panels = PT_HAS_THREADS && PT_HAS_CACHES && p->shares_weights;
    pt_range panels = take_piece(&task, is_by_panels ? 1 : p->parts, p->panels * l->groups, 1);
    const pt_range columns = take_piece(&task, p->blocks, l->x.outputs, TILE_PIXELS);
    const pt_range rows = take_piece(&task, p->bands, l->y.outputs, 1);
    pt_fused_tile tile = {.image = (int32_t)task, .rows = rows, .columns = columns};
#if PT_HAS_CACHES
    const pt_range images = take_piece(&task, p->stacks, l->images, 1);
    tile.image = images.first;
    tile.more_images = images.end - images.first - 1;
#endif
    if (is_by_panels) panels = take_piece(&task, p->parts, p->panels * l->groups, 1);
    (void)worker;
    for (int32_t panel = panels.first; panel < panels.end; panel++)
        pt_fused_panel(l, &tile, panel / p->panels, panel % p->panels * l->panel);
    if (!PT_WITH_FUSED_ACTIVATIONS || !l->epilogue.activation) return;
    const pt_range channels = {first_channel(p, panels.first), first_channel(p, panels.end)};
    for (int32_t left = pt_tile_images(&tile); left > 0; left--, tile.image++)
        pt_fused_activate(l, &tile, channels);
}

static bool is_pointwise(const pt_window_axis *axis) {
    return axis->kernel == 1 && axis->padding == 0 && axis->size == axis->outputs &&
           (axis->stride == 1 || axis->size == 1);
}

/* Make all rows one long row, if no window spans pixels and each row carries on where the one
 * before ends. */
static void merge_rows(pt_fused_layer *l) {
    if (!is_pointwise(&l->y) || !is_pointwise(&l->x)) return;
    if (l->x.size == 1) {
        l->in_steps.column = l->in_steps.row;
        l->out_steps.column = l->out_steps.row;
    } else if (l->in_steps.row != l->x.size * l->in_steps.column ||
               l->out_steps.row != l->x.size * l->out_steps.column) {
        return;
    }
    l->x = pt_pointwise_axis(l->x.size * l->y.size);
    l->y = pt_pointwise_axis(1);
}

/* Longer rows fill more tiles. So merge the rows, and if that leaves one, take the images as rows
 * and merge again. */
static void merge_axes(pt_fused_layer *l) {
    merge_rows(l);
    if (l->images == 1 || l->y.size != 1 || !is_pointwise(&l->y)) return;
    l->y = pt_pointwise_axis(l->images);
    l->in_steps.row = l->in_steps.image;
    l->out_steps.row = l->out_steps.image;
    l->images = 1;
    merge_rows(l);
}

static void plan_for_caches(const pt_fused_layer *l, plan *p) {
    const int64_t inputs = l->channelwise ? l->channels : l->depth;
    const int64_t row_floats =
        (l->x.size * inputs + (int64_t)l->x.outputs * l->channels) * l->groups;
    const int32_t rows =
        row_floats < BAND_FLOATS / LEAST_ROWS ? (int32_t)(BAND_FLOATS / row_floats) : LEAST_ROWS;
    p->bands = pt_divide_up_i32(l->y.outputs, rows);
    p->blocks = pt_divide_up_i32(l->x.outputs, BLOCK_PIXELS);
    if (!l->channelwise && l->y.outputs * l->x.outputs <= SMALL_IMAGE)
        p->stacks = pt_divide_up_i32(l->images, STACKED_IMAGES);
}

static float count_pixels(const pt_fused_layer *l) {
    return (float)l->images * (float)l->y.outputs * (float)l->x.outputs;
}

/* What all channels of one output pixel cost, in dense multiply-accumulates. */
static float pixel_cost(const pt_fused_layer *l) {
    const float tap_cost = l->channelwise ? CHANNELWISE_COST * (float)l->y.stride : (float)l->depth;
    return (float)l->y.kernel * (float)l->x.kernel * tap_cost * (float)(l->channels * l->groups);
}

static bool is_worth_threads(const pt_fused_layer *l) {
    return (count_pixels(l) + LOADING_COST) * pixel_cost(l) >= PT_THREADED_WORK;
}

/* Workers share out the channels if the pixels are too few, or if the weights outweigh the image
 * and split evenly. */
static bool should_split_channels(const pt_fused_layer *l, const plan *p, int32_t workers) {
    const int64_t channels = (int64_t)l->channels * l->groups;
    const bool is_heavy =
        !l->channelwise && pixel_cost(l) > 4 * count_pixels(l) * (float)(l->depth + channels);
    const bool is_even =
        channels % ((int64_t)workers * l->panel) == 0 || p->panels * l->groups / 6 >= workers;
    return (is_heavy && is_even) || count_pixels(l) < (float)workers * TILE_PIXELS;
}

/* Raise a number of pieces to a multiple of the workers, but not above `most`. */
static int32_t even_out(int32_t pieces, int32_t workers, int32_t most) {
    return pieces + pt_min_i32((workers - pieces % workers) % workers, most - pieces);
}

/* Cut each image into at least so many pieces, and into a multiple of `workers` if that can be. */
static void split_pixels(const pt_fused_layer *l, plan *p, int32_t pieces, int32_t workers) {
    const bool by_rows = l->y.outputs >= workers;
    int32_t *count = by_rows ? &p->bands : &p->blocks;
    const int32_t most = by_rows ? l->y.outputs : pt_divide_up_i32(l->x.outputs, TILE_PIXELS);
    const int32_t wanted =
        pt_min_i32(pt_divide_up_i32(pieces, by_rows ? p->blocks : p->bands), most);
    *count = even_out(wanted > *count ? wanted : *count, workers, most);
}

/* How many tasks each stack of images is worth. */
static int32_t count_tasks(const pt_fused_layer *l, const plan *p, int32_t workers) {
    const float worth = (count_pixels(l) + LOADING_COST) * pixel_cost(l) / TASK_WORK;
    const int32_t most = WORKER_TASKS * workers;
    const int32_t tasks = worth < (float)most ? (int32_t)worth : most;
    return pt_divide_up_i32(tasks > workers ? tasks : workers, p->stacks);
}

/* Each piece of the image reads all weights again, so large weights are cut rather than it. */
static void plan_for_workers(const pt_fused_layer *l, plan *p, int32_t workers) {
    const int32_t tasks = count_tasks(l, p, workers), panels = p->panels * l->groups;
    const bool is_even = p->stacks % workers == 0;
    p->shares_weights = !is_even && should_split_channels(l, p, workers);
    if (p->shares_weights) {
        p->parts = even_out(pt_min_i32(tasks, panels), workers, panels);
        return;
    }
    const bool is_light = l->channelwise || panels == 1 || pixel_cost(l) <= KEPT_WEIGHTS;
    int32_t room = l->y.outputs * l->x.outputs / TASK_PIXELS;
    if (l->y.kernel > 1) room = pt_min_i32(room, l->y.outputs / TASK_ROWS);
    split_pixels(l, p, is_light ? pt_min_i32(tasks, room) : 1, is_even ? 1 : workers);
    p->parts = pt_min_i32(pt_divide_up_i32(tasks, p->bands * p->blocks), panels);
}

void pt_fused_run(pt_context *ctx, pt_fused_layer *l) {
    if (!l->images || !l->channels || !l->y.outputs || !l->x.outputs) return;
    merge_axes(l);
    plan p = {.layer = l,
              .stacks = l->images,
              .bands = 1,
              .blocks = 1,
              .parts = 1,
              .panels = pt_divide_up_i32(l->channels, l->panel)};
    const bool is_threaded = PT_HAS_THREADS && ctx && pt_workers(ctx) > 1 && is_worth_threads(l);
    if (PT_HAS_CACHES) plan_for_caches(l, &p);
    if (is_threaded) plan_for_workers(l, &p, (int32_t)pt_workers(ctx));
    pt_run_tasks(ctx, is_threaded,
                 (size_t)p.stacks * (size_t)p.bands * (size_t)p.blocks * (size_t)p.parts, run_task,
                 &p);
}

void pt_fused_run_band(pt_context *ctx, const pt_fused_layer *layer, const pt_fused_band *band) {
    pt_fused_layer part = *layer;
    pt_keep_outputs(&part.y, band->rows);
    part.images = 1;
    part.in = band->in;
    part.out = band->out;
    part.epilogue.residual = band->residual;
    pt_fused_run(ctx, &part);
}
