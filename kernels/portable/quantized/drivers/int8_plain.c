/* The product for weights that are not packed: those of stock operators. */
#include "int8_driver.h"

static const pt_i8_layout unpacked = {.block = 4, .group = 1, .rows = 2};

static uint32_t dot(const pt_int8_plain *w, const int8_t *inputs, const int8_t *weights,
                    size_t count) {
    const int16_t input_offset = (int16_t)w->input_offset,
                  weight_offset = (int16_t)w->weight_offset;
    uint32_t sum = 0;
    if (w->input_step == 1) /* 16-bit factors let the compiler use vectors */
        for (size_t i = 0; i < count; i++)
            sum += (uint32_t)((int16_t)(inputs[i] + input_offset) *
                              (int16_t)(weights[i] + weight_offset));
    else
        for (size_t i = 0; i < count; i++)
            sum += (uint32_t)((inputs[i] + input_offset) *
                              (weights[i * w->input_step] + weight_offset));
    return sum;
}

/* A window's terms, as rows and columns of runs whose weights lie at even steps. */
typedef struct runs {
    size_t rows, columns, length;
} runs;

static runs longest_runs(const pt_int8_gemm *g, const pt_int8_plain *w) {
    if (!pt_has_windows(&g->layer)) return (runs){1, 1, g->depth};
    const size_t rows = (size_t)g->layer.y.kernel, columns = (size_t)g->layer.x.kernel;
    const size_t channels = g->depth / (rows * columns);
    if (columns > 1 && w->column_step != channels * w->input_step)
        return (runs){rows, columns, channels};
    if (w->row_step != columns * channels * w->input_step)
        return (runs){rows, 1, columns * channels};
    return (runs){1, 1, g->depth};
}

static void multiply_plain(const pt_int8_gemm *g, size_t group, size_t first, pt_i8_product *p,
                           const pt_i8_overlaps *overlaps, pt_i8_scaling *scaling) {
    const pt_int8_plain *w = g->weights;
    const runs window = longest_runs(g, w);
    int32_t *bias = p->work, *multipliers = bias + p->columns, *shifts = multipliers + p->columns;
    (void)overlaps;
    *scaling = (pt_i8_scaling){bias, multipliers, shifts, scaling->range};
    for (size_t column = 0; column < p->columns && first + column < g->channels; column++) {
        const size_t channel = group * g->channels + first + column;
        const int8_t *filter = w->weights + channel * w->output_step;
        bias[column] = w->bias ? w->bias[channel] : 0;
        multipliers[column] = w->multipliers ? w->multipliers[channel] : w->multiplier;
        shifts[column] = w->shifts ? w->shifts[channel] : w->shift;
        for (size_t row = 0; row < p->rows; row++) {
            const int8_t *inputs = p->a + row * p->depth;
            uint32_t sum = 0;
            for (size_t i = 0; i < window.rows; i++)
                for (size_t j = 0; j < window.columns; j++, inputs += window.length)
                    sum += dot(w, inputs, filter + i * w->row_step + j * w->column_step,
                               window.length);
            p->sums[row * p->columns + column] = (int32_t)sum;
        }
    }
}

void pt_int8_run_plain(pt_context *ctx, pt_int8_gemm *g, const pt_int8_plain *plain) {
    if (pt_failed(ctx)) return;
    const size_t inputs = (size_t)g->layer.input->sizes[g->layer.dim] / g->groups;
    const uint64_t terms = (uint64_t)inputs * pt_count_taps(&g->layer);
    g->depth = terms < SIZE_MAX ? (size_t)terms : SIZE_MAX;
    g->layer.fill = (int8_t)-plain->input_offset;
    g->layout = &unpacked;
    g->work = 3 * sizeof(int32_t) * (g->channels < PT_INT8_CHUNK ? g->channels + 3 : PT_INT8_CHUNK);
    g->multiply = multiply_plain;
    g->weights = plain;
    pt_int8_run_gemm(ctx, g);
}
