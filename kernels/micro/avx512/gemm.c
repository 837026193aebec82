/* Float32 matrix products on AVX-512. */
#include "../micro.h"

#ifdef PT_HAS_X86
#include "vector.h"

#define TILE_VECTORS 4
#define TILE_ROWS(vectors) ((vectors) == 4 ? 6 : 8)
#define DOT_ROWS 8
#define DEPTHWISE_ROWS 8
#define MOST_PICKS 8

VEC_INLINE __m512i shifted(const uint32_t *x, uint32_t shift) {
    return _mm512_add_epi32(_mm512_loadu_si512(x), _mm512_set1_epi32((int)shift));
}

VEC_INLINE unsigned lanes_first(size_t count) { return first_lanes(count); }

VEC_INLINE unsigned lanes_below(const uint32_t *x, uint32_t shift, uint32_t limit) {
    return _mm512_cmplt_epu32_mask(shifted(x, shift), _mm512_set1_epi32((int)limit));
}

VEC_INLINE unsigned lanes_in_step(const uint32_t *x) {
    return _mm512_cmpeq_epi32_mask(
        shifted(x, 0 - x[0]),
        _mm512_set_epi32(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0));
}

VEC_INLINE vec vec_load_lanes(const float *from, unsigned lanes) {
    return _mm512_maskz_loadu_ps((__mmask16)lanes, from);
}

VEC_INLINE vec vec_gather(const float *from, const uint32_t *offsets, uint32_t shift,
                          unsigned lanes) {
    return _mm512_mask_i32gather_ps(vec_splat(0), (__mmask16)lanes, shifted(offsets, shift), from,
                                    sizeof(float));
}

VEC_INLINE vec vec_pick(vec rest, vec x, const uint32_t *offsets, uint32_t shift, unsigned lanes) {
    return _mm512_mask_permutexvar_ps(rest, (__mmask16)lanes, shifted(offsets, shift), x);
}

#include "../vector/gemm.inc"
#endif
