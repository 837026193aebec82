/* Channels-last float32 layers on Helium. */
#include "../micro.h"

#ifdef PT_HAS_HELIUM
#include "term_pairs.h"
#include "vector.h"

/* clang-format off */
#define DENSE_TILES(X, work) \
    X(work, 2, 3) X(work, 2, 1) \
    X(work, 1, 4) X(work, 1, 1)
#define CHANNELWISE_TILES(X, work) \
    X(work, 2, 2) X(work, 2, 1) \
    X(work, 0, 1)
#define POOLING_TILES(X, work) \
    X(work, 2, 1) \
    X(work, 0, 1)
/* clang-format on */

VEC_INLINE vec vec_magnitude(vec x) { return vabsq_f32(x); }
VEC_INLINE unsigned vec_count_below(vec a, vec b) {
    return vaddvq_p_u32(vdupq_n_u32(1), vcmpgtq_f32(b, a));
}

/* NaN wins. It is found by its bits, since Clang 19 takes b != b for false. */
VEC_INLINE vec vec_larger(vec a, vec b) {
    return vpselq_f32(b, vec_at_least(a, b),
                      vcmpgtq_n_s32(vreinterpretq_s32_f32(vabsq_f32(b)), 0x7F800000));
}

/* For a panel that is as wide as the tile. */
VEC_INLINE size_t term_pairs(vec *sums, const float *const *in, ptrdiff_t at, const float **weight,
                             ptrdiff_t step, size_t terms) {
    if (step != 2 * VEC_LANES || terms < 2) return 0;
    const float *first = in[0] + at, *second = in[1] + at, *third = in[2] + at;
    add_term_pairs(sums, &first, &second, &third, weight, terms / 2);
    return terms & ~(size_t)1;
}
#define HEAD_OF_RUN term_pairs

#include "../vector/region.inc"
#include "../vector/winograd.inc"
#endif
