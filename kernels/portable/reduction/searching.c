/* Binary search. It probes where PyTorch does, so NaN and unsorted edges give PyTorch's answers
 * too. */
#include "../drivers/checks.h"
#include "../drivers/convert.h"
#include "../drivers/indices.h"
#include "../drivers/loop.h"
#include "../drivers/views.h"
#include "drivers/order.h"

#include <string.h>

typedef struct edges {
    const char *data;
    const int64_t *sorter; /* or NULL */
    ptrdiff_t step, sorter_step;
    int32_t count;
    unsigned dtype, common;
    bool right;
} edges;

static uint64_t key_as(unsigned common, const void *value, unsigned dtype) {
    if (dtype == common) return pt_sort_key(value, dtype);
    pt_element converted;
    pt_convert(1, &converted, common, 1, value, dtype, 1);
    return pt_sort_key(&converted, common);
}

static ptrdiff_t edge_offset(const edges *e, int32_t i) {
    return (e->sorter ? pt_wrap_index(e->sorter[i * e->sorter_step], e->count) : i) * e->step;
}

static int32_t search_any(const edges *e, const void *value, unsigned dtype) {
    const uint64_t key = key_as(e->common, value, dtype);
    const ptrdiff_t size = (ptrdiff_t)pt_dtype_size(e->dtype);
    int32_t low = 0;
    for (int32_t count = e->count; count > 0;) {
        const uint64_t edge =
            key_as(e->common, e->data + edge_offset(e, low + count / 2) * size, e->dtype);
        const bool nan = edge == UINT64_MAX && pt_is(e->common, PT_FLOATS);
        const bool after = edge < key || (e->right && edge == key) || nan;
        low += after ? count / 2 + 1 : 0;
        count = (count - after) / 2;
    }
    return low;
}

/* Many searches advance together, a level at a time, so that none waits for its own loads. */
static void search_f32(const edges *e, size_t count, const float *values, ptrdiff_t step,
                       int32_t *lows) {
    const edges local = *e;
    int32_t lefts[PT_BATCH_SIZE];
    memset(lows, 0, count * sizeof *lows);
    for (size_t i = 0; i < count; i++) lefts[i] = local.count;
    for (int32_t longest = local.count; longest > 0; longest /= 2) {
        for (size_t i = 0; i < count; i++) {
            const int32_t half = lefts[i] >> 1, open = lefts[i] > 0;
            const float edge =
                ((const float *)local.data)[edge_offset(&local, (lows[i] + half) & -open)];
            const float value = values[(ptrdiff_t)i * step];
            const int32_t after = open & !(local.right ? edge > value : edge >= value);
            lows[i] += (half + 1) & -after;
            lefts[i] = (lefts[i] - after) >> 1;
        }
    }
}

/* The loop's operands are the values and the output. */
static void search_row(const edges *e, const pt_loop *loop, unsigned dtype, unsigned out_dtype) {
    const ptrdiff_t stride = loop->step[0] * (ptrdiff_t)pt_dtype_size(dtype);
    int32_t found[PT_BATCH_SIZE];
    for (size_t start = 0; start < loop->count; start += PT_BATCH_SIZE) {
        const size_t count = pt_batch(loop->count - start);
        const char *values = (const char *)loop->at[0] + (ptrdiff_t)start * stride;
        if (dtype == PT_F32 && e->dtype == PT_F32)
            search_f32(e, count, (const float *)values, loop->step[0], found);
        else
            for (size_t i = 0; i < count; i++)
                found[i] = search_any(e, values + (ptrdiff_t)i * stride, dtype);
        char *out =
            (char *)loop->at[1] + (ptrdiff_t)(start * pt_dtype_size(out_dtype)) * loop->step[1];
        pt_convert(count, out, out_dtype, loop->step[1], found, PT_I32, 1);
    }
}

/* The sequence is one vector for all values, or has a lane for each of theirs. */
static void search(pt_context *ctx, const pt_tensor *sequence, const pt_tensor *sorter,
                   const pt_tensor *self, bool out_int32, bool right, pt_tensor *out) {
    pt_expect_kind(ctx, sequence, PT_REALS);
    pt_expect_kind(ctx, self, PT_REALS);
    const unsigned common = pt_result_type(2, (const pt_tensor *[]){sequence, self});
    pt_require(ctx, common != PT_BOOL, self, "is bool, which this operator does not take");
    pt_output(ctx, out, out_int32 ? PT_I32 : PT_I64, self->rank, self->sizes);
    if (!pt_ready(ctx)) return;
    const int last = sequence->rank - 1;
    const pt_tensor *order = sorter ? sorter : sequence;
    edges e = {
        .data = sequence->data,
        .sorter = sorter ? sorter->data : NULL,
        .step = sequence->strides[last],
        .sorter_step = order->strides[last],
        .count = sequence->sizes[last],
        .dtype = sequence->dtype,
        .common = common,
        .right = right,
    };
    if ((sorter && !pt_expect_indices(ctx, sorter, 0, e.count)) || pt_numel(self) == 0) return;

    const pt_tensor *operands[] = {self, out, sequence, order};
    pt_loop loop;
    bool more = last ? pt_loop_lanes(&loop, last, 4, operands) : pt_loop_rows(&loop, 2, operands);
    for (; more; more = pt_loop_next(&loop)) {
        if (last) e.data = loop.at[2];
        if (last && sorter) e.sorter = loop.at[3];
        search_row(&e, &loop, self->dtype, out->dtype);
    }
}

void pt_op_bucketize_tensor(pt_context *ctx, const pt_bucketize_tensor_args *a) {
    pt_expect_rank(ctx, a->boundaries, 1);
    search(ctx, a->boundaries, NULL, a->self, a->out_int32, a->right, a->out);
}

void pt_op_searchsorted_tensor(pt_context *ctx, const pt_searchsorted_tensor_args *a) {
    const pt_tensor *sequence = a->sorted_sequence;
    const bool right = a->side ? strcmp(a->side, "right") == 0 : a->right;
    pt_require(ctx, !a->side || right || (strcmp(a->side, "left") == 0 && !a->right), &a->side,
               "must be left or right, as `right` is");
    pt_require(ctx, sequence->rank > 0, sequence, "must have a dimension");
    if (sequence->rank > 1) pt_expect_rank(ctx, a->self, sequence->rank);
    for (int d = 0; d < sequence->rank - 1; d++)
        pt_expect_size(ctx, a->self, d, sequence->sizes[d]);
    pt_expect_tensor(ctx, a->sorter, PT_I64, sequence->rank, sequence->sizes);
    search(ctx, sequence, a->sorter, a->self, a->out_int32, right, a->out);
}
