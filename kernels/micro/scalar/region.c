/* Channels-last float32 layers in plain C. */
#include "../micro.h"
#include "vector.h"

#include <math.h>

/* clang-format off */
#if PT_HAS_LARGE_CODE || defined(__FP_FAST_FMAF) || defined(__ARM_FP)
#define DENSE_TILES(X, work) \
    X(work, 4, 4) X(work, 4, 1) \
    X(work, 1, 4) X(work, 1, 1)
#define CHANNELWISE_TILES(X, work) \
    X(work, 4, 4) X(work, 4, 1) \
    X(work, 1, 1)
#else /* each sum is a call, so a larger tile would only take more code */
#define DENSE_TILES(X, work) X(work, 4, 1) X(work, 1, 1)
#define CHANNELWISE_TILES(X, work) X(work, 4, 1) X(work, 1, 1)
#endif
#define POOLING_TILES(X, work) \
    X(work, 4, 1) \
    X(work, 1, 1)
/* clang-format on */

VEC_INLINE vec vec_magnitude(vec x) { return fabsf(x); }
VEC_INLINE unsigned vec_count_below(vec a, vec b) { return a < b; }
VEC_INLINE vec vec_larger(vec a, vec b) { return b > a || b != b ? b : a; }

#if !PT_HAS_LARGE_CODE
/* Four terms for each step of the loop, to a tile of 4 x 4. */
VEC_INLINE size_t four_terms(vec *sums, const float *const *in, ptrdiff_t at, const float **weight,
                             ptrdiff_t step, size_t terms) {
    const float *rows[] = {in[0] + at, in[1] + at, in[2] + at, in[3] + at};
    for (size_t left = terms / 4; left > 0; left--) {
        PT_UNROLL(4)
        for (int k = 0; k < 4; k++, *weight += step) {
            PT_UNROLL(16)
            for (int i = 0; i < 16; i++)
                sums[i] = vec_fma((*weight)[i % 4], rows[i / 4][k], sums[i]);
        }
        PT_UNROLL(4)
        for (int i = 0; i < 4; i++) rows[i] += 4;
    }
    return terms / 4 * 4;
}
#define HEAD_OF_RUN four_terms
#endif

#include "../vector/region.inc"
#include "../vector/winograd.inc"
