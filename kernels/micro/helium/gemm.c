/* Float32 matrix products on Helium. A set of lanes is a predicate, with four bits for each. */
#include "../micro.h"

#ifdef PT_HAS_HELIUM
#include "vector.h"

#define TILE_VECTORS 2
#define TILE_ROWS(vectors) 3
#define DEPTHWISE_ROWS 4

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

/* Two terms at a time, where `a` and the panel are contiguous: 20 instructions, where GCC 12 at -Os takes 40. */
VEC_INLINE size_t term_pairs(vec sums[][TILE_VECTORS], const float **a, ptrdiff_t a_row, ptrdiff_t a_step,
                             const float **b, ptrdiff_t b_step, size_t terms) {
    if (a_step != 1 || b_step != TILE_VECTORS * VEC_LANES || terms < 2) return 0;
    const float *a1 = *a + a_row, *a2 = a1 + a_row;
    uint32_t x, y, x_next, y_next;
    vec low, high;
    __asm__("dls lr, %[pairs]\n"
            "1: ldrd %[x], %[x_next], [%[a0]], #8\n"
            "vldrw.u32 %q[low], [%[b]], #16\n"
            "vfma.f32 %q[s00], %q[low], %[x]\n"
            "vldrw.u32 %q[high], [%[b]], #16\n"
            "vfma.f32 %q[s01], %q[high], %[x]\n"
            "ldrd %[y], %[y_next], [%[a1]], #8\n"
            "vfma.f32 %q[s10], %q[low], %[y]\n"
            "vfma.f32 %q[s11], %q[high], %[y]\n"
            "ldrd %[x], %[y], [%[a2]], #8\n"
            "vfma.f32 %q[s20], %q[low], %[x]\n"
            "vldrw.u32 %q[low], [%[b]], #16\n"
            "vfma.f32 %q[s21], %q[high], %[x]\n"
            "vldrw.u32 %q[high], [%[b]], #16\n"
            "vfma.f32 %q[s00], %q[low], %[x_next]\n"
            "vfma.f32 %q[s10], %q[low], %[y_next]\n"
            "vfma.f32 %q[s20], %q[low], %[y]\n"
            "vfma.f32 %q[s01], %q[high], %[x_next]\n"
            "vfma.f32 %q[s11], %q[high], %[y_next]\n"
            "vfma.f32 %q[s21], %q[high], %[y]\n"
            "le lr, 1b"
            : [s00] "+w"(sums[0][0]), [s01] "+w"(sums[0][1]), [s10] "+w"(sums[1][0]), [s11] "+w"(sums[1][1]),
              [s20] "+w"(sums[2][0]), [s21] "+w"(sums[2][1]), [low] "=&w"(low), [high] "=&w"(high), [a0] "+r"(*a),
              [a1] "+r"(a1), [a2] "+r"(a2), [b] "+r"(*b), [x] "=&r"(x), [y] "=&r"(y), [x_next] "=&r"(x_next),
              [y_next] "=&r"(y_next)
            : [pairs] "r"(terms / 2)
            : "lr", "memory");
    return terms & ~(size_t)1;
}
#define TILE_HEAD term_pairs

#include "../vector/gemm.inc"
#endif
