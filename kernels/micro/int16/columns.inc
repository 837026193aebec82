/* The steps of layers.inc in plain C. On a host, the compiler turns their loops over a few channels
 * into vectors. The including file defines INT16_INLINE and MOST_COLUMNS. It may define
 * OWN_FINISH_USUAL with finish_usual, and OWN_SUM_WINDOW with sum_window.
 */

INT16_INLINE int32_t shift_saturating(int32_t x, uint32_t left) {
    const int32_t shifted = (int32_t)((uint32_t)x << left);
    return shifted >> left == x ? shifted : (x >> 31) ^ INT32_MAX;
}

INT16_INLINE void finish_any(const pt_i8_sums *b, const pt_i8_scaling *s, size_t first,
                             const size_t count, const bool is_int16, const bool shifts_left) {
    uint32_t bias[MOST_COLUMNS], left[MOST_COLUMNS], right[MOST_COLUMNS];
    int32_t multipliers[MOST_COLUMNS];
    for (size_t i = 0; i < count; i++) {
        const pt_scale scale = pt_layer_scale(s->multipliers[first + i], s->shifts[first + i]);
        bias[i] = (uint32_t)s->bias[first + i];
        multipliers[i] = scale.multiplier;
        left[i] = scale.left;
        right[i] = scale.right - 1;
    }
    const pt_i8_sums block = *b;
    const pt_i8_range range = s->range;
    for (size_t row = 0; row < block.rows; row++) {
        const int32_t *restrict sums = block.sums + row * block.sums_row + first;
        void *restrict out = block.out + row * block.out_row;
        PT_UNROLL(1)
        for (size_t i = 0; i < count; i++) {
            const int32_t sum = (int32_t)((uint32_t)sums[i] + bias[i]);
            const int64_t product =
                (int64_t)(shifts_left ? shift_saturating(sum, left[i]) : sum) * multipliers[i];
            const int32_t halves = (int32_t)((uint64_t)product >> 32) >> right[i];
            const int32_t level = pt_fit((halves + 1) >> 1, &range);
            if (is_int16)
                ((int16_t *)out)[first + i] = (int16_t)level;
            else
                ((int8_t *)out)[first + i] = (int8_t)level;
        }
    }
}

#ifndef OWN_FINISH_USUAL
INT16_INLINE void finish_usual(const pt_i8_sums *b, const pt_i8_scaling *s, size_t first,
                               const size_t count, const bool is_int16) {
    finish_any(b, s, first, count, is_int16, false);
}
#endif

/* Take `count` columns at a time for as long as there are so many. Returns the next column. */
INT16_INLINE size_t finish_by(const pt_i8_sums *b, const pt_i8_scaling *s, size_t first,
                              const size_t count, const bool is_int16) {
    for (; first + count <= b->columns; first += count) {
        int shifts_left = 0;
        for (size_t i = 0; i < count; i++) shifts_left |= s->shifts[first + i] > -2;
        if (shifts_left)
            finish_any(b, s, first, count, is_int16, true);
        else
            finish_usual(b, s, first, count, is_int16);
    }
    return first;
}

INT16_INLINE void finish(const pt_i8_sums *b, const pt_i8_scaling *s, const bool is_int16) {
    size_t first = 0;
    if (MOST_COLUMNS > PT_INT16_SLICE) {
        first = finish_by(b, s, first, MOST_COLUMNS, is_int16);
        first = finish_by(b, s, first, PT_INT16_SLICE, is_int16);
    }
    finish_by(b, s, first, 1, is_int16);
}

#ifndef OWN_SUM_WINDOW
INT16_INLINE void sum_window(int32_t *sums, const pt_i8_band *b, const int8_t *start, size_t rows,
                             size_t columns, size_t across) {
    uint32_t totals[PT_INT16_SLICE] = {0};
    const int8_t *w = b->weights;
    for (size_t i = 0; i < rows; i++) {
        for (size_t j = 0; j < columns; j++, w += PT_SLICE) {
            const int16_t *x = pt_int16s(start + i * b->tap_row_step + j * across);
            PT_UNROLL(8)
            for (size_t k = 0; k < PT_INT16_SLICE; k++) totals[k] += (uint32_t)(x[k] * w[k]);
        }
    }
    PT_UNROLL(8)
    for (size_t k = 0; k < PT_INT16_SLICE; k++) sums[k] = (int32_t)totals[k];
}
#endif

INT16_INLINE void sum_windows(int32_t *sums, size_t count, const pt_i8_band *band,
                              const int8_t *start) {
    const pt_i8_band b = *band;
    for (size_t i = 0; i < count; i++, sums += PT_INT16_SLICE) {
        if (pt_is_3x3(&b))
            sum_window(sums, &b, start + i * b.column_step, 3, 3, PT_SLICE);
        else
            sum_window(sums, &b, start + i * b.column_step, b.kernel_rows, b.kernel_columns,
                       b.tap_column_step);
    }
}
