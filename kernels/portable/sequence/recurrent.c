/* The LSTM and the GRU in float32. docs/design/recurrent.md has the formulas. */
#include "../drivers/checks.h"
#include "../drivers/fused.h"
#include "../drivers/recurrence.h"
#include "drivers/gates.h"

#include <string.h>

/* The items of the argument `packing`, which is empty if the weights are plain. */
enum { LAYOUT, INPUT_PANEL, HIDDEN_PANEL, BLOCK_STEPS, PACKING_ITEMS };

/* One of the two products: of the input, or of the hidden state. */
typedef struct projection {
    const pt_tensor *weight, *bias;
    pt_fused_layer packed; /* it has no kernel if the weight is plain */
} projection;

typedef struct layer {
    pt_recurrence r;
    projection of_input, of_hidden;
    const pt_scalar *cell_clip; /* NULL for a GRU */
    const pt_micro *micro;
    pt_gate_rows activations;
    float *hidden, *cell; /* [batch, units] */
} layer;

static void prepare_projection(pt_context *ctx, projection *p, int32_t channels, int32_t depth,
                               const pt_ints *packing, int panel) {
    p->packed = (pt_fused_layer){.images = 1, .groups = 1, .depth = depth, .channels = channels};
    if (packing->count) {
        p->packed.kernel = PT_MICRO_OF(ctx, dense);
        p->packed.y = pt_pointwise_axis(1);
        p->packed.x = pt_pointwise_axis(1);
        pt_fused_weights(ctx, &p->packed, p->weight, &packing->items[LAYOUT],
                         &packing->items[panel]);
    } else {
        pt_expect_tensor(ctx, p->weight, PT_F32, 2, (const int32_t[]){channels, depth});
    }
    pt_expect_tensor(ctx, p->bias, PT_F32, 1, &channels);
    const float *bias = p->bias ? p->bias->data : NULL;
    p->packed.epilogue = (pt_epilogue){.bias = bias, .low = -INFINITY, .high = INFINITY};
}

/* A weight that is trained is not packed. Its terms are contiguous, as PyTorch has them. */
static void project_trained(pt_context *ctx, const pt_fused_layer *l, const pt_tensor *weight) {
    const pt_product product = {.rows = (size_t)l->x.size,
                                .columns = (size_t)l->channels,
                                .runs = 1,
                                .depth = (size_t)l->depth,
                                .a = l->in,
                                .b = weight->data,
                                .d = l->epilogue.bias,
                                .c = l->out,
                                .a_row = l->in_steps.column,
                                .b_step = weight->strides[0],
                                .c_row = l->channels,
                                .d_step = 1,
                                .alpha = 1,
                                .beta = 1};
    PT_MICRO_OF(ctx, dots)(&product);
}

/* Any other layout is rare, so this is small and not fast. */
static void project_plain(const pt_fused_layer *l, const pt_tensor *weight) {
    for (ptrdiff_t row = 0; row < l->x.size; row++) {
        const float *in = l->in + row * l->in_steps.column;
        for (ptrdiff_t channel = 0; channel < l->channels; channel++) {
            const float *terms = (const float *)weight->data + channel * weight->strides[0];
            float sum = l->epilogue.bias ? l->epilogue.bias[channel] : 0;
            for (ptrdiff_t term = 0; term < l->depth; term++)
                sum += in[term * l->in_steps.channel] * terms[term * weight->strides[1]];
            l->out[row * l->channels + channel] = sum;
        }
    }
}

/* sums[row][channel] = bias[channel] + the sum of in[row][term] * weight[channel][term]. */
static void project(pt_context *ctx, const projection *p, const float *in, pt_steps steps,
                    int32_t rows, float *sums) {
    pt_fused_layer l = p->packed;
    l.x = pt_pointwise_axis(rows);
    l.in = in;
    l.in_steps = steps;
    l.out = sums;
    l.out_steps = (pt_steps){.channel = 1, .column = l.channels};
    if (l.kernel)
        pt_fused_run(ctx, &l);
    else if (steps.channel == 1 && p->weight->strides[1] == 1)
        project_trained(ctx, &l, p->weight);
    else
        project_plain(&l, p->weight);
}

