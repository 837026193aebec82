/* The Cortex-M back end's transposed convolution. Each output pixel gathers the inputs that reach it. */
#include "../drivers/checks.h"
#include "../drivers/views.h"
#include "cortex_m_layers.h"

typedef struct transposed {
    const pt_cortex_m_convolution *c;
    pt_int8_plain plain;
    pt_i8_range range;
    pt_i8_axis axes[2]; /* of the input */
} transposed;

/* The input position that reaches an output through a tap, or -1. */
static int32_t source(const pt_i8_axis *axis, int32_t output, int32_t tap) {
    const int32_t reach = output + axis->padding - tap * axis->dilation;
    return reach >= 0 && reach % axis->stride == 0 && reach / axis->stride < axis->size ? reach / axis->stride : -1;
}

static void transposed_pixel(const transposed *t, const int8_t *image, int32_t y, int32_t x, int8_t *out) {
    enum { BLOCK = 16 };
    const pt_cortex_m_convolution *c = t->c;
    const pt_int8_plain *p = &t->plain;
    const size_t outputs = (size_t)c->weight->sizes[0], inputs = (size_t)c->weight->sizes[3];
    const size_t step = (size_t)c->input->strides[c->dim], out_step = (size_t)c->out->strides[c->dim];
    for (size_t first = 0; first < outputs; first += BLOCK) {
        const size_t count = outputs - first < BLOCK ? outputs - first : BLOCK;
        uint32_t sums[BLOCK];
        for (size_t k = 0; k < count; k++) sums[k] = p->bias ? (uint32_t)p->bias[first + k] : 0;
        for (int32_t i = 0; i < t->axes[0].kernel; i++) {
            const int32_t row = source(&t->axes[0], y, i);
            for (int32_t j = 0; row >= 0 && j < t->axes[1].kernel; j++) {
                const int32_t column = source(&t->axes[1], x, j);
                for (size_t k = 0; column >= 0 && k < count; k++) {
                    const int8_t *pixel = image + (size_t)row * t->axes[0].step + (size_t)column * t->axes[1].step;
                    const int8_t *w =
                        p->weights + (first + k) * p->steps[0] + (size_t)i * p->steps[1] + (size_t)j * p->steps[2];
                    uint32_t sum = 0;
                    for (size_t n = 0; n < inputs; n++)
                        sum += (uint32_t)((int16_t)(pixel[n * step] + p->input_offset) * w[n * p->steps[3]]);
                    sums[k] += sum;
                }
            }
        }
        for (size_t k = 0; k < count; k++) {
            const int64_t level =
                (int64_t)t->range.zero_point +
                pt_rescale((int32_t)sums[k], pt_scale_of(p->multipliers[first + k], p->shifts[first + k]));
            out[(first + k) * out_step] = (int8_t)(level < t->range.low    ? t->range.low
                                                   : level > t->range.high ? t->range.high
                                                                           : level);
        }
    }
}

static int32_t setting(pt_context *ctx, const pt_ints *list, size_t axis, int32_t least) {
    const bool ok = list->count == 2 && list->items[axis] >= least && list->items[axis] <= 1 << 14;
    return pt_require_value(ctx, ok, list, "must be 2 numbers from %e to 2^14", least, 0) ? (int32_t)list->items[axis]
                                                                                          : 1;
}

static void convolve_transposed(pt_context *ctx, const pt_cortex_m_convolution *c, const pt_ints *output_padding) {
    transposed t = {.c = c};
    if (!pt_cortex_m_weights(ctx, c, 0, &t.plain, &t.range)) return;
    pt_expect_size(ctx, c->input, c->dim, c->weight->sizes[3]);
    const size_t height = c->dim == 1 ? 2 : 1;
    int32_t sizes[4] = {c->input->sizes[0]};
    sizes[c->dim] = c->weight->sizes[0];
    for (size_t i = 0; i < 2; i++) {
        const pt_i8_axis axis = {c->input->sizes[height + i],    c->weight->sizes[1 + i],
                                 setting(ctx, c->stride, i, 1),  setting(ctx, c->dilation, i, 1),
                                 setting(ctx, c->padding, i, 0), (size_t)c->input->strides[height + i]};
        const int64_t full = (axis.size - 1) * (int64_t)axis.stride + (axis.kernel - 1) * (int64_t)axis.dilation + 1 +
                             setting(ctx, output_padding, i, 0);
        pt_require(ctx, axis.size && full > 2 * (int64_t)axis.padding, c->input, "gives an empty image");
        sizes[height + i] = pt_size(ctx, c->input, full) - 2 * axis.padding;
        t.axes[i] = axis;
    }
    if (!pt_output(ctx, c->out, PT_I8, 4, sizes) || !pt_ready(ctx)) return;

    const int32_t *steps = c->out->strides;
    for (int32_t n = 0; n < sizes[0]; n++)
        for (int32_t y = 0; y < sizes[height]; y++)
            for (int32_t x = 0; x < sizes[height + 1]; x++)
                transposed_pixel(&t, pt_at(c->input, (ptrdiff_t)n * c->input->strides[0]), y, x,
                                 pt_at(c->out, (ptrdiff_t)n * steps[0] + (ptrdiff_t)y * steps[height] +
                                                   (ptrdiff_t)x * steps[height + 1]));
}

void pt_op_cortex_m_quantized_transpose_conv2d(pt_context *ctx, const pt_cortex_m_quantized_transpose_conv2d_args *a) {
    convolve_transposed(ctx, PT_CORTEX_M_CONVOLUTION(a, 1), &a->output_padding);
}

void pt_op_cortex_m_quantized_transpose_conv2d_nhwc(pt_context *ctx,
                                                    const pt_cortex_m_quantized_transpose_conv2d_nhwc_args *a) {
    convolve_transposed(ctx, PT_CORTEX_M_CONVOLUTION(a, 3), &a->output_padding);
}
