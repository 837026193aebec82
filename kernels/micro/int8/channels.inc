/* The int8 micro-kernels of a core with no vectors. They take one channel at a time, so that its
 * constants stay in registers. A scale is usual if its multiplier is normalized and its shift is to
 * the right, as almost all are. The including file defines INT8_KERNEL(name), and:
 *
 *     rescale_usual(x, multiplier, right, addend)
 *         rescales one sum, with a usual scale
 *     saturate(x)
 *         clamps to the range of an int8
 *     add_tap(totals, x, w)
 *         adds four products, each to its own sum
 *     finish_usual(block, channel, bias, multiplier, shift, range, clamps)
 *         requantizes a column
 *     sum_3x3(sums, rows, columns, band, start, weights)
 *         sums windows that pass pt_is_3x3
 */

INT8_INLINE int8_t clamp(int32_t x, const pt_i8_range *range) {
    return (int8_t)(x < range->low ? range->low : x > range->high ? range->high : x);
}

PT_NOINLINE static int32_t rescale_any(int32_t x, const pt_scale *scale, int32_t addend) {
    return (int32_t)((uint32_t)pt_rescale(x, *scale) + (uint32_t)addend);
}

PT_NOINLINE static void finish_any(const pt_i8_sums *b, const pt_i8_scaling *s, size_t channel) {
    const pt_scale scale = pt_scale_of(s->multipliers[channel], s->shifts[channel]);
    for (size_t row = 0; row < b->rows; row++) {
        const uint32_t sum =
            (uint32_t)b->sums[row * b->sums_row + channel] + (uint32_t)s->bias[channel];
        b->out[row * b->out_row + channel] =
            clamp(rescale_any((int32_t)sum, &scale, s->range.zero_point), &s->range);
    }
}

INT8_INLINE bool is_usual(int32_t multiplier, int32_t shift) {
    return multiplier >= 1 << 30 && shift < 0 && shift >= -31;
}

/* A single row uses each channel's constants once, so it goes along them, with no clamp but that of
 * an int8. Returns how many channels it did, which are those before the first unusual scale. */
PT_NOINLINE static size_t finish_row(const pt_i8_sums *b, const pt_i8_scaling *s) {
    const int32_t *sum = b->sums, *bias = s->bias, *multipliers = s->multipliers,
                  *shifts = s->shifts;
    const int32_t zero_point = s->range.zero_point;
    const int32_t *const end = sum + b->columns;
    int8_t *out = b->out;
    while (sum != end) {
        const int32_t multiplier = *multipliers++, shift = *shifts++;
        if (!is_usual(multiplier, shift)) break;
        const int32_t biased = (int32_t)((uint32_t)*sum++ + (uint32_t)*bias++);
        *out++ = (int8_t)saturate(rescale_usual(biased, multiplier, (uint32_t)-shift, zero_point));
    }
    return (size_t)(sum - b->sums);
}

void INT8_KERNEL(requantize)(const pt_i8_sums *block, const pt_i8_scaling *scaling) {
    const pt_i8_sums b = *block;
    const pt_i8_scaling s = *scaling;
    const bool clamps = s.range.high - s.range.low != UINT8_MAX;
    for (size_t channel = b.rows == 1 && !clamps ? finish_row(block, scaling) : 0;
         channel < b.columns; channel++) {
        const int32_t multiplier = s.multipliers[channel], shift = s.shifts[channel];
        if (!is_usual(multiplier, shift))
            finish_any(block, scaling, channel);
        else
            finish_usual(&b, channel, s.bias[channel], multiplier, shift, &s.range, clamps);
    }
}

/* pt_rescale of half of `doubled`, for a scale that has no left shift. The half is less than 2^29
 * in size. */
INT8_INLINE int32_t rescale_half(int32_t doubled, int32_t multiplier, uint32_t right) {
    const int64_t product = (int64_t)doubled * multiplier;
    const int32_t high = (int32_t)(product >> 32) + (int32_t)((uint32_t)product >> 31);
    return (((2 * high + (high >> 31)) >> right) + 1) >> 1;
}

INT8_INLINE bool is_half(const pt_scale *scale) {
    return scale->multiplier == 1 << 30 && !scale->left && !scale->right;
}

/* The operand with the larger scale usually has a factor of exactly a half, which takes no
 * rounding. */
