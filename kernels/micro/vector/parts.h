/* Walking a row of any length a vector at a time. Include it after <isa>/vector.h. */
#ifndef PT_VECTOR_PARTS_H
#define PT_VECTOR_PARTS_H

#include "math.h"

/* Run a statement for each `part` of a row, which starts at `i` and is VEC_LANES long but for the
 * last. */
#define EACH_PART(count, ...)                                                                      \
    do {                                                                                           \
        size_t i = 0;                                                                              \
        for (const size_t part = VEC_LANES; i + part <= (count); i += part) __VA_ARGS__;           \
        const size_t part = (count) - i;                                                           \
        if (part) __VA_ARGS__;                                                                     \
    } while (0)

VEC_INLINE bool is_whole(size_t part) { return PT_IS_CONSTANT(part) && part == VEC_LANES; }
VEC_INLINE vec load_part(const float *from, size_t part) {
    return is_whole(part) ? vec_load(from) : vec_load_first(from, part);
}

VEC_INLINE void store_part(float *to, vec x, size_t part) {
    if (is_whole(part)) {
        vec_store(to, x);
    } else {
        vec_store_first(to, x, part);
    }
}

/* `x` in the first lanes, and `filler` in the rest. */
VEC_INLINE vec pad_part(vec x, size_t part, float filler) {
    static const float lanes[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return is_whole(part) ? x
                          : vec_select((float)(int)part > vec_load(lanes), x, vec_splat(filler));
}

#endif
