/* Channels-last float32 layers on AVX-512. */
#include "../micro.h"

#ifdef PT_HAS_X86
#include "vector.h"

/* clang-format off */
#define DENSE_TILES(X, work) \
    X(work, 4, 6) X(work, 4, 4) X(work, 4, 3) X(work, 4, 2) X(work, 4, 1) \
    X(work, 3, 6) X(work, 3, 4) X(work, 3, 3) X(work, 3, 2) X(work, 3, 1) \
    X(work, 2, 6) X(work, 2, 4) X(work, 2, 3) X(work, 2, 2) X(work, 2, 1) \
    X(work, 1, 8) X(work, 1, 6) X(work, 1, 4) X(work, 1, 2) X(work, 1, 1)
#define CHANNELWISE_TILES(X, work) \
    X(work, 4, 4) X(work, 4, 2) X(work, 4, 1) \
    X(work, 2, 6) X(work, 2, 4) X(work, 2, 2) X(work, 2, 1) \
    X(work, 1, 8) X(work, 1, 4) X(work, 1, 1) \
    X(work, 0, 8) X(work, 0, 1)
#define POOLING_TILES(X, work) \
    X(work, 4, 2) X(work, 4, 1) \
    X(work, 1, 8) X(work, 1, 1) \
    X(work, 0, 8) X(work, 0, 1)
/* clang-format on */

/* Half-filled vectors would straddle cache lines. */
#define HALF_KERNEL(name) pt_avx2_##name

VEC_INLINE vec vec_magnitude(vec x) { return _mm512_abs_ps(x); }
VEC_INLINE unsigned vec_count_below(vec a, vec b) {
    return (unsigned)__builtin_popcount(_mm512_cmp_ps_mask(a, b, _CMP_LT_OQ));
}
VEC_INLINE vec vec_larger(vec a, vec b) {
    return _mm512_mask_max_ps(a, _mm512_cmp_ps_mask(a, a, _CMP_ORD_Q), a, b);
}

#define HAS_NARROW_TILES
typedef int32_t lane_numbers __attribute__((vector_size(sizeof(vec))));

VEC_INLINE vec vec_repeat(const float *from, int fold) {
    double pair;
    __builtin_memcpy(&pair, from, sizeof pair);
    if (fold == 2) return _mm512_castpd_ps(_mm512_set1_pd(pair));
    return fold == 4 ? _mm512_broadcast_f32x4(_mm_loadu_ps(from)) : vec_load(from);
}
VEC_INLINE vec vec_pick(vec x, lane_numbers lanes) {
    return _mm512_permutexvar_ps((__m512i)lanes, x);
}
VEC_INLINE vec vec_load_few(const float *from, size_t count) {
    return _mm512_zextps256_ps512(_mm256_maskz_loadu_ps((__mmask8)first_lanes(count), from));
}
VEC_INLINE void vec_store_few(float *to, vec x, size_t count) {
    _mm256_mask_storeu_ps(to, (__mmask8)first_lanes(count), _mm512_castps512_ps256(x));
}

#include "../vector/region.inc"
#include "../vector/winograd.inc"
#endif
