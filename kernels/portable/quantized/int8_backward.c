/* The gradient of the input of an int8 or int16 layer. Gradients are floats, and are those of the
 * real numbers that the levels stand for. The weights are read where the forward pass has them. */
#include "../drivers/half.h"
#include "../drivers/window.h"
#include "drivers/int8_weights.h"

#include <string.h>

/* A tile has so many pixels and so many terms. Every layout keeps runs of 4 terms together. */
enum { PIXELS = 4, TERMS = 4 };

typedef struct layer {
    const pt_tensor *grad, *weight, *scaling;
    pt_tensor *out;
    float scale;
    int dim;             /* that of the channels */
    pt_window_axis y, x; /* zeros in a linear layer */
    pt_packing packing;
} layer;

static bool has_windows(const layer *l) { return l->x.kernel > 0; }

/* The gradients of linear and depthwise layers may be kept in bfloat16. Loops hold this by value,
 * so that it stays in registers. */
typedef struct floats {
    void *data;
    bool is_narrow;
} floats;

static inline floats floats_of(const pt_tensor *gradient) {
    return (floats){gradient->data, PT_WITH_HALF && gradient->dtype == PT_BF16};
}

static void expect_floats(pt_context *ctx, const pt_tensor *gradient) {
    if (!floats_of(gradient).is_narrow) pt_expect_dtype(ctx, gradient, PT_F32);
}

PT_ALWAYS_INLINE float load(floats gradient, ptrdiff_t at) {
    if (gradient.is_narrow) return pt_from_bf16(((const uint16_t *)gradient.data)[at]);
    return ((const float *)gradient.data)[at];
}

PT_ALWAYS_INLINE void store(floats gradient, ptrdiff_t at, float value) {
    if (gradient.is_narrow)
        ((uint16_t *)gradient.data)[at] = pt_to_bf16(value);
    else
        ((float *)gradient.data)[at] = value;
}

/* In bfloat16, one factor of each product is cut to 16 bits, and the other has 8. Products are then
 * exact, so a processor that fuses them with their sums gives the same bits as one that does not.
 */
PT_ALWAYS_INLINE float factor(floats gradient, float value) {
    pt_float_bits cut = {value};
    if (gradient.is_narrow) cut.bits &= 0xFFFFFF00;
    return cut.value;
}

static float weight_step(const layer *l, size_t channel) {
    return pt_channel_ratio(l->scaling, channel) * l->scale;
}

/* Shape the output, and check the gradient against it. Returns the number of output channels. */
static size_t read_shapes(pt_context *ctx, layer *l, const double *scale, const pt_ints *input_size,
                          const pt_window_arguments *windows) {
    int32_t sizes[PT_MAX_RANK];
    const int rank = pt_sizes(ctx, input_size, sizes);
    const size_t channels = pt_scaling_channels(ctx, l->scaling);
    pt_require(ctx, *scale >= PT_DOUBLE(0x1p-64) && *scale <= PT_DOUBLE(0x1p64), scale,
               "must lie in [2^-64, 2^64]");
    l->scale = (float)*scale;
    expect_floats(ctx, l->grad);
    pt_require(ctx, rank > 0 && rank == l->grad->rank && (!windows || rank == 4), input_size,
               "has the wrong number of items");
    if (!pt_output(ctx, l->out, l->grad->dtype, rank, sizes)) return 0;
    for (int index = 0; windows && index < 2; index++) {
        pt_window_axis *axis = index ? &l->x : &l->y;
        pt_require(ctx, sizes[2 + index] > 0, input_size, "is that of an empty image");
        pt_read_window_axis(ctx, windows, 2, index, axis);
        pt_fit_windows(ctx, axis, l->grad, sizes[2 + index]);
        sizes[2 + index] = axis->outputs;
    }
    sizes[l->dim] = (int32_t)channels;
    pt_expect_shape(ctx, l->grad, rank, sizes);
    return channels;
}

static uint64_t count_taps(const layer *l) {
    return has_windows(l) ? (uint64_t)l->y.kernel * (uint64_t)l->x.kernel : 1;
}

/* Convolutions and linear layers go through the gradient a few pixels at a time. They copy those
 * into a panel, times each channel's step, and add the panel's product with the weights to the
 * pixels of the output that each window covers. */

