/* Layers with 16-bit float weights on AVX-512. */
#include "../half_floats.h"

#ifdef PT_HAS_X86
#include "vector.h"

/* clang-format off */
#define DENSE_TILES(X, work) \
    X(work, 4, 6) X(work, 4, 4) X(work, 4, 2) X(work, 4, 1) \
    X(work, 3, 6) X(work, 3, 2) X(work, 3, 1) \
    X(work, 2, 6) X(work, 2, 2) X(work, 2, 1) \
    X(work, 1, 8) X(work, 1, 2) X(work, 1, 1)
/* clang-format on */

VEC_INLINE vec load_f16(const uint16_t *from) {
    return _mm512_cvtph_ps(_mm256_loadu_si256((const void *)from));
}

VEC_INLINE vec load_bf16(const uint16_t *from) {
    return (vec)_mm512_slli_epi32(_mm512_cvtepu16_epi32(_mm256_loadu_si256((const void *)from)),
                                  16);
}

VEC_INLINE void store_f16(uint16_t *to, vec x) {
    _mm256_storeu_si256((void *)to, _mm512_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
}

#include "../vector/half_floats.inc"
#endif
