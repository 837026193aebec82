/* The tiles of an int8 or int16 convolution or matrix product. */
#include "../../drivers/tasks.h"
#include "int8_im2col.h"

enum {
    SMALL_SCRATCH = 3072, /* a tile grows to this many bytes even when no scratch is spare */
    MOST_PIXELS =
        128, /* in a tile on every target, since the scratch that a layer asks for depends on it */
    WORK_PER_THREAD = 1 << 20, /* multiply-accumulates */
    LEAST_COST =
        64 /* of an output, in those, since it must be requantized however short its sum is */
};

/* A task is one tile of an image's pixels, and one share of each group's channels. A worker's
 * scratch holds the multiplication's work, the tile's sums, its panel of windows, and its results
 * if they cannot be stored directly. */
typedef struct plan {
    const pt_int8_gemm *gemm;
    size_t images, pixels; /* a layer with no windows counts as one image */
    pt_steps steps;        /* of an input that has windows */
    size_t chunk;          /* output channels that are multiplied at a time */
    bool has_panel;        /* or else the input is multiplied where it lies */
    bool writes_rows;      /* the output and the residual are row-major matrices */
    size_t window_bytes;   /* of a row of the panel */
    size_t work_bytes, pixel_bytes, least_bytes;
    uint8_t *scratch;
    size_t workers, worker_bytes;
    size_t tile_pixels, tiles; /* `tiles` are those of an image */
    size_t share, shares;
} plan;

/* Whether the tensor lies as a row-major matrix of pixels by channels. */
static bool is_matrix(const pt_tensor *tensor, int dim) {
    size_t step = (size_t)tensor->sizes[dim];
    if (step > 1 && tensor->strides[dim] != 1) return false;
    for (int at = tensor->rank - 1; at >= 0; at--) {
        if (at == dim || tensor->sizes[at] == 1) continue;
        if ((size_t)tensor->strides[at] != step) return false;
        step *= (size_t)tensor->sizes[at];
    }
    return true;
}

static int8_t *element(const pt_tensor *tensor, int dim, size_t pixel, size_t channel) {
    size_t offset = channel * (size_t)tensor->strides[dim];
    for (int at = tensor->rank - 1; at >= 0; at--) {
        if (at == dim) continue;
        offset += pixel % (size_t)tensor->sizes[at] * (size_t)tensor->strides[at];
        pixel /= (size_t)tensor->sizes[at];
    }
    return (int8_t *)tensor->data + pt_bytes_of(offset, tensor->dtype == PT_I16);
}

static void copy_element(int8_t *to, const int8_t *from, bool is_int16) {
    to[0] = from[0];
    if (is_int16) to[1] = from[1];
}

static size_t input_channels(const pt_int8_gemm *g) {
    return (size_t)g->layer.input->sizes[g->layer.dim];
}

/* Fill the panel of a layer that has no windows. */
PT_NOINLINE static void copy_pixels(const plan *p, size_t first, size_t count, int8_t *panel) {
    const pt_int8_gemm *g = p->gemm;
    const pt_tensor *input = g->layer.input;
    const bool is_int16 = g->layer.reads_int16;
    const size_t channels = input_channels(g), bytes = pt_bytes_of(channels, is_int16);
    if (is_matrix(input, g->layer.dim)) {
        const pt_i8_loop loops[] = {{1, 0, 0}, {count, p->window_bytes, bytes}};
        PT_MICRO(g->micro, copy_i8)(panel, (const int8_t *)input->data + first * bytes, bytes,
                                    loops);
        return;
    }
    for (size_t row = 0; row < count; row++)
        for (size_t channel = 0; channel < channels; channel++)
            copy_element(panel + row * p->window_bytes + pt_bytes_of(channel, is_int16),
                         element(input, g->layer.dim, first + row, channel), is_int16);
}

static bool can_read_overlaps(const pt_int8_gemm *g, const pt_im2col *s) {
    return PT_HAS_LARGE_STACK && !g->layer.reads_int16 && g->layout->id == PT_LAYOUT_16X4 &&
           PT_MICRO(g->micro, convolve_i8) && s->x->dilation == 1 &&
           (size_t)s->x->kernel * s->channels % g->layout->group == 0;
}

