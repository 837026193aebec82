/* A linear layer with packed weights and an epilogue. To the driver, it is a 1 x 1 convolution of
 * one row of pixels. */
#include "../drivers/checks.h"
#include "../drivers/fused.h"

#include <string.h>

/* Make pixels of as many of the leading dimensions as share one step. Returns how many dimensions
 * are left. */
static int merge_pixels(const pt_tensor *input, const pt_tensor *out, pt_fused_layer *l) {
    int dim = input->rank - 2;
    for (; dim >= 0; dim--) {
        const int32_t size = input->sizes[dim], pixels = l->x.size;
        if (pixels == 1) {
            l->in_steps.column = l->depth ? input->strides[dim] : 0;
            l->out_steps.column = out->strides[dim];
        } else if (size > 1 && (input->strides[dim] != pixels * l->in_steps.column ||
                                out->strides[dim] != pixels * l->out_steps.column)) {
            break;
        }
        l->x.size = l->x.outputs = pixels * size;
    }
    return dim + 1;
}

/* The offset of an index that counts through the first `dims` dimensions. */
static ptrdiff_t offset_of(const pt_tensor *tensor, int dims, int32_t index) {
    ptrdiff_t offset = 0;
    for (int dim = 0; dim < dims; index /= tensor->sizes[dim++])
        offset += (ptrdiff_t)(index % tensor->sizes[dim]) * tensor->strides[dim];
    return offset;
}

void pt_op_fused_linear(pt_context *ctx, const pt_fused_linear_args *a) {
    const pt_tensor *input = a->input;
    pt_expect_dtype(ctx, input, PT_F32);
    if (!pt_require(ctx, input->rank > 0, input, "must have at least 1 dimension")) return;
    const int last = input->rank - 1;
    pt_fused_layer l = {
        .kernel = pt_micro_of(ctx)->dense, .images = 1, .groups = 1, .depth = input->sizes[last]};
    l.channels = pt_size(ctx, &a->features, a->features);
    l.y = l.x = pt_pointwise_axis(1);
    pt_fused_weights(ctx, &l, a->weight, &a->layout, &a->panel);
    int32_t sizes[PT_MAX_RANK];
    memcpy(sizes, input->sizes, sizeof sizes);
    sizes[last] = l.channels;
    pt_output(ctx, a->out, PT_F32, input->rank, sizes);
    const pt_epilogue_arguments epilogue = {a->bias, a->residual, &a->min, &a->max, &a->activation};
    if (!pt_prepare_epilogue(ctx, &l.epilogue, &epilogue, a->out, l.channels) || !pt_numel(a->out))
        return;

    l.in_steps.channel = input->strides[last];
    l.out_steps.channel = a->out->strides[last];
    const float *residual = l.epilogue.residual;
    const int outer = merge_pixels(input, a->out, &l);
    const int32_t rows = (int32_t)pt_numel(a->out) / (l.x.size * l.channels);
    for (int32_t row = 0; row < rows; row++) {
        const ptrdiff_t out = offset_of(a->out, outer, row);
        /* An input with no features has no data, and nothing reads it. */
        l.in = l.depth ? (const float *)input->data + offset_of(input, outer, row) : l.weight;
        l.out = (float *)a->out->data + out;
        l.epilogue.residual = residual ? residual + out : NULL;
        pt_fused_run(ctx, &l);
    }
}
