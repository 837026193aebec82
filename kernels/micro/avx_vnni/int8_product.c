/* Int8 matrix products on AVX-VNNI. */
#include "../micro.h"

#ifdef PT_HAS_AVX_VNNI
#include "vnni.h"

enum { TALL_ROWS = 6, WIDE_ROWS = 2 };

VEC_INLINE void to_unsigned(uint8_t *to, const int8_t *from, size_t count) {
    size_t at = 0;
    for (; at + sizeof(ints) <= count; at += sizeof(ints))
        ints_store(to + at, ints_load(from + at) ^ EACH_SIGN_BIT);
    for (; at < count; at++) to[at] = (uint8_t)from[at] ^ 0x80;
}

#include "../avx2/vnni_tiles.inc"
#endif
