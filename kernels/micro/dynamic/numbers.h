/* What dynamic/products.inc needs, where each sum is a plain number. */
#ifndef PT_DYNAMIC_NUMBERS_H
#define PT_DYNAMIC_NUMBERS_H

#include "../dynamic.h"
#include "../scalar/vector.h"

enum { UNSIGNED_BITS = 4 };

typedef int32_t ints;

VEC_INLINE ints ints_splat(int32_t x) { return x; }
VEC_INLINE vec ints_to_vec(ints x) { return (float)x; }
VEC_INLINE vec load_scales(const void *from, bool is_bf16) { return pt_scale_at(from, is_bf16); }

#endif
