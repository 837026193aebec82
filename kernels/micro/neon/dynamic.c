/* Dynamic quantization on NEON, with products that need no dot product instruction. */
#include "../dynamic.h"

#ifdef PT_HAS_NEON
#include "vector.h"

/* The conversion would make 0 of a NaN, which `vmaxnm` passes over. */
VEC_INLINE int16x4_t scaled(const float *x, float multiplier) {
    return vqmovn_s32(
        vcvtnq_s32_f32(vmaxnmq_f32(vmulq_n_f32(vec_load(x), multiplier), vec_splat(-512))));
}

VEC_INLINE int8x8_t eight_levels(const float *x, pt_token_mapping mapping) {
    const int16x8_t shorts =
        vcombine_s16(scaled(x, mapping.multiplier), scaled(x + 4, mapping.multiplier));
    return vqmovn_s16(vaddq_s16(shorts, vdupq_n_s16((int16_t)mapping.zero_point)));
}

VEC_INLINE int32_t quantize_step(int8_t *levels, const float *x, pt_token_mapping mapping,
                                 bool evens_first) {
    const int8x16_t first = vcombine_s8(eight_levels(x, mapping), eight_levels(x + 8, mapping));
    const int8x16_t second =
        vcombine_s8(eight_levels(x + 16, mapping), eight_levels(x + 24, mapping));
    vst1q_s8(levels, evens_first ? vuzp1q_s8(first, second) : first);
    vst1q_s8(levels + 16, evens_first ? vuzp2q_s8(first, second) : second);
    return vaddvq_s16(vpadalq_s8(vpaddlq_s8(first), second));
}

#include "../dynamic/rows.inc"

VEC_INLINE int32x4_t add_group(int32x4_t sums, int8x16_t weights, int8x16_t levels, size_t group) {
    const int8x16_t x = vreinterpretq_s8_s32(vdupq_n_s32(vreinterpretq_s32_s8(levels)[group]));
    const int32x4_t first = vpaddlq_s16(vmull_s8(vget_low_s8(weights), vget_low_s8(x)));
    return vaddq_s32(sums, vpaddq_s32(first, vpaddlq_s16(vmull_high_s8(weights, x))));
}

#include "dynamic.inc"

const pt_dynamic_kernels pt_neon_dynamic = {
    .panel = PT_WIDE_PANEL, FORMAT_ENTRIES, PT_DYNAMIC_ROW_ENTRIES(neon)};
#endif
