/* Short copies for copy.inc on a host: pieces of a fixed size, of which the last may overlap the
 * one before. */
#ifndef PT_MICRO_INT8_PIECES_H
#define PT_MICRO_INT8_PIECES_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

INT8_INLINE void copy_pieces(int8_t *to, const int8_t *from, size_t count, size_t piece,
                             size_t from_step) {
    for (size_t at = 0; at + piece < count; at += piece)
        memcpy(to + at, from + at * from_step, piece);
    memcpy(to + count - piece, from + (count - piece) * from_step, piece);
}

INT8_INLINE void copy_any(int8_t *to, const int8_t *from, size_t count, size_t from_step) {
    if (count >= 16)
        copy_pieces(to, from, count, 16, from_step);
    else if (count >= 4)
        copy_pieces(to, from, count, 4, from_step);
    else {
        to[0] = from[0];
        to[count / 2] = from[count / 2];
        to[count - 1] = from[count - 1];
    }
}

INT8_INLINE void copy_bytes(int8_t *to, const int8_t *from, size_t count) {
    copy_any(to, from, count, 1);
}
INT8_INLINE void copy_slice(int8_t *to, const int8_t *from) { memcpy(to, from, 16); }

INT8_INLINE void fill_bytes(int8_t *to, int8_t value, size_t count) {
    int8_t piece[16];
    memset(piece, value, sizeof piece);
    copy_any(to, piece, count, 0);
}

#endif
