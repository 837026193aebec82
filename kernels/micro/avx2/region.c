/* Channels-last float32 layers on AVX2. */
#include "../micro.h"

#ifdef PT_HAS_X86
#include "vector.h"

/* clang-format off */
#define DENSE_TILES(X, work) \
    X(work, 8, 1) \
    X(work, 2, 6) X(work, 2, 5) X(work, 2, 4) X(work, 2, 3) X(work, 2, 2) X(work, 2, 1) \
    X(work, 1, 8) X(work, 1, 6) X(work, 1, 4) X(work, 1, 2) X(work, 1, 1)
#define CHANNELWISE_TILES(X, work) \
    X(work, 8, 1) \
    X(work, 4, 1) \
    X(work, 2, 6) X(work, 2, 4) X(work, 2, 2) X(work, 2, 1) \
    X(work, 1, 8) X(work, 1, 4) X(work, 1, 1) \
    X(work, 0, 8) X(work, 0, 1)
#define POOLING_TILES(X, work) \
    X(work, 4, 2) X(work, 4, 1) \
    X(work, 1, 8) X(work, 1, 1) \
    X(work, 0, 8) X(work, 0, 1)
/* clang-format on */

VEC_INLINE vec vec_magnitude(vec x) { return _mm256_andnot_ps(vec_splat(-0.0f), x); }
VEC_INLINE unsigned vec_count_below(vec a, vec b) {
    return (unsigned)__builtin_popcount(
        (unsigned)_mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_LT_OQ)));
}
VEC_INLINE vec vec_larger(vec a, vec b) {
    return _mm256_or_ps(_mm256_max_ps(b, a), _mm256_cmp_ps(b, b, _CMP_UNORD_Q));
}

#define HAS_NARROW_TILES
typedef int32_t lane_numbers __attribute__((vector_size(sizeof(vec))));

VEC_INLINE vec vec_repeat(const float *from, int fold) {
    double pair;
    __builtin_memcpy(&pair, from, sizeof pair);
    if (fold == 2) return _mm256_castpd_ps(_mm256_set1_pd(pair));
    return fold == 4 ? _mm256_broadcast_ps((const void *)from) : vec_load(from);
}
VEC_INLINE vec vec_pick(vec x, lane_numbers lanes) {
    return _mm256_permutevar8x32_ps(x, (__m256i)lanes);
}
VEC_INLINE vec vec_load_few(const float *from, size_t count) { return vec_load_first(from, count); }
VEC_INLINE void vec_store_few(float *to, vec x, size_t count) { vec_store_first(to, x, count); }

#include "../vector/region.inc"
#include "../vector/winograd.inc"
#endif
