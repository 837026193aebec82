/* Between floats, and their mantissas and exponents of two. */
#include "../drivers/checks.h"
#include "../drivers/map.h"

enum { FARTHEST = 4096 }; /* an exponent that takes any double to zero or infinity */

PT_REAL_ROWS2(shifted, PT_MATH(scalbn, x)(x, (y < -FARTHEST)  ? -FARTHEST
                                             : (y > FARTHEST) ? FARTHEST
                                                              : (int)y))
PT_REAL_ROWS2(times_power, (x * PT_MATH(exp2, x)(y)))

/* As in PyTorch, only a float with an integer exponent is safe from a power of two that overflows
 * by itself. */
void pt_op_ldexp(pt_context *ctx, const pt_ldexp_args *a) {
    static const pt_map_op shifted = {PT_REAL_ROWS(shifted)};
    static const pt_map_op times_power = {PT_REAL_ROWS(times_power), .flags = PT_MAP_FLOATING};
    const bool is_shift =
        pt_is(a->self->dtype, PT_FLOATS) && pt_is(a->other->dtype, PT_BOOLS | PT_INTEGERS);
    pt_map2(ctx, is_shift ? &shifted : &times_power, NULL, a->out, a->self, a->other);
}

/* An infinity or a NaN is its own mantissa, with an exponent of 0. */
PT_REAL_ROWS1(mantissa, PT_MATH(frexp, x)(x, &(int){0}))
PT_REAL_ROWS1(exponent, (isfinite(x) && x != 0) ? PT_MATH(ilogb, x)(x) + 1 : 0)

void pt_op_frexp_tensor(pt_context *ctx, const pt_frexp_tensor_args *a) {
    static const pt_map_op mantissa = {PT_REAL_ROWS(mantissa)};
    static const pt_map_op exponent = {PT_REAL_ROWS(exponent)};
    const pt_tensor *self = a->self;
    pt_expect_kind(ctx, self, PT_FLOATS);
    pt_output_like(ctx, a->mantissa, self);
    pt_output(ctx, a->exponent, PT_I32, self->rank, self->sizes);
    if (!pt_ready(ctx)) return;
    pt_map_run(ctx, &exponent, NULL, self->dtype, a->exponent, 1, &self);
    pt_map_run(ctx, &mantissa, NULL, self->dtype, a->mantissa, 1, &self);
}