/* Copy the rows under these windows in place of the windows, unless they are more to copy. */
static bool copy_overlaps(const pt_im2col *s, const int8_t *image, size_t first, size_t count,
                          pt_i8_overlaps *overlaps) {
    const size_t width = (size_t)s->x->outputs, top = first / width;
    const size_t rows =
        (size_t)pt_window_extent(s->y, (int32_t)((first + count - 1) / width - top + 1));
    const size_t row_bytes = (size_t)pt_window_extent(s->x, s->x->outputs) * s->channels;
    if (row_bytes > count * s->panel_window / rows) return false;
    pt_im2col_rows(s, image, top * (size_t)s->y->stride, rows, overlaps->band);

    const size_t across = (size_t)s->x->stride * s->channels,
                 down = (size_t)s->y->stride * row_bytes;
    size_t column = first % width;
    for (size_t at = 0, row_start = 0; at < count; row_start += down) {
        const size_t end = pt_min(at + width - column, count);
        for (uint32_t start = (uint32_t)(row_start + column * across); at < end;
             start += (uint32_t)across)
            overlaps->starts[at++] = start;
        column = 0;
    }
    overlaps->runs = (size_t)s->y->kernel;
    overlaps->run_step = (size_t)s->y->dilation * row_bytes;
    overlaps->signed_bytes = rows * row_bytes;
    return true;
}

/* Fill the panel, which is `overlaps->band`, for one group. Returns whether it holds overlapping
 * windows. */
static bool copy_windows(const plan *p, size_t image, size_t group, size_t first, size_t count,
                         pt_i8_overlaps *overlaps) {
    const pt_int8_gemm *g = p->gemm;
    const pt_int8_layer *l = &g->layer;
    const size_t bytes = pt_bytes_of(input_channels(g) / g->groups, l->reads_int16);
    const pt_im2col source = {g->micro, l, &l->y, &l->x, &p->steps, bytes, p->window_bytes, bytes};
    const int8_t *from = (const int8_t *)l->input->data + image * (size_t)p->steps.image +
                         group * bytes * (size_t)p->steps.channel;
    if (can_read_overlaps(g, &source) && copy_overlaps(&source, from, first, count, overlaps))
        return true;
    pt_im2col_windows(&source, from, first, count, overlaps->band);
    return false;
}

/* Requantize into `held`, and from there add the residual, or scatter to an output that is no
 * matrix. */
PT_NOINLINE static void store_indirectly(const plan *p, pt_i8_sums *block,
                                         const pt_i8_scaling *scaling, size_t pixel, size_t channel,
                                         int8_t *held) {
    const pt_int8_gemm *g = p->gemm;
    const size_t count = block->rows * block->columns;
    const bool is_int16 = g->layer.writes_int16;
    const size_t row_bytes = pt_bytes_of(block->columns, is_int16);
    const size_t run = !p->writes_rows ? 1 : row_bytes == block->out_row ? count : block->columns;
    block->out = held;
    block->out_row = row_bytes;
    g->layer.format.requantize(block, scaling);
    for (size_t at = 0; at < count; at += run) {
        const size_t row = pixel + at / block->columns, column = channel + at % block->columns;
        int8_t *out = element(g->layer.out, g->layer.dim, row, column);
        const int8_t *result = held + pt_bytes_of(at, is_int16);
        if (g->residual)
            g->layer.format.add(run, out, result, element(g->residual, g->layer.dim, row, column),
                                &g->addition);
        else
            copy_element(out, result, is_int16);
    }
}

static int8_t *panel_of(const plan *p, size_t worker) {
    return (int8_t *)p->scratch + worker * p->worker_bytes + p->work_bytes +
           p->tile_pixels * p->chunk * sizeof(int32_t);
}

