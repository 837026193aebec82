/* A linear layer with packed weights and an epilogue. */
#include "../drivers/checks.h"
#include "../drivers/layer.h"

#include <string.h>

/* Put as many of the leading dimensions as share one step into `rows`. Returns how many are left. */
static int merge_rows(const pt_tensor *input, const pt_tensor *out, pt_layer_axis *rows) {
    int dim = input->rank - 2;
    for (*rows = pt_pointwise_axis(1, 0, 0); dim >= 0; dim--) {
        const int32_t size = input->sizes[dim];
        if (rows->size == 1)
            *rows = pt_pointwise_axis(size, input->strides[dim], out->strides[dim]);
        else if (size == 1 ||
                 (input->strides[dim] == rows->size * rows->in && out->strides[dim] == rows->size * rows->out))
            *rows = pt_pointwise_axis(rows->size * size, rows->in, rows->out);
        else
            break;
    }
    return dim + 1;
}

void pt_op_fused_linear(pt_context *ctx, const pt_fused_linear_args *a) {
    const pt_tensor *input = a->input;
    pt_expect_dtype(ctx, input, PT_F32);
    if (!pt_require(ctx, input->rank > 0, input, "must have at least 1 dimension")) return;
    const int last = input->rank - 1;
    pt_layer whole = {.kernel = pt_micro_of(ctx)->dense, .images = 1, .groups = 1, .depth = input->sizes[last]};
    whole.channels = pt_size(ctx, &a->features, a->features);
    whole.y = whole.x = pt_pointwise_axis(1, 0, 0);
    pt_layer_weights(ctx, &whole, a->weight, &a->layout, &a->panel);
    int32_t sizes[PT_MAX_RANK];
    memcpy(sizes, input->sizes, sizeof sizes);
    sizes[last] = whole.channels;
    pt_output(ctx, a->out, PT_F32, input->rank, sizes);
    const pt_epilogue_arguments epilogue = {a->bias, a->residual, &a->min, &a->max, &a->activation};
    if (!pt_prepare_epilogue(ctx, &whole.epilogue, &epilogue, a->out, whole.channels) || !pt_numel(a->out)) return;

    whole.in_channel = input->strides[last];
    whole.out_channel = a->out->strides[last];
    const int outer = merge_rows(input, a->out, &whole.x);
    for (size_t index = 0;; index++) {
        ptrdiff_t in = 0, out = 0;
        size_t rest = index;
        for (int dim = 0; dim < outer; rest /= (size_t)sizes[dim++]) {
            in += (ptrdiff_t)(rest % (size_t)sizes[dim]) * input->strides[dim];
            out += (ptrdiff_t)(rest % (size_t)sizes[dim]) * a->out->strides[dim];
        }
        if (rest) return;
        pt_layer part = whole;
        part.in = whole.depth ? (const float *)input->data + in : whole.weight;
        part.out = (float *)a->out->data + out;
        if (!whole.depth) part.x.in = 0;
        if (part.epilogue.residual) part.epilogue.residual += out;
        pt_layer_run(ctx, &part);
    }
}
