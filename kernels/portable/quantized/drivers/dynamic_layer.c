/* The rows are taken in batches that fit the scratch. A batch is quantized a strip at a time. Then
 * each task takes a slice of the columns through all strips, so its weights are read from memory
 * once. */
#include "dynamic_layer.h"

#include <float.h>
#include <math.h>

enum {
    LEVELS = INT8_MAX - INT8_MIN,
    BATCH_BYTES = 384 << 10, /* stays in the second level of cache */
    /* Less work is over before another thread could join it. */
    THREADED_TERMS = 1 << 14,
    THREADED_PRODUCTS = 1 << 16
};

typedef struct batch {
    const pt_dynamic_layer *layer;
    const pt_dynamic_kernels *kernels;
    const pt_format_kernels *products;
    pt_value_range whole_range; /* of all rows, if they share a scale */
    size_t first_row, rows;
    pt_step_levels *steps; /* [strip][step][row of the strip] */
    float *scales, *zero_points;
} batch;

static size_t steps_of(const pt_dynamic_weights *w) { return w->blocks * w->block_steps; }

size_t pt_dynamic_scratch(const pt_dynamic_weights *weights) {
    return steps_of(weights) * sizeof(pt_step_levels) + 2 * sizeof(float);
}

/* As XNNPACK chooses it, to the bit. The range is finite. */
static pt_token_mapping mapping_for(pt_value_range range, float least_scale) {
    const float width = range.high - range.low, least = least_scale * LEVELS;
    const float multiplier = LEVELS / (width > least ? width : least);
    const float low = range.low * multiplier, high = range.high * multiplier;
    const float zero_point =
        (INT8_MIN + low) + (INT8_MAX + high) > 0 ? INT8_MIN - low : INT8_MAX - high;
    /* Beside so large a number, a float has no bits left for a fraction. */
    const float shifted = zero_point + 0x1.8p23f;
    return (pt_token_mapping){multiplier, (int32_t)shifted - 0xC00000};
}

/* The terms past the end of a row are zeros. */
PT_NOINLINE static void quantize_padding(const batch *b, pt_step_levels *to, size_t stride,
                                         const float *x, pt_token_mapping mapping) {
    const pt_dynamic_layer *l = b->layer;
    for (size_t step = l->depth / PT_STEP_TERMS; step < steps_of(&l->weights); step++) {
        float terms[PT_STEP_TERMS];
        for (size_t i = 0, at = step * PT_STEP_TERMS; i < PT_STEP_TERMS; i++, at++)
            terms[i] = at < l->depth ? x[at] : 0;
        b->kernels->quantize(to + step * stride, stride, terms, 1, mapping, l->weights.bits);
    }
}

static void gather_offsets(pt_step_levels *steps, size_t stride, const pt_dynamic_weights *w) {
    for (size_t block = 0; block < w->blocks; block++) {
        pt_step_levels *first = steps + block * w->block_steps * stride;
        int32_t offset = 0;
        for (size_t step = 0; step < w->block_steps; step++) offset += first[step * stride].offset;
        first->offset = offset;
    }
}

/* A row with an infinite range gets a scale of NaN, and so do all its results. */
static void quantize_row(const batch *b, size_t row, pt_step_levels *to, size_t stride) {
    const pt_dynamic_layer *l = b->layer;
    const float *x = l->in + (b->first_row + row) * l->depth;
    const pt_value_range range = l->is_per_token ? b->kernels->range(x, l->depth) : b->whole_range;
    const bool is_finite = range.high - range.low <= FLT_MAX;
    const pt_token_mapping mapping =
        is_finite ? mapping_for(range, l->least_scale) : (pt_token_mapping){0, 0};
    b->scales[row] = is_finite ? 1 / mapping.multiplier : NAN;
    b->zero_points[row] = (float)mapping.zero_point;
    b->kernels->quantize(to, stride, x, l->depth / PT_STEP_TERMS, mapping, l->weights.bits);
    if (l->depth < steps_of(&l->weights) * PT_STEP_TERMS)
        quantize_padding(b, to, stride, x, mapping);
    if (l->weights.block_steps > 1) gather_offsets(to, stride, &l->weights);
}

static void quantize_strip(void *data, size_t strip, unsigned worker) {
    const batch *b = data;
    const size_t first = strip * PT_STRIP_ROWS, rows = pt_min(PT_STRIP_ROWS, b->rows - first);
    pt_step_levels *steps = b->steps + first * steps_of(&b->layer->weights);
    (void)worker;
    for (size_t row = 0; row < rows; row++) quantize_row(b, first + row, steps + row, rows);
}

/* A zero point takes itself times the sum of its block's levels from the block's sum. */
PT_NOINLINE static void subtract_zero_points(const pt_dynamic_product *p, const float *zero_points,
                                             unsigned bits) {
    const size_t scale_bytes = p->has_bf16_scales ? 2 : 4;
    const float unit = 1.0f / (float)(1 << (bits - 1));
    for (size_t column = 0; column < p->columns; column++)
        for (size_t block = 0; block < p->blocks; block++) {
            const size_t within = column % p->panel,
                         at = (column - within) * p->blocks + block * p->panel + within;
            const float scale =
                pt_scale_at((const char *)p->scales + at * scale_bytes, p->has_bf16_scales);
            const pt_step_levels *first = p->steps + block * p->block_steps * p->rows;
            for (size_t row = 0; row < p->rows; row++)
                p->totals[row][column] += (float)first[row].offset * unit * zero_points[at] * scale;
        }
}

