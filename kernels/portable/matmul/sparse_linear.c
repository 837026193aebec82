/* A linear layer that stores only the weights that are not zero, as compressed sparse rows: those
 * of output j end at ends[j], and weight k multiplies the input's element columns[k]. */
#include "../../micro/counts.h"
#include "../drivers/checks.h"
#include "../drivers/loop.h"

#include <math.h>

typedef struct sparse_matrix {
    const float *weights, *bias;
    const int32_t *columns, *ends;
    int32_t count, features, depth;
} sparse_matrix;

/* Both tensors have elements of 4 bytes. */
static bool overlaps(const pt_tensor *one, const pt_tensor *other) {
    const size_t start = (uintptr_t)one->data, end = start + pt_numel(one) * 4;
    const size_t other_start = (uintptr_t)other->data,
                 other_end = other_start + pt_numel(other) * 4;
    return pt_max(start, other_start) < pt_min(end, other_end);
}

/* They are checked once, so the results must not be able to overwrite them. */
static bool has_valid_indices(pt_context *ctx, const pt_sparse_linear_args *a,
                              const sparse_matrix *m) {
    if (overlaps(a->out, a->ends) || overlaps(a->out, a->columns))
        return pt_require(ctx, false, a->out, "must not share memory with the indices");
    for (int32_t j = 0, first = 0; j < m->features; first = m->ends[j++]) {
        if (m->ends[j] < first || m->ends[j] > m->count)
            return pt_require(ctx, false, a->ends, "must rise within the weights");
    }
    if (!m->count) return true;
    const int32_t *column = m->columns, *const end = column + m->count;
    do {
        if ((uint32_t)*column >= (uint32_t)m->depth)
            return pt_require(ctx, false, a->columns, "has an index out of range");
    } while (++column != end);
    return true;
}

/* A zero weight would turn an infinity or a NaN into a NaN, so a missing one does too. */
static void spread_nans(const sparse_matrix *m, float *y, ptrdiff_t y_step, const float *x,
                        ptrdiff_t x_step) {
    for (int32_t column = 0; column < m->depth; column++) {
        if (isfinite(x[column * x_step])) continue;
        for (int32_t j = 0, k = 0; j < m->features; j++) {
            bool has_weight = false;
            for (; k < m->ends[j]; k++) has_weight |= m->columns[k] == column;
            if (!has_weight) y[j * y_step] = NAN;
        }
    }
}

/* These two take at least one term. Their loops test at the end, which -Os does not arrange by
 * itself. */
static float dot(const float *weights, const int32_t *columns, int32_t count, const float *x,
                 ptrdiff_t step) {
    float sum = 0;
    do {
        sum += *weights++ * x[*columns++ * step];
    } while (--count);
    return sum;
}

/* It is not finite if any element is not. */
PT_NOINLINE static float sum_of(const float *x, ptrdiff_t step, int32_t count) {
    float sum = 0;
    ptrdiff_t at = 0;
    do {
        sum += x[at];
        at += step;
    } while (--count);
    return sum;
}

static void multiply_row(const sparse_matrix *m, float *y, ptrdiff_t y_step, const float *x,
                         ptrdiff_t x_step) {
    for (int32_t j = 0, first = 0; j < m->features; first = m->ends[j++]) {
        const int32_t count = m->ends[j] - first;
        const float sum = count ? dot(m->weights + first, m->columns + first, count, x, x_step) : 0;
        y[j * y_step] = m->bias ? sum + m->bias[j] : sum;
    }
    if (!isfinite(sum_of(x, x_step, m->depth))) spread_nans(m, y, y_step, x, x_step);
}

void pt_op_sparse_linear(pt_context *ctx, const pt_sparse_linear_args *a) {
    const pt_tensor *input = a->input;
    pt_expect_dtype(ctx, input, PT_F32);
    pt_require(ctx, input->rank > 0 && input->sizes[input->rank - 1] > 0, input,
               "must have rows that are not empty");
    pt_expect_tensor(ctx, a->weight, PT_F32, 1, NULL);
    pt_expect_tensor(ctx, a->columns, PT_I32, 1, a->weight->sizes);
    pt_expect_tensor(ctx, a->ends, PT_I32, 1, NULL);
    pt_expect_tensor(ctx, a->bias, PT_F32, 1, a->ends->sizes);
    if (pt_failed(ctx)) return;
    const int last = input->rank - 1;
    pt_tensor result = *input;
    result.sizes[last] = a->ends->sizes[0];
    pt_output_like(ctx, a->out, &result);
    if (!pt_ready(ctx)) return;

    const sparse_matrix m = {
        .weights = a->weight->data,
        .bias = a->bias ? a->bias->data : NULL,
        .columns = a->columns->data,
        .ends = a->ends->data,
        .count = a->weight->sizes[0],
        .features = a->ends->sizes[0],
        .depth = input->sizes[last],
    };
    if (!has_valid_indices(ctx, a, &m) || !pt_numel(a->out)) return;
    pt_loop loop;
    pt_loop_lanes(&loop, last, 2, (const pt_tensor *[]){a->out, input});
    do {
        multiply_row(&m, loop.at[0], loop.step[0], loop.at[1], loop.step[1]);
    } while (pt_loop_next(&loop));
}
