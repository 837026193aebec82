/* Dynamic quantization on AVX2. Its product of bytes saturates at 16 bits, which eight products
 * with 4-bit numbers cannot reach. So an 8-bit weight is taken as two of those. */
#include "../dynamic.h"

#ifdef PT_HAS_X86
#include "byte_sums.h"
#include "scales.h"

/* A NaN is converted to the lowest int32, and each later step saturates. */
VEC_INLINE __m256i quantize_half(const float *x, pt_token_mapping mapping) {
    const vec multiplier = vec_splat(mapping.multiplier);
    const __m256i packed =
        _mm256_packs_epi32(_mm256_cvtps_epi32(vec_load(x) * multiplier),
                           _mm256_cvtps_epi32(vec_load(x + VEC_LANES) * multiplier));
    return _mm256_adds_epi16(packed, _mm256_set1_epi16((int16_t)mapping.zero_point));
}

VEC_INLINE int32_t quantize_step(int8_t *levels, const float *x, pt_token_mapping mapping,
                                 bool evens_first) {
    const __m256i packed = _mm256_packs_epi16(quantize_half(x, mapping),
                                              quantize_half(x + PT_STEP_TERMS / 2, mapping));
    __m256i bytes = _mm256_permutevar8x32_epi32(packed, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
    if (evens_first) {
        const __m128i order = _mm_setr_epi8(0, 2, 4, 6, 8, 10, 12, 14, 1, 3, 5, 7, 9, 11, 13, 15);
        bytes = _mm256_shuffle_epi8(bytes, _mm256_broadcastsi128_si256(order));
        bytes = _mm256_permute4x64_epi64(bytes, _MM_SHUFFLE(3, 1, 2, 0));
    }
    _mm256_storeu_si256((void *)levels, bytes);
    return sum_of_bytes(packed);
}

#include "../dynamic/rows.inc"

#define PANEL(product) PT_WIDE_PANEL
enum { TILE_ROWS = 4, TILE_VECTORS = 2, DOT_VECTORS = 2, MOST_VECTORS = 2, UNSIGNED_BITS = 8 };

typedef __m256i ints;

VEC_INLINE ints ints_splat(int32_t x) { return _mm256_set1_epi32(x); }
VEC_INLINE vec ints_to_vec(ints x) { return _mm256_cvtepi32_ps(x); }

/* Four bits of each weight of a group of four levels, as unsigned bytes. */
VEC_INLINE __m256i nibbles(const uint8_t *step, size_t group, unsigned bits, bool is_upper) {
    if (is_upper || group >= bits) PT_OPAQUE(step); /* or the compiler keeps the bytes */
    __m256i bytes = _mm256_loadu_si256((const void *)(step + group % bits * 4 * PT_WIDE_PANEL));
    if (is_upper) bytes ^= _mm256_set1_epi8(INT8_MIN);
    if (is_upper || group >= bits) bytes = _mm256_srli_epi16(bytes, 4);
    return bytes & _mm256_set1_epi8(15);
}

VEC_INLINE void add_nibbles(ints sums[][MOST_VECTORS], const pt_step_levels *steps,
                            const uint8_t *const *weights, const pt_tile_shape shape,
                            bool is_upper) {
    __m256i shorts[TILE_ROWS][MOST_VECTORS];
    PT_UNROLL(8)
    for (size_t group = 0; group < PT_STEP_TERMS / 4; group++) {
        __m256i w[MOST_VECTORS];
        PT_UNROLL(4)
        for (size_t j = 0; j < shape.vectors; j++)
            w[j] = nibbles(weights[j], group, shape.bits, is_upper);
        PT_UNROLL(4)
        for (size_t i = 0; i < shape.rows; i++) {
            const __m256i x = _mm256_set1_epi32(pt_four_levels(&steps[i], group));
            PT_UNROLL(4)
            for (size_t j = 0; j < shape.vectors; j++) {
                const __m256i pairs = _mm256_maddubs_epi16(w[j], x);
                shorts[i][j] = group ? _mm256_add_epi16(shorts[i][j], pairs) : pairs;
                __asm__ volatile(
                    ""
                    : "+x"(shorts[i][j])); /* or all products would come before any sum */
            }
        }
    }
    PT_UNROLL(8)
    for (size_t at = 0; at < shape.rows * shape.vectors; at++) {
        const size_t i = at / shape.vectors, j = at % shape.vectors;
        sums[i][j] = _mm256_add_epi32(
            sums[i][j], _mm256_madd_epi16(shorts[i][j], _mm256_set1_epi16(is_upper ? 16 : 1)));
    }
}

VEC_INLINE void add_step(ints sums[][MOST_VECTORS], const pt_step_levels *steps,
                         const uint8_t *const *weights, const pt_tile_shape shape) {
    add_nibbles(sums, steps, weights, shape, false);
    if (shape.bits == 8) add_nibbles(sums, steps, weights, shape, true);
}

#include "../dynamic/products.inc"

const pt_dynamic_kernels pt_avx2_dynamic = {
    .panel = PT_WIDE_PANEL, FORMAT_ENTRIES, PT_DYNAMIC_ROW_ENTRIES(avx2)};
#endif
