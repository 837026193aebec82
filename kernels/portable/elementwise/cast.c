/* Copies that may change the dtype or the dim order. */
#include "../../micro/half_floats.h"
#include "../drivers/checks.h"
#include "../drivers/outputs.h"

void pt_op_alias_copy(pt_context *ctx, const pt_alias_copy_args *a) {
    pt_output_copy(ctx, a->out, a->self);
}

void pt_op_detach_copy(pt_context *ctx, const pt_detach_copy_args *a) {
    pt_output_copy(ctx, a->out, a->self);
}

void pt_op_lift_fresh_copy(pt_context *ctx, const pt_lift_fresh_copy_args *a) {
    pt_output_copy(ctx, a->out, a->self);
}

void pt_op_d2h_copy(pt_context *ctx, const pt_d2h_copy_args *a) {
    pt_output_copy(ctx, a->out, a->self);
}

void pt_op_h2d_copy(pt_context *ctx, const pt_h2d_copy_args *a) {
    pt_output_copy(ctx, a->out, a->self);
}

void pt_op_clone(pt_context *ctx, const pt_clone_args *a) {
    pt_expect_memory_format(ctx, &a->memory_format, a->self->rank);
    pt_output_copy(ctx, a->out, a->self);
}

void pt_op_clone_dim_order(pt_context *ctx, const pt_clone_dim_order_args *a) {
    pt_expect_dim_order(ctx, &a->dim_order, a->self->rank);
    pt_output_copy(ctx, a->out, a->self);
}

/* Between float32 and a 16-bit float, where a host's micro-kernels can. Returns whether it did. */
static bool convert_halves(pt_context *ctx, const pt_tensor *out, const pt_tensor *src) {
    const pt_half_kernels *kernels = PT_MICRO_OF(ctx, half);
    const bool widens = out->dtype == PT_F32;
    const pt_tensor *halves = widens ? src : out, *floats = widens ? out : src;
    if (!kernels || floats->dtype != PT_F32 || !pt_is(halves->dtype, PT_HALVES)) return false;
    if (!pt_same_layout(out, src)) return false;
    const pt_half_format *format = halves->dtype == PT_BF16 ? &kernels->bf16 : &kernels->f16;
    if (widens)
        format->widen(out->data, src->data, pt_numel(out));
    else
        format->narrow(out->data, src->data, pt_numel(out));
    return true;
}

/* `out` gets this dtype and the shape of `like`, and the values of `src`. */
static void convert(pt_context *ctx, pt_tensor *out, unsigned dtype, const pt_tensor *like,
                    const pt_tensor *src) {
    pt_expect_broadcasts(ctx, src, like->rank, like->sizes);
    if (PT_HAS_DISPATCH && pt_output(ctx, out, dtype, like->rank, like->sizes) && pt_ready(ctx) &&
        convert_halves(ctx, out, src))
        return;
    pt_output_broadcast(ctx, out, dtype, like->rank, like->sizes, src);
}

void pt_op_to_copy(pt_context *ctx, const pt_to_copy_args *a) {
    pt_expect_memory_format(ctx, &a->memory_format, a->self->rank);
    convert(ctx, a->out, pt_out_dtype(a->out, a->self->dtype), a->self, a->self);
}

void pt_op_to_dim_order_copy(pt_context *ctx, const pt_to_dim_order_copy_args *a) {
    pt_expect_dim_order(ctx, &a->dim_order, a->self->rank);
    convert(ctx, a->out, pt_out_dtype(a->out, a->self->dtype), a->self, a->self);
}

void pt_op_copy(pt_context *ctx, const pt_copy_args *a) {
    convert(ctx, a->out, a->self->dtype, a->self, a->src);
}

void pt_op_copy_inplace(pt_context *ctx, const pt_copy_inplace_args *a) {
    convert(ctx, a->self, a->self->dtype, a->self, a->src);
}