PT_NOINLINE static void add_usual(size_t count, int8_t *out, const int8_t *halved,
                                  const int8_t *scaled, const pt_i8_addition *k) {
    const pt_i8_addition own = *k;
    for (const int8_t *const end = out + count; out != end; out++) {
        const int32_t x = (*scaled++ - own.b.zero_point) * (2 << PT_ADD_HEADROOM);
        const int32_t doubled = (*halved++ - own.a.zero_point) * (1 << PT_ADD_HEADROOM) +
                                2 * rescale_half(x, own.b.scale.multiplier, own.b.scale.right);
        *out = clamp(rescale_half(doubled, own.scale.multiplier, own.scale.right) +
                         own.range.zero_point,
                     &own.range);
    }
}

void INT8_KERNEL(add_i8)(size_t count, int8_t *out, const int8_t *a, const int8_t *b,
                         const pt_i8_addition *addition) {
    const pt_i8_addition *const k = addition;
    const bool swaps = !is_half(&k->a.scale);
    if (!(k->a.scale.left | k->b.scale.left | k->scale.left) && (!swaps || is_half(&k->b.scale))) {
        const pt_i8_addition ordered = {swaps ? k->b : k->a, swaps ? k->a : k->b, k->scale,
                                        k->range};
        add_usual(count, out, swaps ? b : a, swaps ? a : b, &ordered);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        const int32_t x =
            rescale_any((a[i] - k->a.zero_point) * (1 << PT_ADD_HEADROOM), &k->a.scale, 0);
        const int32_t sum =
            rescale_any((b[i] - k->b.zero_point) * (1 << PT_ADD_HEADROOM), &k->b.scale, x);
        out[i] = clamp(rescale_any(sum, &k->scale, k->range.zero_point), &k->range);
    }
}

enum { ROOM = 48 }; /* sums that wait to be requantized */

/* Four channels of one window. */
INT8_INLINE void sum_window(int32_t *sums, const pt_i8_band *b, const int8_t *start,
                            const int8_t *w) {
    const size_t step = b->tap_column_step, row_bytes = b->kernel_columns * PT_SLICE;
    uint32_t totals[4] = {0};
    for (size_t i = 0; i < b->kernel_rows; i++) {
        const int8_t *const end = w + row_bytes;
        for (const int8_t *x = start + i * b->tap_row_step;; x += step) {
            add_tap(totals, x, w);
            w += PT_SLICE;
            if (w == end) break;
        }
    }
    PT_UNROLL(4)
    for (int k = 0; k < 4; k++) sums[k] = (int32_t)totals[k];
}

PT_NOINLINE static void sum_any(int32_t *sums, size_t rows, size_t columns, const pt_i8_band *band,
                                const int8_t *start, const int8_t *weights) {
    for (size_t row = 0; row < rows; row++)
        for (size_t column = 0; column < columns; column++, sums += 4)
            sum_window(sums, band, start + row * band->row_step + column * band->column_step,
                       weights);
}

/* With one output pixel, as in a frame of a stream, all the channels are requantized as one row. */
PT_NOINLINE static void one_pixel(const pt_i8_band *b, const pt_i8_scaling *scaling,
                                  int32_t *sums) {
    for (size_t channel = 0; channel < b->channels; channel += 4)
        sum_window(sums + channel, b, b->band + channel, b->weights + channel);
    INT8_KERNEL(requantize)(&(pt_i8_sums){1, b->channels, sums, b->out, PT_SLICE, b->out_pixel},
                            scaling);
}

void INT8_KERNEL(depthwise_i8)(const pt_i8_band *band, const pt_i8_scaling *scaling) {
    const pt_i8_band *const b = band;
    const bool is_3x3 = pt_is_3x3(b);
    const size_t lanes = is_3x3 ? 1 : 4, room = ROOM / lanes,
                 most_rows = b->columns < room ? room / b->columns : 1;
    int32_t sums[ROOM];
    if (b->rows * b->columns == 1) {
        one_pixel(b, scaling, sums);
        return;
    }
    pt_i8_sums held = {.sums = sums, .sums_row = lanes, .out_row = b->out_pixel};
    for (size_t channel = 0; channel < b->channels; channel += lanes) {
        const pt_i8_scaling own = pt_scaling_from(scaling, channel);
        held.columns = b->channels - channel < lanes ? b->channels - channel : lanes;
        for (size_t row = 0; row < b->rows; row += most_rows) {
            for (size_t column = 0; column < b->columns; column += room) {
                const size_t rows = b->rows - row < most_rows ? b->rows - row : most_rows;
                const size_t columns = b->columns - column < room ? b->columns - column : room;
                const int8_t *const start =
                    b->band + row * b->row_step + column * b->column_step + channel;
                (is_3x3 ? sum_3x3 : sum_any)(sums, rows, columns, b, start, b->weights + channel);
                held.rows = rows * columns;
                held.out = b->out + (row * b->columns + column) * b->out_pixel + channel;
                INT8_KERNEL(requantize)(&held, &own);
            }
        }
    }
}
