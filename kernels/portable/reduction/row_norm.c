/* Layer and RMS normalization of float32 rows, with no statistics kept. */
#include "../drivers/checks.h"
#include "../drivers/groups.h"
#include "../drivers/rows.h"

#include <math.h>

/* Rows go through each step together, so that one's sums overlap the latency of another's. A host
 * takes more of them if they are short enough to stay in its first level of cache. */
enum { FEW_ROWS = 4, MOST_ROWS = PT_HAS_CACHES ? 16 : FEW_ROWS, SHORT_ROW = 384 };

typedef struct plan {
    const pt_tensor *input, *residual, *weight, *bias, *out;
    float eps;
    bool centered;
    const pt_micro *micro;
    size_t rows, length, per_task;
} plan;

static pt_term term_of(const pt_tensor *tensor) {
    return (pt_term){tensor ? tensor->data : NULL, 1, 0};
}

/* Returns whether a mean is so large that its rounding would show in the result. */
static bool find_statistics(const plan *p, const pt_tile *tile, const float *x, float *means,
                            float *scales) {
    const float length = (float)p->length;
    bool is_offset = false;
    for (size_t i = 0; i < tile->rows; i++) means[i] = scales[i] = 0;
    if (p->centered) PT_MICRO(p->micro, sum)(tile, means, x, NULL);
    for (size_t i = 0; i < tile->rows; i++) means[i] /= length;
    PT_MICRO(p->micro, squares)(tile, scales, x, means);
    for (size_t i = 0; i < tile->rows; i++) {
        scales[i] = 1 / sqrtf(scales[i] / length + p->eps);
        is_offset |= fabsf(means[i] * scales[i]) > 1;
    }
    return is_offset;
}

/* A few rows that follow each other. `y` may be `x`. */
static void normalize(const plan *p, size_t rows, float *y, const float *x) {
    const pt_tile tile = {rows, p->length, (ptrdiff_t)p->length, .row_totals = true};
    float means[MOST_ROWS], scales[MOST_ROWS];
    if (find_statistics(p, &tile, x, means, scales)) {
        PT_MICRO(p->micro, affine)(&tile, y, tile.stride, x, &(pt_affine){.center = {means, 0, 1}});
        x = y;
        find_statistics(p, &tile, x, means, scales);
    }
    const pt_affine terms = {{means, 0, 1}, {scales, 0, 1}, term_of(p->weight), term_of(p->bias)};
    PT_MICRO(p->micro, affine)(&tile, y, tile.stride, x, &terms);
}

static void run_rows(void *data, size_t task, unsigned worker) {
    (void)worker;
    const plan *p = data;
    const size_t first = task * p->per_task, end = pt_min(first + p->per_task, p->rows);
    const size_t at_once = PT_HAS_CACHES && p->length <= SHORT_ROW ? MOST_ROWS : FEW_ROWS;
    for (size_t row = first; row < end; row += at_once) {
        const size_t rows = pt_min(end - row, at_once), offset = row * p->length;
        const float *x = (const float *)p->input->data + offset;
        float *y = (float *)p->out->data + offset;
        if (p->residual) {
            const void *terms[] = {x, (const float *)p->residual->data + offset};
            PT_MICRO(p->micro, add)(rows * p->length, y, terms, &(pt_params){.f32 = {1}});
        }
        normalize(p, rows, y, p->residual ? y : x);
    }
}

static float *element(const pt_tensor *tensor, size_t row, size_t column) {
    return (float *)tensor->data + pt_leading_offset(tensor, tensor, 1, row) +
           (ptrdiff_t)column * pt_step_from_end(tensor, 0);
}

static void run_strided(const plan *p, float *copy) {
    for (size_t row = 0; row < p->rows; row++) {
        for (size_t i = 0; i < p->length; i++)
            copy[i] =
                *element(p->input, row, i) + (p->residual ? *element(p->residual, row, i) : -0.0f);
        normalize(p, 1, copy, copy);
        for (size_t i = 0; i < p->length; i++) *element(p->out, row, i) = copy[i];
    }
}

static bool in_order(const pt_tensor *tensor) {
    for (int dim = 0; tensor && dim < tensor->rank; dim++)
        if (tensor->order[dim] != dim) return false;
    return true;
}

static void row_norm(pt_context *ctx, plan *p, pt_tensor *out) {
    const pt_tensor *input = p->input;
    pt_expect_dtype(ctx, input, PT_F32);
    if (!pt_require(ctx, input->rank >= 1, input, "must have at least 1 dimension")) return;
    const int32_t *length = &input->sizes[input->rank - 1];
    pt_expect_tensor(ctx, p->residual, PT_F32, input->rank, input->sizes);
    pt_expect_tensor(ctx, p->weight, PT_F32, 1, length);
    pt_expect_tensor(ctx, p->bias, PT_F32, 1, length);
    pt_output_like(ctx, out, input);
    const bool contiguous = in_order(input) && in_order(p->residual) && in_order(out);
    float *copy = contiguous ? NULL : pt_scratch(ctx, (size_t)*length, sizeof(float));
    if (!pt_ready(ctx) || !pt_numel(out)) return;

    p->out = out;
    p->micro = pt_micro_for(ctx);
    p->length = (size_t)*length;
    p->rows = pt_numel(out) / p->length;
    p->per_task = PT_TASK_ELEMENTS / 4 / p->length + 1;
    if (contiguous)
        pt_parallel(ctx, pt_divide_up(p->rows, p->per_task), run_rows, p);
    else
        run_strided(p, copy);
}

void pt_op_layer_norm(pt_context *ctx, const pt_layer_norm_args *a) {
    row_norm(
        ctx,
        &(plan){a->input, a->residual, a->weight, a->bias, .eps = (float)a->eps, .centered = true},
        a->out);
}

void pt_op_rms_norm(pt_context *ctx, const pt_rms_norm_args *a) {
    row_norm(ctx, &(plan){.input = a->input, .weight = a->weight, .eps = (float)a->eps}, a->out);
}
