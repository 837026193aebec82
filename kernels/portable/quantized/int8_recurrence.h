/* What the integer recurrent layers share: their products, their state and their loop. Only the
 * files of those layers include it. */
#ifndef PT_INT8_RECURRENCE_H
#define PT_INT8_RECURRENCE_H

#include "../drivers/checks.h"
#include "../drivers/recurrence.h"
#include "drivers/int8_driver.h"

enum { FINE_BITS = 7 }; /* of a hidden state below the output's levels, until it is rounded */

/* The argument `scaling` has these for each channel. They turn each of its two sums into a gate. */
typedef struct channel_scaling {
    int32_t input_bias, input_multiplier, hidden_bias, hidden_multiplier;
} channel_scaling;

enum { SCALING_ITEMS = sizeof(channel_scaling) / sizeof(int32_t) };

/* One of the two products: of the input, or of the hidden state. */
typedef struct projection {
    const pt_tensor *weight;
    size_t depth; /* a whole number of the layout's groups */
    int8_t *row;  /* what it multiplies, padded with zeros */
    int32_t *sums;
} projection;

typedef struct layer {
    pt_recurrence r;
    projection of_input, of_hidden;
    const pt_i8_layout *layout;
    size_t columns; /* the channels, to a whole number of the layout's blocks */
    const channel_scaling *scaling;
    int32_t multiplier; /* from Q15 to the fine levels of the hidden state */
    pt_i8_range range;  /* its clamp holds for the output, and not for the hidden state */
    int32_t cell_bits, cell_clip;
    int16_t *cell;        /* a GRU keeps its hidden state here, in fine levels */
    bool gates_by_chunks; /* only a chunk of the sums exists at a time, and `gates` has their
                             results */
    int16_t *gates;
    const void *rounding; /* for the function that takes a step */
    void *work;
} layer;

PT_ALWAYS_INLINE int32_t wrapping_add(int32_t a, int32_t b) {
    return (int32_t)((uint32_t)a + (uint32_t)b);
}

PT_ALWAYS_INLINE int32_t clamp(int32_t x, int32_t low, int32_t high) {
    return x < low ? low : x > high ? high : x;
}

/* The sums of a chunk of the channels, from `first` on. */
static inline void project_chunk(pt_context *ctx, const layer *l, const projection *p, size_t first,
                                 int32_t *sums) {
    const pt_i8_product product = {.layout = l->layout,
                                   .rows = 1,
                                   .columns = pt_min(PT_INT8_CHUNK, l->columns - first),
                                   .depth = p->depth,
                                   .a = p->row,
                                   .weights = (const int8_t *)p->weight->data + first * p->depth,
                                   .sums = sums,
                                   .work = l->work};
    if (!PT_MICRO_OF(ctx, multiply_i8)(&product)) pt_int8_multiply_any(&product);
}

static inline void load_row(const projection *p, const int8_t *from, ptrdiff_t step, size_t count) {
    int8_t *const row = p->row;
    for (size_t at = 0; at < count; at++) row[at] = from[(ptrdiff_t)at * step];
    for (size_t at = count; at < p->depth; at++) row[at] = 0;
}

static inline void load_state(const layer *l, ptrdiff_t item) {
    const pt_tensor *hidden = l->r.hidden, *cell = l->r.cell;
    load_row(&l->of_hidden, (const int8_t *)hidden->data + item * hidden->strides[0],
             hidden->strides[1], (size_t)l->r.units);
    for (ptrdiff_t unit = 0; unit < l->r.units; unit++) {
        if (cell)
            l->cell[unit] =
                ((const int16_t *)cell->data)[item * cell->strides[0] + unit * cell->strides[1]];
        else
            l->cell[unit] =
                (int16_t)((l->of_hidden.row[unit] - l->range.zero_point) * (1 << FINE_BITS));
    }
}

static inline void store_state(const layer *l, int32_t step, int32_t item) {
    const pt_recurrence *r = &l->r;
    const int32_t time = pt_time_of(r, step);
    if (pt_keeps_step(r, r->out, step)) {
        int8_t *to = (int8_t *)r->out->data + pt_row_offset(r->out, time, item);
        for (ptrdiff_t unit = 0; unit < r->units; unit++)
            to[unit * r->out->strides[2]] =
                (int8_t)clamp(l->of_hidden.row[unit], l->range.low, l->range.high);
    }
    if (pt_keeps_step(r, r->cells, step)) {
        int16_t *to = (int16_t *)r->cells->data + pt_row_offset(r->cells, time, item);
        for (ptrdiff_t unit = 0; unit < r->units; unit++)
            to[unit * r->cells->strides[2]] = l->cell[unit];
    }
}

static inline void prepare_projection(pt_context *ctx, const layer *l, projection *p,
                                      int32_t terms) {
    p->depth = pt_round_up((size_t)terms, l->layout->group);
    const int32_t bytes = pt_size(ctx, p->weight, (int64_t)p->depth * (int64_t)l->columns);
    pt_expect_tensor(ctx, p->weight, PT_I8, 1, &bytes);
    p->sums = pt_scratch(ctx, l->gates_by_chunks ? pt_min(l->columns, PT_INT8_CHUNK) : l->columns,
                         sizeof *p->sums);
    p->row = pt_scratch(ctx, p->depth, 1);
}

/* Check the rest of a layer whose tensors are set, and take its scratch. Returns pt_ready. */
static inline bool prepare(pt_context *ctx, layer *l, const pt_tensor *scaling,
                           const int64_t *layout, const int64_t *multiplier,
                           const pt_ints *output) {
    pt_require(ctx, *layout >= 1 && *layout <= PT_LAYOUTS, layout,
               "is not one that this version knows");
    l->multiplier = pt_bounded(ctx, multiplier, multiplier, 0, INT32_MAX);
    pt_int8_listed_range(ctx, &l->range, output);
    if (!pt_prepare_recurrence(ctx, &l->r, PT_I8, PT_I16)) return false;
    pt_expect_tensor(ctx, scaling, PT_I32, 1, (const int32_t[]){l->r.channels * SCALING_ITEMS});
    l->scaling = scaling->data;
    l->layout = &pt_i8_layouts[*layout - 1];
    l->columns = pt_round_up((size_t)l->r.channels, l->layout->block);
    prepare_projection(ctx, l, &l->of_input, l->r.inputs);
    prepare_projection(ctx, l, &l->of_hidden, l->r.units);
    l->cell = pt_scratch(ctx, (size_t)l->r.units, sizeof *l->cell);
    if (l->gates_by_chunks) l->gates = pt_scratch(ctx, (size_t)l->r.channels, sizeof *l->gates);
    if (l->layout->input_offset)
        l->work = pt_scratch(ctx, pt_max(l->of_input.depth, l->of_hidden.depth), l->layout->work);
    return pt_ready(ctx);
}

/* The items of the batch run one after another, so that the scratch holds the state of one. */
static inline void run_layer(pt_context *ctx, const layer *l,
                             void advance(pt_context *, const layer *)) {
    const pt_recurrence *r = &l->r;
    for (int32_t item = 0; item < r->batch; item++) {
        load_state(l, item);
        for (int32_t step = 0; step < r->steps; step++) {
            const ptrdiff_t start = pt_row_offset(r->input, pt_time_of(r, step), item);
            load_row(&l->of_input, (const int8_t *)r->input->data + start, r->input->strides[2],
                     (size_t)r->inputs);
            advance(ctx, l);
            store_state(l, step, item);
        }
    }
}

#endif
