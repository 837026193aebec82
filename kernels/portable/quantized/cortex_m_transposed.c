/* The Cortex-M back end's transposed convolution. Each output pixel gathers the inputs that reach
 * it. It has a loop of its own because it takes no scratch, and so has no panel for the int8
 * driver. */
#include "../drivers/checks.h"
#include "cortex_m.h"

enum { BLOCK = 16 }; /* output channels that share the search for their inputs */

/* The axes are those of the convolution that this one reverses, so their `outputs` count the
 * input's pixels. */
typedef struct transposed {
    pt_int8_layer layer;
    pt_int8_plain plain;
    pt_steps in_steps, out_steps;
    size_t inputs, outputs; /* channels */
} transposed;

/* The input position that reaches an output through a tap, or -1. */
static int32_t source(const pt_window_axis *axis, int32_t output, int32_t tap) {
    const int32_t reach = output + axis->padding - tap * axis->dilation;
    return reach >= 0 && reach % axis->stride == 0 && reach / axis->stride < axis->outputs
               ? reach / axis->stride
               : -1;
}

/* Add one input pixel, times one tap of `count` filters, to their sums. */
static void add_tap(const transposed *t, const int8_t *pixel, const int8_t *weights, size_t count,
                    uint32_t *sums) {
    const pt_int8_plain *p = &t->plain;
    for (size_t k = 0; k < count; k++) {
        const int8_t *filter = weights + k * p->output_step;
        uint32_t sum = sums[k];
        for (size_t n = 0; n < t->inputs; n++)
            sum += (uint32_t)((int16_t)(pixel[n * (size_t)t->in_steps.channel] + p->input_offset) *
                              filter[n * p->input_step]);
        sums[k] = sum;
    }
}

static int8_t requantize(const transposed *t, uint32_t sum, size_t channel) {
    const pt_i8_range *range = &t->layer.scaling.range;
    const pt_scale scale = pt_scale_of(t->plain.multipliers[channel], t->plain.shifts[channel]);
    const int64_t level = (int64_t)range->zero_point + pt_rescale((int32_t)sum, scale);
    return (int8_t)(level < range->low ? range->low : level > range->high ? range->high : level);
}

static void compute_pixel(const transposed *t, const int8_t *image, int32_t y, int32_t x,
                          int8_t *out) {
    const pt_int8_plain *p = &t->plain;
    for (size_t first = 0; first < t->outputs; first += BLOCK) {
        const size_t count = pt_min(t->outputs - first, BLOCK);
        uint32_t sums[BLOCK];
        for (size_t k = 0; k < count; k++) sums[k] = p->bias ? (uint32_t)p->bias[first + k] : 0;
        for (int32_t i = 0; i < t->layer.y.kernel; i++) {
            const int32_t row = source(&t->layer.y, y, i);
            for (int32_t j = 0; row >= 0 && j < t->layer.x.kernel; j++) {
                const int32_t column = source(&t->layer.x, x, j);
                if (column >= 0)
                    add_tap(t, image + row * t->in_steps.row + column * t->in_steps.column,
                            p->weights + first * p->output_step + (size_t)i * p->row_step +
                                (size_t)j * p->column_step,
                            count, sums);
            }
        }
        for (size_t k = 0; k < count; k++)
            out[(first + k) * (size_t)t->out_steps.channel] = requantize(t, sums[k], first + k);
    }
}

static void convolve_transposed(pt_context *ctx, const pt_cortex_m_convolution *c,
                                const pt_ints *output_padding) {
    const pt_window_arguments windows = {
        PT_INT8_TRANSPOSED_WINDOWS, NULL, c->stride, c->padding, c->dilation, false};
    transposed t = {.inputs = (size_t)c->weight->sizes[3], .outputs = (size_t)c->weight->sizes[0]};
    if (!pt_cortex_m_layer(ctx, c, 0, &t.layer, &t.plain)) return;
    pt_expect_size(ctx, c->input, c->dim, c->weight->sizes[3]);
    int32_t sizes[4] = {c->input->sizes[0]};
    sizes[c->dim] = c->weight->sizes[0];
    for (int index = 0; index < 2; index++) {
        pt_window_axis *axis = index ? &t.layer.x : &t.layer.y;
        const int dim = pt_row_dim(&t.layer) + index;
        pt_read_window_axis(ctx, &windows, 2, index, axis);
        pt_fit_transposed_windows(ctx, axis, c->input, c->input->sizes[dim],
                                  pt_window_item(ctx, windows.form, output_padding, 2, index, 0));
        pt_require(ctx, axis->outputs > 0, c->input, "has an empty image");
        sizes[dim] = axis->size;
    }
    if (!pt_output(ctx, c->out, PT_I8, 4, sizes) || !pt_ready(ctx)) return;

    t.in_steps = pt_int8_steps(&t.layer, c->input);
    t.out_steps = pt_int8_steps(&t.layer, c->out);
    for (int32_t n = 0; n < sizes[0]; n++)
        for (int32_t y = 0; y < t.layer.y.size; y++)
            for (int32_t x = 0; x < t.layer.x.size; x++)
                compute_pixel(&t, (const int8_t *)c->input->data + n * t.in_steps.image, y, x,
                              (int8_t *)c->out->data + n * t.out_steps.image + y * t.out_steps.row +
                                  x * t.out_steps.column);
}

void pt_op_cortex_m_quantized_transpose_conv2d(
    pt_context *ctx, const pt_cortex_m_quantized_transpose_conv2d_args *a) {
    convolve_transposed(ctx, PT_CORTEX_M_CONVOLUTION(a, 1), &a->output_padding);
}

void pt_op_cortex_m_quantized_transpose_conv2d_nhwc(
    pt_context *ctx, const pt_cortex_m_quantized_transpose_conv2d_nhwc_args *a) {
    convolve_transposed(ctx, PT_CORTEX_M_CONVOLUTION(a, 3), &a->output_padding);
}
