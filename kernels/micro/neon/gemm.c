/* Float32 matrix products on NEON. */
#include "../micro.h"

#ifdef PT_HAS_NEON
#include "vector.h"

#define TILE_VECTORS 4
#define TILE_ROWS(vectors) ((vectors) == 4 ? 5 : (vectors) == 3 ? 6 : 8)
#define DOT_ROWS 8
#define DEPTHWISE_ROWS 8

VEC_INLINE uint32x4_t shifted(const uint32_t *x, uint32_t shift) {
    return vaddq_u32(vld1q_u32(x), vdupq_n_u32(shift));
}
VEC_INLINE unsigned to_bits(uint32x4_t mask) {
    return vaddvq_u32(vandq_u32(mask, (uint32x4_t){1, 2, 4, 8}));
}

VEC_INLINE unsigned lanes_first(size_t count) { return (1u << count) - 1; }

VEC_INLINE unsigned lanes_below(const uint32_t *x, uint32_t shift, uint32_t limit) {
    return to_bits(vcltq_u32(shifted(x, shift), vdupq_n_u32(limit)));
}

VEC_INLINE unsigned lanes_in_step(const uint32_t *x) {
    return to_bits(vceqq_u32(shifted(x, 0 - x[0]), (uint32x4_t){0, 1, 2, 3}));
}

VEC_INLINE vec vec_gather(const float *from, const uint32_t *offsets, uint32_t shift,
                          unsigned lanes) {
    vec x = vec_splat(0);
    if (lanes & 1) x = vld1q_lane_f32(from + (offsets[0] + shift), x, 0);
    if (lanes & 2) x = vld1q_lane_f32(from + (offsets[1] + shift), x, 1);
    if (lanes & 4) x = vld1q_lane_f32(from + (offsets[2] + shift), x, 2);
    if (lanes & 8) x = vld1q_lane_f32(from + (offsets[3] + shift), x, 3);
    return x;
}

VEC_INLINE vec vec_load_lanes(const float *from, unsigned lanes) {
    static const uint32_t in_step[] = {0, 1, 2, 3};
    return lanes == lanes_first(VEC_LANES) ? vec_load(from) : vec_gather(from, in_step, 0, lanes);
}

#include "../vector/gemm.inc"
#endif
