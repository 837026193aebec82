/* Vectors of int32 on Helium, for the int8 and int16 micro-kernels. */
#ifndef PT_HELIUM_INTS_H
#define PT_HELIUM_INTS_H

#include "../int8.h"
#include "vector.h"

typedef int32x4_t ints;
typedef struct scales {
    ints multiplier, left, minus_right;
} scales;

VEC_INLINE ints ints_splat(int32_t x) { return vdupq_n_s32(x); }
VEC_INLINE ints ints_add(ints a, ints b) { return (ints)((uint32x4_t)a + (uint32x4_t)b); }
VEC_INLINE ints ints_mul(ints a, ints b) { return vmulq_s32(a, b); }
VEC_INLINE ints ints_max(ints a, ints b) { return vmaxq_s32(a, b); }
VEC_INLINE ints ints_raise(ints x) { return vshlq_n_s32(x, PT_ADD_HEADROOM); }
VEC_INLINE ints ints_load(const int32_t *from, size_t count) {
    return vldrwq_z_s32(from, vctp32q(count));
}
VEC_INLINE ints ints_widen(const int8_t *from, size_t count) {
    return vldrbq_z_s32(from, vctp32q(count));
}

VEC_INLINE void ints_narrow(int8_t *to, ints x, size_t count, const pt_i8_range *range) {
    const ints above = vmaxq_s32(vaddq_n_s32(x, range->zero_point), ints_splat(range->low));
    vstrbq_p_s32(to, vminq_s32(above, ints_splat(range->high)), vctp32q(count));
}

VEC_INLINE scales scales_of(ints multipliers, ints shifts, size_t count, bool needs_negatives) {
    (void)count;
    (void)needs_negatives;
    const ints left = vmaxq_s32(shifts, ints_splat(0)),
               right = (ints)((uint32x4_t)left - (uint32x4_t)shifts);
    return (scales){multipliers & INT32_MAX, left & 31, -(right & 31)};
}

/* The rounding shift takes ties up, so a negative number that it will shift first goes down by one.
 */
VEC_INLINE ints ints_rescale(ints x, scales s) {
    const ints high = vqrdmulhq_s32(vshlq_s32(x, s.left), s.multiplier);
    return vrshlq_s32(high + ((high & s.minus_right) >> 31), s.minus_right);
}

#endif
