/* Tensors that hold one value, or none yet. */
#include "../drivers/checks.h"
#include "../drivers/copy.h"
#include "../drivers/outputs.h"

static void fill(pt_context *ctx, const pt_tensor *out, const pt_scalar *value) {
    pt_expect_fills(ctx, value, out);
    if (pt_ready(ctx)) pt_fill(ctx, out, value);
}

void pt_op_empty(pt_context *ctx, const pt_empty_args *a) {
    const pt_scalar *format = &a->memory_format;
    pt_require(ctx, format->kind == PT_NONE || format->i != PT_PRESERVE_FORMAT, format,
               "has no format to preserve");
    pt_output_sized(ctx, a->out, PT_F32, &a->size);
    pt_expect_memory_format(ctx, format, a->out->rank);
}

void pt_op_empty_permuted(pt_context *ctx, const pt_empty_permuted_args *a) {
    pt_output_sized(ctx, a->out, PT_F32, &a->size);
    pt_expect_dim_order(ctx, &a->physical_layout, a->out->rank);
}

void pt_op_empty_dim_order(pt_context *ctx, const pt_empty_dim_order_args *a) {
    pt_output_sized(ctx, a->out, PT_F32, &a->size);
    pt_expect_dim_order(ctx, &a->dim_order, a->out->rank);
}

void pt_op_zeros(pt_context *ctx, const pt_zeros_args *a) {
    pt_output_sized(ctx, a->out, PT_F32, &a->size);
    if (pt_ready(ctx)) pt_zero(ctx, a->out);
}

void pt_op_ones(pt_context *ctx, const pt_ones_args *a) {
    static const pt_scalar one = {.i = 1, .kind = PT_INT};
    pt_output_sized(ctx, a->out, PT_F32, &a->size);
    fill(ctx, a->out, &one);
}

void pt_op_full(pt_context *ctx, const pt_full_args *a) {
    const unsigned kind = a->fill_value.kind;
    pt_output_sized(ctx, a->out,
                    kind == PT_FLOAT ? PT_F32
                    : kind == PT_INT ? PT_I64
                                     : PT_BOOL,
                    &a->size);
    fill(ctx, a->out, &a->fill_value);
}

void pt_op_full_like(pt_context *ctx, const pt_full_like_args *a) {
    pt_expect_memory_format(ctx, &a->memory_format, a->self->rank);
    pt_output(ctx, a->out, pt_out_dtype(a->out, a->self->dtype), a->self->rank, a->self->sizes);
    fill(ctx, a->out, &a->fill_value);
}

void pt_op_scalar_tensor(pt_context *ctx, const pt_scalar_tensor_args *a) {
    pt_output(ctx, a->out, pt_out_dtype(a->out, PT_F32), 0, a->out->sizes);
    fill(ctx, a->out, &a->s);
}

void pt_op_fill_scalar(pt_context *ctx, const pt_fill_scalar_args *a) {
    pt_output_like(ctx, a->out, a->self);
    fill(ctx, a->out, &a->value);
}

void pt_op_fill_tensor(pt_context *ctx, const pt_fill_tensor_args *a) {
    pt_expect_rank(ctx, a->value, 0);
    pt_output_broadcast(ctx, a->out, a->self->dtype, a->self->rank, a->self->sizes, a->value);
}
