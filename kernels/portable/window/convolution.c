/* Convolution and its gradients. Three sums tie together an image, a weight and the features that
 * the weight finds in the image. With x = y * stride + t * dilation - padding:
 *
 *     convolve             features[n, o, y] = sum over c, t of weight[o, c, t] * image[n, c, x]
 *     convolve_transposed  image[n, c, x]    = sum over o, t of weight[o, c, t] * features[n, o, y]
 *     weight_gradient      weight[o, c, t]   = sum over n, y of features[n, o, y] * image[n, c, x]
 *
 * Each of the first two is the gradient of the other's input. All are the GEMM driver on other
 * views, but a gradient with few channels in each group is summed tap by tap.
 */
#include "../drivers/checks.h"
#include "../drivers/gemm.h"
#include "../drivers/reduce.h"
#include "../drivers/views.h"
#include "drivers/tap_gradients.h"

/* On a microcontroller, that is 8 columns of 16 channels of a 3 x 3 window. */
enum { SCRATCH_FLOATS = 1152 };

typedef struct layer {
    pt_gemm gemm;
    pt_window_axis axes[3]; /* over the image, which is the output of a transposed convolution */
    int32_t out_sizes[PT_VOLUME_RANK];
    int32_t bias_size;
} layer;

/* The arguments that both operators have. */
typedef struct options {
    pt_window_arguments windows;
    const pt_ints *output_padding;
    const int64_t *groups;
    bool transposed;
} options;

#define OPTIONS(a)                                                                                 \
    {{PT_ATEN_WINDOWS, NULL, &(a)->stride, &(a)->padding, &(a)->dilation, false},                  \
     &(a)->output_padding,                                                                         \
     &(a)->groups,                                                                                 \
     (a)->transposed}

static void prepare_axis(pt_context *ctx, const pt_tensor *input, const pt_tensor *weight,
                         const options *o, int index, layer *l) {
    const int axes = weight->rank - 2;
    const int32_t size = input->sizes[index + 2];
    pt_window_axis *axis = &l->axes[3 - axes + index];
    axis->kernel = weight->sizes[index + 2];
    pt_read_window_axis(ctx, &o->windows, axes, index, axis);
    const int32_t extra = pt_window_item(ctx, PT_ATEN_WINDOWS, o->output_padding, axes, index, 0);
    pt_require(ctx, axis->kernel > 0, weight, "must not be empty");
    pt_require(ctx, size > 0 || !input->sizes[0] || !input->sizes[1], input,
               "may be empty only in its batch or channels");
    pt_require(ctx, !o->transposed || extra < axis->stride || extra < axis->dilation,
               o->output_padding, "must be less than the stride or the dilation");
    pt_require(ctx,
               (!o->transposed && axis->dilation == 1) ||
                   !pt_is(input->dtype, PT_INTEGERS & ~PT_SET(PT_I64)),
               input, "must be int64 or floating to be dilated or transposed");
    if (o->transposed)
        pt_fit_transposed_windows(ctx, axis, input, size, extra);
    else
        pt_fit_windows(ctx, axis, input, size);
    l->out_sizes[index + 2] = o->transposed ? axis->size : axis->outputs;
}

static bool prepare(pt_context *ctx, const pt_tensor *input, const pt_tensor *weight,
                    const options *o, layer *l) {
    const int64_t groups = *o->groups;
    pt_gemm_init(ctx, &l->gemm, input, SCRATCH_FLOATS);
    pt_expect_dtype(ctx, weight, input->dtype);
    pt_require(ctx, weight->rank >= 3 && weight->rank <= 5, weight, "must have 3 to 5 dimensions");
    pt_expect_rank(ctx, input, weight->rank);
    pt_require(ctx, groups > 0, o->groups, "must be positive");
    if (pt_failed(ctx)) return false;
    const int32_t features = weight->sizes[0];
    if (!pt_require(ctx, groups <= features && features % (int32_t)groups == 0, weight,
                    "must split evenly into the groups"))
        return false;
    const int32_t channels = pt_size(ctx, weight, weight->sizes[1] * groups);
    pt_expect_size(ctx, input, 1, o->transposed ? features : channels);
    pt_require(ctx, !o->transposed || channels > 0, weight, "must not be empty");

    l->gemm.groups = (int32_t)groups;
    l->bias_size = o->transposed ? channels : features;
    l->out_sizes[0] = input->sizes[0];
    l->out_sizes[1] = input->sizes[1] ? l->bias_size : 0;
    l->axes[0] = l->axes[1] = pt_pointwise_axis(1);
    for (int index = 0; index < weight->rank - 2; index++)
        prepare_axis(ctx, input, weight, o, index, l);
    return !pt_failed(ctx);
}

