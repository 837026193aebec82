/* The gradients of the LSTM and the GRU in float32. docs/design/recurrent.md has the formulas.
 *
 * The forward pass saves only its states. From those the gates of a block of steps are computed
 * again, all at once. The steps then run backwards and turn their gates into the gradients of the
 * gates' sums, which products over the whole block take on to the weights and the input.
 */
#include "../drivers/checks.h"
#include "../drivers/gemm.h"
#include "../drivers/recurrence.h"
#include "drivers/gates.h"

#include <string.h>

enum { GEMM_FLOATS = 256 };

/* Steps are in elements. */
typedef struct vector {
    float *data;
    ptrdiff_t step;
} vector;

typedef struct matrix {
    float *data;
    int32_t row, column;
} matrix;

/* One of the two products: of the input, or of the hidden state. An unwanted gradient is NULL. */
typedef struct projection {
    const pt_tensor *weight, *bias;
    pt_tensor *grad_weight, *grad_bias;
    int32_t terms;
    float *rows; /* [steps of a block, batch, terms] */
    float *sums; /* [steps of a block, batch, channels]. An LSTM adds both products into one. */
} projection;

typedef struct layer {
    pt_recurrence r;
    projection of_input, of_hidden;
    const pt_tensor *outputs, *cells, *grad_out, *grad_cells;
    pt_tensor *grad_input, *grad_hidden, *grad_cell;
    const pt_scalar *cell_clip;
    const int64_t *block;
    pt_gate_rows activations;
    float *hidden_slope, *cell_slope; /* [batch, units]: the gradient of the state after a step */
    float *squashed;                  /* [units] */
    pt_gemm gemm;
} layer;

static vector packed(float *data) { return (vector){data, 1}; }

static vector row_of(const pt_tensor *tensor, ptrdiff_t offset) {
    return (vector){(float *)tensor->data + offset, tensor->strides[tensor->rank - 1]};
}

static vector row_at(const layer *l, const pt_tensor *sequence, int32_t step, int32_t item) {
    return row_of(sequence, pt_row_offset(sequence, pt_time_of(&l->r, step), item));
}

/* The state that a step starts from. */
static vector state_before(const layer *l, const pt_tensor *first, const pt_tensor *later,
                           int32_t step, int32_t item) {
    if (step > 0) return row_at(l, later, step - 1, item);
    return row_of(first, (ptrdiff_t)item * first->strides[0]);
}

static void add(vector to, vector from, int32_t count) {
    for (ptrdiff_t at = 0; at < count; at++) to.data[at * to.step] += from.data[at * from.step];
}

static void copy(vector to, vector from, int32_t count) {
    for (ptrdiff_t at = 0; at < count; at++) to.data[at * to.step] = from.data[at * from.step];
}

static void clear(float *data, int32_t rows, int32_t columns) {
    memset(data, 0, (size_t)rows * (size_t)columns * sizeof *data);
}

static void clear_output(const pt_tensor *output) {
    if (output) clear(output->data, 1, (int32_t)pt_numel(output));
}

static void activate(pt_row *row, int32_t count, float *x) {
    pt_params unused = {0};
    row((size_t)count, x, (const void *[]){x}, &unused);
}

static matrix matrix_of(const pt_tensor *tensor) {
    return (matrix){tensor->data, tensor->strides[0], tensor->strides[1]};
}

static matrix in_rows(float *data, int32_t columns) { return (matrix){data, columns, 1}; }

static matrix transposed(matrix m) { return (matrix){m.data, m.column, m.row}; }

/* out += left * right, of shape [rows, depth] x [depth, columns]. */
static void add_product(pt_context *ctx, pt_gemm *g, matrix out, matrix left, matrix right,
                        int32_t rows, int32_t depth, int32_t columns) {
    g->a = (pt_volume){left.data, 0, {rows, depth, 1, 1, 1}, {left.row, left.column}};
    g->b =
        (pt_volume){right.data, 0, {1, depth, 1, 1, columns}, {0, right.row, 0, 0, right.column}};
    g->c = (pt_volume){out.data, 0, {1, rows, 1, 1, columns}, {0, out.row, 0, 0, out.column}};
    g->d.data = out.data;
    g->d.row = out.row;
    g->d.column = out.column;
    pt_gemm_f32(ctx, g);
}

