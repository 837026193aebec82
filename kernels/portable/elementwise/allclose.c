/* Whether two tensors are close at every element. ExecuTorch adds this operator; the test is
 * PyTorch's. */
#include "../drivers/checks.h"
#include "../drivers/map.h"
#include "../drivers/views.h"

enum { RELATIVE, ABSOLUTE, EQUAL_NAN }; /* the parameters */

#define CLOSE_ROW(name, Type, field)                                                               \
    static void name(size_t count, void *out, const void *const *in, pt_params *params) {          \
        for (size_t i = 0; i < count; i++) {                                                       \
            const Type x = ((const Type *)in[0])[i];                                               \
            const Type y = ((const Type *)in[1])[i];                                               \
            const Type error = PT_MATH(fabs, x)(x - y);                                            \
            const Type allowed =                                                                   \
                params->field[ABSOLUTE] + PT_MATH(fabs, x)(params->field[RELATIVE] * y);           \
            const bool is_same = x == y || (params->i64[EQUAL_NAN] && isnan(x) && isnan(y));       \
            if (!is_same && !(isfinite(error) && error <= allowed)) params->fault = true;          \
            ((bool *)out)[i] = !params->fault;                                                     \
        }                                                                                          \
    }
CLOSE_ROW(close_f32, float, f32)
CLOSE_ROW(close_f64, double, f64)

/* No output holds the broadcast, so memory does not bound it as it does for other operators. */
static bool is_bounded(const pt_allclose_args *a, int rank, const int32_t *sizes) {
    const uint64_t most = pt_max((size_t)pt_numel(a->self) + pt_numel(a->other), (size_t)1 << 22);
    uint64_t pairs = 1;
    for (int dim = 0; dim < rank; dim++)
        pairs = (pairs > most ? most + 1 : pairs) * (uint32_t)sizes[dim];
    return pairs <= most;
}

void pt_op_allclose(pt_context *ctx, const pt_allclose_args *a) {
    static const pt_map_op op = {PT_REAL_ROWS(close), .flags = PT_MAP_TO_BOOL};
    static const int32_t one = 1;
    pt_expect_kind(ctx, a->self, PT_REALS);
    pt_expect_dtype(ctx, a->other, a->self->dtype);
    pt_require(ctx, a->rtol >= 0, &a->rtol, "must not be negative");
    pt_require(ctx, a->atol >= 0, &a->atol, "must not be negative");
    int32_t sizes[PT_MAX_RANK];
    int rank = 0;
    pt_broadcast(ctx, a->self, &rank, sizes);
    pt_broadcast(ctx, a->other, &rank, sizes);
    pt_require(ctx, is_bounded(a, rank, sizes), a->other,
               "must not broadcast to over 2^22 elements");
    const bool has_no_dimensions = !(a->out->flags & PT_UNSHAPED) && a->out->rank == 0;
    pt_output(ctx, a->out, PT_BOOL, has_no_dimensions ? 0 : 1, &one);
    if (!pt_ready(ctx)) return;

    pt_params params = {0};
    pt_set_param(&params, RELATIVE, &(pt_scalar){.f = a->rtol, .kind = PT_FLOAT});
    pt_set_param(&params, ABSOLUTE, &(pt_scalar){.f = a->atol, .kind = PT_FLOAT});
    params.i64[EQUAL_NAN] = a->equal_nan;

    /* Every element writes the answer so far to the one place. */
    pt_tensor answer;
    pt_tensor_init(&answer, a->out->data, PT_BOOL, 0, NULL);
    *(bool *)answer.data = true;
    pt_expand(&answer, rank, sizes);
    const unsigned common = a->self->dtype == PT_F64 ? PT_F64 : PT_F32;
    pt_map_run(ctx, &op, &params, common, &answer, 2, (const pt_tensor *[]){a->self, a->other});
}
