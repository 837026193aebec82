/* The int8 micro-kernels for NEON, but for the product. Eight lanes take two registers. */
#include "../micro.h"

#ifdef PT_HAS_NEON
#include "vector.h"

#define INT8_KERNEL VEC_KERNEL
#define INT8_TARGET
#define INT8_INLINE VEC_INLINE
#define LANES 8

#include "../int8/pieces.h"

typedef struct ints {
    int32x4_t low, high;
} ints;
typedef int8x8_t taps;
typedef struct four_scales {
    int32x4_t multiplier, left, minus_right;
} four_scales;
typedef struct scales {
    four_scales low, high;
} scales;

VEC_INLINE ints ints_splat(int32_t x) { return (ints){vdupq_n_s32(x), vdupq_n_s32(x)}; }
VEC_INLINE int32x4_t wrapping_add(int32x4_t a, int32x4_t b) {
    return (int32x4_t)vaddq_u32((uint32x4_t)a, (uint32x4_t)b);
}
VEC_INLINE ints ints_add(ints a, ints b) {
    return (ints){wrapping_add(a.low, b.low), wrapping_add(a.high, b.high)};
}

VEC_INLINE ints ints_mul(ints a, ints b) {
    return (ints){vmulq_s32(a.low, b.low), vmulq_s32(a.high, b.high)};
}
VEC_INLINE ints ints_max(ints a, ints b) {
    return (ints){vmaxq_s32(a.low, b.low), vmaxq_s32(a.high, b.high)};
}
VEC_INLINE ints ints_raise(ints x) {
    return (ints){vshlq_n_s32(x.low, PT_ADD_HEADROOM), vshlq_n_s32(x.high, PT_ADD_HEADROOM)};
}

VEC_INLINE ints ints_load(const int32_t *from, size_t count) {
    int32_t part[LANES] = {0};
    if (count < LANES) from = memcpy(part, from, count * sizeof *from);
    return (ints){vld1q_s32(from), vld1q_s32(from + 4)};
}

VEC_INLINE ints ints_widen(const int8_t *from, size_t count) {
    int8_t part[LANES] = {0};
    if (count < LANES) copy_bytes(part, from, count);
    const int16x8_t shorts = vmovl_s8(vld1_s8(count < LANES ? part : from));
    return (ints){vmovl_s16(vget_low_s16(shorts)), vmovl_high_s16(shorts)};
}

VEC_INLINE void ints_narrow(int8_t *to, ints x, size_t count, const pt_i8_range *range) {
    const ints moved = ints_add(x, ints_splat(range->zero_point));
    const int8x8_t bytes = vqmovn_s16(vqmovn_high_s32(vqmovn_s32(moved.low), moved.high));
    int8_t part[LANES];
    vst1_s8(count < LANES ? part : to,
            vmin_s8(vmax_s8(bytes, vdup_n_s8((int8_t)range->low)), vdup_n_s8((int8_t)range->high)));
    if (count < LANES) copy_bytes(to, part, count);
}

VEC_INLINE four_scales four_scales_of(int32x4_t multipliers, int32x4_t shifts) {
    const int32x4_t left = vmaxq_s32(shifts, vdupq_n_s32(0)),
                    right = (int32x4_t)((uint32x4_t)left - (uint32x4_t)shifts);
    return (four_scales){multipliers & INT32_MAX, left & 31, -(right & 31)};
}

VEC_INLINE scales scales_of(ints multipliers, ints shifts, size_t count, bool needs_negatives) {
    (void)count;
    (void)needs_negatives;
    return (scales){four_scales_of(multipliers.low, shifts.low),
                    four_scales_of(multipliers.high, shifts.high)};
}

/* The rounding shift takes ties up, so a negative number that it will shift first goes down by one.
 */
VEC_INLINE int32x4_t rescale_four(int32x4_t x, four_scales s) {
    const int32x4_t high = vqrdmulhq_s32(vshlq_s32(x, s.left), s.multiplier);
    return vrshlq_s32(vsraq_n_s32(high, high & s.minus_right, 31), s.minus_right);
}

VEC_INLINE ints ints_rescale(ints x, scales s) {
    return (ints){rescale_four(x.low, s.low), rescale_four(x.high, s.high)};
}
VEC_INLINE taps taps_of(const int8_t *from) { return vld1_s8(from); }

VEC_INLINE ints ints_add_tap(ints sum, const int8_t *from, taps w) {
    const int16x8_t products = vmull_s8(vld1_s8(from), w);
    return (ints){vaddw_s16(sum.low, vget_low_s16(products)), vaddw_high_s16(sum.high, products)};
}

#include "../int8/add.inc"
#include "../int8/copy.inc"
#include "../int8/lanes.inc"
#include "../int8/rows_lanes.inc"
#endif
