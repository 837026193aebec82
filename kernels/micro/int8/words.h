/* Short copies for copy.inc on a core with no vectors. A small C library's memcpy moves a byte at a
 * time. */
#ifndef PT_MICRO_INT8_WORDS_H
#define PT_MICRO_INT8_WORDS_H

#include "pteron/prelude.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define INT8_TARGET
#define INT8_INLINE PT_ALWAYS_INLINE

INT8_INLINE void copy_word(int8_t *to, const int8_t *from) {
    memcpy(PT_ASSUME_ALIGNED(to, 4), PT_ASSUME_ALIGNED(from, 4), 4);
}

INT8_INLINE void copy_bytes(int8_t *to, const int8_t *from, size_t count) {
    const int8_t *const end = from + count;
    if (((uintptr_t)to | (uintptr_t)from | count) % 4) {
        do *to++ = *from++;
        while (from != end);
    } else {
        do {
            copy_word(to, from);
            to += 4;
        } while ((from += 4) != end);
    }
}

INT8_INLINE void copy_slice(int8_t *to, const int8_t *from) {
    if (((uintptr_t)to | (uintptr_t)from) % 4) {
        copy_bytes(to, from, 16);
        return;
    }
    PT_UNROLL(4)
    for (int at = 0; at < 16; at += 4) copy_word(to + at, from + at);
}

static inline void fill_bytes(int8_t *to, int8_t value, size_t count) {
    const int8_t *const end = to + count;
    const uint32_t word = (uint8_t)value * 0x01010101u;
    if (((uintptr_t)to | count) % 4) {
        do *to++ = value;
        while (to != end);
    } else {
        do memcpy(PT_ASSUME_ALIGNED(to, 4), &word, 4);
        while ((to += 4) != end);
    }
}

#endif
