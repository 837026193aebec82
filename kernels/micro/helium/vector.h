/* The vector layer on Helium. vector/kernels.inc states the contract. Helium flushes subnormal
 * numbers to zero. */
#ifndef PT_HELIUM_VECTOR_H
#define PT_HELIUM_VECTOR_H

#include <arm_mve.h>

#define VEC_LANES 4
#define VEC_REGISTERS 8
#define VEC_TARGET
#define VEC_INLINE PT_ALWAYS_INLINE
#define VEC_KERNEL(name) pt_helium_##name

typedef float32x4_t vec;

VEC_INLINE vec vec_splat(float x) { return vdupq_n_f32(x); }
VEC_INLINE vec vec_load(const float *from) { return vldrwq_f32(from); }
VEC_INLINE vec vec_load_first(const float *from, size_t count) {
    return vldrwq_z_f32(from, vctp32q(count));
}
VEC_INLINE void vec_store(float *to, vec x) { vstrwq_f32(to, x); }
VEC_INLINE void vec_store_first(float *to, vec x, size_t count) {
    vstrwq_p_f32(to, x, vctp32q(count));
}
VEC_INLINE vec vec_add(vec a, vec b) { return vaddq_f32(a, b); }
VEC_INLINE vec vec_sub(vec a, vec b) { return vsubq_f32(a, b); }
VEC_INLINE vec vec_mul(vec a, vec b) { return vmulq_f32(a, b); }
VEC_INLINE vec vec_div(vec a, vec b) {
    return (vec){a[0] / b[0], a[1] / b[1], a[2] / b[2], a[3] / b[3]};
}
VEC_INLINE vec vec_fma(vec a, vec b, vec c) { return vfmaq_f32(c, a, b); }
VEC_INLINE vec vec_fma_number(vec a, float b, vec c) { return vfmaq_n_f32(c, a, b); }
VEC_INLINE float vec_sum(vec x) { return (x[0] + x[1]) + (x[2] + x[3]); }
VEC_INLINE float vec_largest(vec x) { return vmaxnmvq_f32(x[0], x); }

/* Only `greater` is false for NaN here: `less` is true for it. Clang 19 swaps the two if it sees
 * that `low` is a splat.
 */
VEC_INLINE vec vec_at_least(vec x, vec low) {
#ifdef __clang__
    __asm__("" : "+w"(low));
#endif
    return vpselq_f32(low, x, vcmpgtq_f32(low, x));
}
VEC_INLINE vec vec_at_most(vec x, vec high) { return vpselq_f32(high, x, vcmpgtq_f32(x, high)); }

#endif