/* View one group of a tensor whose dimension `split` holds them all. `swap` swaps the first two
 * dimensions. */
static void view(pt_volume *v, const pt_tensor *tensor, int32_t groups, int split, bool swap) {
    v->data = tensor->data;
    for (int dim = 0; dim < PT_VOLUME_RANK; dim++) {
        const int from = dim < 2 ? dim ^ swap : dim - PT_VOLUME_RANK + tensor->rank;
        const bool present = dim < 2 || from >= 2;
        v->sizes[dim] = present ? tensor->sizes[from] : 1;
        v->strides[dim] = present ? tensor->strides[from] : 0;
    }
    v->sizes[split ^ swap] /= groups;
    v->group = groups > 1 ? v->sizes[split ^ swap] * tensor->strides[split] : 0;
}

static pt_gemm *view_convolution(layer *l, const pt_tensor *features, const pt_tensor *weight,
                                 const pt_tensor *image) {
    pt_gemm *g = &l->gemm;
    view(&g->c, features, g->groups, 1, false);
    view(&g->a, weight, g->groups, 0, false);
    view(&g->b, image, g->groups, 1, false);
    g->axes = l->axes;
    return g;
}

static void run(pt_context *ctx, pt_gemm *g) {
    if (!pt_unfolded_convolution(ctx, g)) pt_gemm_run(ctx, g);
}

static void convolve(pt_context *ctx, layer *l, const pt_tensor *features, const pt_tensor *weight,
                     const pt_tensor *image) {
    run(ctx, view_convolution(l, features, weight, image));
}

/* Exchange the parts that taps and outputs play. */
static void swap_taps_and_outputs(pt_window_axis *axes) {
    for (pt_window_axis *a = axes; a < axes + 3; a++)
        *a = (pt_window_axis){.size = a->size,
                              .outputs = a->kernel,
                              .kernel = a->outputs,
                              .stride = a->dilation,
                              .dilation = a->stride,
                              .padding = a->padding,
                              .padding_after = a->padding_after};
}

/* Whether each pixel of the features has only the same one of the image, and both are matrices of
 * [pixel, channel] with their pixels in one order. */
static bool are_pixel_rows(const layer *l, const pt_tensor *features, const pt_tensor *image) {
    for (const pt_window_axis *axis = l->axes; axis < l->axes + 3; axis++)
        if (axis->kernel != 1 || axis->stride != 1 || axis->padding != 0) return false;
    if (l->gemm.groups != 1 || !pt_numel(image)) return false;
    if (image->strides[1] != 1 || features->strides[1] != 1) return false;
    for (int dim = 0; dim < image->rank; dim++) {
        const bool has_same_step = (int64_t)image->strides[dim] * features->sizes[1] ==
                                   (int64_t)features->strides[dim] * image->sizes[1];
        const bool is_alike =
            image->sizes[dim] == features->sizes[dim] && (has_same_step || image->sizes[dim] == 1);
        if (dim != 1 && !is_alike) return false;
    }
    return true;
}

/* A matrix as the left operand of the GEMM driver, and as the right one or the result. */
static pt_volume left_matrix(void *data, int32_t rows, int32_t terms, int32_t row, int32_t term) {
    return (pt_volume){data, 0, {rows, terms, 1, 1, 1}, {row, term}};
}

static pt_volume right_matrix(void *data, int32_t rows, int32_t columns, int32_t row,
                              int32_t column) {
    return (pt_volume){data, 0, {1, rows, 1, 1, columns}, {0, row, 0, 0, column}};
}

