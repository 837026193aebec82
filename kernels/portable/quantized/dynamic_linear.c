/* A linear layer with weights of 4 or 8 bits, which quantizes its float32 input as it runs. */
#include "../drivers/checks.h"
#include "../drivers/views.h"
#include "drivers/dynamic_layer.h"

enum { LONGEST_BLOCK = 1 << 16 }; /* whose sum fits in int32 */

static bool expect_length(pt_context *ctx, const pt_tensor *tensor, unsigned dtype,
                          uint64_t length) {
    return pt_expect_tensor(ctx, tensor, dtype, 1, NULL) &&
           (!tensor || pt_expect_size(ctx, tensor, 0, (int64_t)length));
}

static bool prepare_weights(pt_context *ctx, const pt_dynamic_linear_args *a, pt_dynamic_layer *l) {
    pt_require(ctx, a->bits == 4 || a->bits == 8, &a->bits, "must be 4 or 8");
    pt_require(ctx, a->block > 0 && a->block <= LONGEST_BLOCK && a->block % PT_STEP_TERMS == 0,
               &a->block, "must be a multiple of 32, up to 65536");
    pt_require(ctx, a->panel == 1 || a->panel == PT_WIDE_PANEL, &a->panel, "must be 1 or 16");
    if (!pt_expect_tensor(ctx, a->sums, PT_F32, 1, NULL) || pt_failed(ctx)) return false;
    l->channels = (size_t)a->sums->sizes[0];
    pt_dynamic_weights *w = &l->weights;
    *w = (pt_dynamic_weights){.levels = a->weight->data,
                              .scales = a->scales->data,
                              .zero_points = a->zero_points ? a->zero_points->data : NULL,
                              .sums = a->sums->data,
                              .has_bf16_scales = a->scales->dtype == PT_BF16,
                              .bits = (unsigned)a->bits,
                              .panel = (size_t)a->panel,
                              .blocks = pt_divide_up(l->depth, (size_t)a->block),
                              .block_steps = (size_t)a->block / PT_STEP_TERMS};
    const uint64_t blocks = (uint64_t)pt_round_up(l->channels, w->panel) * w->blocks;
    expect_length(ctx, a->weight, PT_U8, blocks * (w->block_steps * pt_step_bytes(w->bits)));
    expect_length(ctx, a->scales, w->has_bf16_scales ? PT_BF16 : PT_F32, blocks);
    expect_length(ctx, a->zero_points, PT_F32, blocks);
    return !pt_failed(ctx);
}

/* The optimizer makes no tensor that lies in another order, so this way is small and not fast. */
static float *row_major_scratch(pt_context *ctx, const pt_tensor *tensor) {
    return pt_is_contiguous(tensor) ? NULL : pt_scratch(ctx, pt_numel(tensor), sizeof(float));
}

static const float *gather(float *to, const float *from, const pt_tensor *like) {
    for (int32_t at = 0, count = (int32_t)pt_numel(like); at < count; at++)
        to[at] = from[pt_offset_of(like, 0, like->rank, at)];
    return to;
}

static void scatter(const pt_tensor *to, const float *from) {
    for (int32_t at = 0, count = (int32_t)pt_numel(to); at < count; at++)
        ((float *)to->data)[pt_offset_of(to, 0, to->rank, at)] = from[at];
}

void pt_op_dynamic_linear(pt_context *ctx, const pt_dynamic_linear_args *a) {
    const pt_tensor *input = a->input;
    const int last = input->rank - 1;
    pt_expect_dtype(ctx, input, PT_F32);
    pt_require(ctx, a->eps >= PT_DOUBLE(0x1p-100) && a->eps <= 1, &a->eps,
               "must be from 2^-100 to 1");
    if (!pt_require(ctx, last >= 0 && input->sizes[last] > 0, input,
                    "must have rows that are not empty"))
        return;
    pt_expect_size(ctx, input, last, a->depth);
    pt_dynamic_layer l = {.depth = (size_t)input->sizes[last], .is_per_token = a->per_token};
    if (!prepare_weights(ctx, a, &l)) return;
    int32_t sizes[PT_MAX_RANK];
    memcpy(sizes, input->sizes, sizeof sizes);
    sizes[last] = (int32_t)l.channels;
    if (!pt_output(ctx, a->out, PT_F32, input->rank, sizes)) return;
    float *const in_copy = row_major_scratch(ctx, input);
    float *const out_copy = row_major_scratch(ctx, a->out);
    const pt_workspace scratch = pt_borrow_scratch(ctx, pt_dynamic_scratch(&l.weights));
    const pt_epilogue_arguments epilogue = {a->bias, a->residual, &a->min, &a->max, &a->activation};
    if (!pt_prepare_epilogue(ctx, &l.epilogue, &epilogue, a->out, sizes[last]) || !pt_numel(a->out))
        return;

    l.least_scale = (float)a->eps;
    l.rows = pt_numel(input) / l.depth;
    l.in = in_copy ? gather(in_copy, input->data, input) : input->data;
    l.out = out_copy ? out_copy : a->out->data;
    if (out_copy && a->residual)
        l.epilogue.residual = gather(out_copy, l.epilogue.residual, a->out);
    pt_dynamic_run(ctx, &l, scratch);
    if (out_copy) scatter(a->out, out_copy);
}