static void add_sums(pt_context *ctx, layer *l, const projection *p, int32_t rows) {
    const int32_t channels = l->r.channels;
    for (ptrdiff_t row = 0; p->bias && row < rows; row++)
        add(packed(p->sums + row * channels), row_of(p->bias, 0), channels);
    add_product(ctx, &l->gemm, in_rows(p->sums, channels), in_rows(p->rows, p->terms),
                transposed(matrix_of(p->weight)), rows, p->terms, channels);
}

/* Set the sums of the steps from `first` on, as the forward pass had them. */
static void project(pt_context *ctx, layer *l, int32_t first, int32_t rows) {
    const pt_recurrence *r = &l->r;
    for (int32_t row = 0; row < rows; row++) {
        const int32_t step = first + row / r->batch, item = row % r->batch;
        copy(packed(l->of_input.rows + (ptrdiff_t)row * r->inputs), row_at(l, r->input, step, item),
             r->inputs);
        copy(packed(l->of_hidden.rows + (ptrdiff_t)row * r->units),
             state_before(l, r->hidden, l->outputs, step, item), r->units);
    }
    clear(l->of_input.sums, rows, r->channels);
    clear(l->of_hidden.sums, rows, r->channels);
    add_sums(ctx, l, &l->of_input, rows);
    add_sums(ctx, l, &l->of_hidden, rows);
}

/* These two take one item of the batch back by a step, whose sums are in `row` of the block. They
 * leave in `hidden_slope` what does not go through the hidden state's product. */
static void lstm_step(const layer *l, int32_t step, int32_t item, ptrdiff_t row) {
    const ptrdiff_t units = l->r.units;
    float *gates = l->of_input.sums + row * l->r.channels;
    float *input = gates + PT_LSTM_INPUT * units, *forget = gates + PT_LSTM_FORGET * units;
    float *candidate = gates + PT_LSTM_CANDIDATE * units, *output = gates + PT_LSTM_OUTPUT * units;
    float *hidden_slope = l->hidden_slope + item * units,
          *cell_slope = l->cell_slope + item * units;
    const vector cell = row_at(l, l->cells, step, item);
    const vector before = state_before(l, l->r.cell, l->cells, step, item);
    const float clip = l->cell_clip->kind == PT_NONE ? NAN : (float)l->cell_clip->f;
    if (pt_keeps_step(&l->r, l->grad_cells, step))
        add(packed(cell_slope), row_at(l, l->grad_cells, step, item), l->r.units);
    copy(packed(l->squashed), cell, l->r.units);
    activate(l->activations.tanh, l->r.units, l->squashed);
    activate(l->activations.sigmoid, 2 * l->r.units, input); /* and `forget` after it */
    activate(l->activations.tanh, l->r.units, candidate);
    activate(l->activations.sigmoid, l->r.units, output);
    for (ptrdiff_t at = 0; at < units; at++) {
        const float i = input[at], f = forget[at], g = candidate[at], o = output[at];
        const float squashed = l->squashed[at];
        float slope = cell_slope[at] + hidden_slope[at] * o * (1 - squashed * squashed);
        if (fabsf(cell.data[at * cell.step]) >= clip) slope = 0;
        input[at] = slope * g * i * (1 - i);
        forget[at] = slope * before.data[at * before.step] * f * (1 - f);
        candidate[at] = slope * i * (1 - g * g);
        output[at] = hidden_slope[at] * squashed * o * (1 - o);
        cell_slope[at] = slope * f;
        hidden_slope[at] = 0;
    }
}

static void gru_step(const layer *l, int32_t item, ptrdiff_t row) {
    const ptrdiff_t units = l->r.units;
    float *given = l->of_input.sums + row * l->r.channels;
    float *held = l->of_hidden.sums + row * l->r.channels;
    float *reset = given + PT_GRU_RESET * units, *update = given + PT_GRU_UPDATE * units;
    float *candidate = given + PT_GRU_CANDIDATE * units;
    float *held_candidate = held + PT_GRU_CANDIDATE * units;
    float *hidden_slope = l->hidden_slope + item * units;
    const float *before = l->of_hidden.rows + row * units;
    add(packed(reset), packed(held), 2 * l->r.units); /* and `update` after it */
    activate(l->activations.sigmoid, 2 * l->r.units, reset);
    for (ptrdiff_t at = 0; at < units; at++) candidate[at] += reset[at] * held_candidate[at];
    activate(l->activations.tanh, l->r.units, candidate);
    for (ptrdiff_t at = 0; at < units; at++) {
        const float r = reset[at], z = update[at], n = candidate[at];
        candidate[at] = hidden_slope[at] * (1 - z) * (1 - n * n);
        reset[at] = candidate[at] * held_candidate[at] * r * (1 - r);
        update[at] = hidden_slope[at] * (before[at] - n) * z * (1 - z);
        held_candidate[at] = candidate[at] * r;
        hidden_slope[at] *= z;
    }
    copy(packed(held), packed(reset), 2 * l->r.units);
}

