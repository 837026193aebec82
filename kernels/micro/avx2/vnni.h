/* Sums of products of bytes with VNNI, on vectors of any width. The including file has the
 * vector layer, VNNI_KERNEL(name), and VNNI_INSTRUCTION(sum, unsigned bytes, signed bytes).
 *
 * The last is assembly, since with the intrinsic GCC 12 copies each sum to another register and
 * back.
 */
#ifndef PT_AVX2_VNNI_H
#define PT_AVX2_VNNI_H

#include <stdint.h>
#include <string.h>

typedef int32_t ints __attribute__((vector_size(4 * VEC_LANES)));

#define EACH_SIGN_BIT ((int32_t)0x80808080u)

VEC_INLINE ints ints_splat(int32_t x) { return (ints){0} + x; }

VEC_INLINE ints ints_load(const void *from) {
    ints x;
    memcpy(&x, from, sizeof x);
    return x;
}

VEC_INLINE void ints_store(void *to, ints x) { memcpy(to, &x, sizeof x); }

#endif
