/* Linear layers with 16-bit float weights on AVX-512. */
#include "../half_floats.h"

#ifdef PT_HAS_X86
#include "vector.h"

#define TILE_ROWS 6
#define TILE_VECTORS 4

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
