/* Faster forms of the float32 rows of elementwise operators, for processors with room for all of them. The twin of each
 * is the operator's own row in kernels/portable. */
#if PT_HOSTED
#include "math.h"

/* Define a row that writes a bool for each pair of elements. */
#define COMPARISON_ROW(name, relation)                                                                                 \
    VEC_TARGET static void name(size_t count, void *out, const void *const *in, pt_params *params) {                   \
        const float *xs = in[0], *ys = in[1];                                                                          \
        uint8_t *flags = out;                                                                                          \
        size_t i = 0;                                                                                                  \
        (void)params;                                                                                                  \
        for (; i + VEC_LANES <= count; i += VEC_LANES)                                                                 \
            vec_store_flags(flags + i, (vec)(vec_load(xs + i) relation vec_load(ys + i)));                             \
        for (; i < count; i++) flags[i] = xs[i] relation ys[i];                                                        \
    }

COMPARISON_ROW(eq_row, ==)
COMPARISON_ROW(ne_row, !=)
COMPARISON_ROW(lt_row, <)
COMPARISON_ROW(le_row, <=)
COMPARISON_ROW(gt_row, >)
COMPARISON_ROW(ge_row, >=)

VEC_TARGET static void where_row(size_t count, void *out, const void *const *in, pt_params *params) {
    const uint8_t *flags = in[0];
    const float *xs = in[1], *ys = in[2];
    float *chosen = out;
    size_t i = 0;
    (void)params;
    for (; i + VEC_LANES <= count; i += VEC_LANES)
        vec_store(chosen + i, vec_select((vec_bits)vec_load_flags(flags + i) != 0, vec_load(xs + i), vec_load(ys + i)));
    for (; i < count; i++) chosen[i] = flags[i] ? xs[i] : ys[i];
}

#define TUNED_ROW(name, operands, expression) static VECTOR_ROW(name##_row, operands, expression)

TUNED_ROW(abs, 1, vec_abs(x))
TUNED_ROW(neg, 1, -x)
TUNED_ROW(square, 1, (x * x))
TUNED_ROW(reciprocal, 1, 1.0f / x)
TUNED_ROW(sqrt, 1, vec_sqrt(x))
TUNED_ROW(rsqrt, 1, 1.0f / vec_sqrt(x))
TUNED_ROW(maximum, 2, vec_select(y != y, y, vec_at_least(x, y)))
TUNED_ROW(minimum, 2, vec_select(y != y, y, vec_at_most(x, y)))
TUNED_ROW(round, 1, vec_rint(x))
TUNED_ROW(floor, 1, vec_floor(x))
TUNED_ROW(ceil, 1, -vec_floor(-x))
TUNED_ROW(trunc, 1, vec_copysign(vec_floor(vec_abs(x)), x))
TUNED_ROW(exp, 1, vec_exp(x))
TUNED_ROW(expm1, 1, vec_expm1(x))
TUNED_ROW(log, 1, vec_log(x))
TUNED_ROW(erf, 1, vec_erf(x))
TUNED_ROW(tanh, 1, vec_tanh(x))
TUNED_ROW(sigmoid, 1, vec_sigmoid(x))
TUNED_ROW(gelu, 1, vec_gelu(x))
TUNED_ROW(gelu_tanh, 1, vec_gelu_tanh(x))
TUNED_ROW(glu, 2, vec_sigmoid(y) * x)
TUNED_ROW(leaky_relu, 1, vec_select(x > 0.0f, x, p0 *x))
TUNED_ROW(elu, 1, vec_select(x < 0.0f, vec_expm1(p2 *x) * p0, x) * p1)

pt_row *VEC_KERNEL(tuned_row)(pt_tuned_row which) {
    static pt_row *const rows[PT_ROW_COUNT] = {[PT_ROW_DIV] = VEC_KERNEL(div), [PT_ROW_EQ] = eq_row,
                                               [PT_ROW_NE] = ne_row,           [PT_ROW_LT] = lt_row,
                                               [PT_ROW_LE] = le_row,           [PT_ROW_GT] = gt_row,
                                               [PT_ROW_GE] = ge_row,           [PT_ROW_WHERE] = where_row,
                                               [PT_ROW_ABS] = abs_row,         [PT_ROW_NEG] = neg_row,
                                               [PT_ROW_SQUARE] = square_row,   [PT_ROW_RECIPROCAL] = reciprocal_row,
                                               [PT_ROW_SQRT] = sqrt_row,       [PT_ROW_RSQRT] = rsqrt_row,
                                               [PT_ROW_MAXIMUM] = maximum_row, [PT_ROW_MINIMUM] = minimum_row,
                                               [PT_ROW_ROUND] = round_row,     [PT_ROW_FLOOR] = floor_row,
                                               [PT_ROW_CEIL] = ceil_row,       [PT_ROW_TRUNC] = trunc_row,
                                               [PT_ROW_EXP] = exp_row,         [PT_ROW_EXPM1] = expm1_row,
                                               [PT_ROW_LOG] = log_row,         [PT_ROW_ERF] = erf_row,
                                               [PT_ROW_TANH] = tanh_row,       [PT_ROW_SIGMOID] = sigmoid_row,
                                               [PT_ROW_GELU] = gelu_row,       [PT_ROW_GELU_TANH] = gelu_tanh_row,
                                               [PT_ROW_GLU] = glu_row,         [PT_ROW_LEAKY_RELU] = leaky_relu_row,
                                               [PT_ROW_ELU] = elu_row};
    return rows[which];
}
#else
pt_row *VEC_KERNEL(tuned_row)(pt_tuned_row which) { return pt_scalar_tuned_row(which); }
#endif
