/* The tiles of an int8 layer. */
#include "int8_layer.h"

#include "../../../micro/counts.h"

enum {
    SMALL_SCRATCH = 3072, /* a tile grows to this many bytes even when no scratch is spare */
    MOST_ROWS = 128,      /* on every target, since the scratch that a layer asks for depends on it */
    WORK_PER_THREAD = 1 << 20
};

typedef struct plan {
    const pt_int8_layer *layer;
    size_t pixels, rows, tiles; /* in an image, in a tile, and tiles in an image */
    size_t chunk, share;        /* output channels at a time, and in a task */
    size_t shares;
    bool gathers, writes_rows;
    uint8_t *scratch;
    size_t worker_bytes;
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
    return (int8_t *)tensor->data + offset;
}

/* Copy pixels that have no windows. */
PT_NOINLINE static void gather_pixels(const pt_int8_layer *l, size_t first, size_t count, int8_t *panel) {
    const size_t channels = (size_t)l->input->sizes[l->dim];
    if (!is_matrix(l->input, l->dim)) {
        for (size_t row = 0; row < count; row++)
            for (size_t at = 0; at < channels; at++)
                panel[row * l->depth + at] = *element(l->input, l->dim, first + row, at);
        return;
    }
    const pt_i8_loop loops[] = {{1, 0, 0}, {count, l->depth, channels}};
    PT_MICRO(l->micro, copy_i8)(panel, (const int8_t *)l->input->data + first * channels, channels, loops);
}

static const int8_t *group_of(const pt_int8_layer *l, size_t image, size_t group) {
    const size_t offset = image * (size_t)l->input->strides[0] + group * l->windows.channels * l->windows.channel_step;
    return (const int8_t *)l->input->data + offset;
}

/* Where the micro-kernels can read windows that overlap, and the rows under these are less to copy, copy those. */
static bool gather_band(const pt_int8_layer *l, const int8_t *image, size_t first, size_t count, uint32_t *starts,
                        pt_i8_overlaps *overlaps) {
    const pt_i8_windows *const w = &l->windows;
    if (l->layout->id != PT_LAYOUT_16X4 || !l->micro->convolve_i8 || w->x.dilation != 1 ||
        (size_t)w->x.kernel * w->channels % 4)
        return false;
    const size_t top = first / w->width, rows = pt_int8_span(&w->y, (first + count - 1) / w->width - top + 1);
    const size_t row_bytes = pt_int8_span(&w->x, w->width) * w->channels;
    if (row_bytes > count * l->depth / rows) return false;
    pt_int8_gather_rows(l->micro, w, image, top * (size_t)w->y.stride, rows, overlaps->band);
    const uint32_t across = (uint32_t)((size_t)w->x.stride * w->channels),
                   down = (uint32_t)((size_t)w->y.stride * row_bytes);
    uint32_t row = 0, column = (uint32_t)(first % w->width);
    for (size_t at = 0; at < count; column = 0, row += down) {
        const size_t end = pt_min(at + w->width - column, count);
        for (uint32_t start = row + column * across; at < end; at++, start += across) starts[at] = start;
    }
    *overlaps = (pt_i8_overlaps){overlaps->band, starts, (size_t)w->y.kernel, (size_t)w->y.dilation * row_bytes,
                                 rows * row_bytes};
    return true;
}

/* Requantize into `held`, and from there add the residual or scatter. */
PT_NOINLINE static void store_held(const plan *p, pt_i8_sums *block, const pt_i8_scaling *scaling, size_t pixel,
                                   size_t channel, int8_t *held) {
    const pt_int8_layer *const l = p->layer;
    const size_t width = block->out_row, count = block->rows * block->columns;
    const size_t run = !p->writes_rows ? 1 : block->columns == width ? count : block->columns;
    block->out = held, block->out_row = block->columns;
    PT_MICRO(l->micro, requantize)(block, scaling);
    for (size_t at = 0; at < count; at += run) {
        const size_t row = pixel + at / block->columns, column = channel + at % block->columns;
        int8_t *const out = element(l->out, l->dim, row, column);
        if (!l->residual)
            *out = held[at];
        else
            PT_MICRO(l->micro, add_i8)(run, out, held + at, element(l->residual, l->dim, row, column), &l->addition);
    }
}

static void run_tile(void *data, size_t index, unsigned worker) {
    const plan *const p = data;
    const pt_int8_layer *const l = p->layer;
    const size_t tile = index / p->shares, start = index % p->shares * p->share;
    const size_t image = tile / p->tiles, first = tile % p->tiles * p->rows, pixel = image * p->pixels + first;
    const size_t width = l->groups * l->channels, end = pt_min(start + p->share, l->channels);
    pt_i8_product product = {.layout = l->layout, .rows = pt_min(p->rows, p->pixels - first), .depth = l->depth};
    product.work = p->scratch + worker * p->worker_bytes;
    product.sums = (void *)((uint8_t *)product.work + l->work);
    int8_t *const panel = (int8_t *)(product.sums + p->rows * p->chunk);
    int8_t *const held = panel + (p->gathers ? p->rows * l->depth : 0);
    product.a = p->gathers ? panel : (const int8_t *)l->input->data + pixel * l->depth;
    for (size_t group = 0; group < l->groups; group++) {
        uint32_t starts[PT_HAS_LARGE_STACK ? MOST_ROWS : 1];
        pt_i8_overlaps overlaps = {.band = panel};
        if (l->windows.width) {
            const int8_t *const from = group_of(l, image, group);
            if (!PT_HAS_LARGE_STACK || !gather_band(l, from, first, product.rows, starts, &overlaps))
                pt_int8_gather(l->micro, &l->windows, from, first, product.rows, panel);
        } else if (p->gathers) {
            gather_pixels(l, pixel, product.rows, panel);
        }
        for (size_t at = start; at < end; at += p->chunk) {
            const size_t channel = group * l->channels + at;
            pt_i8_sums block = {product.rows, pt_min(p->chunk, end - at), product.sums, NULL, 0, width};
            pt_i8_scaling scaling = l->scaling;
            block.sums_row = product.columns = pt_round_up(block.columns, l->layout->block);
            l->sum(l, group, at, &product, PT_HAS_LARGE_STACK && overlaps.starts ? &overlaps : NULL, &scaling);
            overlaps.unlifted = 0;
            block.out = (int8_t *)l->out->data + pixel * width + channel;
            if (p->writes_rows && !l->residual)
                PT_MICRO(l->micro, requantize)(&block, &scaling);
            else
                store_held(p, &block, &scaling, pixel, channel, held);
        }
    }
}

