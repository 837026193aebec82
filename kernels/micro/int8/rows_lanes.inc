/* The kernels of int8_rows.h for a core with vectors. The including file defines what add.inc
 * needs, ints_load and ints_max. Whole vectors go first, so that only the last one pays for a mask.
 */

typedef int32_t vec_ints __attribute__((vector_size(sizeof(vec))));

/* The lanes may take more than one register. */
enum { PARTS = LANES / VEC_LANES };
typedef union registers {
    ints whole;
    vec floats[PARTS];
    vec_ints integers[PARTS];
} registers;

INT8_INLINE vec floats_where(vec_ints mask, vec yes, vec no) {
    return (vec)((mask & (vec_ints)yes) | (~mask & (vec_ints)no));
}

INT8_INLINE void quantize_lanes(int8_t *out, const float *in, size_t count, const pt_rounding *r) {
    const vec low = vec_splat(r->low), high = vec_splat(r->high);
    registers x = {ints_load((const void *)in, count)};
    for (size_t i = 0; i < PARTS; i++) {
        const vec scaled = x.floats[i] * r->inverse_scale,
                  raised = floats_where(scaled > low, scaled, low);
        x.floats[i] = vec_at_most(raised, high) + PT_ROUNDER;
    }
    ints_narrow(out, x.whole, count, &(pt_i8_range){r->zero - PT_ROUNDER_BITS, INT8_MIN, INT8_MAX});
}

INT8_TARGET void INT8_KERNEL(quantize)(size_t count, int8_t *out, size_t step, const float *in,
                                       const pt_rounding *rounding) {
    const pt_rounding r = *rounding;
    int8_t part[LANES];
    for (; step == 1 && count >= LANES; count -= LANES, out += LANES, in += LANES)
        quantize_lanes(out, in, LANES, &r);
    size_t at = 0;
    for (; count >= LANES; count -= LANES, in += LANES) {
        quantize_lanes(part, in, LANES, &r);
        PT_UNROLL(16)
        for (size_t i = 0; i < LANES; i++, at += step) out[at] = part[i];
    }
    if (count) quantize_lanes(part, in, count, &r);
    for (size_t i = 0; i < count; i++, at += step) out[at] = part[i];
}

INT8_TARGET void INT8_KERNEL(dequantize)(size_t count, float *out, const void *in, float zero,
                                         float scale) {
    const int8_t *from = in;
    for (; count >= LANES; count -= LANES, out += LANES, from += LANES) {
        const registers x = {ints_widen(from, LANES)};
        for (size_t i = 0; i < PARTS; i++)
            vec_store(out + i * VEC_LANES,
                      (__builtin_convertvector(x.integers[i], vec) - zero) * scale);
    }
    for (size_t i = 0; i < count; i++) out[i] = ((float)from[i] - zero) * scale;
}

/* Each lane shifts its own number out of the same four bytes. */
INT8_TARGET void INT8_KERNEL(dequantize_4bit)(size_t count, float *out, const void *in, float zero,
                                              float scale) {
    typedef int32_t eight_ints __attribute__((vector_size(32)));
    typedef float eight_floats __attribute__((vector_size(32)));
    const eight_ints shifts = {4, 0, 12, 8, 20, 16, 28, 24};
    const uint8_t *from = in;
    for (; count >= 4; count -= 4, out += 8, from += 4) {
        const int32_t word = (int32_t)(from[0] | (uint32_t)from[1] << 8 | (uint32_t)from[2] << 16 |
                                       (uint32_t)from[3] << 24);
        const eight_floats values =
            (__builtin_convertvector(word >> shifts & 15, eight_floats) - zero) * scale;
        memcpy(PT_ASSUME_ALIGNED(out, sizeof *out), &values, sizeof values);
    }
    pt_dequantize_pairs(count, out, from, zero, scale);
}

INT8_INLINE void mul_lanes(int8_t *out, const int8_t *x, const int8_t *y, size_t count,
                           const pt_i8_factors *f, scales scale) {
    const ints product = ints_mul(ints_add(ints_widen(x, count), ints_splat(-f->zero_points[0])),
                                  ints_add(ints_widen(y, count), ints_splat(-f->zero_points[1])));
    ints_narrow(out, ints_rescale(product, scale), count,
                &(pt_i8_range){f->out_zero_point, INT8_MIN, INT8_MAX});
}

INT8_TARGET void INT8_KERNEL(mul_i8)(size_t count, int8_t *out, const int8_t *x, const int8_t *y,
                                     const pt_i8_factors *factors) {
    const pt_i8_factors f = *factors;
    const scales scale = same_scales(f.scale, true);
    for (; count >= LANES; count -= LANES, out += LANES, x += LANES, y += LANES)
        mul_lanes(out, x, y, LANES, &f, scale);
    if (count) mul_lanes(out, x, y, count, &f, scale);
}

INT8_INLINE ints pooled_lanes(const int8_t *first, size_t count, const pt_i8_taps *t, bool is_sum) {
    ints result = ints_splat(is_sum ? 0 : INT8_MIN);
    for (size_t row = 0; row < t->rows; row++)
        for (size_t left = t->columns, at = row * t->row_step; left; left--, at += t->column_step)
            result = is_sum ? ints_add(result, ints_widen(first + at, count))
                            : ints_max(result, ints_widen(first + at, count));
    return result;
}

INT8_TARGET void INT8_KERNEL(window_sums)(size_t count, int32_t *out, const int8_t *first,
                                          const pt_i8_taps *taps) {
    const pt_i8_taps t = *taps;
    for (; count >= LANES; count -= LANES, out += LANES, first += LANES) {
        const ints sums = pooled_lanes(first, LANES, &t, true);
        memcpy(out, &sums, sizeof sums);
    }
    if (!count) return;
    const ints sums = pooled_lanes(first, count, &t, true);
    memcpy(out, &sums, count * sizeof *out);
}

INT8_INLINE void maxima_lanes(int8_t *out, const int8_t *first, size_t count,
                              const pt_i8_pooling *m) {
    const pt_i8_range range = {0, m->low, m->high};
    const size_t down = m->taps.row_step, across = m->taps.column_step;
    size_t left = m->pixels, from = 0, to = 0;
    if (m->taps.rows == 2 && m->taps.columns == 2)
        for (; left; left--, from += m->pixel_step, to += m->out_pixel) {
            const int8_t *const at = first + from;
            const ints above = ints_max(ints_widen(at, count), ints_widen(at + across, count));
            const ints below =
                ints_max(ints_widen(at + down, count), ints_widen(at + down + across, count));
            ints_narrow(out + to, ints_max(above, below), count, &range);
        }
    for (; left; left--, from += m->pixel_step, to += m->out_pixel)
        ints_narrow(out + to, pooled_lanes(first + from, count, &m->taps, false), count, &range);
}

INT8_TARGET void INT8_KERNEL(window_maxima)(int8_t *out, const int8_t *first,
                                            const pt_i8_pooling *maxima) {
    const pt_i8_pooling m = *maxima;
    size_t count = m.channels;
    for (; count >= LANES; count -= LANES, out += LANES, first += LANES)
        maxima_lanes(out, first, LANES, &m);
    if (count) maxima_lanes(out, first, count, &m);
}

#ifndef OWN_LOOK_UP
void INT8_KERNEL(look_up)(size_t count, int8_t *out, const int8_t *in, const int8_t *middle) {
    pt_look_up_bytes(count, out, in, middle);
}
#endif