/* Either gradient is then a plain matrix product. Without vectors, that saves finding a tap for
 * each term or a place for each result, which costs more than a narrow layer's arithmetic. */
static bool multiply_pixel_rows(pt_context *ctx, layer *l, bool to_weight, const pt_tensor *weight,
                                const pt_tensor *features, const pt_tensor *image) {
    if (PT_HAS_LARGE_CODE || !are_pixel_rows(l, features, image)) return false;
    const int32_t outputs = features->sizes[1], inputs = image->sizes[1];
    const int32_t pixels = (int32_t)(pt_numel(image) / (size_t)inputs);
    pt_gemm *g = &l->gemm;
    g->a = to_weight ? left_matrix(features->data, outputs, pixels, 1, outputs)
                     : left_matrix(features->data, pixels, outputs, outputs, 1);
    *(to_weight ? &g->b : &g->c) = right_matrix(image->data, pixels, inputs, inputs, 1);
    *(to_weight ? &g->c : &g->b) =
        right_matrix(weight->data, outputs, inputs, weight->strides[0], weight->strides[1]);
    pt_gemm_run(ctx, g);
    return true;
}

/* This is a convolution too, with the batch for channels and the features for taps. */
static void weight_gradient(pt_context *ctx, layer *l, const pt_tensor *weight,
                            const pt_tensor *features, const pt_tensor *image) {
    pt_gemm *g = view_convolution(l, features, weight, image);
    if (pt_weight_gradient_by_taps(ctx, g) || pt_unfolded_weight_gradient(ctx, g)) return;
    if (multiply_pixel_rows(ctx, l, true, weight, features, image)) return;
    view(&g->c, weight, g->groups, 0, true);
    view(&g->a, features, g->groups, 1, true);
    view(&g->b, image, g->groups, 1, true);
    swap_taps_and_outputs(l->axes);
    pt_gemm_run(ctx, g);
    swap_taps_and_outputs(l->axes);
}

/* Keep every `step`th entry of a dimension, from `first`, which is below its size. */
static void keep_every(pt_volume *v, unsigned dtype, int dim, int32_t first, int32_t step) {
    v->data = (char *)v->data + (size_t)(first * v->strides[dim]) * pt_dtype_size(dtype);
    v->sizes[dim] = (v->sizes[dim] - first - 1) / step + 1;
    if (v->sizes[dim] > 1) v->strides[dim] *= step;
}

