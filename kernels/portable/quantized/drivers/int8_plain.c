/* The sums of int8_plain.h. */
#include "int8_plain.h"

static const pt_i8_layout unpacked = {.block = 4, .group = 1, .rows = 2};

static uint32_t dot(const pt_int8_plain *w, const int8_t *a, const int8_t *weights, size_t count) {
    const int16_t a_offset = (int16_t)w->input_offset, w_offset = (int16_t)w->weight_offset;
    const size_t step = w->steps[3];
    uint32_t sum = 0;
    if (step == 1)
        for (size_t i = 0; i < count; i++)
            sum += (uint32_t)((int16_t)(a[i] + a_offset) * (int16_t)(weights[i] + w_offset));
    else
        for (size_t i = 0; i < count; i++) sum += (uint32_t)((a[i] + a_offset) * (weights[i * step] + w_offset));
    return sum;
}

static void sum_plain(const pt_int8_layer *l, size_t group, size_t first, pt_i8_product *p,
                      const pt_i8_overlaps *overlaps, pt_i8_scaling *scaling) {
    (void)overlaps;
    const pt_int8_plain *const w = l->weights;
    size_t rows = 1, columns = 1, run = l->windows.panel_tap;
    if (l->windows.width) rows = (size_t)l->windows.y.kernel, columns = (size_t)l->windows.x.kernel;
    if (w->steps[2] == run * w->steps[3]) run *= columns, columns = 1;
    if (columns == 1 && w->steps[1] == run * w->steps[3]) run *= rows, rows = 1;
    int32_t *const bias = p->work, *const multipliers = bias + p->columns, *const shifts = multipliers + p->columns;
    scaling->bias = bias, scaling->multipliers = multipliers, scaling->shifts = shifts;
    for (size_t column = 0; column < p->columns && first + column < l->channels; column++) {
        const size_t channel = group * l->channels + first + column;
        bias[column] = w->bias ? w->bias[channel] : 0;
        multipliers[column] = w->multipliers ? w->multipliers[channel] : w->multiplier;
        shifts[column] = w->shifts ? w->shifts[channel] : w->shift;
        for (size_t row = 0; row < p->rows; row++) {
            const int8_t *a = p->a + row * p->depth;
            uint32_t sum = 0;
            for (size_t i = 0; i < rows && run; i++)
                for (size_t j = 0; j < columns; j++, a += run)
                    sum += dot(w, a, w->weights + channel * w->steps[0] + i * w->steps[1] + j * w->steps[2], run);
            p->sums[row * p->columns + column] = (int32_t)sum;
        }
    }
}

void pt_int8_run_plain(pt_context *ctx, pt_int8_layer *layer, const pt_int8_plain *plain) {
    if (pt_failed(ctx)) return;
    uint64_t terms = (size_t)layer->input->sizes[layer->dim] / layer->groups;
    if (layer->windows.width) terms *= (uint32_t)(layer->windows.y.kernel * layer->windows.x.kernel);
    layer->depth = terms < SIZE_MAX ? (size_t)terms : SIZE_MAX;
    layer->windows.fill = (int8_t)-plain->input_offset;
    layer->layout = &unpacked;
    layer->work = 3 * sizeof(int32_t) * (layer->channels < PT_INT8_CHUNK ? layer->channels + 3 : PT_INT8_CHUNK);
    layer->sum = sum_plain;
    layer->weights = plain;
    pt_int8_run(ctx, layer);
}
