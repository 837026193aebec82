/* A linear layer with packed weights and an epilogue. To the driver, it is a 1 x 1 convolution of
 * one row of pixels. */
#ifndef PT_LINEAR_LAYER_H
#define PT_LINEAR_LAYER_H

#include "../drivers/checks.h"
#include "../drivers/fused.h"

#include <string.h>

enum { PT_FEW_ROWS = 64 };

/* Make pixels of as many of the leading dimensions as share one step. Returns how many dimensions
 * are left. */
static inline int pt_merge_pixels(const pt_tensor *input, const pt_tensor *out, pt_fused_layer *l) {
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
static inline ptrdiff_t pt_row_offset(const pt_tensor *tensor, int dims, int32_t index) {
    ptrdiff_t offset = 0;
    for (int dim = 0; dim < dims; index /= tensor->sizes[dim++])
        offset += (ptrdiff_t)(index % tensor->sizes[dim]) * tensor->strides[dim];
    return offset;
}

/* Prepare all of the layer but its weights and its epilogue. */
static inline bool pt_linear_shape(pt_context *ctx, pt_fused_layer *l, const pt_tensor *input,
                                   const int64_t *features) {
    pt_expect_dtype(ctx, input, PT_F32);
    if (!pt_require(ctx, input->rank > 0, input, "must have at least 1 dimension")) return false;
    *l = (pt_fused_layer){.images = 1, .groups = 1, .depth = input->sizes[input->rank - 1]};
    l->channels = pt_size(ctx, features, *features);
    l->y = l->x = pt_pointwise_axis(1);
    return true;
}

/* Once the layer has its weights: shape `out`, prepare the epilogue, and run. */
static inline void pt_linear_finish(pt_context *ctx, pt_fused_layer *l, const pt_tensor *input,
                                    const pt_epilogue_arguments *epilogue, pt_tensor *out) {
    const int last = input->rank - 1;
    int32_t sizes[PT_MAX_RANK];
    memcpy(sizes, input->sizes, sizeof sizes);
    sizes[last] = l->channels;
    pt_output(ctx, out, PT_F32, input->rank, sizes);
    if (!pt_prepare_epilogue(ctx, &l->epilogue, epilogue, out, l->channels) || !pt_numel(out))
        return;

    l->in_steps.channel = input->strides[last];
    l->out_steps.channel = out->strides[last];
    const float *residual = l->epilogue.residual;
    const int outer = pt_merge_pixels(input, out, l);
    if (PT_HAS_CACHES)
        l->has_few_pixels = l->x.size >= PT_LEAST_SHARERS && l->x.size <= PT_FEW_ROWS;
    const int32_t rows = (int32_t)pt_numel(out) / (l->x.size * l->channels);
    for (int32_t row = 0; row < rows; row++) {
        const ptrdiff_t at = pt_row_offset(out, outer, row);
        l->out = (float *)out->data + at;
        /* An input with no features has no data, and nothing reads it. */
        l->in = l->depth ? (const float *)input->data + pt_row_offset(input, outer, row) : l->out;
        l->epilogue.residual = residual ? residual + at : NULL;
        pt_fused_run(ctx, l);
    }
}

#endif
