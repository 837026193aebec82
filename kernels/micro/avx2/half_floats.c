/* Layers with 16-bit float weights on AVX2. */
#include "../half_floats.h"

#ifdef PT_HAS_X86
#include "vector.h"

/* clang-format off */
#define DENSE_TILES(X, work) \
    X(work, 8, 1) \
    X(work, 2, 6) X(work, 2, 5) X(work, 2, 4) X(work, 2, 3) X(work, 2, 2) X(work, 2, 1) \
    X(work, 1, 8) X(work, 1, 2) X(work, 1, 1)
/* clang-format on */

VEC_INLINE vec load_f16(const uint16_t *from) {
    return _mm256_cvtph_ps(_mm_loadu_si128((const void *)from));
}

VEC_INLINE vec load_bf16(const uint16_t *from) {
    return (vec)_mm256_slli_epi32(_mm256_cvtepu16_epi32(_mm_loadu_si128((const void *)from)), 16);
}

VEC_INLINE void store_f16(uint16_t *to, vec x) {
    _mm_storeu_si128((void *)to, _mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
}

#include "../vector/half_floats.inc"
#endif