/* Project `count` steps of the input. One product does so if all their rows are evenly spaced. */
static void project_input(pt_context *ctx, const layer *l, int32_t time, int32_t count,
                          float *sums) {
    const pt_recurrence *r = &l->r;
    const int32_t *strides = r->input->strides;
    const pt_steps steps = {.channel = strides[2], .column = strides[r->batch > 1]};
    const int32_t together = strides[0] == (int64_t)r->batch * steps.column ? count : 1;
    for (int32_t done = 0; done < count; done += together) {
        const float *in = (const float *)r->input->data + pt_row_offset(r->input, time + done, 0);
        project(ctx, &l->of_input, in, steps, together * r->batch,
                sums + (ptrdiff_t)done * r->batch * r->channels);
    }
}

/* `factor` is that of the second term of a sum. */
static void apply(pt_row *row, size_t count, float *out, const float *x, const float *y,
                  float factor) {
    pt_params params;
    params.f32[0] = factor;
    row(count, out, (const void *[]){x, y}, &params);
}

static void activate(pt_row *row, size_t count, float *x) { apply(row, count, x, x, NULL, 0); }

/* These two advance one item of the batch. `gates` starts as the hidden state's projection. */
static void lstm_step(const layer *l, const float *given, float *gates, float *hidden,
                      float *cell) {
    const size_t units = (size_t)l->r.units;
    pt_row *add = PT_MICRO(l->micro, add), *mul = PT_MICRO(l->micro, mul);
    float *input = gates + PT_LSTM_INPUT * units, *forget = gates + PT_LSTM_FORGET * units;
    float *candidate = gates + PT_LSTM_CANDIDATE * units, *output = gates + PT_LSTM_OUTPUT * units;
    apply(add, PT_LSTM_GATES * units, gates, gates, given, 1);
    activate(l->activations.sigmoid, 2 * units, input); /* and `forget` after it */
    activate(l->activations.tanh, units, candidate);
    activate(l->activations.sigmoid, units, output);
    apply(mul, units, cell, cell, forget, 0);
    apply(mul, units, candidate, candidate, input, 0);
    apply(add, units, cell, cell, candidate, 1);
    if (l->cell_clip->kind != PT_NONE) {
        pt_params bounds = {.f32 = {(float)-l->cell_clip->f, (float)l->cell_clip->f}};
        PT_MICRO(l->micro, clamp)(units, cell, (const void *[]){cell}, &bounds);
    }
    apply(l->activations.tanh, units, hidden, cell, NULL, 0);
    apply(mul, units, hidden, hidden, output, 0);
}

static void gru_step(const layer *l, const float *given, float *gates, float *hidden) {
    const size_t units = (size_t)l->r.units;
    pt_row *add = PT_MICRO(l->micro, add), *mul = PT_MICRO(l->micro, mul);
    float *reset = gates + PT_GRU_RESET * units, *update = gates + PT_GRU_UPDATE * units;
    float *candidate = gates + PT_GRU_CANDIDATE * units;
    apply(add, 2 * units, reset, reset, given, 1); /* and `update` after it */
    activate(l->activations.sigmoid, 2 * units, reset);
    apply(mul, units, candidate, candidate, reset, 0);
    apply(add, units, candidate, candidate, given + PT_GRU_CANDIDATE * units, 1);
    activate(l->activations.tanh, units, candidate);
    apply(add, units, hidden, hidden, candidate, -1);
    apply(mul, units, hidden, hidden, update, 0);
    apply(add, units, hidden, hidden, candidate, 1);
}

static void load_state(float *to, const pt_tensor *state) {
    const float *from = state->data;
    for (ptrdiff_t item = 0; item < state->sizes[0]; item++)
        for (ptrdiff_t unit = 0; unit < state->sizes[1]; unit++)
            *to++ = from[item * state->strides[0] + unit * state->strides[1]];
}

static void store_state(const pt_recurrence *r, pt_tensor *output, int32_t step,
                        const float *from) {
    if (!pt_keeps_step(r, output, step)) return;
    for (int32_t item = 0; item < r->batch; item++, from += r->units) {
        float *to = (float *)output->data + pt_row_offset(output, pt_time_of(r, step), item);
        if (output->strides[2] == 1)
            memcpy(to, from, (size_t)r->units * sizeof *to);
        else
            for (ptrdiff_t unit = 0; unit < r->units; unit++)
                to[unit * output->strides[2]] = from[unit];
    }
}

