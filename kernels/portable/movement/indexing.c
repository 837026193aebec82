/* Reading and writing by subscript, and by flat position. */
#include "../drivers/checks.h"
#include "../drivers/convert.h"
#include "../drivers/copy.h"
#include "drivers/offsets.h"
#include "drivers/subscript.h"

void pt_op_index_tensor(pt_context *ctx, const pt_index_tensor_args *a) {
    pt_subscript plan;
    if (!pt_subscript_list(ctx, &plan, a->self, &a->indices)) return;
    pt_output(ctx, a->out, a->self->dtype, plan.rank, plan.sizes);
    if (pt_ready(ctx) && pt_subscript_check(ctx, &plan, a->self))
        pt_subscript_run(&plan, pt_take, a->self, a->out);
}

void pt_op_index_select(pt_context *ctx, const pt_index_select_args *a) {
    pt_subscript plan;
    const int32_t size = pt_subscript_vector(ctx, &plan, a->self, &a->dim, a->index);
    pt_output(ctx, a->out, a->self->dtype, plan.rank, plan.sizes);
    if (pt_ready(ctx) && pt_expect_indices(ctx, a->index, 0, size))
        pt_subscript_run(&plan, pt_take, a->self, a->out);
}

static bool is_one_mask(const pt_tensors *indices) {
    size_t given = 0, masks = 0;
    for (size_t i = 0; i < indices->count; i++) {
        given += indices->items[i].dtype != PT_NO_DTYPE;
        masks += pt_is_mask(&indices->items[i]);
    }
    return given == 1 && masks == 1;
}

/* Nothing is written until every check has passed. */
static void index_put(pt_context *ctx, const pt_tensor *out, const pt_tensor *self,
                      const pt_tensors *indices, const pt_tensor *values, bool accumulate) {
    pt_subscript plan;
    if (!pt_subscript_list(ctx, &plan, self, indices)) return;
    /* PyTorch runs this case as masked_fill, so the one value may have any rank and dtype. */
    const bool fills = is_one_mask(indices) && !accumulate && pt_numel(values) == 1;
    if (accumulate) pt_expect_kind(ctx, self, PT_ALL_DTYPES);
    if (!fills) {
        pt_expect_dtype(ctx, values, self->dtype);
        pt_expect_broadcasts(ctx, values, plan.rank, plan.sizes);
    } else if (values->dtype != self->dtype) {
        pt_expect_kind(ctx, self, PT_ALL_DTYPES);
        pt_expect_kind(ctx, values, PT_ALL_DTYPES);
    }
    if (!pt_ready(ctx) || !pt_subscript_check(ctx, &plan, self)) return;

    pt_element value;
    const pt_tensor fill = {.data = &value, .dtype = self->dtype};
    if (fills) pt_convert(1, &value, fill.dtype, 1, values->data, values->dtype, 1);
    pt_copy_unless_in_place(ctx, out, self);
    pt_subscript_run(&plan, accumulate ? pt_scatter_sum : pt_scatter, out, fills ? &fill : values);
}

void pt_op_index_put(pt_context *ctx, const pt_index_put_args *a) {
    pt_output_like(ctx, a->out, a->self);
    index_put(ctx, a->out, a->self, &a->indices, a->values, a->accumulate);
}

void pt_op_index_put_inplace(pt_context *ctx, const pt_index_put_inplace_args *a) {
    index_put(ctx, a->self, a->self, &a->indices, a->values, a->accumulate);
}

void pt_op_put(pt_context *ctx, const pt_put_args *a) {
    const size_t total = pt_numel(a->index);
    const int32_t size = (int32_t)pt_numel(a->self);
    if (a->accumulate) pt_expect_kind(ctx, a->self, PT_ALL_DTYPES);
    pt_expect_dtype(ctx, a->index, PT_I64);
    pt_expect_dtype(ctx, a->source, a->self->dtype);
    pt_require_value(ctx, pt_numel(a->source) == total, a->source,
                     "has %f elements, but must have %e", total, pt_numel(a->source));
    pt_output_like(ctx, a->out, a->self);
    if (!pt_ready(ctx) || !pt_expect_indices(ctx, a->index, -size, size)) return;

    pt_copy_unless_in_place(ctx, a->out, a->self);
    const int64_t *indices = a->index->data;
    /* These start as positions in `index`, and become offsets there, positions in `out`, and
     * offsets in `out`. */
    int32_t offsets[PT_BATCH_SIZE];
    for (size_t start = 0; start < total; start += PT_BATCH_SIZE) {
        const size_t count = pt_batch(total - start);
        for (size_t i = 0; i < count; i++) offsets[i] = (int32_t)(start + i);
        pt_locate(a->index, 0, a->index->rank, count, offsets);
        for (size_t i = 0; i < count; i++) offsets[i] = pt_wrap_index(indices[offsets[i]], size);
        pt_locate(a->out, 0, a->out->rank, count, offsets);
        pt_transfer_flat(a->accumulate ? pt_scatter_sum : pt_scatter, a->out, count, offsets,
                         a->source, start);
    }
}