typedef struct pixel {
    ptrdiff_t grad, out; /* its first elements, or with windows, that of its image in `out` */
    int32_t row, column; /* where its window starts */
} pixel;

static pixel find_pixel(const layer *l, size_t index) {
    pixel found = {0, 0, 0, 0};
    for (int dim = l->grad->rank - 1; dim >= 0; dim--) {
        if (dim == l->dim) continue;
        const int32_t at = (int32_t)(index % (size_t)l->grad->sizes[dim]);
        index /= (size_t)l->grad->sizes[dim];
        found.grad += (ptrdiff_t)at * l->grad->strides[dim];
        if (has_windows(l) && dim == 3)
            found.column = at * l->x.stride - l->x.padding;
        else if (has_windows(l) && dim == 2)
            found.row = at * l->y.stride - l->y.padding;
        else
            found.out += (ptrdiff_t)at * l->out->strides[dim];
    }
    return found;
}

/* Where the tap of the pixel's window lies in the output, or -1 in the padding. */
static ptrdiff_t find_tap(const layer *l, const pixel *p, int32_t tap) {
    if (!has_windows(l)) return p->out;
    const ptrdiff_t row = p->row + tap / l->x.kernel * l->y.dilation;
    const ptrdiff_t column = p->column + tap % l->x.kernel * l->x.dilation;
    const bool is_inside = row >= 0 && row < l->y.size && column >= 0 && column < l->x.size;
    return is_inside ? p->out + row * l->out->strides[2] + column * l->out->strides[3] : -1;
}

/* sums[term][pixel] = the sum over the channels of weights[channel][term] * panel[channel][pixel]
 */
static PT_NOINLINE void multiply_tile(const pt_packing *p, const int8_t *weights,
                                      const float *panel, float sums[TERMS][PIXELS]) {
    float tile[TERMS][PIXELS] = {{0}};
    for (size_t first = 0; first < p->channels; first += p->block) {
        const int8_t *levels = weights + first * p->depth;
        const float *const end = panel + pt_min(p->block, p->channels - first) * PIXELS;
        for (; panel != end; panel += PIXELS, levels += p->run) {
            PT_UNROLL(4)
            for (int term = 0; term < TERMS; term++) {
                PT_UNROLL(4)
                for (int at = 0; at < PIXELS; at++) tile[term][at] += levels[term] * panel[at];
            }
        }
    }
    PT_UNROLL(4)
    for (int term = 0; term < TERMS; term++) {
        PT_UNROLL(4)
        for (int at = 0; at < PIXELS; at++) sums[term][at] = tile[term][at];
    }
}

static void add_products(const layer *l, size_t group, const float *panel,
                         const pixel pixels[PIXELS], size_t count) {
    const pt_packing *p = &l->packing;
    const int8_t *weights = (const int8_t *)l->weight->data + pt_channel_offset(p, group, 0);
    const size_t inputs = (size_t)l->out->sizes[l->dim] / p->groups;
    const floats out = floats_of(l->out);
    const ptrdiff_t stride = l->out->strides[l->dim];
    const bool overwrites = !has_windows(l);
    float sums[TERMS][PIXELS];
    ptrdiff_t targets[PIXELS];
    for (size_t term = 0, tap = 0; term < p->terms; tap++) {
        for (size_t at = 0; at < PIXELS; at++)
            targets[at] = at < count ? find_tap(l, &pixels[at], (int32_t)tap) : -1;
        for (size_t input = group * inputs; input < (group + 1) * inputs; input++, term++) {
            if (term % TERMS == 0) multiply_tile(p, weights + pt_term_offset(p, term), panel, sums);
            const ptrdiff_t to = (ptrdiff_t)input * stride;
            PT_UNROLL(4)
            for (size_t at = 0; at < PIXELS; at++) {
                if (targets[at] < 0) continue;
                const float before = overwrites ? 0 : load(out, targets[at] + to);
                store(out, targets[at] + to, before + sums[term % TERMS][at]);
            }
        }
    }
}

