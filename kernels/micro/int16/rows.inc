/* The int16 micro-kernels that have no weights, in plain C. On a host, the compiler turns their
 * loops into vectors. The including file defines INT16_KERNEL(name), INT16_TARGET and INT16_INLINE.
 */

INT16_TARGET void INT16_KERNEL(fill_i16)(int8_t *to, int16_t value, size_t bytes) {
    int16_t *at = (void *)to;
    size_t count = bytes / 2;
    for (; count >= 8; count -= 8, at += 8) {
        PT_UNROLL(8)
        for (size_t i = 0; i < 8; i++) at[i] = value;
    }
    for (size_t i = 0; i < count; i++) at[i] = value;
}

/* pt_rescale, with no branch. */
INT16_INLINE int32_t rescale(int32_t x, const pt_scale *scale) {
    const int64_t product = (int64_t)(int32_t)((uint32_t)x << scale->left) * scale->multiplier;
    const int32_t high = (int32_t)((uint64_t)(product + (1 << 30)) >> 31);
    const uint32_t sign = (uint32_t)(high >> 31), size = ((uint32_t)high ^ sign) - sign;
    return (int32_t)((((size + ((1u << scale->right) >> 1)) >> scale->right) ^ sign) - sign);
}

INT16_INLINE uint32_t addend(int32_t x, const pt_i8_addend *a) {
    return (uint32_t)rescale((x - a->zero_point) * (1 << PT_INT16_HEADROOM), &a->scale);
}

INT16_TARGET void INT16_KERNEL(add_i16)(size_t count, int8_t *out, const int8_t *a, const int8_t *b,
                                        const pt_i8_addition *addition) {
    pt_i8_addition k = *addition;
    const uint32_t sign = k.b.scale.multiplier < 0 ? UINT32_MAX : 1;
    k.b.scale.multiplier = (int32_t)((uint32_t)k.b.scale.multiplier * sign);
    int16_t *to = (void *)out;
    const int16_t *x = pt_int16s(a), *y = pt_int16s(b);
    for (size_t i = 0; i < count; i++) {
        const uint32_t sum = addend(x[i], &k.a) + sign * addend(y[i], &k.b);
        to[i] = (int16_t)pt_fit(rescale((int32_t)sum, &k.scale), &k.range);
    }
}

INT16_TARGET void INT16_KERNEL(mul_i16)(size_t count, int16_t *out, const int16_t *x,
                                        const int16_t *y, const pt_i16_factors *factors) {
    const pt_i16_factors k = *factors;
    for (size_t i = 0; i < count; i++) {
        const uint64_t product =
            (uint64_t)((int64_t)(x[i] - k.zero_points[0]) * (y[i] - k.zero_points[1]));
        out[i] = (int16_t)pt_fit(
            rescale((int32_t)(k.is_quartered ? product >> 2 : product), &k.scale), &k.range);
    }
}

INT16_TARGET void INT16_KERNEL(rescale_i16)(size_t count, int16_t *out, const int16_t *in,
                                            const pt_i16_rescaling *rescaling) {
    const pt_i16_rescaling k = *rescaling;
    for (size_t i = 0; i < count; i++)
        out[i] = (int16_t)pt_fit(rescale(in[i] - k.zero_point, &k.scale), &k.range);
}

INT16_TARGET void INT16_KERNEL(interpolate)(size_t count, int16_t *out, const int16_t *in,
                                            const int16_t *middle, unsigned bits) {
    const int32_t mask = (1 << bits) - 1, half = (1 << bits) >> 1;
    for (size_t i = 0; i < count; i++) {
        const int16_t *knot = middle + (in[i] >> bits);
        out[i] = (int16_t)(knot[0] + (((knot[1] - knot[0]) * (in[i] & mask) + half) >> bits));
    }
}

INT16_TARGET void INT16_KERNEL(widen)(size_t count, int16_t *out, const int8_t *in) {
    for (size_t i = 0; i < count; i++) out[i] = (int16_t)in[i];
}

INT16_TARGET void INT16_KERNEL(narrow)(size_t count, int8_t *out, const int16_t *in) {
    for (size_t i = 0; i < count; i++) out[i] = (int8_t)in[i];
}

/* The windows that are pooled at once, with their totals in registers. */
enum { POOLED = PT_HAS_LARGE_STACK ? 16 : 4 };

INT16_INLINE void pool(int32_t *totals, const size_t lanes, const int16_t *first,
                       const pt_i8_taps *taps, const bool sums) {
    for (size_t row = 0; row < taps->rows; row++) {
        for (size_t column = 0; column < taps->columns; column++) {
            const int16_t *x = first + row * taps->row_step + column * taps->column_step;
            PT_UNROLL(16)
            for (size_t k = 0; k < lanes; k++) {
                const int32_t larger = totals[k] > x[k] ? totals[k] : x[k];
                totals[k] = sums ? (int32_t)((uint32_t)totals[k] + (uint32_t)x[k]) : larger;
            }
        }
    }
}

INT16_INLINE void sum_lanes(const size_t lanes, int32_t *out, const int16_t *first,
                            const pt_i8_taps *taps) {
    int32_t totals[POOLED] = {0};
    pool(totals, lanes, first, taps, true);
    PT_UNROLL(16)
    for (size_t k = 0; k < lanes; k++) out[k] = totals[k];
}

INT16_TARGET void INT16_KERNEL(window_sums_i16)(size_t count, int32_t *out, const int16_t *first,
                                                const pt_i8_taps *taps) {
    size_t at = 0;
    for (; at + POOLED <= count; at += POOLED) sum_lanes(POOLED, out + at, first + at, taps);
    for (; at < count; at++) sum_lanes(1, out + at, first + at, taps);
}

INT16_INLINE void largest_lanes(const size_t lanes, int16_t *out, const int16_t *first,
                                const pt_i8_pooling *p) {
    int32_t totals[POOLED];
    PT_UNROLL(16)
    for (size_t k = 0; k < lanes; k++) totals[k] = p->low;
    pool(totals, lanes, first, &p->taps, false);
    PT_UNROLL(16)
    for (size_t k = 0; k < lanes; k++) out[k] = (int16_t)pt_min_i32(totals[k], p->high);
}

INT16_TARGET void INT16_KERNEL(window_maxima_i16)(size_t count, int16_t *out, const int16_t *first,
                                                  const pt_i8_pooling *pooling) {
    size_t at = 0;
    for (; at + POOLED <= count; at += POOLED) largest_lanes(POOLED, out + at, first + at, pooling);
    for (; at < count; at++) largest_lanes(1, out + at, first + at, pooling);
}
