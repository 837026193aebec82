/* The int16 micro-kernels for Helium that have no weights. */
#include "../micro.h"

#ifdef PT_HAS_HELIUM
#include "ints.h"

VEC_INLINE ints load(const int16_t *from, size_t count) {
    return vldrhq_z_s32(from, vctp32q(count));
}

VEC_INLINE void store(int16_t *to, ints x, size_t count, const pt_i8_range *range) {
    const ints above = ints_max(vaddq_n_s32(x, range->zero_point), ints_splat(range->low));
    vstrhq_p_s32(to, vminq_s32(above, ints_splat(range->high)), vctp32q(count));
}

/* ints_rescale for a scale that all lanes share, and that stays in core registers. */
VEC_INLINE ints rescale(ints x, const pt_scale *scale) {
    const ints high = vqrdmulhq_n_s32(vshlq_r_s32(x, (int32_t)scale->left), scale->multiplier);
    return vrshlq_n_s32(vqdmlahq_n_s32(high, high, scale->right > 0), -(int32_t)scale->right);
}

VEC_INLINE ints raised(const int16_t *from, size_t count, int32_t zero_point) {
    return vshlq_n_s32(vsubq_n_s32(load(from, count), zero_point), PT_INT16_HEADROOM);
}

void pt_helium_fill_i16(int8_t *to, int16_t value, size_t bytes) {
    __asm__ volatile("dlstp.16 lr, %[count]\n"
                     "1: vstrh.16 %q[values], [%[to]], #16\n"
                     "letp lr, 1b"
                     : [to] "+r"(to)
                     : [count] "r"(bytes / 2), [values] "w"(vdupq_n_s16(value))
                     : "lr", "memory");
}

void pt_helium_add_i16(size_t count, int8_t *out, const int8_t *a, const int8_t *b,
                       const pt_i8_addition *addition) {
    pt_i8_addition k = *addition;
    const int32_t sign = k.b.scale.multiplier < 0 ? -1 : 1;
    k.b.scale.multiplier *= sign;
    int16_t *to = (void *)out;
    for (size_t at = 0; at < count; at += 4) {
        const ints x = rescale(raised(pt_int16s(a) + at, count - at, k.a.zero_point), &k.a.scale);
        const ints y = rescale(raised(pt_int16s(b) + at, count - at, k.b.zero_point), &k.b.scale);
        store(to + at, rescale(vmlaq_n_s32(x, y, sign), &k.scale), count - at, &k.range);
    }
}

void pt_helium_mul_i16(size_t count, int16_t *out, const int16_t *x, const int16_t *y,
                       const pt_i16_factors *factors) {
    const pt_i16_factors k = *factors;
    for (size_t at = 0; at < count; at += 4) {
        const ints a = vsubq_n_s32(load(x + at, count - at), k.zero_points[0]);
        const ints b = vsubq_n_s32(load(y + at, count - at), k.zero_points[1]);
        const ints product =
            k.is_quartered ? vmulhq_s32(vshlq_n_s32(a, 15), vshlq_n_s32(b, 15)) : ints_mul(a, b);
        store(out + at, rescale(product, &k.scale), count - at, &k.range);
    }
}

void pt_helium_rescale_i16(size_t count, int16_t *out, const int16_t *in,
                           const pt_i16_rescaling *rescaling) {
    const pt_i16_rescaling k = *rescaling;
    for (size_t at = 0; at < count; at += 4)
        store(out + at, rescale(vsubq_n_s32(load(in + at, count - at), k.zero_point), &k.scale),
              count - at, &k.range);
}

/* A lane that is not loaded holds 0, which is a safe index. */
void pt_helium_interpolate(size_t count, int16_t *out, const int16_t *in, const int16_t *middle,
                           unsigned bits) {
    const int32_t minus_bits = -(int32_t)bits;
    const ints mask = ints_splat((1 << bits) - 1);
    for (size_t at = 0; at < count; at += 4) {
        const ints x = load(in + at, count - at);
        const uint32x4_t index = (uint32x4_t)vshlq_r_s32(x, minus_bits);
        const ints knot = vldrhq_gather_shifted_offset_s32(middle, index);
        const ints slope = vldrhq_gather_shifted_offset_s32(middle + 1, index) - knot;
        vstrhq_p_s32(out + at, knot + vrshlq_n_s32(ints_mul(slope, x & mask), minus_bits),
                     vctp32q(count - at));
    }
}

void pt_helium_widen(size_t count, int16_t *out, const int8_t *in) {
    for (size_t at = 0; at < count; at += 8)
        vstrhq_p_s16(out + at, vldrbq_z_s16(in + at, vctp16q(count - at)), vctp16q(count - at));
}

void pt_helium_narrow(size_t count, int8_t *out, const int16_t *in) {
    for (size_t at = 0; at < count; at += 8)
        vstrbq_p_s16(out + at, vldrhq_z_s16(in + at, vctp16q(count - at)), vctp16q(count - at));
}

void pt_helium_window_sums_i16(size_t count, int32_t *out, const int16_t *first,
                               const pt_i8_taps *taps) {
    const pt_i8_taps t = *taps;
    for (size_t at = 0; at < count; at += 4) {
        ints sum = ints_splat(0);
        for (size_t row = 0; row < t.rows; row++)
            for (size_t column = 0; column < t.columns; column++)
                sum = ints_add(
                    sum, load(first + at + row * t.row_step + column * t.column_step, count - at));
        vstrwq_p_s32(out + at, sum, vctp32q(count - at));
    }
}

void pt_helium_window_maxima_i16(size_t count, int16_t *out, const int16_t *first,
                                 const pt_i8_pooling *pooling) {
    const pt_i8_taps t = pooling->taps;
    for (size_t at = 0; at < count; at += 8) {
        const mve_pred16_t lanes = vctp16q(count - at);
        int16x8_t most = vdupq_n_s16((int16_t)pooling->low);
        for (size_t row = 0; row < t.rows; row++)
            for (size_t column = 0; column < t.columns; column++)
                most = vmaxq_s16(
                    most,
                    vldrhq_z_s16(first + at + row * t.row_step + column * t.column_step, lanes));
        vstrhq_p_s16(out + at, vminq_s16(most, vdupq_n_s16((int16_t)pooling->high)), lanes);
    }
}
#endif