static void run_group(const layer *l, size_t group, float *steps, float *panel) {
    const size_t channels = l->packing.channels, first = group * channels;
    const size_t total = pt_numel(l->grad) / (size_t)l->grad->sizes[l->dim];
    const floats grad = floats_of(l->grad);
    const ptrdiff_t stride = l->grad->strides[l->dim];
    for (size_t channel = 0; channel < channels; channel++)
        steps[channel] = weight_step(l, first + channel);
    for (size_t start = 0; start < total; start += PIXELS) {
        const size_t count = pt_min(PIXELS, total - start);
        pixel pixels[PIXELS];
        for (size_t at = 0; at < PIXELS; at++) {
            pixels[at] = find_pixel(l, start + pt_min(at, count - 1));
            ptrdiff_t from = pixels[at].grad + (ptrdiff_t)first * stride;
            for (size_t channel = 0; channel < channels; channel++, from += stride)
                panel[channel * PIXELS + at] = factor(grad, load(grad, from) * steps[channel]);
        }
        add_products(l, group, panel, pixels, count);
    }
}

static void run_dense(pt_context *ctx, layer *l, const int64_t *layout, size_t groups,
                      size_t channels) {
    const int32_t number = pt_bounded(ctx, layout, layout, 1, PT_LAYOUTS);
    const uint64_t terms = (size_t)l->out->sizes[l->dim] / groups * count_taps(l);
    if (!pt_read_packing(ctx, &l->packing, l->weight, number, groups, channels, terms)) return;
    float *panel = pt_scratch(ctx, l->packing.channels, (PIXELS + 1) * sizeof(float));
    if (!pt_ready(ctx) || pt_numel(l->out) == 0) return;
    if (has_windows(l)) memset(l->out->data, 0, pt_numel(l->out) * sizeof(float));
    for (size_t group = 0; group < groups; group++)
        run_group(l, group, panel + l->packing.channels * PIXELS, panel);
}

void pt_op_int8_linear_backward(pt_context *ctx, const pt_int8_linear_backward_args *a) {
    layer l = {a->grad_output, a->weight, a->scaling, a->out, .dim = 0};
    l.dim = pt_dim(ctx, &a->dim, a->grad_output->rank);
    const size_t channels = read_shapes(ctx, &l, &a->scale, &a->input_size, NULL);
    if (!pt_failed(ctx)) run_dense(ctx, &l, &a->layout, 1, channels);
}

void pt_op_int8_convolution_backward(pt_context *ctx, const pt_int8_convolution_backward_args *a) {
    const pt_window_arguments windows = {PT_INT8_WINDOWS, &a->kernel_size, &a->stride,
                                         &a->padding,     &a->dilation,    false};
    layer l = {a->grad_output, a->weight, a->scaling, a->out, .dim = 1};
    const size_t channels = read_shapes(ctx, &l, &a->scale, &a->input_size, &windows);
    pt_expect_dtype(ctx, a->grad_output, PT_F32);
    const size_t groups = (size_t)pt_bounded(ctx, &a->groups, &a->groups, 1, INT32_MAX);
    if (pt_failed(ctx)) return;
    pt_require(ctx, (size_t)a->out->sizes[1] % groups == 0 && channels % groups == 0, &a->groups,
               "must divide the input's channels and the output's");
    run_dense(ctx, &l, &a->layout, groups, channels);
}

/* The sum of each channel. */
void pt_op_int8_bias_backward(pt_context *ctx, const pt_int8_bias_backward_args *a) {
    const int dim = pt_axis(ctx, a->grad_output, &a->dim);
    const int32_t channels = a->grad_output->sizes[dim];
    expect_floats(ctx, a->grad_output);
    pt_output(ctx, a->out, PT_F32, 1, &channels);
    if (!pt_ready(ctx) || channels == 0) return;

    const layer l = {.grad = a->grad_output, .out = a->out, .dim = dim};
    const floats grad = floats_of(l.grad);
    const ptrdiff_t stride = l.grad->strides[dim];
    const size_t pixels = pt_numel(l.grad) / (size_t)channels;
    float *sums = memset(a->out->data, 0, (size_t)channels * sizeof(float));
    for (size_t index = 0; index < pixels; index++) {
        ptrdiff_t from = find_pixel(&l, index).grad;
        for (int32_t channel = 0; channel < channels; channel++, from += stride)
            sums[channel] += load(grad, from);
    }
}

