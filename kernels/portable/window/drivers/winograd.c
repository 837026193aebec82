/* A task transforms the inputs of a block of tiles. Then, for each of its panels, it multiplies
 * them by the weights, point by point, and transforms the products into outputs. */
#include "winograd.h"

#include "../../drivers/tasks.h"

#include <math.h>

enum {
    LEAST_BLOCK = 12, /* tiles that share each load of the weights */
    MOST_BLOCK = 48,
    BLOCK_FLOATS = 1
        << 17, /* of transformed inputs and products, which should stay in the second cache */
    SMALL_WEIGHTS = 1 << 16,  /* floats, up to which fetching them ahead costs more than it saves */
    KEPT_WEIGHTS = 160 << 10, /* floats, which stay in the second cache from block to block */
    SLICE_DEPTH = 32,         /* input channels whose plain weights are transformed at a time */
    WORKER_BLOCKS = 4,        /* so that a faster worker can take a little work from a slower one */
};

typedef struct plan {
    const pt_fused_layer *layer;
    const pt_micro *micro;
    const float *weight;
    bool is_guarded;
    float *scratch;
    size_t room; /* floats for each worker, which so keeps its part from layer to layer */
    size_t tile, points, width;        /* `width` is that of a whole panel */
    size_t across, down, tiles;        /* in a line, in a column, and in all images */
    size_t block, blocks, part, parts; /* tiles and panels in a task */
} plan;

/* The floats from one point's matrix to the next. An odd number of cache lines spreads the points
 * over the cache. */
static size_t point_step(size_t block, size_t channels) {
    return (pt_divide_up(block * channels, PT_CACHE_LINE_FLOATS) | 1) * PT_CACHE_LINE_FLOATS;
}

/* The floats for a block's transformed inputs and its products. */
static size_t block_floats(const plan *p, size_t block) {
    return p->points * (point_step(block, (size_t)p->layer->depth) + point_step(block, p->width));
}

/* Where a task transforms the weights, it also holds a slice of them at one column of points. */
static size_t floats_for(const plan *p, size_t block) {
    const size_t column = (p->tile + 2) * point_step(SLICE_DEPTH, p->width) + PT_WEIGHT_SLACK;
    return block_floats(p, block) + (p->weight ? 0 : column);
}

static size_t count_weights(const plan *p) {
    return p->points * (size_t)p->layer->depth * (size_t)p->layer->channels;
}

static plan start_plan(const pt_fused_layer *l, const pt_winograd *w) {
    const size_t tile = (size_t)w->tile;
    plan p = {.layer = l,
              .weight = w->weight,
              .is_guarded = w->is_guarded,
              .tile = tile,
              .points = (tile + 2) * (tile + 2),
              .width = (size_t)pt_min_i32(l->panel, l->channels),
              .across = pt_divide_up((size_t)l->x.outputs, tile),
              .down = pt_divide_up((size_t)l->y.outputs, tile)};
    p.tiles = p.across * p.down * (size_t)l->images;
    return p;
}

/* A bit for each of `count` coordinates from `first` on that lies in [0, size). */
static unsigned inside(ptrdiff_t first, size_t count, int32_t size) {
    const size_t skipped = first < 0 ? pt_min((size_t)-first, count) : 0;
    const size_t end = first < size ? pt_min((size_t)(size - first), count) : 0;
    return ((1u << end) - 1) & ~((1u << skipped) - 1);
}

/* The kernels take only contiguous channels, so others go one at a time. */
static void transform(pt_winograd_kernel *kernel, pt_winograd_tile *t, size_t channels,
                      ptrdiff_t step, bool is_input) {
    t->channels = step == 1 ? channels : 1;
    for (kernel(t); channels > t->channels; channels--) {
        t->corner += step;
        if (is_input) t->out++;
        if (!is_input) t->in++;
        if (t->bias) t->bias++;
        kernel(t);
    }
}

/* The image and the top left output of a tile. */
typedef struct place {
    ptrdiff_t image, y, x;
} place;

static place place_of(const plan *p, size_t tile) {
    const size_t line = tile / p->across;
    return (place){(ptrdiff_t)(line / p->down), (ptrdiff_t)(line % p->down * p->tile),
                   (ptrdiff_t)(tile % p->across * p->tile)};
}

static void advance(const plan *p, place *at) {
    at->x += (ptrdiff_t)p->tile;
    if (at->x < p->layer->x.outputs) return;
    *at = (place){at->image, at->y + (ptrdiff_t)p->tile, 0};
    if (at->y >= p->layer->y.outputs) *at = (place){at->image + 1, 0, 0};
}

static void transform_inputs(const plan *p, place at, size_t count, float *inputs) {
    const pt_fused_layer *l = p->layer;
    pt_winograd_tile t = {
        .size = p->tile, .in = l->in, .line = l->in_steps.row, .pixel = l->in_steps.column};
    t.point = (ptrdiff_t)point_step(p->block, (size_t)l->depth);
    for (size_t i = 0; i < count; i++, advance(p, &at)) {
        const ptrdiff_t y = at.y - l->y.padding, x = at.x - l->x.padding;
        t.rows = inside(y, p->tile + 2, l->y.size);
        t.columns = inside(x, p->tile + 2, l->x.size);
        t.corner =
            t.rows && t.columns ? at.image * l->in_steps.image + y * t.line + x * t.pixel : 0;
        t.out = inputs + i * (size_t)l->depth;
        transform(PT_MICRO(p->micro, winograd_input), &t, (size_t)l->depth, l->in_steps.channel,
                  true);
    }
}

