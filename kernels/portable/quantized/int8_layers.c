/* Int8 convolutions and linear layers whose weights were packed ahead of time. */
#include "../drivers/checks.h"
#include "drivers/int8_packed.h"
#include "pteron/operators.h"

static size_t whole_blocks(const pt_int8_layer *l) {
    return (l->channels + l->layout->block - 1) & (0 - (size_t)l->layout->block);
}

/* The product for any layout, which lets a file run on a target that it was not packed for. */
static void multiply_any(const pt_i8_product *p) {
    const size_t block = p->layout->block, group = p->layout->group;
    const int32_t lift = p->layout->lift;
    for (size_t row = 0; row < p->rows; row++) {
        for (size_t column = 0; column < p->columns; column++) {
            const int8_t *const a = p->a + row * p->depth;
            const int8_t *const w = p->weights + (column & (0 - block)) * p->depth + (column & (block - 1)) * group;
            uint32_t sum = 0;
            for (size_t term = 0; term < p->depth; term += group)
                for (size_t i = 0; i < group; i++) sum += (uint32_t)((a[term + i] + lift) * w[term * block + i]);
            p->sums[row * p->columns + column] = (int32_t)sum;
        }
    }
}

static void sum_packed(const pt_int8_layer *l, size_t group, size_t first, pt_i8_product *product,
                       const pt_i8_overlaps *overlaps, pt_i8_scaling *scaling) {
    const size_t channel = group * l->channels + first;
    scaling->bias += channel, scaling->multipliers += channel, scaling->shifts += channel;
    product->weights = (const int8_t *)l->weights + (group * whole_blocks(l) + first) * l->depth;
    if (PT_HAS_LARGE_STACK && overlaps)
        l->micro->convolve_i8(product, overlaps);
    else if (!PT_MICRO(l->micro, multiply_i8)(product))
        multiply_any(product);
}

/* `addition` is the residual's zero point; the multiplier and shift of the result, of the residual and of their sum;
 * and the sum's zero point and clamp. */
static void check_residual(pt_context *ctx, pt_int8_layer *l, const pt_ints *addition) {
    if (!l->residual) return;
    pt_expect_dtype(ctx, l->residual, PT_I8);
    pt_expect_shape(ctx, l->residual, l->out->rank, l->out->sizes);
    if (!pt_require(ctx, addition->count == 10, addition, "must have 10 items")) return;
    const int64_t *const item = addition->items;
    pt_int8_range(ctx, &l->addition.range, item, item + 8, item + 9);
    l->addition.zero_points[0] = l->scaling.range.zero_point;
    l->addition.zero_points[1] = l->addition.range.zero_point;
    pt_int8_range(ctx, &l->addition.range, item + 7, item + 8, item + 9);
    for (int i = 0; i < 3; i++) l->addition.scales[i] = pt_scale_of((int32_t)item[1 + 2 * i], (int32_t)item[2 + 2 * i]);
}

/* `sizes` is the output's shape, but for the channels. */
static void run(pt_context *ctx, pt_int8_layer *l, const pt_tensor *weight, const int64_t *layout, uint64_t terms,
                int32_t *sizes, const pt_ints *addition) {
    pt_require(ctx, *layout >= 1 && *layout <= PT_LAYOUTS, layout, "is not one that this version knows");
    pt_require(ctx, terms && terms < 1 << 23, l->input, "must give sums of 1 to 2^23 - 1 terms");
    if (pt_failed(ctx)) return;
    l->layout = &pt_i8_layouts[*layout - 1];
    l->depth = ((size_t)terms + l->layout->group - 1) & (0 - (size_t)l->layout->group);
    l->sum = sum_packed;
    l->weights = weight->data;
    pt_expect_packed(ctx, weight, l->depth,
                     whole_blocks(l) <= INT32_MAX / l->groups ? l->groups * whole_blocks(l) : SIZE_MAX);
    sizes[l->dim] = (int32_t)(l->groups * l->channels);
    if (!pt_output(ctx, l->out, PT_I8, l->input->rank, sizes)) return;
    check_residual(ctx, l, addition);
    pt_int8_run(ctx, l);
}

void pt_op_int8_linear(pt_context *ctx, const pt_int8_linear_args *a) {
    pt_int8_layer l = {.input = a->input, .residual = a->residual, .out = a->out, .groups = 1};
    int32_t sizes[PT_MAX_RANK];
    pt_expect_dtype(ctx, a->input, PT_I8);
    pt_require(ctx, a->input->rank, a->input, "must have a dimension");
    l.dim = pt_dim(ctx, &a->dim, a->input->rank);
    l.channels = pt_int8_scaling(ctx, &l.scaling, a->scaling, &a->output);
    for (int dim = 0; dim < a->input->rank; dim++) sizes[dim] = a->input->sizes[dim];
    run(ctx, &l, a->weight, &a->layout, (uint64_t)a->input->sizes[l.dim], sizes, &a->addition);
}

void pt_op_int8_convolution(pt_context *ctx, const pt_int8_convolution_args *a) {
    pt_int8_layer l = {.input = a->input, .residual = a->residual, .out = a->out, .dim = 1};
    const pt_int8_geometry geometry = {&a->stride, &a->dilation, &a->padding, a->kernel_size.items, &a->kernel_size};
    int32_t sizes[4];
    pt_require(ctx, a->kernel_size.count == 2, &a->kernel_size, "must have 2 items");
    pt_require(ctx, a->fill >= INT8_MIN && a->fill <= INT8_MAX, &a->fill, "must be an int8");
    const size_t channels = pt_int8_scaling(ctx, &l.scaling, a->scaling, &a->output);
    if (!pt_int8_windows(ctx, &l.windows, a->input, 1, &geometry, sizes)) return;
    const size_t inputs = (size_t)a->input->sizes[1];
    l.groups = a->groups >= 1 && a->groups <= a->input->sizes[1] ? (size_t)a->groups : 0;
    if (!pt_require(ctx, l.groups && inputs % l.groups == 0 && channels % l.groups == 0, &a->groups,
                    "must divide the input's channels and the output's"))
        return;
    l.channels = channels / l.groups;
    l.windows.fill = (int8_t)a->fill;
    const uint64_t terms = (uint64_t)(inputs / l.groups) * (uint32_t)(l.windows.y.kernel * l.windows.x.kernel);
    run(ctx, &l, a->weight, &a->layout, terms, sizes, &a->addition);
}
