/* Elementwise float32 rows. */

/* Define a row from an expression in the vectors x and y, and the parameters p0 to p2. */
#define VECTOR_ROW(name, operands, expression)                                                                         \
    VEC_TARGET void name(size_t count, void *out, const void *const *in, pt_params *params) {                          \
        const float *xs = in[0], *ys = in[(operands) > 1];                                                             \
        const vec p0 = vec_splat(params->f32[0]), p1 = vec_splat(params->f32[1]), p2 = vec_splat(params->f32[2]);      \
        size_t i = 0;                                                                                                  \
        for (; i + VEC_LANES <= count; i += VEC_LANES) {                                                               \
            const vec x = vec_load(xs + i), y = vec_load(ys + i);                                                      \
            (void)y, (void)p0, (void)p1, (void)p2;                                                                     \
            vec_store((float *)out + i, expression);                                                                   \
        }                                                                                                              \
        if (i < count) {                                                                                               \
            const vec x = vec_load_first(xs + i, count - i), y = vec_load_first(ys + i, count - i);                    \
            (void)y;                                                                                                   \
            vec_store_first((float *)out + i, expression, count - i);                                                  \
        }                                                                                                              \
    }

VECTOR_ROW(VEC_KERNEL(add), 2, vec_fma(p0, y, x))
VECTOR_ROW(VEC_KERNEL(mul), 2, vec_mul(x, y))
VECTOR_ROW(VEC_KERNEL(clamp), 1, vec_at_most(vec_at_least(x, p0), p1))
