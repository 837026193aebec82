/* What dynamic quantization does to rows of floats, on Helium. */
#include "../dynamic.h"

#ifdef PT_HAS_HELIUM
#include "vector.h"

/* The conversion would make 0 of a NaN, but `vmaxnm` passes over it. */
VEC_INLINE int32_t quantize_step(int8_t *levels, const float *x, pt_token_mapping mapping,
                                 bool evens_first) {
    const vec lowest = vec_splat((float)(INT8_MIN - mapping.zero_point));
    const uint32x4_t terms = evens_first ? vidupq_n_u32(0, 2) : vidupq_n_u32(0, 1);
    int32_t sum = 0;
    for (size_t at = 0; at < PT_STEP_TERMS; at += VEC_LANES) {
        const float *first =
            x + (evens_first ? 2 * at % PT_STEP_TERMS + 2 * at / PT_STEP_TERMS : at);
        const vec scaled =
            vmulq_n_f32(vldrwq_gather_shifted_offset_f32(first, terms), mapping.multiplier);
        const int32x4_t rounded =
            vaddq_n_s32(vcvtnq_s32_f32(vmaxnmq_f32(scaled, lowest)), mapping.zero_point);
        const int32x4_t four = vminq_s32(rounded, vdupq_n_s32(INT8_MAX));
        vstrbq_s32(levels + at, four);
        sum = vaddvaq_s32(sum, four);
    }
    return sum;
}

#include "../dynamic/rows.inc"
#endif