static void run_tile(void *data, size_t task, unsigned worker) {
    const plan *p = data;
    const pt_int8_gemm *g = p->gemm;
    const size_t tile = task / p->shares, image = tile / p->tiles;
    const size_t first = tile % p->tiles * p->tile_pixels, pixel = image * p->pixels + first;
    const size_t start = task % p->shares * p->share, end = pt_min(start + p->share, g->channels);
    const size_t out_row = pt_bytes_of(g->groups * g->channels, g->layer.writes_int16);
    uint8_t *work = p->scratch + worker * p->worker_bytes;
    int8_t *panel = panel_of(p, worker);
    int8_t *held = panel + (p->has_panel ? p->tile_pixels * p->window_bytes : 0);
    pt_i8_product product = {
        .layout = g->layout,
        .rows = pt_min(p->tile_pixels, p->pixels - first),
        .depth = g->depth,
        .a = p->has_panel ? panel : (const int8_t *)g->layer.input->data + pixel * p->window_bytes,
        .sums = (void *)(work + p->work_bytes),
        .work = work};
    for (size_t group = 0; group < g->groups; group++) {
        uint32_t starts[PT_HAS_LARGE_STACK ? MOST_PIXELS : 1];
        pt_i8_overlaps overlaps = {.band = panel, .starts = starts};
        bool is_overlapping = false;
        if (pt_has_windows(&g->layer))
            is_overlapping = copy_windows(p, image, group, first, product.rows, &overlaps);
        else if (p->has_panel)
            copy_pixels(p, pixel, product.rows, panel);
        for (size_t at = start; at < end; at += p->chunk) {
            const size_t channel = group * g->channels + at;
            const size_t columns = pt_min(p->chunk, end - at);
            pt_i8_scaling scaling = g->layer.scaling;
            product.columns = pt_round_up(columns, g->layout->block);
            g->multiply(g, group, at, &product, is_overlapping ? &overlaps : NULL, &scaling);
            overlaps.signed_bytes = 0; /* the first chunk has made them unsigned */

            int8_t *out = (int8_t *)g->layer.out->data + pixel * out_row +
                          pt_bytes_of(channel, g->layer.writes_int16);
            pt_i8_sums block = {product.rows, columns, product.sums, out, product.columns, out_row};
            if (p->writes_rows && !g->residual)
                g->layer.format.requantize(&block, &scaling);
            else
                store_indirectly(p, &block, &scaling, pixel, channel, held);
        }
    }
}

/* Decide what each pixel of a tile keeps in scratch. The size must serve any call that this one
 * stands for when it only prepares: one that runs in place, and one with smaller dynamic shapes,
 * which may lie otherwise. */
static void plan_buffers(const pt_context *ctx, const pt_int8_gemm *g, plan *p) {
    const pt_int8_layer *l = &g->layer;
    const bool is_dynamic = (l->input->flags | l->out->flags) & PT_RESIZABLE;
    const bool reads_rows =
        !pt_has_windows(l) && input_channels(g) == g->depth && is_matrix(l->input, l->dim);
    p->chunk = pt_min(pt_round_up(g->channels, g->layout->block), PT_INT8_CHUNK);
    /* In place, one chunk's results would overwrite what the next has yet to read. */
    const bool may_clobber = input_channels(g) == g->channels && g->channels > p->chunk;
    p->has_panel =
        !reads_rows || (may_clobber && (ctx->preparing || l->input->data == l->out->data));
    p->writes_rows = is_matrix(l->out, l->dim) && (!g->residual || is_matrix(g->residual, l->dim));
    p->window_bytes = pt_bytes_of(g->depth, l->reads_int16);
    p->pixel_bytes = p->chunk * sizeof(int32_t);
    if (!reads_rows || may_clobber || is_dynamic) p->pixel_bytes += p->window_bytes;
    if (!p->writes_rows || g->residual || is_dynamic)
        p->pixel_bytes += pt_bytes_of(p->chunk, l->writes_int16);
}

/* The least scratch is the work and one micro-kernel's tile, and a small layer asks for enough to
 * take larger ones, as far as that is little beside its output. */
static void plan_scratch(const pt_int8_gemm *g, plan *p) {
    const pt_i8_layout *layout = g->layout;
    const size_t work =
        g->work + (p->pixels > 1 || layout->input_offset ? layout->work * g->depth : 0);
    p->work_bytes = pt_round_up(work, layout->input_offset ? PT_CACHE_LINE_BYTES : PT_ALIGNMENT);
    const size_t small = pt_min(SMALL_SCRATCH, pt_numel(g->layer.out) / 2);
    const size_t wanted =
        pt_max(layout->rows * p->pixel_bytes, small - pt_min(p->work_bytes, small));
    p->least_bytes =
        p->work_bytes + pt_min(wanted, pt_min(p->pixels, MOST_PIXELS) * p->pixel_bytes);
}

