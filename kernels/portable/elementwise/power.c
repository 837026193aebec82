/* Powers. */
#include "../drivers/checks.h"
#include "../drivers/complex_math.h"

/* A negative exponent gives the exact result, truncated: 0 for any base but 1 and -1. */
static int64_t integer_power(int64_t base, int64_t exponent) {
    if (exponent < 0 && base != 1 && base != -1) return 0;
    int64_t result = 1;
    for (uint64_t bits = (uint64_t)exponent; bits; bits >>= 1) {
        if (bits & 1) result = pt_wrapping_mul(result, base);
        base = pt_wrapping_mul(base, base);
    }
    return result;
}

PT_INTEGER_ROW(pow, 2, integer_power(x, y))
PT_REAL_ROWS2(pow, PT_MATH(pow, x)(x, y))
static const pt_map_op pow_op = {PT_ORDERED_SLOTS(pow), .tuned = PT_ROW_POW,
                                 .flags = PT_MAP_NO_BOOL};

void pt_op_pow_tensor_tensor(pt_context *ctx, const pt_pow_tensor_tensor_args *a) {
    pt_map2(ctx, &pow_op, NULL, a->out, a->self, a->exponent);
}

void pt_op_pow_scalar(pt_context *ctx, const pt_pow_scalar_args *a) {
    const pt_tensor base = pt_number(&a->self);
    pt_map2(ctx, &pow_op, NULL, a->out, &base, a->exponent);
}

PT_REAL_ROWS1(same, x)
PT_REAL_ROWS1(square, (x * x))
PT_REAL_ROWS1(cube, (x * x * x))
PT_REAL_ROWS1(inverse, 1 / x)
PT_REAL_ROWS1(inverse_square, 1 / x / x)
PT_REAL_ROWS1(root, PT_MATH(sqrt, x)(x))
PT_REAL_ROWS1(inverse_root, 1 / PT_MATH(sqrt, x)(x))

/* The cheap form of a floating power, or NULL. A root differs from pow at -0 and -infinity, and
 * PyTorch takes it for every dtype but float16. */
static const pt_map_op *shortcut(double exponent, unsigned dtype) {
    static const struct {
        float exponent;
        pt_map_op op;
    } forms[] = {
        {2, {PT_REAL_ROWS(square), .tuned = PT_ROW_SQUARE}},
        {1, {PT_REAL_ROWS(same)}},
        {3, {PT_REAL_ROWS(cube)}},
        {-1, {PT_REAL_ROWS(inverse), .tuned = PT_ROW_RECIPROCAL}},
        {-2, {PT_REAL_ROWS(inverse_square)}},
        {0.5f, {PT_REAL_ROWS(root), .tuned = PT_ROW_SQRT}},
        {-0.5f, {PT_REAL_ROWS(inverse_root), .tuned = PT_ROW_RSQRT}},
    };
    if (!pt_is(dtype, PT_FLOATS) || (dtype == PT_F16 && fabs(exponent) == PT_DOUBLE(0.5)))
        return NULL;
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++)
        if (exponent == (double)forms[i].exponent) return &forms[i].op;
    return NULL;
}

PT_COMPLEX_ROWS(pow, 2, PT_COMPLEX(pow, x)(x, y.re))
void pt_op_pow_tensor_scalar(pt_context *ctx, const pt_pow_tensor_scalar_args *a) {
    static const pt_map_op general = {PT_ORDERED_SLOTS(pow), PT_COMPLEX_SLOTS(pow),
                                      .tuned = PT_ROW_POW};
    const pt_tensor exponent = pt_number(&a->exponent);
    const pt_tensor *const in[] = {a->self, &exponent};
    const unsigned dtype = pt_result_type(2, in);
    if (pt_is(dtype, PT_INTEGERS))
        pt_require(ctx, a->exponent.i >= 0, &a->exponent,
                   "must not be negative for an integer result");
    if (pt_is(dtype, PT_INTEGERS | PT_SET(PT_F16))) pt_expect_holds(ctx, &a->exponent, dtype);
    const pt_map_op *cheap = shortcut(pt_to_double(&a->exponent), dtype);
    pt_map(ctx, cheap ? cheap : &general, NULL, a->out, 2, in);
}