/* Most layers start from zeros, whose projection is the bias: packed weights are finite. */
static bool project_zeros(const layer *l, float *gates) {
    const pt_fused_layer *packed = &l->of_hidden.packed;
    const size_t count = pt_numel(l->r.hidden);
    if (!packed->kernel) return false;
    for (size_t at = 0; at < count; at++)
        if (l->hidden[at] != 0) return false;
    const size_t bytes = (size_t)l->r.channels * sizeof *gates;
    for (int32_t item = 0; item < l->r.batch; item++, gates += l->r.channels) {
        if (packed->epilogue.bias)
            memcpy(gates, packed->epilogue.bias, bytes);
        else
            memset(gates, 0, bytes);
    }
    return true;
}

static void run_step(pt_context *ctx, const layer *l, int32_t step, const float *given,
                     float *gates) {
    const pt_recurrence *r = &l->r;
    const pt_steps steps = {.channel = 1, .column = r->units};
    if (step > 0 || !project_zeros(l, gates))
        project(ctx, &l->of_hidden, l->hidden, steps, r->batch, gates);
    for (ptrdiff_t item = 0; item < r->batch; item++) {
        const ptrdiff_t gate = item * r->channels, unit = item * r->units;
        if (r->cell)
            lstm_step(l, given + gate, gates + gate, l->hidden + unit, l->cell + unit);
        else
            gru_step(l, given + gate, gates + gate, l->hidden + unit);
    }
    store_state(r, r->out, step, l->hidden);
    store_state(r, r->cells, step, l->cell);
}

/* The input does not depend on the state, so a block of its steps is projected at once. */
static void run_layer(pt_context *ctx, layer *l, const pt_ints *packing) {
    pt_recurrence *r = &l->r;
    pt_require(ctx, packing->count == 0 || packing->count == PACKING_ITEMS, packing,
               "must be empty, or have 4 items");
    if (!pt_prepare_recurrence(ctx, r, PT_F32, PT_F32)) return;
    prepare_projection(ctx, &l->of_input, r->channels, r->inputs, packing, INPUT_PANEL);
    prepare_projection(ctx, &l->of_hidden, r->channels, r->units, packing, HIDDEN_PANEL);
    int32_t block = 1;
    if (packing->count)
        block = pt_bounded(ctx, packing, &packing->items[BLOCK_STEPS], 1, INT32_MAX);
    block = pt_min_i32(block, r->steps);
    const size_t sums = (size_t)pt_size(ctx, r->input, (int64_t)r->batch * r->channels);
    pt_size(ctx, r->input, (int64_t)sums * block);
    if (pt_failed(ctx)) return;
    float *given = pt_scratch(ctx, sums * (size_t)block, sizeof(float));
    float *gates = pt_scratch(ctx, sums, sizeof(float));
    l->hidden = pt_scratch(ctx, pt_numel(r->hidden), sizeof(float));
    if (r->cell) l->cell = pt_scratch(ctx, pt_numel(r->cell), sizeof(float));
    if (!pt_ready(ctx)) return;

    l->micro = pt_micro_for(ctx);
    l->activations = pt_find_gate_rows(ctx);
    load_state(l->hidden, r->hidden);
    if (r->cell) load_state(l->cell, r->cell);
    for (int32_t step = 0; step < r->steps;) {
        const int32_t end = step + pt_min_i32(block, r->steps - step);
        const int32_t earliest = pt_min_i32(pt_time_of(r, step), pt_time_of(r, end - 1));
        project_input(ctx, l, earliest, end - step, given);
        for (; step < end; step++)
            run_step(ctx, l, step, given + (size_t)(pt_time_of(r, step) - earliest) * sums, gates);
    }
}

void pt_op_lstm(pt_context *ctx, const pt_lstm_args *a) {
    layer l = {.r = PT_LSTM_RECURRENCE(a),
               .of_input = {.weight = a->input_weight, .bias = a->input_bias},
               .of_hidden = {.weight = a->hidden_weight, .bias = a->hidden_bias},
               .cell_clip = &a->cell_clip};
    pt_check_cell_clip(ctx, &a->cell_clip);
    run_layer(ctx, &l, &a->packing);
}

void pt_op_gru(pt_context *ctx, const pt_gru_args *a) {
    layer l = {.r = {.input = a->input,
                     .hidden = a->hidden,
                     .out = a->out,
                     .reverse = a->reverse,
                     .all_outputs = a->all_outputs},
               .of_input = {.weight = a->input_weight, .bias = a->input_bias},
               .of_hidden = {.weight = a->hidden_weight, .bias = a->hidden_bias}};
    run_layer(ctx, &l, &a->packing);
}
