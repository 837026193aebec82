/* The vector layer on NEON. vector/kernels.inc states the contract. */
#ifndef PT_NEON_VECTOR_H
#define PT_NEON_VECTOR_H

#include <arm_neon.h>

#define VEC_LANES 4
#define VEC_REGISTERS 32
#define VEC_TARGET
#define VEC_INLINE PT_ALWAYS_INLINE
#define VEC_KERNEL(name) pt_neon_##name

typedef float32x4_t vec;

VEC_INLINE vec vec_splat(float x) { return vdupq_n_f32(x); }
VEC_INLINE vec vec_load(const float *from) { return vld1q_f32(from); }
VEC_INLINE void vec_store(float *to, vec x) { vst1q_f32(to, x); }

VEC_INLINE vec vec_load_first(const float *from, size_t count) {
    if (count == VEC_LANES) return vec_load(from);
    vec x = vec_splat(0);
    if (count > 0) x = vld1q_lane_f32(from, x, 0);
    if (count > 1) x = vld1q_lane_f32(from + 1, x, 1);
    if (count > 2) x = vld1q_lane_f32(from + 2, x, 2);
    return x;
}

VEC_INLINE void vec_store_first(float *to, vec x, size_t count) {
    if (count == VEC_LANES) {
        vec_store(to, x);
        return;
    }
    if (count > 0) vst1q_lane_f32(to, x, 0);
    if (count > 1) vst1q_lane_f32(to + 1, x, 1);
    if (count > 2) vst1q_lane_f32(to + 2, x, 2);
}

VEC_INLINE vec vec_add(vec a, vec b) { return vaddq_f32(a, b); }
VEC_INLINE vec vec_sub(vec a, vec b) { return vsubq_f32(a, b); }
VEC_INLINE vec vec_mul(vec a, vec b) { return vmulq_f32(a, b); }
VEC_INLINE vec vec_div(vec a, vec b) { return vdivq_f32(a, b); }
VEC_INLINE vec vec_fma(vec a, vec b, vec c) { return vfmaq_f32(c, a, b); }
VEC_INLINE vec vec_fma_number(vec a, float b, vec c) { return vfmaq_n_f32(c, a, b); }
VEC_INLINE vec vec_at_least(vec x, vec low) { return vbslq_f32(vcltq_f32(x, low), low, x); }
VEC_INLINE vec vec_at_most(vec x, vec high) { return vbslq_f32(vcgtq_f32(x, high), high, x); }
VEC_INLINE float vec_sum(vec x) { return vaddvq_f32(x); }
VEC_INLINE float vec_largest(vec x) { return vmaxvq_f32(x); }

#define VEC_HAS_ZIP
VEC_INLINE vec vec_zip_low(vec a, vec b) { return vzip1q_f32(a, b); }
VEC_INLINE vec vec_zip_high(vec a, vec b) { return vzip2q_f32(a, b); }

VEC_INLINE vec vec_sqrt(vec x) { return vsqrtq_f32(x); }

VEC_INLINE vec vec_load_flags(const uint8_t *from) {
    uint32_t bytes;
    __builtin_memcpy(&bytes, from, sizeof bytes);
    return vreinterpretq_f32_u32(vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8(bytes)))));
}

VEC_INLINE void vec_store_flags(uint8_t *to, vec mask) {
    const uint16x4_t shorts = vmovn_u32(vshrq_n_u32(vreinterpretq_u32_f32(mask), 31));
    const uint32_t bytes =
        vget_lane_u32(vreinterpret_u32_u8(vmovn_u16(vcombine_u16(shorts, shorts))), 0);
    __builtin_memcpy(to, &bytes, sizeof bytes);
}

#endif