/* Compute some rows of a tile by the plain sums, for the panel that starts at channel `first`. */
static void sum_directly(const plan *p, place at, unsigned rows, size_t first) {
    const pt_fused_layer *l = p->layer;
    const size_t columns = pt_min(p->tile, (size_t)(l->x.outputs - at.x));
    pt_fused_tile tile = {.image = (int32_t)at.image,
                          .columns = {(int32_t)at.x, (int32_t)at.x + (int32_t)columns}};
    for (int32_t row = (int32_t)at.y; rows; row++, rows >>= 1) {
        tile.rows = (pt_range){row, row + 1};
        if (rows & 1) pt_fused_panel(l, &tile, 0, (int32_t)first);
    }
}

static void transform_outputs(const plan *p, place at, size_t count, float *products, size_t first,
                              size_t width) {
    const pt_fused_layer *l = p->layer;
    const pt_epilogue *e = &l->epilogue;
    pt_winograd_tile t = {.size = p->tile,
                          .line = l->out_steps.row,
                          .pixel = l->out_steps.column,
                          .point = (ptrdiff_t)point_step(p->block, p->width),
                          .residual = e->residual,
                          .low = e->low,
                          .high = e->high};
    for (size_t i = 0; i < count; i++, advance(p, &at)) {
        t.rows = inside(at.y, p->tile, l->y.outputs);
        t.columns = inside(at.x, p->tile, l->x.outputs);
        t.channels = width;
        t.in = t.out = products + i * width;
        const unsigned doubtful = PT_MICRO(p->micro, winograd_sums)(&t);
        if (doubtful && p->is_guarded) {
            sum_directly(p, at, doubtful, first);
            t.rows &=
                ~doubtful; /* each output is written once, since it may lie over its residual */
        }
        t.out = l->out;
        t.corner = at.image * l->out_steps.image + at.y * t.line + at.x * t.pixel +
                   (ptrdiff_t)first * l->out_steps.channel;
        t.bias = e->bias ? e->bias + first : NULL;
        transform(PT_MICRO(p->micro, winograd_output), &t, width, l->out_steps.channel, false);
    }
}

/* The product of a block and a panel at one point, but for where they lie. */
static pt_region product_of(const plan *p, size_t count, size_t terms, size_t width) {
    return (pt_region){.lines = 1,
                       .pixels = count,
                       .channels = width,
                       .in_pixel = p->layer->depth,
                       .out_pixel = (ptrdiff_t)width,
                       .terms = {{.count = 1}, {.count = 1}, {terms, 1, (ptrdiff_t)width}},
                       .low = -INFINITY,
                       .high = INFINITY};
}

static void multiply(const plan *p, size_t count, const float *inputs, float *products,
                     size_t first, size_t width) {
    const size_t depth = (size_t)p->layer->depth, all = count_weights(p);
    pt_region r = product_of(p, count, depth, width);
    for (size_t point = 0; point < p->points; point++) {
        const size_t start = (first * p->points + point * width) * depth,
                     next = (start + width * depth) % all;
        pt_upcoming upcoming = pt_upcoming_weights(
            p->weight + next, pt_min(width * depth, all - next) * sizeof(float), count, depth);
        r.upcoming = all > SMALL_WEIGHTS ? &upcoming : NULL;
        r.weight = p->weight + start;
        r.in = inputs + point * point_step(p->block, depth);
        r.out = products + point * point_step(p->block, p->width);
        PT_MICRO(p->micro, dense)(&r);
    }
}

/* The same from the plain weights, a slice of the input channels at a time. Meanwhile the cache
 * fetches the nine taps of the next slice. */
static void multiply_plain(const plan *p, size_t count, float *inputs, float *products,
                           size_t first, size_t width) {
    const size_t depth = (size_t)p->layer->depth, span = p->tile + 2;
    pt_winograd_kernels kernels = {.size = p->tile,
                                   .out = inputs + block_floats(p, p->block),
                                   .tap = depth * width,
                                   .point = point_step(SLICE_DEPTH, p->width)};
    for (size_t term = 0; term < depth; term += SLICE_DEPTH) {
        const size_t terms = pt_min(SLICE_DEPTH, depth - term);
        pt_region r = product_of(p, count, terms, width);
        kernels.count = terms * width;
        kernels.weight = p->layer->weight + first * 9 * depth + term * width;
        for (size_t point = 0; point < p->points; point++) {
            kernels.column = point / span;
            if (point % span == 0) PT_MICRO(p->micro, winograd_weights)(&kernels);
            const float *const next = kernels.weight + point % 9 * kernels.tap + kernels.count;
            pt_upcoming upcoming =
                pt_upcoming_weights(next, kernels.count * sizeof(float), count, terms);
            r.upcoming = point < 9 ? &upcoming : NULL;
            r.weight = kernels.out + point % span * kernels.point;
            r.in = inputs + point * point_step(p->block, depth) + term;
            r.out = products + point * point_step(p->block, p->width);
            r.residual = term ? r.out : NULL;
            PT_MICRO(p->micro, dense)(&r);
        }
    }
}

