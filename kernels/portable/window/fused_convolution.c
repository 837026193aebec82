/* Convolution with packed weights and an epilogue, which is fast on channels-last tensors. */
#include "../drivers/fused.h"

void pt_op_fused_convolution(pt_context *ctx, const pt_fused_convolution_args *a) {
    const pt_epilogue_arguments epilogue = {a->bias, a->residual, &a->min, &a->max, &a->activation};
    pt_fused_layer l;
    if (!pt_fused_prepare(ctx, &l, PT_FUSED_ARGUMENTS(a), a->out)) return;
    if (pt_prepare_epilogue(ctx, &l.epilogue, &epilogue, a->out, l.channels * l.groups))
        pt_fused_run(ctx, &l);
}