static void run_step(pt_context *ctx, layer *l, int32_t step, ptrdiff_t row) {
    const pt_recurrence *r = &l->r;
    for (int32_t item = 0; item < r->batch; item++) {
        if (pt_keeps_step(r, l->grad_out, step))
            add(packed(l->hidden_slope + (ptrdiff_t)item * r->units),
                row_at(l, l->grad_out, step, item), r->units);
        if (r->cell)
            lstm_step(l, step, item, row + item);
        else
            gru_step(l, item, row + item);
    }
    add_product(ctx, &l->gemm, in_rows(l->hidden_slope, r->units),
                in_rows(l->of_hidden.sums + row * r->channels, r->channels),
                matrix_of(l->of_hidden.weight), r->batch, r->channels, r->units);
}

static void add_parameter_gradients(pt_context *ctx, layer *l, const projection *p, int32_t rows) {
    const int32_t channels = l->r.channels;
    for (ptrdiff_t row = 0; p->grad_bias && row < rows; row++)
        add(row_of(p->grad_bias, 0), packed(p->sums + row * channels), channels);
    if (p->grad_weight)
        add_product(ctx, &l->gemm, matrix_of(p->grad_weight),
                    transposed(in_rows(p->sums, channels)), in_rows(p->rows, p->terms), channels,
                    rows, p->terms);
}

/* It takes the room of the input's rows. */
static void store_input_gradient(pt_context *ctx, layer *l, int32_t first, int32_t rows) {
    const pt_recurrence *r = &l->r;
    const projection *p = &l->of_input;
    clear(p->rows, rows, r->inputs);
    add_product(ctx, &l->gemm, in_rows(p->rows, r->inputs), in_rows(p->sums, r->channels),
                matrix_of(p->weight), rows, r->channels, r->inputs);
    for (int32_t row = 0; row < rows; row++)
        copy(row_at(l, l->grad_input, first + row / r->batch, row % r->batch),
             packed(p->rows + (ptrdiff_t)row * r->inputs), r->inputs);
}

static void store_state_gradient(const pt_recurrence *r, const pt_tensor *gradient, float *slope) {
    for (ptrdiff_t item = 0; gradient && item < r->batch; item++)
        copy(row_of(gradient, item * gradient->strides[0]), packed(slope + item * r->units),
             r->units);
}

static void check_sequence(pt_context *ctx, const pt_recurrence *r, const pt_tensor *sequence,
                           bool may_be_last_step) {
    const bool is_last_step = may_be_last_step && sequence && sequence->sizes[0] == 1;
    const int32_t sizes[] = {is_last_step ? 1 : r->steps, r->batch, r->units};
    pt_expect_tensor(ctx, sequence, PT_F32, 3, sizes);
}

static void prepare_projection(pt_context *ctx, projection *p, int32_t channels, int32_t terms) {
    const int32_t sizes[] = {channels, terms};
    p->terms = terms;
    pt_expect_tensor(ctx, p->weight, PT_F32, 2, sizes);
    pt_expect_tensor(ctx, p->bias, PT_F32, 1, sizes);
    if (p->grad_weight) pt_output(ctx, p->grad_weight, PT_F32, 2, sizes);
    if (p->grad_bias) pt_output(ctx, p->grad_bias, PT_F32, 1, sizes);
}

static float *take_rows(pt_context *ctx, const layer *l, int32_t steps, int32_t columns) {
    const int32_t count = pt_size(ctx, l->r.input, (int64_t)steps * l->r.batch * columns);
    return pt_scratch(ctx, (size_t)count, sizeof(float));
}

