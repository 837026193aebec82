/* The int8 micro-kernels of a core with no vectors. They take one channel at a time, so that its constants stay in
 * registers. The including file defines INT8_KERNEL(name), and:
 *
 *     finish(block, scaling, channel)            requantize one channel, which is the block's first column
 *     sum_3x3(sums, count, band, at, weights)    3x3 windows along a row of the band, whose columns are not dilated
 */

void INT8_KERNEL(requantize)(const pt_i8_sums *block, const pt_i8_scaling *scaling) {
    pt_i8_sums column = *block;
    for (size_t channel = 0; channel < block->columns; channel++, column.sums++, column.out++)
        finish(&column, scaling, channel);
}

void INT8_KERNEL(add_i8)(size_t count, int8_t *out, const int8_t *a, const int8_t *b, const pt_i8_addition *addition) {
    const pt_i8_range range = addition->range;
    for (size_t i = 0; i < count; i++) {
        const int32_t x = pt_rescale((a[i] - addition->zero_points[0]) * (1 << PT_ADD_HEADROOM), addition->scales[0]);
        const int32_t y = pt_rescale((b[i] - addition->zero_points[1]) * (1 << PT_ADD_HEADROOM), addition->scales[1]);
        const int32_t sum = pt_rescale((int32_t)((uint32_t)x + (uint32_t)y), addition->scales[2]);
        const int32_t moved = (int32_t)((uint32_t)sum + (uint32_t)range.zero_point);
        out[i] = (int8_t)(moved < range.low ? range.low : moved > range.high ? range.high : moved);
    }
}

static void sum_any(int32_t *sums, size_t count, const pt_i8_band *b, const int8_t *at, const int8_t *weights) {
    for (size_t window = 0; window < count; window++) {
        const int8_t *weight = weights;
        uint32_t sum = 0;
        for (size_t i = 0; i < b->kernel_rows; i++) {
            size_t tap = window * b->column_step + i * b->tap_row_step;
            for (size_t j = b->kernel_columns; j; j--, tap += b->tap_column_step, weight += PT_SLICE)
                sum += (uint32_t)(at[tap] * *weight);
        }
        sums[window] = (int32_t)sum;
    }
}

void INT8_KERNEL(depthwise_i8)(const pt_i8_band *band, const pt_i8_scaling *scaling) {
    enum { ROOM = 40 };
    int32_t sums[ROOM];
    const bool is_3x3 = band->kernel_rows == 3 && band->kernel_columns == 3 && band->tap_column_step == PT_SLICE;
    for (size_t channel = 0; channel < band->channels; channel++) {
        pt_i8_sums held = {.sums = sums, .sums_row = 1, .out = band->out + channel, .out_row = band->out_pixel};
        for (size_t row = 0; row < band->rows; row++) {
            for (size_t column = 0; column < band->columns; column += ROOM) {
                const size_t count = band->columns - column < ROOM ? band->columns - column : ROOM;
                if (held.rows + count > ROOM) {
                    finish(&held, scaling, channel);
                    held.out += held.rows * held.out_row, held.rows = 0;
                }
                const int8_t *const at = band->band + row * band->row_step + column * band->column_step + channel;
                (is_3x3 ? sum_3x3 : sum_any)(sums + held.rows, count, band, at, band->weights + channel);
                held.rows += count;
            }
        }
        finish(&held, scaling, channel);
    }
}
