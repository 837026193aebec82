/* Int8 matrix products on AVX-512 VNNI. */
#include "../micro.h"

#ifdef PT_HAS_X86
#include "vnni.h"

enum { TALL_ROWS = 8, WIDE_ROWS = 4 };

VEC_INLINE void to_unsigned(uint8_t *to, const int8_t *from, size_t count) {
    for (; count > 64; count -= 64, to += 64, from += 64)
        ints_store(to, ints_load(from) ^ EACH_SIGN_BIT);
    const __mmask64 rest = ~0ull >> (64 - count);
    const ints last = (ints)_mm512_maskz_loadu_epi8(rest, from);
    _mm512_mask_storeu_epi8(to, rest, (__m512i)(last ^ EACH_SIGN_BIT));
}

#include "../avx2/vnni_tiles.inc"
#endif
