/* The scales of blocks of weights, for AVX2 and AVX-VNNI alike. */
#ifndef PT_AVX2_SCALES_H
#define PT_AVX2_SCALES_H

#include "vector.h"

VEC_INLINE vec load_scales(const void *from, bool is_bf16) {
    if (!is_bf16) return vec_load(from);
    return (vec)_mm256_slli_epi32(_mm256_cvtepu16_epi32(_mm_loadu_si128(from)), 16);
}

#endif
