/* Each row computes what the float32 row of its operator does. */
#include "functions.h"

/* The codes are stored in programs. python/pteron/ir/expressions.py has them too. */
/* clang-format off */
enum {
    NUMBER, ADD, MUL, DIV, POW, MAXIMUM, MINIMUM, CLAMP, LEAKY_RELU, ELU,
    NEG, ABS, FLOOR, CEIL, ROUND, SQRT, RSQRT, RECIPROCAL, EXP, EXPM1,
    LOG, LOG1P, SIN, COS, TANH, SIGMOID, ERF, GELU, GELU_TANH, EQ,
    NE, LT, LE, WHERE, AND, OR, NOT, TO_FLOAT, TO_FLOAT16, TO_BFLOAT16,
    FUNCTION_COUNT
};
/* clang-format on */

#define FLOAT_ROW(name, operands, expression) PT_ROW(name##_row, float, float, operands, expression)

FLOAT_ROW(div, 2, x / y)
FLOAT_ROW(pow, 2, powf(x, y))
FLOAT_ROW(maximum, 2, x < y || isnan(y) ? y : x)
FLOAT_ROW(minimum, 2, x > y || isnan(y) ? y : x)
FLOAT_ROW(leaky_relu, 1, x > 0 ? x : p.f32[0] * x)
FLOAT_ROW(elu, 1, p.f32[1] * (x < 0 ? p.f32[0] * expm1f(p.f32[2] * x) : x))
FLOAT_ROW(neg, 1, -x)
FLOAT_ROW(abs, 1, fabsf(x))
FLOAT_ROW(floor, 1, floorf(x))
FLOAT_ROW(ceil, 1, ceilf(x))
FLOAT_ROW(round, 1, rintf(x))
FLOAT_ROW(sqrt, 1, sqrtf(x))
FLOAT_ROW(rsqrt, 1, 1 / sqrtf(x))
FLOAT_ROW(reciprocal, 1, 1 / x)
FLOAT_ROW(exp, 1, expf(x))
FLOAT_ROW(expm1, 1, expm1f(x))
FLOAT_ROW(log, 1, logf(x))
FLOAT_ROW(log1p, 1, log1pf(x))
FLOAT_ROW(sin, 1, sinf(x))
FLOAT_ROW(cos, 1, cosf(x))
FLOAT_ROW(tanh, 1, tanhf(x))
FLOAT_ROW(sigmoid, 1, 1 / (1 + expf(-x)))
FLOAT_ROW(erf, 1, erff(x))
FLOAT_ROW(gelu, 1, erfcf(-0.70710678f * x) / 2 * x)
FLOAT_ROW(gelu_tanh, 1, x / (1 + expf(-1.59576912f * (x + 0.044715f * x * x * x))))

PT_ROW(eq_row, float, uint8_t, 2, x == y)
PT_ROW(ne_row, float, uint8_t, 2, x != y)
PT_ROW(lt_row, float, uint8_t, 2, x < y)
PT_ROW(le_row, float, uint8_t, 2, x <= y)
PT_ROW(and_row, uint8_t, uint8_t, 2, (x != 0) & (y != 0))
PT_ROW(or_row, uint8_t, uint8_t, 2, (x | y) != 0)
PT_ROW(not_row, uint8_t, uint8_t, 1, x == 0)
PT_ROW(to_float_row, uint8_t, float, 1, (float)(x != 0))

static void where_row(size_t count, void *out, const void *const *in, pt_params *params) {
    const uint8_t *conditions = in[0];
    const float *xs = in[1], *ys = in[2];
    (void)params;
    for (size_t i = 0; i < count; i++) ((float *)out)[i] = conditions[i] ? xs[i] : ys[i];
}

#define TUNED(NAME, name, ...) [NAME] = {.plain = name##_row, .tuned = PT_ROW_##NAME, __VA_ARGS__}
#define UNARY(NAME, name) TUNED(NAME, name, .operands = "f")
#define BINARY(NAME, name) TUNED(NAME, name, .operands = "ff")
#define COMPARISON(NAME, name) TUNED(NAME, name, .operands = "ff", .gives_bool = true)

static const pt_function functions[FUNCTION_COUNT] = {
    [NUMBER] = {.operands = "", .numbers = 1},
    [ADD] = {.operands = "ff", .plain = pt_scalar_add, .numbers = 1},
    [MUL] = {.operands = "ff", .plain = pt_scalar_mul},
    BINARY(DIV, div),
    BINARY(POW, pow),
    BINARY(MAXIMUM, maximum),
    BINARY(MINIMUM, minimum),
    [CLAMP] = {.operands = "f", .plain = pt_scalar_clamp, .numbers = 2},
    TUNED(LEAKY_RELU, leaky_relu, .operands = "f", .numbers = 1),
    TUNED(ELU, elu, .operands = "f", .numbers = 3),
    UNARY(NEG, neg),
    UNARY(ABS, abs),
    UNARY(FLOOR, floor),
    UNARY(CEIL, ceil),
    UNARY(ROUND, round),
    UNARY(SQRT, sqrt),
    UNARY(RSQRT, rsqrt),
    UNARY(RECIPROCAL, reciprocal),
    UNARY(EXP, exp),
    UNARY(EXPM1, expm1),
    UNARY(LOG, log),
    UNARY(LOG1P, log1p),
    UNARY(SIN, sin),
    UNARY(COS, cos),
    UNARY(TANH, tanh),
    UNARY(SIGMOID, sigmoid),
    UNARY(ERF, erf),
    UNARY(GELU, gelu),
    UNARY(GELU_TANH, gelu_tanh),
    COMPARISON(EQ, eq),
    COMPARISON(NE, ne),
    COMPARISON(LT, lt),
    COMPARISON(LE, le),
    TUNED(WHERE, where, .operands = "bff"),
    [AND] = {.operands = "bb", .plain = and_row, .gives_bool = true},
    [OR] = {.operands = "bb", .plain = or_row, .gives_bool = true},
    [NOT] = {.operands = "b", .plain = not_row, .gives_bool = true},
    [TO_FLOAT] = {.operands = "b", .plain = to_float_row},
    [TO_FLOAT16] = {.operands = "f", .rounds_to = PT_F16},
    [TO_BFLOAT16] = {.operands = "f", .rounds_to = PT_BF16},
};

const pt_function *pt_find_function(int64_t code) {
    return code >= 0 && code < FUNCTION_COUNT ? &functions[code] : NULL;
}

pt_row *pt_function_row(pt_context *ctx, const pt_function *function) {
    switch (function - functions) {
    case ADD: return PT_MICRO_OF(ctx, add);
    case MUL: return PT_MICRO_OF(ctx, mul);
    case CLAMP: return PT_MICRO_OF(ctx, clamp);
    default: break;
    }
    pt_row *tuned = PT_MICRO_OF(ctx, tuned_row)((pt_tuned_row)function->tuned);
    return tuned ? tuned : function->plain;
}
