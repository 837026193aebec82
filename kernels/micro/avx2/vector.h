/* The vector layer on AVX2. vector/kernels.inc states the contract. */
#ifndef PT_AVX2_VECTOR_H
#define PT_AVX2_VECTOR_H

#include "intrinsics.h"

#define VEC_LANES 8
#define VEC_REGISTERS 16
#define VEC_TARGET __attribute__((target("avx2,fma,f16c")))
#define VEC_INLINE VEC_TARGET PT_ALWAYS_INLINE
#define VEC_KERNEL(name) pt_avx2_##name

typedef __m256 vec;

VEC_INLINE __m256i first_lanes(size_t count) {
    return _mm256_cmpgt_epi32(_mm256_set1_epi32((int)count),
                              _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}

VEC_INLINE vec vec_splat(float x) { return _mm256_set1_ps(x); }
VEC_INLINE vec vec_load(const float *from) { return _mm256_loadu_ps(from); }
VEC_INLINE vec vec_load_first(const float *from, size_t count) {
    return _mm256_maskload_ps(from, first_lanes(count));
}
VEC_INLINE void vec_store(float *to, vec x) { _mm256_storeu_ps(to, x); }

/* In pieces, since a masked store takes dozens of micro-operations on AMD's Zen 1 to 3. */
VEC_INLINE void vec_store_first(float *to, vec x, size_t count) {
    if (count == VEC_LANES) {
        vec_store(to, x);
        return;
    }
    __m128 rest = _mm256_castps256_ps128(x);
    if (count & 4) {
        _mm_storeu_ps(to, rest);
        rest = _mm256_extractf128_ps(x, 1);
    }
    if (count & 2) {
        _mm_storeu_si64(to + (count & 4), _mm_castps_si128(rest));
        rest = _mm_movehl_ps(rest, rest);
    }
    if (count & 1) _mm_store_ss(to + count - 1, rest);
}

VEC_INLINE vec vec_add(vec a, vec b) { return _mm256_add_ps(a, b); }
VEC_INLINE vec vec_sub(vec a, vec b) { return _mm256_sub_ps(a, b); }
VEC_INLINE vec vec_mul(vec a, vec b) { return _mm256_mul_ps(a, b); }
VEC_INLINE vec vec_div(vec a, vec b) { return _mm256_div_ps(a, b); }
VEC_INLINE vec vec_fma(vec a, vec b, vec c) { return _mm256_fmadd_ps(a, b, c); }
VEC_INLINE vec vec_fma_number(vec a, float b, vec c) { return vec_fma(a, vec_splat(b), c); }
VEC_INLINE vec vec_at_least(vec x, vec low) { return _mm256_max_ps(low, x); }
VEC_INLINE vec vec_at_most(vec x, vec high) { return _mm256_min_ps(high, x); }

VEC_INLINE float vec_sum(vec x) {
    const __m128 four = _mm_add_ps(_mm256_castps256_ps128(x), _mm256_extractf128_ps(x, 1));
    const __m128 two = _mm_add_ps(four, _mm_movehl_ps(four, four));
    return _mm_cvtss_f32(_mm_add_ss(two, _mm_movehdup_ps(two)));
}

VEC_INLINE float vec_largest(vec x) {
    const __m128 four = _mm_max_ps(_mm256_castps256_ps128(x), _mm256_extractf128_ps(x, 1));
    const __m128 two = _mm_max_ps(four, _mm_movehl_ps(four, four));
    return _mm_cvtss_f32(_mm_max_ss(two, _mm_movehdup_ps(two)));
}

#define VEC_HAS_ZIP
VEC_INLINE vec vec_zip_low(vec a, vec b) {
    return _mm256_permute2f128_ps(_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b), 0x20);
}
VEC_INLINE vec vec_zip_high(vec a, vec b) {
    return _mm256_permute2f128_ps(_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b), 0x31);
}

VEC_INLINE vec vec_sqrt(vec x) { return _mm256_sqrt_ps(x); }

VEC_INLINE vec vec_load_flags(const uint8_t *from) {
    return (vec)_mm256_cvtepu8_epi32(_mm_loadu_si64(from));
}

VEC_INLINE void vec_store_flags(uint8_t *to, vec mask) {
    const __m256i ones = _mm256_srli_epi32((__m256i)mask, 31);
    const __m128i shorts =
        _mm_packs_epi32(_mm256_castsi256_si128(ones), _mm256_extracti128_si256(ones, 1));
    _mm_storeu_si64(to, _mm_packs_epi16(shorts, shorts));
}

#endif
