/* Elementwise float32 rows. */
#include "parts.h"

/* Define a row from an expression in the vectors x and y, and the parameters p0 to p2. */
#define VECTOR_ROW(name, operands, expression)                                                     \
    VEC_TARGET void name(size_t count, void *out, const void *const *in, pt_params *params) {      \
        const float *xs = in[0], *ys = in[(operands) > 1];                                         \
        const vec p0 = vec_splat(params->f32[0]), p1 = vec_splat(params->f32[1]),                  \
                  p2 = vec_splat(params->f32[2]);                                                  \
        EACH_PART(count, {                                                                         \
            const vec x = load_part(xs + i, part), y = load_part(ys + i, part);                    \
            (void)y, (void)p0, (void)p1, (void)p2;                                                 \
            store_part((float *)out + i, expression, part);                                        \
        });                                                                                        \
    }

VECTOR_ROW(VEC_KERNEL(add), 2, vec_fma(p0, y, x))
VECTOR_ROW(VEC_KERNEL(mul), 2, vec_mul(x, y))
VECTOR_ROW(VEC_KERNEL(clamp), 1, vec_at_most(vec_at_least(x, p0), p1))
