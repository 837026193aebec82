/* Float32 matrix products on Helium. A set of lanes is a predicate, with four bits for each. */
#include "../micro.h"

#ifdef PT_HAS_HELIUM
#include "vector.h"

#define TILE_VECTORS 2
#define TILE_ROWS(vectors) 3

VEC_INLINE vec vec_fma_number(vec a, float b, vec c) { return vfmaq_n_f32(c, a, b); }

VEC_INLINE uint32x4_t shifted(const uint32_t *x, uint32_t shift) { return vaddq_n_u32(vldrwq_u32(x), shift); }

VEC_INLINE unsigned lanes_first(size_t count) { return vctp32q(count); }

VEC_INLINE unsigned lanes_below(const uint32_t *x, uint32_t shift, uint32_t limit) {
    return (mve_pred16_t)~vcmpcsq_n_u32(shifted(x, shift), limit);
}

VEC_INLINE unsigned lanes_in_step(const uint32_t *x) { return vcmpeqq_u32(vldrwq_u32(x), vidupq_n_u32(x[0], 1)); }

VEC_INLINE vec vec_load_lanes(const float *from, unsigned lanes) { return vldrwq_z_f32(from, (mve_pred16_t)lanes); }

VEC_INLINE vec vec_gather(const float *from, const uint32_t *offsets, uint32_t shift, unsigned lanes) {
    return vldrwq_gather_shifted_offset_z_f32(from, shifted(offsets, shift), (mve_pred16_t)lanes);
}

#include "../vector/gemm.inc"
#endif