static int32_t greatest_common_divisor(int32_t a, int32_t b) {
    while (b) {
        const int32_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* Keep the positions x = phase + i * stride of the image, and the taps that reach them. Over those,
 * a transposed convolution is a plain one of stride 1 that runs backwards through the features.
 * Returns its axis. */
static pt_window_axis keep_phase(pt_gemm *g, int dim, const pt_window_axis *whole, int32_t phase) {
    const int32_t stride = whole->stride, dilation = whole->dilation,
                  reach = phase + whole->padding;
    const int32_t divisor = greatest_common_divisor(stride, dilation);
    int32_t tap = 0;
    while (tap < whole->kernel && (reach - tap * dilation) % stride) tap++;
    keep_every(&g->c, g->dtype, dim, phase, stride);
    if (tap == whole->kernel) {
        g->a.sizes[dim] = 0;
        return pt_pointwise_axis(1);
    }
    keep_every(&g->a, g->dtype, dim, tap, stride / divisor);
    return (pt_window_axis){.size = whole->outputs,
                            .outputs = g->c.sizes[dim],
                            .kernel = g->a.sizes[dim],
                            .stride = 1,
                            .dilation = -(dilation / divisor),
                            .padding = (tap * dilation - reach) / stride};
}

/* Count through the phases of all axes. Returns false after the last. */
static bool next_phase(const pt_window_axis *axes, int32_t *phases) {
    for (int axis = 2; axis >= 0; axis--) {
        if (++phases[axis] < pt_min_i32(axes[axis].stride, axes[axis].size)) return true;
        phases[axis] = 0;
    }
    return false;
}

static void convolve_transposed(pt_context *ctx, layer *l, const pt_tensor *image,
                                const pt_tensor *weight, const pt_tensor *features) {
    pt_gemm *g = &l->gemm;
    int32_t phases[3] = {0};
    pt_window_axis axes[3];
    g->axes = axes;
    for (bool more = pt_numel(image) > 0; more; more = next_phase(l->axes, phases)) {
        view(&g->c, image, g->groups, 1, false);
        view(&g->a, weight, g->groups, 0, true);
        view(&g->b, features, g->groups, 1, false);
        for (int axis = 0; axis < 3; axis++)
            axes[axis] = keep_phase(g, PT_DEPTH + axis, &l->axes[axis], phases[axis]);
        run(ctx, g);
    }
    g->axes = l->axes;
}

static void image_gradient(pt_context *ctx, layer *l, const pt_tensor *image,
                           const pt_tensor *weight, const pt_tensor *features) {
    if (pt_image_gradient_by_taps(ctx, view_convolution(l, features, weight, image))) return;
    if (multiply_pixel_rows(ctx, l, false, weight, features, image)) return;
    convolve_transposed(ctx, l, image, weight, features);
}

void pt_op_convolution(pt_context *ctx, const pt_convolution_args *a) {
    const options o = OPTIONS(a);
    layer l;
    pt_expect_kind(ctx, a->input, PT_INTEGERS | PT_FLOATS);
    if (!prepare(ctx, a->input, a->weight, &o, &l)) return;
    if (a->bias) {
        pt_expect_tensor(ctx, a->bias, a->input->dtype, 1, &l.bias_size);
        l.gemm.d.data = a->bias->data;
        l.gemm.d.group = l.bias_size / l.gemm.groups;
        l.gemm.d.row = 1;
    }
    pt_output(ctx, a->out, a->input->dtype, a->input->rank, l.out_sizes);
    if (pt_ready(ctx))
        (a->transposed ? convolve_transposed : convolve)(ctx, &l, a->out, a->weight, a->input);
}

/* All but the bias's gradient. This is out of line, so that the layer is off the stack while that
 * is summed. */
static PT_NOINLINE void convolve_gradients(pt_context *ctx, const pt_convolution_backward_args *a) {
    const options o = OPTIONS(a);
    const bool *wanted = a->output_mask.wanted;
    layer l;
    pt_expect_kind(ctx, a->input, PT_FLOATS);
    if (!prepare(ctx, a->input, a->weight, &o, &l)) return;
    pt_expect_tensor(ctx, a->grad_output, a->input->dtype, a->input->rank, l.out_sizes);
    if (wanted[0]) pt_output_like(ctx, a->out0, a->input);
    if (wanted[1]) pt_output_like(ctx, a->out1, a->weight);
    if (wanted[2]) pt_output(ctx, a->out2, a->input->dtype, 1, &l.bias_size);
    if (!pt_ready(ctx)) return;

    const pt_tensor *image = a->transposed ? a->grad_output : a->input;
    const pt_tensor *features = a->transposed ? a->input : a->grad_output;
    /* The weight's comes first, since out0 may lie over the input. */
    if (wanted[1]) weight_gradient(ctx, &l, a->out1, features, image);
    if (!wanted[0]) return;
    if (a->transposed)
        convolve(ctx, &l, a->out0, a->weight, a->grad_output);
    else
        image_gradient(ctx, &l, a->out0, a->weight, features);
}

static PT_NOINLINE void sum_channels(pt_context *ctx, const pt_tensor *sums, const pt_tensor *x) {
    pt_tensor column = *sums;
    while (column.rank < x->rank - 1) pt_insert_dim(&column, 1, 1, 0);
    pt_sum_to(ctx, &column, x);
}

void pt_op_convolution_backward(pt_context *ctx, const pt_convolution_backward_args *a) {
    convolve_gradients(ctx, a);
    if (pt_ready(ctx) && a->output_mask.wanted[2]) sum_channels(ctx, a->out2, a->grad_output);
}