/* Returns the steps in a block, or 0 if the call is not to run. */
static int32_t prepare(pt_context *ctx, layer *l) {
    pt_recurrence *r = &l->r;
    if (!pt_prepare_recurrence(ctx, r, PT_F32, PT_F32)) return 0;
    prepare_projection(ctx, &l->of_input, r->channels, r->inputs);
    prepare_projection(ctx, &l->of_hidden, r->channels, r->units);
    check_sequence(ctx, r, l->outputs, false);
    check_sequence(ctx, r, l->cells, false);
    check_sequence(ctx, r, l->grad_out, true);
    check_sequence(ctx, r, l->grad_cells, true);
    if (l->grad_input) pt_output_like(ctx, l->grad_input, r->input);
    if (l->grad_hidden) pt_output_like(ctx, l->grad_hidden, r->hidden);
    if (l->grad_cell) pt_output_like(ctx, l->grad_cell, r->cell);
    const int32_t block = pt_min_i32(pt_bounded(ctx, l->block, l->block, 1, INT32_MAX), r->steps);
    if (pt_failed(ctx)) return 0;
    l->of_input.rows = take_rows(ctx, l, block, r->inputs);
    l->of_hidden.rows = take_rows(ctx, l, block, r->units);
    l->of_input.sums = take_rows(ctx, l, block, r->channels);
    l->of_hidden.sums = r->cell ? l->of_input.sums : take_rows(ctx, l, block, r->channels);
    l->hidden_slope = take_rows(ctx, l, 1, r->units);
    if (r->cell) {
        l->cell_slope = take_rows(ctx, l, 1, r->units);
        l->squashed = pt_scratch(ctx, (size_t)r->units, sizeof(float));
    }
    pt_gemm_init(ctx, &l->gemm, r->input, GEMM_FLOATS);
    return pt_ready(ctx) ? block : 0;
}

static void run_layer(pt_context *ctx, layer *l) {
    const pt_recurrence *r = &l->r;
    const int32_t block = prepare(ctx, l);
    if (!block) return;
    l->activations = pt_find_gate_rows(ctx);
    clear_output(l->of_input.grad_weight);
    clear_output(l->of_input.grad_bias);
    clear_output(l->of_hidden.grad_weight);
    clear_output(l->of_hidden.grad_bias);
    clear(l->hidden_slope, r->batch, r->units);
    if (r->cell) clear(l->cell_slope, r->batch, r->units);
    for (int32_t end = r->steps; end > 0; end -= block) {
        const int32_t first = end - pt_min_i32(block, end), rows = (end - first) * r->batch;
        project(ctx, l, first, rows);
        for (int32_t step = end - 1; step >= first; step--)
            run_step(ctx, l, step, (ptrdiff_t)(step - first) * r->batch);
        add_parameter_gradients(ctx, l, &l->of_input, rows);
        add_parameter_gradients(ctx, l, &l->of_hidden, rows);
        if (l->grad_input) store_input_gradient(ctx, l, first, rows);
    }
    store_state_gradient(r, l->grad_hidden, l->hidden_slope);
    store_state_gradient(r, l->grad_cell, l->cell_slope);
}

/* The output at this position, or NULL if it is masked off. */
#define WANTED(a, position, output) ((a)->output_mask.wanted[position] ? (a)->output : NULL)

/* The fields of a layer that both operators have, whose outputs start alike. */
#define SHARED_FIELDS(a)                                                                           \
    .of_input = {.weight = (a)->input_weight,                                                      \
                 .bias = (a)->input_bias,                                                          \
                 .grad_weight = WANTED(a, 2, grad_input_weight),                                   \
                 .grad_bias = WANTED(a, 4, grad_input_bias)},                                      \
    .of_hidden = {.weight = (a)->hidden_weight,                                                    \
                  .bias = (a)->hidden_bias,                                                        \
                  .grad_weight = WANTED(a, 3, grad_hidden_weight),                                 \
                  .grad_bias = WANTED(a, 5, grad_hidden_bias)},                                    \
    .outputs = (a)->outputs, .grad_out = (a)->grad_out, .block = &(a)->block,                      \
    .grad_input = WANTED(a, 0, grad_input), .grad_hidden = WANTED(a, 1, grad_hidden)

void pt_op_lstm_backward(pt_context *ctx, const pt_lstm_backward_args *a) {
    layer l = {
        SHARED_FIELDS(a),
        .r = {.input = a->input, .hidden = a->hidden, .cell = a->cell, .reverse = a->reverse},
        .cells = a->cells,
        .grad_cells = a->grad_cells,
        .grad_cell = WANTED(a, 6, grad_cell),
        .cell_clip = &a->cell_clip};
    pt_check_cell_clip(ctx, &a->cell_clip);
    run_layer(ctx, &l);
}

void pt_op_gru_backward(pt_context *ctx, const pt_gru_backward_args *a) {
    layer l = {SHARED_FIELDS(a),
               .r = {.input = a->input, .hidden = a->hidden, .reverse = a->reverse}};
    run_layer(ctx, &l);
}
