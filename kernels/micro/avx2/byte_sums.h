/* For AVX2 and AVX-512 alike. */
#ifndef PT_AVX2_BYTE_SUMS_H
#define PT_AVX2_BYTE_SUMS_H

#include "pteron/config.h"

#include <immintrin.h>
#include <stdint.h>

/* Of 32 signed bytes. The instruction sums unsigned ones, so each is first raised by 128. */
__attribute__((target("avx2"))) PT_ALWAYS_INLINE int32_t sum_of_bytes(__m256i bytes) {
    const __m256i four =
        _mm256_sad_epu8(bytes ^ _mm256_set1_epi8(INT8_MIN), _mm256_setzero_si256());
    const __m128i two =
        _mm_add_epi32(_mm256_castsi256_si128(four), _mm256_extracti128_si256(four, 1));
    return _mm_cvtsi128_si32(_mm_add_epi32(two, _mm_unpackhi_epi64(two, two))) - 32 * 128;
}

#endif
