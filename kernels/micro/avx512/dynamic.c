/* Dynamic quantization on AVX-512, with the products on VNNI. */
#include "../dynamic.h"

#ifdef PT_HAS_X86
#include "../avx2/byte_sums.h"
#include "vnni.h"

/* A NaN is converted to the lowest int32, and each later step saturates. */
VEC_INLINE int32_t quantize_step(int8_t *levels, const float *x, pt_token_mapping mapping,
                                 bool evens_first) {
    /* Packing alternates between four terms of the first vector and four of the second. */
    static const uint16_t orders[2][PT_STEP_TERMS] = {
        {0, 1, 2, 3, 8,  9,  10, 11, 16, 17, 18, 19, 24, 25, 26, 27,
         4, 5, 6, 7, 12, 13, 14, 15, 20, 21, 22, 23, 28, 29, 30, 31},
        {0, 2, 8, 10, 16, 18, 24, 26, 4, 6, 12, 14, 20, 22, 28, 30,
         1, 3, 9, 11, 17, 19, 25, 27, 5, 7, 13, 15, 21, 23, 29, 31}};
    const vec multiplier = vec_splat(mapping.multiplier);
    const __m512i packed =
        _mm512_packs_epi32(_mm512_cvtps_epi32(vec_load(x) * multiplier),
                           _mm512_cvtps_epi32(vec_load(x + VEC_LANES) * multiplier));
    const __m512i shorts =
        _mm512_adds_epi16(packed, _mm512_set1_epi16((int16_t)mapping.zero_point));
    const __m256i bytes = _mm512_cvtsepi16_epi8(
        _mm512_permutexvar_epi16(_mm512_loadu_si512(orders[evens_first]), shorts));
    _mm256_storeu_si256((void *)levels, bytes);
    return sum_of_bytes(bytes);
}

#include "../dynamic/rows.inc"

#define PANEL(product) PT_WIDE_PANEL
enum { TILE_ROWS = 8, TILE_VECTORS = 3, DOT_VECTORS = 1, MOST_VECTORS = 3, UNSIGNED_BITS = 8 };

VEC_INLINE vec load_scales(const void *from, bool is_bf16) {
    if (!is_bf16) return vec_load(from);
    return (vec)_mm512_slli_epi32(_mm512_cvtepu16_epi32(_mm256_loadu_si256(from)), 16);
}

#include "../avx2/vnni_steps.inc"

#include "../dynamic/products.inc"

const pt_dynamic_kernels pt_vnni_dynamic = {
    .panel = PT_WIDE_PANEL, FORMAT_ENTRIES, PT_DYNAMIC_ROW_ENTRIES(avx512)};
#endif
