/* Float32 matrix products on Helium. A set of lanes is a predicate, with four bits for each. */
#include "../micro.h"

#ifdef PT_HAS_HELIUM
#include "term_pairs.h"
#include "vector.h"

#define TILE_VECTORS 2
#define TILE_ROWS(vectors) 3
#define DOT_ROWS 1
#define DEPTHWISE_ROWS 4

VEC_INLINE uint32x4_t shifted(const uint32_t *x, uint32_t shift) {
    return vaddq_n_u32(vldrwq_u32(x), shift);
}

VEC_INLINE unsigned lanes_first(size_t count) { return vctp32q(count); }

VEC_INLINE unsigned lanes_below(const uint32_t *x, uint32_t shift, uint32_t limit) {
    return (mve_pred16_t)~vcmpcsq_n_u32(shifted(x, shift), limit);
}

VEC_INLINE unsigned lanes_in_step(const uint32_t *x) {
    return vcmpeqq_u32(vldrwq_u32(x), vidupq_n_u32(x[0], 1));
}

VEC_INLINE vec vec_load_lanes(const float *from, unsigned lanes) {
    return vldrwq_z_f32(from, (mve_pred16_t)lanes);
}

VEC_INLINE vec vec_gather(const float *from, const uint32_t *offsets, uint32_t shift,
                          unsigned lanes) {
    return vldrwq_gather_shifted_offset_z_f32(from, shifted(offsets, shift), (mve_pred16_t)lanes);
}

/* Two terms at a time, where `a` and the panel are contiguous. */
VEC_INLINE size_t term_pairs(vec sums[][TILE_VECTORS], const float **a, ptrdiff_t a_row,
                             ptrdiff_t a_step, const float **b, ptrdiff_t b_step, size_t terms) {
    if (a_step != 1 || b_step != TILE_VECTORS * VEC_LANES || terms < 2) return 0;
    const float *a1 = *a + a_row, *a2 = a1 + a_row;
    vec flat[] = {sums[0][0], sums[0][1], sums[1][0], sums[1][1], sums[2][0], sums[2][1]};
    add_term_pairs(flat, a, &a1, &a2, b, terms / 2);
    PT_UNROLL(6)
    for (int i = 0; i < 6; i++) sums[i / 2][i % 2] = flat[i];
    return terms & ~(size_t)1;
}
#define TILE_HEAD term_pairs

#include "../vector/gemm.inc"
#endif
