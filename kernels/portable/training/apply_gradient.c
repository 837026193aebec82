/* Hand a gradient to the trainer, which updates the weight before the next instruction. With no
 * trainer, it stays. */
#include "../drivers/checks.h"

void pt_op_apply_gradient_inplace(pt_context *ctx, const pt_apply_gradient_inplace_args *a) {
    pt_expect_dtype(ctx, a->weight, PT_F32);
    pt_expect_tensor(ctx, a->gradient, PT_F32, a->weight->rank, a->weight->sizes);
    const int32_t index = pt_size(ctx, &a->index, a->index);
    const int32_t offset = pt_size(ctx, &a->offset, a->offset);
    if (pt_ready(ctx))
        ctx->gradient = (pt_early_gradient){a->gradient, (uint32_t)index, (uint32_t)offset};
}