/* Tiles that lie side by side are activated together. */
static void activate(const plan *p, size_t tile, size_t count, pt_range channels) {
    const pt_fused_layer *l = p->layer;
    const int32_t size = (int32_t)p->tile;
    for (size_t run; count > 0; tile += run, count -= run) {
        const place at = place_of(p, tile);
        run = pt_min(count, p->across - tile % p->across);
        const int32_t y = (int32_t)at.y, x = (int32_t)at.x;
        const pt_fused_tile pixels = {
            .image = (int32_t)at.image,
            .rows = {y, y + pt_min_i32(size, l->y.outputs - y)},
            .columns = {x, x + pt_min_i32((int32_t)run * size, l->x.outputs - x)}};
        pt_fused_activate(l, &pixels, channels);
    }
}

static void run_task(void *data, size_t task, unsigned worker) {
    const plan *p = data;
    const size_t channels = (size_t)p->layer->channels, tile = task / p->parts * p->block;
    const size_t count = pt_min(p->block, p->tiles - tile),
                 start = task % p->parts * p->part * p->width;
    const place at = place_of(p, tile);
    float *inputs = p->scratch + worker * p->room;
    float *products = inputs + p->points * point_step(p->block, (size_t)p->layer->depth);
    transform_inputs(p, at, count, inputs);
    const size_t end = pt_min(start + p->part * p->width, channels);
    for (size_t first = start; first < end; first += p->width) {
        const size_t width = pt_min(p->width, channels - first);
        if (p->weight)
            multiply(p, count, inputs, products, first, width);
        else
            multiply_plain(p, count, inputs, products, first, width);
        transform_outputs(p, at, count, products, first, width);
    }
    if (PT_WITH_FUSED_ACTIVATIONS && p->layer->epilogue.activation)
        activate(p, tile, count, (pt_range){(int32_t)start, (int32_t)end});
}

void pt_winograd_scratch(pt_context *ctx, const pt_fused_layer *layer, pt_winograd *w) {
    const plan p = start_plan(layer, w);
    w->scratch_count = floats_for(&p, pt_min(p.tiles, LEAST_BLOCK));
    w->scratch = pt_scratch(ctx, w->scratch_count, sizeof(float));
}

static bool is_worth_threads(const plan *p) {
    return (float)p->tiles * (float)p->points * (float)p->layer->depth *
               (float)p->layer->channels >=
           PT_THREADED_WORK;
}

/* Share out the scratch, and return among how many workers. */
static size_t plan_workers(const pt_context *ctx, const pt_winograd *w, plan *p) {
    const pt_workspace space = pt_larger_scratch(ctx, w->scratch, w->scratch_count * sizeof(float));
    const size_t floats = space.bytes / sizeof(float);
    const size_t workers =
        is_worth_threads(p) && floats / pt_workers(ctx) >= w->scratch_count ? pt_workers(ctx) : 1;
    p->scratch = space.data;
    p->room = floats / workers / PT_CACHE_LINE_FLOATS * PT_CACHE_LINE_FLOATS;
    return workers;
}

/* Take even blocks of as many tiles as fit. If they are too few for the workers, split the panels
 * too. */
static void plan_blocks(plan *p, size_t workers) {
    const size_t panels = pt_divide_up((size_t)p->layer->channels, p->width);
    size_t most = MOST_BLOCK;
    while (most > LEAST_BLOCK && (floats_for(p, most) > p->room ||
                                  block_floats(p, most) > (size_t)BLOCK_FLOATS << (panels > 1)))
        most -= 6;
    if (workers > 1 && p->weight && count_weights(p) <= KEPT_WEIGHTS)
        while (most > LEAST_BLOCK && p->tiles < most * workers * WORKER_BLOCKS) most -= 6;
    size_t blocks = pt_divide_up(p->tiles, most);
    if (blocks > 1 || panels < workers) blocks = pt_divide_up(blocks, workers) * workers;
    p->block = pt_divide_up(p->tiles, blocks);
    p->blocks = pt_divide_up(p->tiles, p->block);
    p->part = pt_divide_up(panels, pt_divide_up(workers, p->blocks));
    p->parts = pt_divide_up(panels, p->part);
}

void pt_winograd_run(pt_context *ctx, const pt_fused_layer *l, const pt_winograd *w) {
    plan p = start_plan(l, w);
    if (p.tiles == 0 || l->channels == 0) return;
    p.micro = pt_micro_for(ctx);
    const size_t workers = plan_workers(ctx, w, &p);
    plan_blocks(&p, workers);
    pt_run_tasks(ctx, workers > 1, p.blocks * p.parts, run_task, &p);
}