static void finish_strip(const batch *b, const pt_dynamic_product *p, size_t row, size_t column) {
    const pt_dynamic_layer *l = b->layer;
    const pt_epilogue *epilogue = &l->epilogue;
    const size_t at = (b->first_row + row) * l->channels + column;
    const pt_dynamic_results results = {.totals = p->totals[0],
                                        .scales = b->scales + row,
                                        .zero_points = b->zero_points + row,
                                        .sums = l->weights.sums + column,
                                        .bias = epilogue->bias ? epilogue->bias + column : NULL,
                                        .residual =
                                            epilogue->residual ? epilogue->residual + at : NULL,
                                        .out = l->out + at,
                                        .rows = p->rows,
                                        .columns = pt_min(p->columns, l->channels - column),
                                        .out_row = l->channels,
                                        .low = epilogue->low,
                                        .high = epilogue->high};
    b->kernels->finish(&results);
    if (PT_WITH_FUSED_ACTIVATIONS && epilogue->activation)
        for (size_t i = 0; i < results.rows; i++)
            pt_activate(epilogue, results.out + i * l->channels, results.columns);
}

/* What the results of a slice need comes from memory while its products are computed. */
static void prefetch_columns(const pt_dynamic_layer *l, size_t first) {
    const size_t end = pt_min(first + PT_SLICE_COLUMNS, l->channels);
    for (size_t column = first; column < end; column += PT_CACHE_LINE_FLOATS) {
        PT_PREFETCH(l->weights.sums + column);
        PT_PREFETCH(l->out + column);
        if (l->epilogue.bias) PT_PREFETCH(l->epilogue.bias + column);
    }
}

static void multiply_slice(void *data, size_t slice, unsigned worker) {
    const batch *b = data;
    const pt_dynamic_weights *w = &b->layer->weights;
    const size_t column = slice * PT_SLICE_COLUMNS, first_scale = column * w->blocks;
    _Alignas(PT_HAS_CACHES ? PT_CACHE_LINE_BYTES : sizeof(float)) pt_totals totals;
    pt_dynamic_product p = {
        .weights = w->levels + column * steps_of(w) * pt_step_bytes(w->bits),
        .scales = (const char *)w->scales + first_scale * (w->has_bf16_scales ? 2 : 4),
        .has_bf16_scales = w->has_bf16_scales,
        .columns = pt_round_up(pt_min(PT_SLICE_COLUMNS, b->layer->channels - column), w->panel),
        .panel = w->panel,
        .blocks = w->blocks,
        .block_steps = w->block_steps,
        .totals = totals};
    (void)worker;
    if (PT_HAS_CACHES) prefetch_columns(b->layer, column);
    for (size_t row = 0; row < b->rows; row += PT_STRIP_ROWS) {
        p.steps = b->steps + row * steps_of(w);
        p.rows = pt_min(PT_STRIP_ROWS, b->rows - row);
        const size_t tiled = p.rows > 1 ? b->products->tile(&p, 0) : 0;
        if (tiled < p.rows) b->products->dot(&p, tiled);
        if (w->zero_points) subtract_zero_points(&p, w->zero_points + first_scale, w->bits);
        finish_strip(b, &p, row, column);
    }
}

/* Those of the table if they read the layer's panels, or else the scalar ones. */
static const pt_format_kernels *products_for(const pt_dynamic_kernels *kernels,
                                             const pt_dynamic_weights *w) {
    if (kernels->panel != w->panel) kernels = &pt_scalar_dynamic;
    if (w->bits == 8) return &kernels->int8;
    return w->block_steps == 1 ? &kernels->short_int4 : &kernels->int4;
}

static size_t batch_rows(const pt_dynamic_layer *l, size_t scratch_bytes) {
    const size_t row_bytes = pt_dynamic_scratch(&l->weights);
    const size_t rows =
        pt_min(scratch_bytes / row_bytes, pt_max(BATCH_BYTES / row_bytes, PT_STRIP_ROWS));
    return pt_min(rows < PT_STRIP_ROWS ? rows : rows - rows % PT_STRIP_ROWS, l->rows);
}

void pt_dynamic_run(pt_context *ctx, const pt_dynamic_layer *l, pt_workspace scratch) {
    const pt_dynamic_kernels *kernels = PT_MICRO_OF(ctx, dynamic);
    const size_t most = batch_rows(l, scratch.bytes);
    batch b = {.layer = l, .kernels = kernels, .products = products_for(kernels, &l->weights)};
    b.scales = scratch.data;
    b.zero_points = b.scales + most;
    b.steps = (pt_step_levels *)(b.zero_points + most);
    if (!l->is_per_token) b.whole_range = kernels->range(l->in, l->rows * l->depth);
    for (; b.first_row < l->rows; b.first_row += most) {
        b.rows = pt_min(most, l->rows - b.first_row);
        const size_t terms = b.rows * l->depth;
        pt_run_tasks(ctx, PT_HAS_THREADS && terms >= THREADED_TERMS,
                     pt_divide_up(b.rows, PT_STRIP_ROWS), quantize_strip, &b);
        pt_run_tasks(ctx, PT_HAS_THREADS && terms >= THREADED_PRODUCTS / l->channels,
                     pt_divide_up(l->channels, PT_SLICE_COLUMNS), multiply_slice, &b);
    }
}
