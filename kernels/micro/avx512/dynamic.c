/* Dynamic quantization on AVX-512, with the products on VNNI. */
#include "../dynamic.h"

#ifdef PT_HAS_X86
#include "../avx2/byte_sums.h"
#include "vector.h"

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

#undef VEC_TARGET
#define VEC_TARGET                                                                                 \
    __attribute__((target("avx512f,avx512dq,avx512bw,avx512vl,avx512vnni,avx2,fma,f16c")))

#define PANEL(product) PT_WIDE_PANEL
enum { TILE_ROWS = 8, TILE_VECTORS = 3, DOT_VECTORS = 1, MOST_VECTORS = 3, UNSIGNED_BITS = 8 };

typedef int32_t ints __attribute__((vector_size(64)));

VEC_INLINE ints ints_splat(int32_t x) { return (ints)_mm512_set1_epi32(x); }
VEC_INLINE vec ints_to_vec(ints x) { return _mm512_cvtepi32_ps((__m512i)x); }

VEC_INLINE vec load_scales(const void *from, bool is_bf16) {
    if (!is_bf16) return vec_load(from);
    return (vec)_mm512_slli_epi32(_mm512_cvtepu16_epi32(_mm256_loadu_si256(from)), 16);
}

/* The weights of a group of four levels, as unsigned bytes. */
VEC_INLINE __m512i unsigned_weights(const uint8_t *step, size_t group, unsigned bits) {
    if (group >= bits)
        PT_OPAQUE(step); /* or the compiler keeps the bytes, and runs out of registers */
    const __m512i bytes = _mm512_loadu_si512(step + group % bits * sizeof bytes);
    if (bits == 8) return bytes ^ _mm512_set1_epi8(INT8_MIN);
    return (group < 4 ? bytes : _mm512_srli_epi32(bytes, 4)) & _mm512_set1_epi8(15);
}

VEC_INLINE void add_step(ints sums[][MOST_VECTORS], const pt_step_levels *steps,
                         const uint8_t *const *weights, const pt_tile_shape shape) {
    ints odd_groups = {0}; /* a dot has one sum, and would wait for each product */
    PT_UNROLL(8)
    for (size_t group = 0; group < PT_STEP_TERMS / 4; group++) {
        __m512i w[MOST_VECTORS];
        PT_UNROLL(4)
        for (size_t j = 0; j < shape.vectors; j++)
            w[j] = unsigned_weights(weights[j], group, shape.bits);
        PT_UNROLL(8)
        for (size_t i = 0; i < shape.rows; i++) {
            const __m512i x = _mm512_set1_epi32(pt_four_levels(&steps[i], group));
            /* With the intrinsic, GCC 12 copies each sum to another register and back. */
            PT_UNROLL(4)
            for (size_t j = 0; j < shape.vectors; j++) {
                ints *sum = shape.rows == 1 && group % 2 ? &odd_groups : &sums[i][j];
                __asm__ volatile("vpdpbusd %2, %1, %0" : "+v"(*sum) : "v"(w[j]), "v"(x));
            }
        }
    }
    if (shape.rows == 1) sums[0][0] += odd_groups;
}

#include "../dynamic/products.inc"

const pt_dynamic_kernels pt_vnni_dynamic = {
    .panel = PT_WIDE_PANEL, FORMAT_ENTRIES, PT_DYNAMIC_ROW_ENTRIES(avx512)};
#endif
