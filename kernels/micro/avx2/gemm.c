/* Float32 matrix products on AVX2. */
#include "../micro.h"

#ifdef PT_HAS_X86
#include "vector.h"

#define TILE_VECTORS 2
#define TILE_ROWS(vectors) ((vectors) == 2 ? 6 : 8)
#define DOT_ROWS 4
#define DEPTHWISE_ROWS 4
#define MOST_PICKS 4

VEC_INLINE __m256i shifted(const uint32_t *x, uint32_t shift) {
    return _mm256_add_epi32(_mm256_loadu_si256((const __m256i *)x), _mm256_set1_epi32((int)shift));
}

VEC_INLINE unsigned to_bits(__m256i mask) {
    return (unsigned)_mm256_movemask_ps(_mm256_castsi256_ps(mask));
}

/* Masked loads look only at the sign of each lane. */
VEC_INLINE __m256i to_signs(unsigned lanes) {
    return _mm256_sllv_epi32(_mm256_set1_epi32((int)lanes),
                             _mm256_setr_epi32(31, 30, 29, 28, 27, 26, 25, 24));
}

VEC_INLINE unsigned lanes_first(size_t count) { return (1u << count) - 1; }

/* Flipping the sign bits makes a signed comparison unsigned. */
VEC_INLINE unsigned lanes_below(const uint32_t *x, uint32_t shift, uint32_t limit) {
    const uint32_t sign = 1u << 31;
    return to_bits(
        _mm256_cmpgt_epi32(_mm256_set1_epi32((int)(limit + sign)), shifted(x, shift + sign)));
}

VEC_INLINE unsigned lanes_in_step(const uint32_t *x) {
    return to_bits(
        _mm256_cmpeq_epi32(shifted(x, 0 - x[0]), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7)));
}

VEC_INLINE vec vec_load_lanes(const float *from, unsigned lanes) {
    return _mm256_maskload_ps(from, to_signs(lanes));
}

VEC_INLINE vec vec_gather(const float *from, const uint32_t *offsets, uint32_t shift,
                          unsigned lanes) {
    const vec mask = _mm256_castsi256_ps(to_signs(lanes));
    return _mm256_mask_i32gather_ps(vec_splat(0), from, shifted(offsets, shift), mask,
                                    sizeof(float));
}

VEC_INLINE vec vec_pick(vec rest, vec x, const uint32_t *offsets, uint32_t shift, unsigned lanes) {
    const vec picked = _mm256_permutevar8x32_ps(x, shifted(offsets, shift));
    return _mm256_blendv_ps(rest, picked, _mm256_castsi256_ps(to_signs(lanes)));
}

#include "../vector/gemm.inc"
#endif
