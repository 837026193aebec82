/* A linear layer with packed float32 weights and an epilogue. */
#include "linear_layer.h"

void pt_op_fused_linear(pt_context *ctx, const pt_fused_linear_args *a) {
    pt_fused_layer l;
    if (!pt_linear_shape(ctx, &l, a->input, &a->features)) return;
    l.kernel = PT_MICRO_OF(ctx, dense);
    pt_fused_weights(ctx, &l, a->weight, &a->layout, &a->panel);
    const pt_epilogue_arguments epilogue = {a->bias, a->residual, &a->min, &a->max, &a->activation};
    pt_linear_finish(ctx, &l, a->input, &epilogue, a->out);
}