/* A depthwise layer sums each channel of each image in a plane that has room for the padding, so
 * that its output may lie over the gradient. After a ReLU, half of that is zeros, and is skipped.
 */

PT_ALWAYS_INLINE void add_window(float *plane, ptrdiff_t row_step, ptrdiff_t column_step,
                                 const float *taps, float grad, int32_t rows, int32_t columns) {
    PT_UNROLL(3)
    for (ptrdiff_t row = 0; row < rows; row++) {
        PT_UNROLL(3)
        for (ptrdiff_t column = 0; column < columns; column++)
            plane[row * row_step + column * column_step] += grad * *taps++;
    }
}

static void sum_plane(const layer *l, ptrdiff_t from, const float *restrict taps,
                      float *restrict plane) {
    const ptrdiff_t width = (ptrdiff_t)pt_padded_size(&l->x);
    const ptrdiff_t row_step = l->y.kernel > 1 ? width * l->y.dilation : 0;
    const floats grad = floats_of(l->grad);
    const bool is_3x3 = l->y.kernel == 3 && l->x.kernel == 3 && l->x.dilation == 1;
    memset(plane, 0, (size_t)width * (size_t)pt_padded_size(&l->y) * sizeof(float));
    for (ptrdiff_t row = 0; row < l->y.outputs; row++)
        for (ptrdiff_t column = 0; column < l->x.outputs; column++) {
            const float g =
                load(grad, from + row * l->grad->strides[2] + column * l->grad->strides[3]);
            float *window = plane + row * l->y.stride * width + column * l->x.stride;
            if (g == 0) continue;
            if (is_3x3)
                add_window(window, row_step, 1, taps, g, 3, 3);
            else
                add_window(window, row_step, l->x.dilation, taps, g, l->y.kernel, l->x.kernel);
        }
}

static void store_plane(const layer *l, const float *plane, ptrdiff_t to) {
    const floats out = floats_of(l->out);
    const ptrdiff_t width = (ptrdiff_t)pt_padded_size(&l->x);
    for (ptrdiff_t row = 0; row < l->y.size; row++) {
        const float *sums = plane + (row + l->y.padding) * width + l->x.padding;
        for (ptrdiff_t column = 0; column < l->x.size; column++)
            store(out, to + row * l->out->strides[2] + column * l->out->strides[3], sums[column]);
    }
}

static ptrdiff_t plane_of(const pt_tensor *images, ptrdiff_t image, size_t channel) {
    return image * images->strides[0] + (ptrdiff_t)channel * images->strides[1];
}

void pt_op_int8_depthwise_backward(pt_context *ctx, const pt_int8_depthwise_backward_args *a) {
    const pt_window_arguments windows = {PT_INT8_WINDOWS, &a->kernel_size, &a->stride,
                                         &a->padding,     &a->dilation,    false};
    layer l = {a->grad_output, a->weight, a->scaling, a->out, .dim = 1};
    const size_t channels = read_shapes(ctx, &l, &a->scale, &a->input_size, &windows);
    if (!pt_read_packing(ctx, &l.packing, a->weight, PT_LAYOUT_DEPTHWISE, 1, channels,
                         count_taps(&l)))
        return;
    const int32_t area = pt_size(ctx, &a->padding, pt_padded_size(&l.y) * pt_padded_size(&l.x));
    pt_require(ctx, (size_t)a->out->sizes[1] == channels, &a->input_size,
               "must have the channels of the gradient");
    float *taps = pt_scratch(ctx, l.packing.terms, sizeof(float));
    float *plane = pt_scratch(ctx, (size_t)area, sizeof(float));
    if (!pt_ready(ctx)) return;

    for (size_t channel = 0; channel < channels; channel++) {
        const int8_t *levels =
            (const int8_t *)a->weight->data + pt_channel_offset(&l.packing, 0, channel);
        const float step = weight_step(&l, channel);
        for (size_t tap = 0; tap < l.packing.terms; tap++)
            taps[tap] = factor(floats_of(l.grad), levels[tap * PT_SLICE] * step);
        for (ptrdiff_t image = 0; image < a->out->sizes[0]; image++) {
            sum_plane(&l, plane_of(l.grad, image, channel), taps, plane);
            store_plane(&l, plane, plane_of(l.out, image, channel));
        }
    }
}
