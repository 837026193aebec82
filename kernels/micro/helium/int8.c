/* The int8 micro-kernels for Helium, but for the product. The loops that matter are in assembly, as GCC 12 makes
 * neither low-overhead loops nor good use of eight vector registers. */
#include "../micro.h"

#ifdef PT_HAS_HELIUM
#include "vector.h"

#define INT8_KERNEL VEC_KERNEL
#define INT8_TARGET
#define INT8_INLINE VEC_INLINE
#define LANES 4

typedef int32x4_t ints, taps;
typedef struct scales {
    ints multiplier, left, minus_right;
} scales;

VEC_INLINE ints ints_splat(int32_t x) { return vdupq_n_s32(x); }
VEC_INLINE ints ints_add(ints a, ints b) { return (ints)((uint32x4_t)a + (uint32x4_t)b); }
VEC_INLINE ints ints_raise(ints x) { return vshlq_n_s32(x, PT_ADD_HEADROOM); }
VEC_INLINE ints ints_load(const int32_t *from, size_t count) { return vldrwq_z_s32(from, vctp32q(count)); }
VEC_INLINE ints ints_widen(const int8_t *from, size_t count) { return vldrbq_z_s32(from, vctp32q(count)); }

VEC_INLINE void ints_narrow(int8_t *to, ints x, size_t count, const pt_i8_range *range) {
    const ints above = vmaxq_s32(vaddq_n_s32(x, range->zero_point), ints_splat(range->low));
    vstrbq_p_s32(to, vminq_s32(above, ints_splat(range->high)), vctp32q(count));
}

VEC_INLINE scales scales_of(ints multipliers, ints shifts) {
    const ints left = vmaxq_s32(shifts, ints_splat(0)), right = (ints)((uint32x4_t)left - (uint32x4_t)shifts);
    return (scales){multipliers & INT32_MAX, left & 31, -(right & 31)};
}

/* The rounding shift takes ties up, so a negative number that it will shift first goes down by one. */
VEC_INLINE ints ints_rescale(ints x, scales s) {
    const ints high = vqrdmulhq_s32(vshlq_s32(x, s.left), s.multiplier);
    return vrshlq_s32(high + ((high & s.minus_right) >> 31), s.minus_right);
}

VEC_INLINE taps taps_of(const int8_t *from) { return vldrbq_s32(from); }
VEC_INLINE ints ints_add_tap(ints sum, const int8_t *from, taps w) { return ints_add(sum, vldrbq_s32(from) * w); }

VEC_INLINE void copy_bytes(int8_t *to, const int8_t *from, size_t count) {
    int8x16_t bytes;
    __asm__ volatile("dlstp.8 lr, %[count]\n"
                     "1: vldrb.u8 %q[bytes], [%[from]], #16\n"
                     "vstrb.8 %q[bytes], [%[to]], #16\n"
                     "letp lr, 1b"
                     : [to] "+r"(to), [from] "+r"(from), [bytes] "=&w"(bytes)
                     : [count] "r"(count)
                     : "lr", "memory");
}

VEC_INLINE void copy_slice(int8_t *to, const int8_t *from) { vstrbq_s8(to, vldrbq_s8(from)); }

VEC_INLINE void fill_bytes(int8_t *to, int8_t value, size_t count) {
    __asm__ volatile("dlstp.8 lr, %[count]\n"
                     "1: vstrb.8 %q[bytes], [%[to]], #16\n"
                     "letp lr, 1b"
                     : [to] "+r"(to)
                     : [count] "r"(count), [bytes] "w"(vdupq_n_s8(value))
                     : "lr", "memory");
}

#define OWN_ROWS
#include "int8_rows.inc"

#include "../int8/gather.inc"
#include "../int8/lanes.inc"
#endif
