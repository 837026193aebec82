/* The vector layer on AVX-512. vector/kernels.inc states the contract. */
#ifndef PT_AVX512_VECTOR_H
#define PT_AVX512_VECTOR_H

#include "../avx2/intrinsics.h"

#include <stdbool.h>

#define VEC_LANES 16
#define VEC_REGISTERS 32
#define VEC_TARGET __attribute__((target("avx512f,avx512dq,avx512bw,avx512vl,avx2,fma,f16c")))
#define VEC_INLINE VEC_TARGET PT_ALWAYS_INLINE
#define VEC_KERNEL(name) pt_avx512_##name

typedef __m512 vec;

VEC_INLINE __mmask16 first_lanes(size_t count) { return (__mmask16)((1u << count) - 1); }

VEC_INLINE vec vec_splat(float x) { return _mm512_set1_ps(x); }
VEC_INLINE vec vec_load(const float *from) { return _mm512_loadu_ps(from); }
VEC_INLINE vec vec_load_first(const float *from, size_t count) {
    return _mm512_maskz_loadu_ps(first_lanes(count), from);
}
VEC_INLINE void vec_store(float *to, vec x) { _mm512_storeu_ps(to, x); }
VEC_INLINE void vec_store_first(float *to, vec x, size_t count) {
    _mm512_mask_storeu_ps(to, first_lanes(count), x);
}
VEC_INLINE vec vec_add(vec a, vec b) { return _mm512_add_ps(a, b); }
VEC_INLINE vec vec_sub(vec a, vec b) { return _mm512_sub_ps(a, b); }
VEC_INLINE vec vec_mul(vec a, vec b) { return _mm512_mul_ps(a, b); }
VEC_INLINE vec vec_div(vec a, vec b) { return _mm512_div_ps(a, b); }
VEC_INLINE vec vec_fma(vec a, vec b, vec c) { return _mm512_fmadd_ps(a, b, c); }
VEC_INLINE vec vec_fma_number(vec a, float b, vec c) { return vec_fma(a, vec_splat(b), c); }
VEC_INLINE vec vec_at_least(vec x, vec low) { return _mm512_max_ps(low, x); }
VEC_INLINE vec vec_at_most(vec x, vec high) { return _mm512_min_ps(high, x); }
VEC_INLINE float vec_sum(vec x) { return _mm512_reduce_add_ps(x); }
VEC_INLINE float vec_largest(vec x) { return _mm512_reduce_max_ps(x); }

#define VEC_HAS_FOUR_SUMS
VEC_INLINE void vec_store_four_sums(float *to, const vec *x) {
    const vec first = vec_add(_mm512_unpacklo_ps(x[0], x[1]), _mm512_unpackhi_ps(x[0], x[1]));
    const vec last = vec_add(_mm512_unpacklo_ps(x[2], x[3]), _mm512_unpackhi_ps(x[2], x[3]));
    const vec all =
        vec_add(_mm512_shuffle_ps(first, last, 0x44), _mm512_shuffle_ps(first, last, 0xEE));
    const __m256 half = _mm256_add_ps(_mm512_castps512_ps256(all), _mm512_extractf32x8_ps(all, 1));
    _mm_storeu_ps(to, _mm_add_ps(_mm256_castps256_ps128(half), _mm256_extractf128_ps(half, 1)));
}

#define VEC_HAS_LDEXP
VEC_INLINE vec vec_ldexp(vec x, vec power) { return _mm512_scalef_ps(x, power); }

/* The low five bits of each lane choose one of 32 numbers. */
#define VEC_HAS_LOOK_UP
VEC_INLINE vec vec_look_up(const float *table, vec index) {
    return _mm512_permutex2var_ps(vec_load(table), (__m512i)index, vec_load(table + VEC_LANES));
}

VEC_INLINE bool vec_any_below(vec x, float bound) {
    return _mm512_cmp_ps_mask(x, vec_splat(bound), _CMP_LT_OQ) != 0;
}

#define VEC_HAS_ZIP
VEC_INLINE vec vec_zip_low(vec a, vec b) {
    return _mm512_permutex2var_ps(
        a, _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23), b);
}
VEC_INLINE vec vec_zip_high(vec a, vec b) {
    return _mm512_permutex2var_ps(
        a, _mm512_setr_epi32(8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31), b);
}

VEC_INLINE vec vec_sqrt(vec x) { return _mm512_sqrt_ps(x); }

VEC_INLINE vec vec_load_flags(const uint8_t *from) {
    return (vec)_mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)from));
}

VEC_INLINE void vec_store_flags(uint8_t *to, vec mask) {
    _mm_storeu_si128((void *)to, _mm512_cvtepi32_epi8(_mm512_srli_epi32((__m512i)mask, 31)));
}

#endif
