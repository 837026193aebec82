/* Gradients of elementwise operators, as autograd gives them: each is summed to the shape of its
 * input, and has its dtype. The real part is the right gradient for a real input, so dropping the
 * imaginary part is not flagged. */
#include "../drivers/checks.h"
#include "../drivers/complex_math.h"
#include "../drivers/reduce.h"
#include "../drivers/views.h"

/* In each formula, x is the incoming gradient. Complex factors are conjugated, and are not
 * multiplied by 1, which would turn an infinity into NaN. */
#define CONJ(z) PT_COMPLEX(conj, x)(z)
#define MUL(a, b) PT_COMPLEX(mul, x)(a, b)
#define SCALED(z) (PT_PARAM(0) == 1 ? (z) : PT_COMPLEX(scale, x)(z, PT_PARAM(0)))
#define OVER(z) PT_COMPLEX(over, x)(PT_PARAM(0), CONJ(z))

PT_REAL_ROWS1(addend, (x * PT_PARAM(0)))
PT_COMPLEX_ROWS(addend, 1, SCALED(x))
static const pt_map_op addend = {PT_REAL_ROWS(addend), PT_COMPLEX_SLOTS(addend)};

PT_REAL_ROWS2(factor, (x * (y * PT_PARAM(0))))
PT_COMPLEX_ROWS(factor, 2, MUL(x, SCALED(CONJ(y))))
static const pt_map_op factor = {PT_REAL_ROWS(factor), PT_COMPLEX_SLOTS(factor)};

PT_REAL_ROWS2(dividend, (x * (PT_PARAM(0) / y)))
PT_COMPLEX_ROWS(dividend, 2, MUL(x, OVER(y)))
static const pt_map_op dividend = {PT_REAL_ROWS(dividend), PT_COMPLEX_SLOTS(dividend)};

/* The parameter is minus the value. */
PT_ROW(divisor_f32, float, float, 3, (x * (y / z * (PT_PARAM(0) / z))))
PT_ROW(divisor_f64, double, double, 3, (x * (y / z * (PT_PARAM(0) / z))))
PT_COMPLEX_ROWS(divisor, 3, MUL(x, MUL(CONJ(PT_COMPLEX(div, x)(y, z)), OVER(z))))
static const pt_map_op divisor = {PT_REAL_ROWS(divisor), PT_COMPLEX_SLOTS(divisor)};

/* The parameter is the value of the condition that picks this input. */
PT_REAL_ROWS2(choice, (y != 0) == (PT_PARAM(0) != 0) ? x : 0)
PT_COMPLEX_ROWS(choice, 2, (y.re != 0) == (PT_PARAM(0) != 0) ? x : PT_COMPLEX(make, x)(0, 0))
static const pt_map_op choice = {PT_REAL_ROWS(choice), PT_COMPLEX_SLOTS(choice)};

/* One input, and how its gradient is made. */
typedef struct gradient {
    const pt_tensor *input;
    pt_tensor *out;
    const pt_map_op *formula;
    double parameter;
    const pt_tensor *y, *z;
} gradient;

static void compute(pt_context *ctx, const pt_tensor *grad_output, const gradient *g) {
    const pt_tensor *const in[] = {grad_output, g->y, g->z};
    const int count = g->z ? 3 : g->y ? 2 : 1;
    unsigned type = pt_compute_type(g->out->dtype);
    for (int k = 0; k < count; k++) type = pt_promote(type, in[k]->dtype);
    pt_params params = {.f32 = {(float)g->parameter}, .f64 = {g->parameter}};

    if (pt_numel(g->out) != pt_numel(grad_output)) {
        const bool plain = g->formula == &addend && g->parameter == 1;
        pt_sum_map_to(ctx, plain ? NULL : g->formula, &params, type, g->out, count, in);
    } else if (pt_numel(g->out)) {
        pt_tensor out = *g->out;
        pt_expand(&out, grad_output->rank, grad_output->sizes);
        pt_map_run(ctx, g->formula, &params, type, &out, count, in);
    }
}

