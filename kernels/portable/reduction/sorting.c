/* Sorting and order statistics. Each finds positions first, then copies the values from them. */
#include "../drivers/checks.h"
#include "../drivers/copy.h"
#include "../drivers/indices.h"
#include "../drivers/loop.h"
#include "../drivers/reduce.h"
#include "../drivers/transfer.h"
#include "../drivers/views.h"
#include "drivers/order.h"

#include <math.h>
#include <string.h>

static void take_values(const pt_line *line, size_t count, const pt_loop *loop) {
    int32_t offsets[PT_BATCH_SIZE];
    pt_pairs pairs = {
        .table = loop->at[0],
        .offsets = offsets,
        .list_step = loop->step[1],
        .table_dtype = line->dtype,
        .list_dtype = line->dtype,
    };
    for (size_t start = 0; start < count; start += pairs.count) {
        pairs.count = pt_batch(count - start);
        for (size_t i = 0; i < pairs.count; i++) {
            const int64_t position =
                ((const int64_t *)loop->at[2])[(ptrdiff_t)(start + i) * loop->step[2]];
            offsets[i] = pt_wrap_index(position, (int32_t)line->count) * (int32_t)line->step;
        }
        pairs.list =
            (char *)loop->at[1] + (ptrdiff_t)(start * pt_dtype_size(line->dtype)) * loop->step[1];
        pt_take(&pairs);
    }
}

/* The first `k` elements of each lane, in order. */
static void first_k(pt_context *ctx, const pt_tensor *self, int dim, int32_t k, bool descending,
                    pt_tensor *values, pt_tensor *indices) {
    const pt_tensor kept = pt_narrowed(self, dim, 0, k);
    pt_output_like(ctx, values, &kept);
    pt_output(ctx, indices, PT_I64, kept.rank, kept.sizes);
    if (!pt_ready(ctx) || pt_numel(values) == 0) return;
    pt_loop loop;
    for (bool more = pt_loop_lanes(&loop, dim, 3, (const pt_tensor *[]){self, values, indices});
         more; more = pt_loop_next(&loop)) {
        const pt_line line = {loop.at[0], loop.step[0], (size_t)self->sizes[dim], self->dtype,
                              descending};
        pt_first_positions(&line, (size_t)k, loop.at[2], loop.step[2]);
        take_values(&line, (size_t)k, &loop);
    }
}

static void sort(pt_context *ctx, const pt_tensor *self, const int64_t *dim, bool descending,
                 pt_tensor *values, pt_tensor *indices) {
    const int along = pt_dim(ctx, dim, self->rank);
    pt_expect_kind(ctx, self, PT_REALS);
    first_k(ctx, self, along, self->sizes[along], descending, values, indices);
}

void pt_op_sort_values(pt_context *ctx, const pt_sort_values_args *a) {
    sort(ctx, a->self, &a->dim, a->descending, a->values, a->indices);
}

void pt_op_sort_values_stable(pt_context *ctx, const pt_sort_values_stable_args *a) {
    sort(ctx, a->self, &a->dim, a->descending, a->values, a->indices);
}

static bool expect_k(pt_context *ctx, const int64_t *k, int least, int32_t size) {
    return pt_require_value(ctx, *k >= least && *k <= size, k, "is %f, but there are %e elements",
                            size, *k);
}

void pt_op_topk_values(pt_context *ctx, const pt_topk_values_args *a) {
    const int dim = pt_dim(ctx, &a->dim, a->self->rank);
    pt_expect_kind(ctx, a->self, PT_INTEGERS | PT_FLOATS);
    if (expect_k(ctx, &a->k, 0, a->self->sizes[dim]))
        first_k(ctx, a->self, dim, a->self->rank ? (int32_t)a->k : 1, a->largest, a->values,
                a->indices);
}

/* Which element of a lane is wanted: a rank from 0, or one of these. */
enum { MEDIAN = -1, NAN_MEDIAN = -2 };

static size_t find(const pt_line *line, int32_t which) {
    if (which >= 0) return pt_position_of_rank(line, (size_t)which);
    const size_t numbers = line->count - pt_count_nan(line);
    if (which == MEDIAN && numbers < line->count)
        return pt_position_of_rank(line, numbers); /* the first NaN */
    return pt_position_of_rank(line, ((numbers ? numbers : line->count) - 1) / 2);
}

static int expect_lanes(pt_context *ctx, const pt_tensor *self, const int64_t *dim) {
    const int d = pt_dim(ctx, dim, self->rank);
    pt_expect_kind(ctx, self, PT_INTEGERS | PT_FLOATS);
    pt_require_value(ctx, self->sizes[d] > 0, self, "is empty in dimension %f", 0, d);
    return d;
}

static void pick(pt_context *ctx, const pt_tensor *self, int dim, bool keepdim, int32_t which,
                 pt_tensor *values, pt_tensor *indices) {
    const pt_reduction reduction = {self, 1u << dim, keepdim};
    pt_reduction_output(ctx, &reduction, values, self->dtype);
    pt_reduction_output(ctx, &reduction, indices, PT_I64);
    if (!pt_ready(ctx)) return;
    pt_tensor kept[2] = {*values, *indices};
    for (int i = 0; i < 2 && values->rank < self->rank; i++) pt_insert_dim(&kept[i], dim, 1, 0);
    const size_t size = pt_dtype_size(self->dtype);
    pt_loop loop;
    for (bool more = pt_loop_lanes(&loop, dim, 3, (const pt_tensor *[]){self, &kept[0], &kept[1]});
         more; more = pt_loop_next(&loop)) {
        const pt_line line = {loop.at[0], loop.step[0], (size_t)self->sizes[dim], self->dtype,
                              false};
        const size_t position = find(&line, which);
        memmove(loop.at[1], (const char *)line.data + (ptrdiff_t)(position * size) * line.step,
                size);
        *(int64_t *)loop.at[2] = (int64_t)position;
    }
}

void pt_op_kthvalue_values(pt_context *ctx, const pt_kthvalue_values_args *a) {
    const int dim = expect_lanes(ctx, a->self, &a->dim);
    if (expect_k(ctx, &a->k, 1, a->self->sizes[dim]))
        pick(ctx, a->self, dim, a->keepdim, (int32_t)a->k - 1, a->values, a->indices);
}

void pt_op_median_dim_values(pt_context *ctx, const pt_median_dim_values_args *a) {
    pick(ctx, a->self, expect_lanes(ctx, a->self, &a->dim), a->keepdim, MEDIAN, a->values,
         a->indices);
}

void pt_op_nanmedian_dim_values(pt_context *ctx, const pt_nanmedian_dim_values_args *a) {
    pick(ctx, a->self, expect_lanes(ctx, a->self, &a->dim), a->keepdim, NAN_MEDIAN, a->values,
         a->indices);
}

void pt_op_nanmedian(pt_context *ctx, const pt_nanmedian_args *a) {
    const unsigned dtype = a->self->dtype;
    pt_expect_kind(ctx, a->self, PT_INTEGERS | PT_FLOATS);
    pt_output(ctx, a->out, dtype, 0, a->self->sizes);
    if (!pt_ready(ctx)) return;
    const pt_line line = {a->self->data, 1, pt_numel(a->self), dtype, false};
    if (line.count > 0)
        memmove(a->out->data, pt_at(a->self, (ptrdiff_t)find(&line, NAN_MEDIAN)),
                pt_dtype_size(dtype));
    else
        pt_fill(ctx, a->out, &(pt_scalar){.f = (double)NAN, .kind = PT_FLOAT});
}
