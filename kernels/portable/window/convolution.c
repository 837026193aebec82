/* Convolution and its gradients. Three sums tie together an image, a weight and the features that the weight
 * finds in the image. With x = y * stride + t * dilation - padding:
 *
 *     correlate     features[n, o, y] = sum over c, t of weight[o, c, t] * image[n, c, x]
 *     spread        image[n, c, x]    = sum over o, t of weight[o, c, t] * features[n, o, y]
 *     weigh         weight[o, c, t]   = sum over n, y of features[n, o, y] * image[n, c, x]
 *
 * A convolution correlates, and a transposed one spreads. Each is the GEMM driver on other views.
 */
#include "../drivers/checks.h"
#include "../drivers/gemm.h"
#include "../drivers/reduce.h"
#include "../drivers/views.h"

/* On a microcontroller, that is 8 columns of 16 channels of a 3 x 3 window. */
enum { SCRATCH_FLOATS = 1152 };

typedef struct layer {
    pt_gemm gemm;
    pt_gemm_axis axes[3];
    int32_t out_sizes[PT_VOLUME_RANK];
    int32_t bias_size;
} layer;

/* The arguments that both operators have. */
typedef struct options {
    const pt_ints *stride, *padding, *dilation, *output_padding;
    const int64_t *groups;
    bool transposed;
} options;

static void prepare_axis(pt_context *ctx, const pt_tensor *input, const pt_tensor *weight, const options *o, int axis,
                         layer *l) {
    const int axes = weight->rank - 2;
    const int32_t stride = pt_axis_item(ctx, o->stride, axes, axis, 1),
                  padding = pt_axis_item(ctx, o->padding, axes, axis, 0);
    const int32_t dilation = pt_axis_item(ctx, o->dilation, axes, axis, 1);
    const int32_t extra = pt_axis_item(ctx, o->output_padding, axes, axis, 0), size = input->sizes[axis + 2];
    pt_require(ctx, weight->sizes[axis + 2] > 0, weight, "must not be empty");
    pt_require(ctx, size > 0 || !input->sizes[0] || !input->sizes[1], input,
               "may be empty only in its batch or channels");
    pt_require(ctx, !o->transposed || extra < stride || extra < dilation, o->output_padding,
               "must be less than the stride or the dilation");
    pt_require(ctx, (!o->transposed && dilation == 1) || !pt_is(input->dtype, PT_INTEGERS & ~PT_SET(PT_I64)), input,
               "must be int64 or floating to be dilated or transposed");

    const int64_t window = (int64_t)(weight->sizes[axis + 2] - 1) * dilation + 1, pads = 2 * (int64_t)padding;
    const int64_t padded = o->transposed ? (int64_t)(size - 1) * stride + window + extra : size + pads;
    const int64_t room = padded - (o->transposed ? pads + 1 : window);
    pt_require(ctx, padded <= INT32_MAX, input, "is too large once padded");
    pt_require(ctx, room >= 0, input, "is too small to give any output");
    if (pt_failed(ctx)) return;
    l->out_sizes[axis + 2] = (int32_t)room / (o->transposed ? 1 : stride) + 1;
    l->axes[3 - axes + axis] = (pt_gemm_axis){-padding, stride, dilation};
}

static bool prepare(pt_context *ctx, const pt_tensor *input, const pt_tensor *weight, const options *o, layer *l) {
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
    l->axes[0] = l->axes[1] = l->gemm.axes[0];
    for (int axis = 0; axis < weight->rank - 2; axis++) prepare_axis(ctx, input, weight, o, axis, l);
    return !pt_failed(ctx);
}

/* View one group of a tensor whose dimension `split` holds them all. `swap` swaps the first two dimensions. */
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

static pt_gemm *correlation(layer *l, const pt_tensor *features, const pt_tensor *weight, const pt_tensor *image) {
    pt_gemm *g = &l->gemm;
    view(&g->c, features, g->groups, 1, false);
    view(&g->a, weight, g->groups, 0, false);
    view(&g->b, image, g->groups, 1, false);
    for (int axis = 0; axis < 3; axis++) g->axes[axis] = l->axes[axis];
    return g;
}

static void run(pt_context *ctx, pt_gemm *g) {
    if (!pt_correlate_unfolded(ctx, g)) pt_gemm_run(ctx, g);
}

static void correlate(pt_context *ctx, layer *l, const pt_tensor *features, const pt_tensor *weight,
                      const pt_tensor *image) {
    run(ctx, correlation(l, features, weight, image));
}

/* This is a correlation too, with the batch for channels and the features for taps. */
static void weigh(pt_context *ctx, layer *l, const pt_tensor *weight, const pt_tensor *features,
                  const pt_tensor *image) {
    pt_gemm *g = correlation(l, features, weight, image);
    if (pt_weigh_unfolded(ctx, g)) return;
    view(&g->c, weight, g->groups, 0, true);
    view(&g->a, features, g->groups, 1, true);
    view(&g->b, image, g->groups, 1, true);
    for (int axis = 0; axis < 3; axis++)
        g->axes[axis] = (pt_gemm_axis){l->axes[axis].start, l->axes[axis].dilation, l->axes[axis].stride};
    pt_gemm_run(ctx, g);
}

