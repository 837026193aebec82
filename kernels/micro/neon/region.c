/* Channels-last float32 layers on NEON. */
#include "../micro.h"

#ifdef PT_HAS_NEON
#include "vector.h"

/* clang-format off */
#define DENSE_TILES(X, work) \
    X(work, 8, 1) \
    X(work, 4, 5) X(work, 4, 4) X(work, 4, 3) X(work, 4, 2) X(work, 4, 1) \
    X(work, 2, 8) X(work, 2, 4) X(work, 2, 2) X(work, 2, 1) \
    X(work, 1, 8) X(work, 1, 4) X(work, 1, 1)
#define CHANNELWISE_TILES(X, work) \
    X(work, 8, 1) \
    X(work, 4, 4) X(work, 4, 2) X(work, 4, 1) \
    X(work, 2, 8) X(work, 2, 4) X(work, 2, 1) \
    X(work, 1, 8) X(work, 1, 1) \
    X(work, 0, 4) X(work, 0, 1)
#define POOLING_TILES(X, work) \
    X(work, 4, 2) X(work, 4, 1) \
    X(work, 1, 8) X(work, 1, 1) \
    X(work, 0, 4) X(work, 0, 1)
/* clang-format on */

VEC_INLINE vec vec_magnitude(vec x) { return vabsq_f32(x); }
VEC_INLINE unsigned vec_count_below(vec a, vec b) {
    return vaddvq_u32(vshrq_n_u32(vcltq_f32(a, b), 31));
}
VEC_INLINE vec vec_larger(vec a, vec b) { return vmaxq_f32(a, b); }

#include "../vector/region.inc"
#include "../vector/winograd.inc"
#endif
