/* The Cortex-M back end's operators that convert or move elements. */
#include "../drivers/checks.h"
#include "../drivers/copy.h"
#include "../drivers/outputs.h"
#include "../drivers/views.h"
#include "drivers/affine.h"

void pt_op_cortex_m_quantize_per_tensor(pt_context *ctx,
                                        const pt_cortex_m_quantize_per_tensor_args *a) {
    pt_expect_dtype(ctx, a->input, PT_F32);
    const int32_t zero = pt_bounded(ctx, &a->zero_point, &a->zero_point, INT16_MIN, INT16_MAX);
    const unsigned dtype =
        pt_quantized_dtype(ctx, &a->dtype, PT_NARROW_INTEGERS, &a->quant_min, &a->quant_max);
    pt_output(ctx, a->out, dtype, a->input->rank, a->input->sizes);
    if (pt_ready(ctx))
        pt_quantize(ctx, a->out, a->input, 1 / (float)a->scale, zero, (int32_t)a->quant_min,
                    (int32_t)a->quant_max);
}

void pt_op_cortex_m_dequantize_per_tensor(pt_context *ctx,
                                          const pt_cortex_m_dequantize_per_tensor_args *a) {
    const int32_t zero = pt_bounded(ctx, &a->zero_point, &a->zero_point, INT16_MIN, INT16_MAX);
    pt_expect_dtype(
        ctx, a->input,
        pt_quantized_dtype(ctx, &a->dtype, PT_NARROW_INTEGERS, &a->quant_min, &a->quant_max));
    pt_output(ctx, a->out, PT_F32, a->input->rank, a->input->sizes);
    if (pt_ready(ctx)) pt_dequantize(ctx, a->out, a->input, (float)a->scale, zero);
}

void pt_op_cortex_m_transpose(pt_context *ctx, const pt_cortex_m_transpose_args *a) {
    pt_expect_dtype(ctx, a->input, PT_I8);
    pt_output_permuted(ctx, a->out, a->input, &a->perm);
}

/* As the exporter decides it, which includes the shapes that have only one layout. */
static bool is_channels_last(const pt_tensor *x) {
    const int32_t *sizes = x->sizes;
    return x->rank == 4 &&
           (sizes[1] == 1 || (sizes[2] == 1 && sizes[3] == 1) || x->strides[1] == 1);
}

/* The amounts are for four dimensions in memory order. A lower rank takes the last of them. */
void pt_op_cortex_m_pad(pt_context *ctx, const pt_cortex_m_pad_args *a) {
    static const uint8_t place_in_nhwc[] = {0, 3, 1, 2};
    const pt_tensor *input = a->input;
    pt_expect_dtype(ctx, input, PT_I8);
    pt_require(ctx, input->rank >= 1 && input->rank <= 4, input, "must have 1 to 4 dimensions");
    pt_require(ctx, a->pre_pad.count == 4, &a->pre_pad, "must have 4 items");
    pt_require(ctx, a->post_pad.count == 4, &a->post_pad, "must have 4 items");
    pt_require(ctx, a->pad_value >= INT8_MIN && a->pad_value <= INT8_MAX, &a->pad_value,
               "must be an int8");
    if (pt_failed(ctx)) return;
    int32_t before[4], sizes[4];
    for (int dim = 0; dim < input->rank; dim++) {
        const int at = is_channels_last(input) ? place_in_nhwc[dim] : 4 - input->rank + dim;
        before[dim] = pt_size(ctx, &a->pre_pad, a->pre_pad.items[at]);
        const int64_t after = pt_size(ctx, &a->post_pad, a->post_pad.items[at]);
        sizes[dim] = pt_size(ctx, &a->post_pad, after + before[dim] + input->sizes[dim]);
    }
    pt_output(ctx, a->out, PT_I8, input->rank, sizes);
    if (!pt_ready(ctx) || !pt_numel(a->out)) return;

    memset(a->out->data, (int)a->pad_value, pt_numel(a->out));
    if (!pt_numel(input)) return;
    pt_tensor inside = *a->out;
    for (int dim = 0; dim < input->rank; dim++)
        pt_slice(&inside, dim, before[dim], input->sizes[dim], 1);
    pt_copy(ctx, &inside, input);
}
