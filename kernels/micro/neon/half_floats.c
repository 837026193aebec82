/* Layers with 16-bit float weights on NEON. */
#include "../half_floats.h"

#ifdef PT_HAS_NEON
#include "vector.h"

/* clang-format off */
#define DENSE_TILES(X, work) \
    X(work, 8, 1) \
    X(work, 4, 5) X(work, 4, 2) X(work, 4, 1) \
    X(work, 1, 8) X(work, 1, 1)
/* clang-format on */

VEC_INLINE vec load_f16(const uint16_t *from) {
    return vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(from)));
}

VEC_INLINE vec load_bf16(const uint16_t *from) {
    return vreinterpretq_f32_u32(vshll_n_u16(vld1_u16(from), 16));
}

VEC_INLINE void store_f16(uint16_t *to, vec x) {
    vst1_u16(to, vreinterpret_u16_f16(vcvt_f16_f32(x)));
}

#include "../vector/half_floats.inc"
#endif
