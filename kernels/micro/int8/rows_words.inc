/* The kernels of int8_rows.h for a core with no vectors. Include it after words.h. With
 * OWN_LARGER_BYTES, the core has larger_bytes(a, b), which compares the four int8s of two words. */

void INT8_KERNEL(quantize)(size_t count, int8_t *restrict out, size_t step,
                           const float *restrict in, const pt_rounding *rounding) {
    const pt_rounding r = *rounding;
    for (size_t i = 0; i < count; i++) out[i * step] = (int8_t)pt_quantized(in[i], &r);
}

void INT8_KERNEL(dequantize)(size_t count, float *restrict out, const void *restrict in, float zero,
                             float scale) {
    for (size_t i = 0; i < count; i++) out[i] = ((float)((const int8_t *)in)[i] - zero) * scale;
}

void INT8_KERNEL(dequantize_4bit)(size_t count, float *out, const void *in, float zero,
                                  float scale) {
    pt_dequantize_pairs(count, out, in, zero, scale);
}

void INT8_KERNEL(mul_i8)(size_t count, int8_t *out, const int8_t *x, const int8_t *y,
                         const pt_i8_factors *factors) {
    const pt_i8_factors f = *factors;
    for (size_t i = 0; i < count; i++) {
        const int32_t product =
            pt_rescale((x[i] - f.zero_points[0]) * (y[i] - f.zero_points[1]), f.scale);
        const int32_t level = (int32_t)((uint32_t)product + (uint32_t)f.out_zero_point);
        out[i] = (int8_t)(level < INT8_MIN ? INT8_MIN : level > INT8_MAX ? INT8_MAX : level);
    }
}

#define EACH_TAP(at, t)                                                                            \
    for (size_t row = 0; row < (t).rows; row++)                                                    \
        for (size_t left = (t).columns, at = row * (t).row_step; left;                             \
             left--, at += (t).column_step)

void INT8_KERNEL(window_sums)(size_t count, int32_t *out, const int8_t *first,
                              const pt_i8_taps *taps) {
    const pt_i8_taps t = *taps;
    for (; count >= 4; count -= 4, out += 4, first += 4) {
        int32_t sums[4] = {0};
        EACH_TAP(at, t) {
            PT_UNROLL(4)
            for (size_t k = 0; k < 4; k++) sums[k] += first[at + k];
        }
        PT_UNROLL(4)
        for (size_t k = 0; k < 4; k++) out[k] = sums[k];
    }
    for (size_t i = 0; i < count; i++) {
        int32_t sum = 0;
        EACH_TAP(at, t) sum += first[at + i];
        out[i] = sum;
    }
}

INT8_INLINE int32_t larger(int32_t a, int32_t b) { return a > b ? a : b; }

#ifdef OWN_LARGER_BYTES
INT8_INLINE uint32_t word_at(const int8_t *from) {
    uint32_t word;
    memcpy(&word, PT_ASSUME_ALIGNED(from, 4), 4);
    return word;
}

static void four_maxima(int8_t *out, const int8_t *first, const pt_i8_pooling *m) {
    const pt_i8_taps t = m->taps;
    const uint32_t lows = (uint8_t)m->low * 0x01010101u;
    for (size_t pixel = 0; pixel < m->pixels; pixel++) {
        const int8_t *const window = first + pixel * m->pixel_step;
        uint32_t most = lows;
        if (t.rows == 2 && t.columns == 2) {
            most =
                larger_bytes(larger_bytes(most, word_at(window)), word_at(window + t.column_step));
            most = larger_bytes(most, word_at(window + t.row_step));
            most = larger_bytes(most, word_at(window + t.row_step + t.column_step));
        } else {
            EACH_TAP(at, t) most = larger_bytes(most, word_at(window + at));
        }
        memcpy(PT_ASSUME_ALIGNED(out + pixel * m->out_pixel, 4), &most, 4);
    }
}
#endif

void INT8_KERNEL(window_maxima)(int8_t *restrict out, const int8_t *restrict first,
                                const pt_i8_pooling *maxima) {
    const pt_i8_pooling m = *maxima;
    const size_t down = m.taps.row_step, across = m.taps.column_step;
    size_t count = m.channels;
#ifdef OWN_LARGER_BYTES
    if (m.high == INT8_MAX &&
        ((uintptr_t)out | (uintptr_t)first | down | across | m.pixel_step | m.out_pixel) % 4 == 0)
        for (; count >= 4; count -= 4, out += 4, first += 4) four_maxima(out, first, &m);
#endif
    for (; count; count--, out++, first++)
        for (size_t pixels = m.pixels, from = 0, to = 0; pixels;
             pixels--, from += m.pixel_step, to += m.out_pixel) {
            const int8_t *const window = first + from;
            int32_t most = m.low;
            if (m.taps.rows == 2 && m.taps.columns == 2)
                most = larger(larger(larger(most, *window), window[across]),
                              larger(window[down], window[down + across]));
            else
                EACH_TAP(at, m.taps) most = larger(most, window[at]);
            out[to] = (int8_t)(most < m.high ? most : m.high);
        }
}

void INT8_KERNEL(look_up)(size_t count, int8_t *out, const int8_t *in, const int8_t *middle) {
    pt_look_up_bytes(count, out, in, middle);
}
