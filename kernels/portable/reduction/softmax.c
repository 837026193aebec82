/* Softmax and its logarithm. */
#include "../drivers/checks.h"
#include "../drivers/statistics.h"

#include <math.h>

enum { SELF, RESULT };

/* Contiguous rows of float32. */
typedef struct rows {
    const pt_micro *micro;
    const float *x;
    float *y;
    size_t count, length, per_task;
    bool logarithm;
} rows;

static void rows_task(void *data, size_t task, unsigned worker) {
    (void)worker;
    const rows *r = data;
    const size_t first = task * r->per_task, count = pt_min(r->count - first, r->per_task);
    PT_MICRO(r->micro, softmax)(count, r->length, r->y + first * r->length,
                                r->x + first * r->length, r->logarithm);
}

static void softmax_block(pt_block *block, const void *data) {
    const bool logarithm = *(const bool *)data;
    pt_chunk peaks, sums;
    pt_block_pick(block, &peaks, PT_TILES(block->groups, max));
    pt_block_fold(block, &sums, PT_TILES(block->groups, powers), &peaks);
    for (size_t i = 0; i < block->width; i++) {
        if (pt_in_f64(block->groups)) {
            sums.f64[i] = logarithm ? -log(sums.f64[i]) : 1 / sums.f64[i];
        } else {
            sums.f32[i] = logarithm ? -logf(sums.f32[i]) : 1 / sums.f32[i];
        }
    }
    pt_affine_tile *finish =
        logarithm ? PT_TILES(block->groups, affine) : PT_TILES(block->groups, scaled_powers);
    for (bool more = pt_first_strip(block); more; more = pt_next_strip(block)) {
        pt_affine terms = {.center = pt_lanes_term(block, &peaks)};
        *(logarithm ? &terms.bias : &terms.scale) = pt_lanes_term(block, &sums);
        pt_strip_transform(block, RESULT, finish, &terms);
    }
}

static void softmax(pt_context *ctx, const pt_tensor *self, const int64_t *dim,
                    const bool *half_to_float, pt_tensor *out, bool logarithm) {
    pt_expect_kind(ctx, self, PT_FLOATS);
    const int along = pt_dim(ctx, dim, self->rank);
    pt_require(ctx, !*half_to_float, half_to_float, "must be false");
    pt_output_like(ctx, out, self);
    if (!pt_ready(ctx) || !pt_numel(self)) return;

    if (self->dtype == PT_F32 && self->strides[along] == 1 && pt_same_layout(self, out)) {
        const size_t length = (size_t)self->sizes[along];
        rows r = {
            .micro = pt_micro_for(ctx),
            .x = self->data,
            .y = out->data,
            .count = pt_numel(self) / length,
            .length = length,
            .per_task = PT_TASK_ELEMENTS / length + 1,
            .logarithm = logarithm,
        };
        pt_parallel(ctx, pt_divide_up(r.count, r.per_task), rows_task, &r);
        return;
    }
    pt_groups groups;
    pt_groups_init(&groups, ctx, pt_compute_type(self->dtype), self);
    pt_groups_add(&groups, out, PT_ALL_DIMS);
    groups.tiled = 1 << SELF | 1 << RESULT;
    pt_groups_run(ctx, &groups, 1u << along, softmax_block, &logarithm);
}

void pt_op_softmax(pt_context *ctx, const pt_softmax_args *a) {
    softmax(ctx, a->self, &a->dim, &a->half_to_float, a->out, false);
}

void pt_op_log_softmax(pt_context *ctx, const pt_log_softmax_args *a) {
    softmax(ctx, a->self, &a->dim, &a->half_to_float, a->out, true);
}