/* Keep every `step`th entry of a dimension, from `first`, which is below its size. */
static void keep_every(pt_volume *v, unsigned dtype, int dim, int32_t first, int32_t step) {
    v->data = (char *)v->data + (size_t)(first * v->strides[dim]) * pt_dtype_size(dtype);
    v->sizes[dim] = (v->sizes[dim] - first - 1) / step + 1;
    if (v->sizes[dim] > 1) v->strides[dim] *= step;
}

/* Keep the positions x = phase + i * stride of the image, and the taps that reach them. Over those, spreading
 * is a correlation of stride 1 that runs backwards through the features. */
static void keep_phase(pt_gemm *g, int axis, const pt_gemm_axis *whole, int32_t phase) {
    const int dim = PT_DEPTH + axis;
    const int32_t stride = whole->stride, dilation = whole->dilation, reach = phase - whole->start;
    int32_t divisor = stride, tap = 0;
    /* Taps that reach one phase lie stride / gcd(stride, dilation) apart. `divisor` becomes that gcd. */
    for (int32_t other = dilation, rest; other; divisor = other, other = rest) rest = divisor % other;
    while (tap < g->a.sizes[dim] && (reach - tap * dilation) % stride) tap++;
    keep_every(&g->c, g->dtype, dim, phase, stride);
    if (tap == g->a.sizes[dim]) {
        g->a.sizes[dim] = 0;
        g->axes[axis] = (pt_gemm_axis){0, 1, 1};
    } else {
        keep_every(&g->a, g->dtype, dim, tap, stride / divisor);
        g->axes[axis] = (pt_gemm_axis){(reach - tap * dilation) / stride, 1, -(dilation / divisor)};
    }
}

static void spread(pt_context *ctx, layer *l, const pt_tensor *image, const pt_tensor *weight,
                   const pt_tensor *features) {
    pt_gemm *g = &l->gemm;
    int32_t phases[3] = {0};
    for (bool more = pt_numel(image) > 0; more;) {
        view(&g->c, image, g->groups, 1, false);
        view(&g->a, weight, g->groups, 0, true);
        view(&g->b, features, g->groups, 1, false);
        more = false;
        for (int axis = 2; axis >= 0; axis--) {
            const int32_t size = g->c.sizes[PT_DEPTH + axis];
            keep_phase(g, axis, &l->axes[axis], phases[axis]);
            if (more) continue;
            phases[axis]++;
            more = phases[axis] < l->axes[axis].stride && phases[axis] < size;
            if (!more) phases[axis] = 0;
        }
        run(ctx, g);
    }
}

void pt_op_convolution(pt_context *ctx, const pt_convolution_args *a) {
    const options o = {&a->stride, &a->padding, &a->dilation, &a->output_padding, &a->groups, a->transposed};
    layer l;
    pt_expect_kind(ctx, a->input, PT_INTEGERS | PT_FLOATS);
    if (!prepare(ctx, a->input, a->weight, &o, &l)) return;
    if (a->bias) {
        pt_expect_dtype(ctx, a->bias, a->input->dtype);
        pt_expect_shape(ctx, a->bias, 1, &l.bias_size);
        l.gemm.d.data = a->bias->data;
        l.gemm.d.group = l.bias_size / l.gemm.groups;
        l.gemm.d.row = 1;
    }
    pt_output(ctx, a->out, a->input->dtype, a->input->rank, l.out_sizes);
    if (pt_ready(ctx)) (a->transposed ? spread : correlate)(ctx, &l, a->out, a->weight, a->input);
}

/* All but the bias's gradient. This is out of line, so that the layer is off the stack while that is summed. */
static PT_NOINLINE void convolve_gradients(pt_context *ctx, const pt_convolution_backward_args *a) {
    const options o = {&a->stride, &a->padding, &a->dilation, &a->output_padding, &a->groups, a->transposed};
    const bool *wanted = a->output_mask.wanted;
    layer l;
    pt_expect_kind(ctx, a->input, PT_FLOATS);
    if (!prepare(ctx, a->input, a->weight, &o, &l)) return;
    pt_expect_dtype(ctx, a->grad_output, a->input->dtype);
    pt_expect_shape(ctx, a->grad_output, a->input->rank, l.out_sizes);
    if (wanted[0]) pt_output_like(ctx, a->out0, a->input);
    if (wanted[1]) pt_output_like(ctx, a->out1, a->weight);
    if (wanted[2]) pt_output(ctx, a->out2, a->input->dtype, 1, &l.bias_size);
    if (!pt_ready(ctx)) return;

    const pt_tensor *image = a->transposed ? a->grad_output : a->input;
    const pt_tensor *features = a->transposed ? a->input : a->grad_output;
    if (wanted[1]) weigh(ctx, &l, a->out1, features, image); /* first, since out0 may lie over the input */
    if (wanted[0]) (a->transposed ? correlate : spread)(ctx, &l, a->out0, a->weight, a->grad_output);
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