/* No gather writes the terms that only round the depth up, so each panel starts as zeros. */
static void clear_tails(const plan *p, size_t workers) {
    const pt_int8_layer *const l = p->layer;
    const size_t taps = l->windows.width ? (size_t)l->windows.y.kernel * (size_t)l->windows.x.kernel : 1;
    const size_t terms = taps * ((size_t)l->input->sizes[l->dim] / l->groups);
    for (size_t worker = 0; worker < workers && terms < l->depth; worker++) {
        uint8_t *const panel = p->scratch + worker * p->worker_bytes + l->work + p->rows * p->chunk * sizeof(int32_t);
        PT_MICRO(l->micro, fill_i8)((int8_t *)panel, 0, p->rows * l->depth);
    }
}

void pt_int8_run(pt_context *ctx, pt_int8_layer *layer) {
    const pt_int8_layer *const l = layer;
    const pt_tensor *const input = l->input, *const out = l->out;
    if (!pt_require(ctx, l->depth < 1 << 24, input, "gives sums of 2^24 terms or more") || pt_failed(ctx)) return;
    const size_t channels = (size_t)input->sizes[l->dim], images = l->windows.width ? (size_t)out->sizes[0] : 1;
    const size_t outputs = pt_numel(out), tile = l->layout->rows;
    if (!outputs) return;
    const bool is_dynamic = (input->flags | out->flags) & PT_DYNAMIC;
    plan p = {.layer = l, .pixels = outputs / (images * l->groups * l->channels), .share = l->channels, .shares = 1};
    p.chunk = pt_min(pt_round_up(l->channels, l->layout->block), PT_INT8_CHUNK);
    p.writes_rows = is_matrix(out, l->dim) && (!l->residual || is_matrix(l->residual, l->dim));
    /* In place, one chunk's results would overwrite what the next has yet to read. */
    const bool may_clobber = channels == l->channels && channels > p.chunk;
    const bool reads_rows = !l->windows.width && channels == l->depth && is_matrix(input, l->dim);
    p.gathers = !reads_rows || (may_clobber && (ctx->preparing || input->data == out->data));
    const size_t row_bytes = (!reads_rows || may_clobber || is_dynamic ? l->depth : 0) +
                             p.chunk * (sizeof(int32_t) + (!p.writes_rows || l->residual || is_dynamic));

    layer->work = pt_round_up(l->work + (p.pixels > 1 || l->layout->lift ? l->layout->work * l->depth : 0),
                              l->layout->lift ? PT_CACHE_LINE_BYTES : PT_ALIGNMENT);
    const size_t least = pt_min(pt_min(p.pixels, MOST_ROWS) * row_bytes,
                                pt_max(tile * row_bytes, SMALL_SCRATCH - pt_min(l->work, SMALL_SCRATCH)));
    p.scratch = pt_scratch(ctx, l->work + least, 1);
    if (!pt_ready(ctx)) return;

    size_t room = 0;
    pt_spare_scratch(ctx, &room);
    if (PT_HAS_CACHES && room >= PT_CACHE_LINE_BYTES) {
        const size_t skipped = (0 - (uintptr_t)p.scratch) % PT_CACHE_LINE_BYTES;
        p.scratch += skipped, room -= skipped;
    }
    room += pt_round_up(l->work + least, PT_ALIGNMENT);
    size_t workers = pt_workers(ctx);
    if (outputs / 16 < WORK_PER_THREAD / 16 * workers / pt_max(l->depth, 64) ||
        room / workers < l->work + least + PT_ALIGNMENT)
        workers = 1;
    p.worker_bytes = room / workers & ~(size_t)(PT_ALIGNMENT - 1);
    p.rows = pt_min((p.worker_bytes - l->work) / row_bytes, MOST_ROWS);
    p.rows = p.rows >= p.pixels ? p.pixels : p.rows / tile * tile;
    p.tiles = (p.pixels - 1) / p.rows + 1;
    if (images * p.tiles < workers && input->data != out->data) {
        p.share = pt_round_up((l->channels - 1) / workers + 1, PT_INT8_CHUNK);
        p.shares = (l->channels - 1) / p.share + 1;
    }
    layer->micro = pt_micro_for(ctx);
    layer->windows.panel_window = l->depth;
    layer->windows.panel_tap = layer->windows.channels = channels / l->groups;
    clear_tails(&p, workers);
    const size_t tasks = images * p.tiles * p.shares;
    if (workers > 1)
        pt_parallel(ctx, tasks, run_tile, &p);
    else
        for (size_t task = 0; task < tasks; task++) run_tile(&p, task, 0);
}