static bool is_worth_threads(const pt_int8_gemm *g, size_t workers) {
    return (uint64_t)pt_numel(g->layer.out) * pt_max(g->depth, LEAST_COST) >=
           (uint64_t)WORK_PER_THREAD * workers;
}

/* Share out the scratch among as many workers as the work and the room allow. */
static void plan_workers(const pt_context *ctx, pt_workspace space, plan *p) {
    const bool can_align = PT_HAS_CACHES && space.bytes >= p->least_bytes + PT_CACHE_LINE_BYTES;
    const size_t skipped = can_align ? (0 - (uintptr_t)space.data) % PT_CACHE_LINE_BYTES : 0;
    const size_t room = space.bytes - skipped, workers = pt_workers(ctx);
    const bool is_threaded = workers > 1 && is_worth_threads(p->gemm, workers) &&
                             room / workers >= p->least_bytes + PT_ALIGNMENT;
    p->scratch = (uint8_t *)space.data + skipped;
    p->workers = is_threaded ? workers : 1;
    p->worker_bytes = room / p->workers / PT_ALIGNMENT * PT_ALIGNMENT;
}

/* Take the largest tiles that fit. If they are too few for the workers, split the channels too. */
static void plan_tiles(const pt_int8_gemm *g, plan *p) {
    const size_t fitting = pt_min((p->worker_bytes - p->work_bytes) / p->pixel_bytes, MOST_PIXELS);
    p->tile_pixels = fitting >= p->pixels ? p->pixels : fitting / g->layout->rows * g->layout->rows;
    p->tiles = pt_divide_up(p->pixels, p->tile_pixels);
    const bool splits =
        p->images * p->tiles < p->workers && g->layer.input->data != g->layer.out->data;
    p->share =
        splits ? pt_round_up(pt_divide_up(g->channels, p->workers), PT_INT8_CHUNK) : g->channels;
    p->shares = pt_divide_up(g->channels, p->share);
}

/* No copy writes the terms that only round the depth up, so each panel starts as zeros. */
static void clear_panels(const pt_int8_gemm *g, const plan *p) {
    const size_t terms = pt_count_taps(&g->layer) * (input_channels(g) / g->groups);
    for (size_t worker = 0; worker < p->workers && terms < g->depth; worker++)
        g->layer.format.fill(panel_of(p, worker), 0, p->tile_pixels * p->window_bytes);
}

void pt_run_gemm_tiles(pt_context *ctx, pt_int8_gemm *g) {
    pt_require(ctx, g->depth < 1 << 24, g->layer.input, "gives sums of 2^24 terms or more");
    const size_t outputs = pt_failed(ctx) ? 0 : pt_numel(g->layer.out);
    if (outputs == 0) return;
    plan p;
    p.gemm = g;
    p.images = pt_has_windows(&g->layer) ? (size_t)g->layer.out->sizes[0] : 1;
    p.pixels = outputs / (p.images * g->groups * g->channels);
    plan_buffers(ctx, g, &p);
    plan_scratch(g, &p);
    const pt_workspace space = pt_borrow_scratch(ctx, p.least_bytes);
    if (!pt_ready(ctx)) return;

    g->micro = pt_micro_for(ctx);
    if (pt_has_windows(&g->layer)) p.steps = pt_byte_steps(&g->layer, g->layer.input);
    plan_workers(ctx, space, &p);
    plan_tiles(g, &p);
    clear_panels(g, &p);
    pt_run_tasks(ctx, p.workers > 1, p.images * p.tiles * p.shares, run_tile, &p);
}

void pt_int8_run_gemm(pt_context *ctx, pt_int8_gemm *g) {
    g->layer.format.fill = PT_MICRO_OF(ctx, fill_i8);
    g->layer.format.requantize = PT_MICRO_OF(ctx, requantize);
    g->layer.format.add = PT_MICRO_OF(ctx, add_i8);
    pt_run_gemm_tiles(ctx, g);
}
