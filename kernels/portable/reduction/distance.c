/* Distances in the p-norm: between two tensors, and between the rows of matrices. */
#include "../drivers/checks.h"
#include "../drivers/statistics.h"
#include "../drivers/views.h"

#include <math.h>

enum { X, Y, RESULT, X_IMAGINARY, Y_IMAGINARY };

typedef struct norm {
    double p;
    bool counts_nan; /* in the 0-norm, as any other difference; else it gives NaN */
    bool skips_nan;  /* in the largest difference */
} norm;

/* Whether each group is a contiguous row of reals, so short that a walk by strips would cost more
 * than its sum. */
static bool has_short_rows(const pt_groups *groups) {
    const pt_tensor *const *operands = groups->operands;
    const uint32_t *steps = groups->axes[0].strides;
    const bool is_short = groups->lanes == 1 && groups->size && groups->size <= 128;
    const bool is_direct = steps[X] == 1 && steps[Y] == 1 && operands[X]->dtype == groups->type &&
                           operands[Y]->dtype == groups->type;
    return PT_HAS_LARGE_CODE && is_short && is_direct && !operands[X_IMAGINARY] &&
           !operands[Y_IMAGINARY];
}

#define PT_TEMPLATE "../reduction/distance.inc"
#include "../drivers/each_real.h"

/* `x` has the whole shape, and the others broadcast to it. `imaginary` has a part of each,
 * or NULL. */
static void measure(pt_context *ctx, const norm *n, const pt_tensor *x, const pt_tensor *y,
                    const pt_tensor *out, uint32_t reduced, const pt_tensor *const imaginary[2]) {
    pt_groups groups;
    pt_groups_init(&groups, ctx, pt_compute_type(out->dtype), x);
    pt_groups_add(&groups, y, PT_ALL_DIMS);
    pt_groups_add(&groups, out, ~reduced);
    for (int k = 0; k < 2; k++)
        pt_groups_add(&groups, imaginary ? imaginary[k] : NULL, PT_ALL_DIMS);
    pt_groups_run(ctx, &groups, reduced, PT_FOR_REAL(norm_block, out->dtype), n);
}

void pt_op_dist(pt_context *ctx, const pt_dist_args *a) {
    const pt_tensor *const in[] = {a->self, a->other};
    const unsigned dtype = pt_result_type(2, in);
    const norm n = {pt_to_double(&a->p), .counts_nan = true};
    int32_t sizes[PT_MAX_RANK];
    for (int k = 0; k < 2; k++) pt_expect_kind(ctx, in[k], PT_INTEGERS | PT_FLOATS | PT_COMPLEXES);
    pt_expect_kind(ctx, a->self, pt_is(dtype, PT_INTEGERS) ? PT_FLOATS : PT_ALL_DTYPES);
    const int rank = pt_broadcast_all(ctx, 2, in, sizes);
    int32_t count = 1;
    for (int d = 0; d < rank; d++) count = pt_size(ctx, a->other, (int64_t)count * sizes[d]);
    pt_require(ctx, count || !(n.p < 0 || isinf(n.p)), &a->p, "has no norm for an empty tensor");
    pt_output(ctx, a->out, pt_real_type(dtype), 0, sizes);
    if (!pt_ready(ctx)) return;

    pt_tensor reals[2], imaginaries[2];
    const pt_tensor *imaginary[2] = {NULL};
    for (int k = 0; k < 2; k++) {
        reals[k] = imaginaries[k] = *in[k];
        if (!pt_is(in[k]->dtype, PT_COMPLEXES)) continue;
        pt_complex_part(&reals[k], 0);
        pt_complex_part(&imaginaries[k], 1);
        imaginary[k] = &imaginaries[k];
    }
    pt_expand(&reals[0], rank, sizes);
    measure(ctx, &n, &reals[0], &reals[1], a->out, PT_ALL_DIMS, imaginary);
}

static bool expect_rows(pt_context *ctx, const pt_tensor *x, const double *p) {
    return pt_expect_kind(ctx, x, PT_FLOATS & ~PT_HALVES) &&
           pt_require(ctx, x->rank >= 2, x, "must have at least 2 dimensions") &&
           pt_require(ctx, *p >= 0, p, "must not be negative");
}

void pt_op_cdist_forward(pt_context *ctx, const pt_cdist_forward_args *a) {
    const pt_scalar *mode = &a->compute_mode;
    if (!expect_rows(ctx, a->x1, &a->p) || !pt_expect_dtype(ctx, a->x2, a->x1->dtype) ||
        !expect_rows(ctx, a->x2, &a->p))
        return;
    pt_expect_size(ctx, a->x2, a->x2->rank - 1, a->x1->sizes[a->x1->rank - 1]);
    pt_require(ctx, mode->kind == PT_NONE || (mode->i >= 0 && mode->i <= 2), mode,
               "must be 0, 1 or 2");
    if (!pt_expect_room(ctx, a->x1, a->x1->rank) || !pt_expect_room(ctx, a->x2, a->x2->rank))
        return;

    /* [..., P, 1, M] against [..., 1, R, M] */
    pt_tensor x = *a->x1, y = *a->x2;
    pt_insert_dim(&x, x.rank - 1, 1, 0);
    pt_insert_dim(&y, y.rank - 2, 1, 0);
    int32_t sizes[PT_MAX_RANK];
    const int rank = pt_broadcast_all(ctx, 2, (const pt_tensor *[]){&x, &y}, sizes);
    if (ctx->culprit == &y) ctx->culprit = a->x2;
    pt_output(ctx, a->out, x.dtype, rank - 1, sizes);
    if (!pt_ready(ctx) || !pt_numel(a->out)) return;
    pt_expand(&x, rank, sizes);
    measure(ctx, &(norm){a->p, .skips_nan = true}, &x, &y, a->out, 1u << (rank - 1), NULL);
}

void pt_op_pdist_forward(pt_context *ctx, const pt_pdist_forward_args *a) {
    expect_rows(ctx, a->self, &a->p);
    pt_expect_rank(ctx, a->self, 2);
    const int32_t rows = a->self->sizes[0];
    const int32_t pairs = pt_size(ctx, a->self, (int64_t)rows * (rows - 1) / 2);
    pt_output(ctx, a->out, a->self->dtype, 1, &pairs);
    if (!pt_ready(ctx)) return;
    for (int32_t row = 0, done = 0; row + 1 < rows; row++) {
        const int32_t others = rows - row - 1;
        const pt_tensor one = pt_selected(a->self, 0, row);
        const pt_tensor later = pt_narrowed(a->self, 0, row + 1, others);
        const pt_tensor out = pt_narrowed(a->out, 0, done, others);
        measure(ctx, &(norm){.p = a->p}, &later, &one, &out, 1u << 1, NULL);
        done += others;
    }
}
