/* Requantization and the depthwise convolution, with a channel in each lane. The including file
 * defines what add.inc needs, and:
 *
 *     ints_load(from, count)            touches only the first `count` lanes
 *     taps, taps_of(from)               LANES int8 weights, ready for
 *     ints_add_tap(sum, from, taps)     which multiplies them by LANES int8s
 */

typedef struct finisher {
    ints bias;
    scales scale;
} finisher;

INT8_INLINE finisher finisher_of(const pt_i8_scaling *s, size_t channel, size_t count) {
    return (finisher){ints_load(s->bias + channel, count),
                      scales_of(ints_load(s->multipliers + channel, count),
                                ints_load(s->shifts + channel, count), count,
                                needs_negatives(&s->range))};
}

INT8_INLINE void finish(int8_t *to, ints sum, size_t count, const finisher *f,
                        const pt_i8_range *range) {
    ints_narrow(to, ints_rescale(ints_add(sum, f->bias), f->scale), count, range);
}

INT8_INLINE void requantize_column(const pt_i8_sums *b, const pt_i8_scaling *scaling, size_t at,
                                   size_t count) {
    const finisher f = finisher_of(scaling, at, count);
    for (size_t row = 0; row < b->rows; row++)
        finish(b->out + row * b->out_row + at, ints_load(b->sums + row * b->sums_row + at, count),
               count, &f, &scaling->range);
}

INT8_TARGET void INT8_KERNEL(requantize)(const pt_i8_sums *block, const pt_i8_scaling *scaling) {
    const pt_i8_sums b = *block;
    const pt_i8_scaling s = *scaling;
    size_t at = 0;
    for (; at + LANES <= b.columns; at += LANES) requantize_column(&b, &s, at, LANES);
    if (at < b.columns) requantize_column(&b, &s, at, b.columns - at);
}

INT8_INLINE ints three_taps(const int8_t *at, const taps *w) {
    const ints two = ints_add_tap(ints_add_tap(ints_splat(0), at, w[0]), at + PT_SLICE, w[1]);
    return ints_add_tap(two, at + PT_SLICE + PT_SLICE, w[2]);
}

INT8_INLINE void depthwise_3x3(const pt_i8_band *b, const pt_i8_scaling *scaling) {
    for (size_t channel = 0; channel < b->channels; channel += LANES) {
        const size_t count = lanes_of(b->channels - channel), down = b->tap_row_step;
        const finisher f = finisher_of(scaling, channel, count);
        taps w[9];
        for (size_t tap = 0; tap < 9; tap++)
            w[tap] = taps_of(b->weights + tap * PT_SLICE + channel);
        for (size_t row = 0, out = channel; row < b->rows; row++) {
            for (size_t column = 0; column < b->columns; column++, out += b->out_pixel) {
                const int8_t *const at =
                    b->band + row * b->row_step + column * b->column_step + channel;
                const ints two_rows = ints_add(three_taps(at, w), three_taps(at + down, w + 3));
                finish(b->out + out, ints_add(two_rows, three_taps(at + 2 * down, w + 6)), count,
                       &f, &scaling->range);
            }
        }
    }
}

INT8_TARGET PT_NOINLINE static void depthwise_any(const pt_i8_band *b,
                                                  const pt_i8_scaling *scaling) {
    for (size_t channel = 0; channel < b->channels; channel += LANES) {
        const size_t count = lanes_of(b->channels - channel);
        const finisher f = finisher_of(scaling, channel, count);
        for (size_t row = 0, out = channel; row < b->rows; row++) {
            for (size_t column = 0; column < b->columns; column++, out += b->out_pixel) {
                const int8_t *const at =
                    b->band + row * b->row_step + column * b->column_step + channel;
                const int8_t *weight = b->weights + channel;
                ints sum = ints_splat(0);
                for (size_t i = 0; i < b->kernel_rows; i++) {
                    size_t tap = i * b->tap_row_step;
                    for (size_t j = b->kernel_columns; j;
                         j--, tap += b->tap_column_step, weight += PT_SLICE)
                        sum = ints_add_tap(sum, at + tap, taps_of(weight));
                }
                finish(b->out + out, sum, count, &f, &scaling->range);
            }
        }
    }
}

INT8_TARGET void INT8_KERNEL(depthwise_i8)(const pt_i8_band *band, const pt_i8_scaling *scaling) {
    if (pt_is_3x3(band)) {
        const pt_i8_band b = *band;
        const pt_i8_scaling s = *scaling;
        depthwise_3x3(&b, &s);
    } else {
        depthwise_any(band, scaling);
    }
}