static void backward(pt_context *ctx, const pt_tensor *grad_output, const pt_tensor *condition,
                     const bool *wanted, int count, const gradient *gradients) {
    int32_t sizes[PT_MAX_RANK];
    int rank = 0;
    pt_expect_kind(ctx, grad_output, PT_FLOATS | PT_COMPLEXES);
    if (condition) pt_broadcast(ctx, condition, &rank, sizes);
    for (int k = 0; k < count; k++) pt_broadcast(ctx, gradients[k].input, &rank, sizes);
    pt_expect_shape(ctx, grad_output, rank, sizes);
    for (int k = 0; k < count; k++) {
        pt_expect_kind(ctx, gradients[k].input,
                       wanted[k] ? PT_FLOATS | PT_COMPLEXES : PT_ALL_DTYPES);
        if (wanted[k]) pt_output_like(ctx, gradients[k].out, gradients[k].input);
    }
    for (int k = 0; k < count && pt_ready(ctx); k++)
        if (wanted[k]) compute(ctx, grad_output, &gradients[k]);
}

void pt_op_add_backward(pt_context *ctx, const pt_add_backward_args *a) {
    const gradient gradients[] = {
        {a->self, a->grad_self, &addend, .parameter = 1},
        {a->other, a->grad_other, &addend, .parameter = pt_to_double(&a->alpha)},
    };
    backward(ctx, a->grad_output, NULL, a->output_mask.wanted, 2, gradients);
}

void pt_op_mul_backward(pt_context *ctx, const pt_mul_backward_args *a) {
    const gradient gradients[] = {
        {a->self, a->grad_self, &factor, 1, .y = a->other},
        {a->other, a->grad_other, &factor, 1, .y = a->self},
    };
    backward(ctx, a->grad_output, NULL, a->output_mask.wanted, 2, gradients);
}

void pt_op_addcmul_backward(pt_context *ctx, const pt_addcmul_backward_args *a) {
    const double value = pt_to_double(&a->value);
    const gradient gradients[] = {
        {a->self, a->grad_self, &addend, .parameter = 1},
        {a->tensor1, a->grad_tensor1, &factor, value, .y = a->tensor2},
        {a->tensor2, a->grad_tensor2, &factor, value, .y = a->tensor1},
    };
    backward(ctx, a->grad_output, NULL, a->output_mask.wanted, 3, gradients);
}

void pt_op_addcdiv_backward(pt_context *ctx, const pt_addcdiv_backward_args *a) {
    const double value = pt_to_double(&a->value);
    const gradient gradients[] = {
        {a->self, a->grad_self, &addend, .parameter = 1},
        {a->tensor1, a->grad_tensor1, &dividend, value, .y = a->tensor2},
        {a->tensor2, a->grad_tensor2, &divisor, -value, a->tensor1, a->tensor2},
    };
    backward(ctx, a->grad_output, NULL, a->output_mask.wanted, 3, gradients);
}

void pt_op_where_backward(pt_context *ctx, const pt_where_backward_args *a) {
    const gradient gradients[] = {
        {a->self, a->grad_self, &choice, 1, .y = a->condition},
        {a->other, a->grad_other, &choice, 0, .y = a->condition},
    };
    pt_expect_kind(ctx, a->condition, PT_CONDITIONS);
    backward(ctx, a->grad_output, a->condition, a->output_mask.wanted, 2, gradients);
}

void pt_op_copy_backward(pt_context *ctx, const pt_copy_backward_args *a) {
    pt_expect_kind(ctx, a->grad_output, PT_FLOATS | PT_COMPLEXES);
    pt_expect_broadcasts(ctx, a->src, a->grad_output->rank, a->grad_output->sizes);
    pt_expect_kind(ctx, a->src, PT_FLOATS | PT_COMPLEXES);
    pt_output_like(ctx, a->grad_src, a->src);
    if (pt_ready(ctx))
        compute(ctx, a->grad_output, &(gradient){a->src, a->grad_src, &addend, .parameter = 1});
}
