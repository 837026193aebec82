/* Round the float parameters that training keeps to the integers that a layer reads. */
#include "drivers/int8_weights.h"

#include <math.h>
#include <string.h>

enum { MOST_SHIFT = 8, MOST_BIAS = 2147483520 /* the last float below 2^31 */ };

/* Weights may outgrow their channel's scale by this much, and still round to an int8. */
static const float SLACK = 1 + 0x1p-9f;

/* The nearest integer within the bounds, with ties away from zero. A NaN gives 0. */
static int32_t nearest(float x, int32_t low, int32_t high) {
    if (x <= (float)low) return low;
    if (x >= (float)high) return high;
    if (x != x) return 0;
    const int32_t whole = (int32_t)x;
    const float rest = x - (float)whole;
    return whole + (rest >= 0.5f) - (rest <= -0.5f);
}

static void copy_row(pt_tensor *to, const pt_tensor *from, size_t item_size) {
    memmove(to->data, from->data, (size_t)from->sizes[0] * item_size);
}

static void copy_scaling(pt_tensor *to, const pt_tensor *from) {
    copy_row(to, from, from->dtype == PT_I64 ? sizeof(int64_t) : sizeof(int32_t));
}

static void add_to_bias(pt_tensor *scaling, size_t channel, int64_t amount) {
    const uint64_t bias = (uint64_t)pt_scaling_item(scaling, PT_BIASES, channel);
    pt_set_scaling_item(scaling, PT_BIASES, channel, bias + (uint64_t)amount);
}

void pt_op_int8_add_bias(pt_context *ctx, const pt_int8_add_bias_args *a) {
    const int32_t channels = (int32_t)pt_scaling_channels(ctx, a->scaling);
    pt_expect_tensor(ctx, a->bias, PT_F32, 1, &channels);
    const int32_t most = pt_bounded(ctx, &a->most, &a->most, 0, MOST_BIAS);
    pt_output_like(ctx, a->out, a->scaling);
    if (!pt_ready(ctx)) return;

    copy_scaling(a->out, a->scaling);
    const float output_scale = (float)a->output_scale, *bias = a->bias->data;
    for (size_t channel = 0; channel < (size_t)channels; channel++) {
        const float unit = pt_channel_ratio(a->out, channel) * output_scale;
        add_to_bias(a->out, channel, nearest(bias[channel] / unit, -most, most));
    }
}

/* The trained weights of one output channel. Those of a linear layer have one tap. */
typedef struct filter {
    const float *weights;
    const int32_t *sizes, *strides; /* by input channel, kernel row and kernel column */
} filter;

/* The terms of a sum go by kernel row, kernel column and input channel. */
static const float *tap_of(const filter *f, int32_t tap) {
    const ptrdiff_t row = tap / f->sizes[2], column = tap % f->sizes[2];
    return f->weights + row * f->strides[1] + column * f->strides[2];
}

/* The smallest step with which all its weights are levels of an int8. */
static float least_step(const filter *f) {
    float lowest = 0, highest = 0;
    for (int32_t tap = 0; tap < f->sizes[1] * f->sizes[2]; tap++) {
        const float *weights = tap_of(f, tap);
        for (ptrdiff_t input = 0; input < f->sizes[0]; input++) {
            const float weight = weights[input * f->strides[0]];
            lowest = weight < lowest ? weight : lowest;
            highest = weight > highest ? weight : highest;
        }
    }
    const float below = lowest / INT8_MIN, above = highest / INT8_MAX;
    return below > above ? below : above;
}

/* A ratio that a layer cannot take is ignored. */
static void set_ratio(pt_tensor *scaling, size_t channel, float ratio) {
    if (!(ratio >= 0x1p-32f && ratio < (float)(1 << MOST_SHIFT))) return;
    int shift;
    const int32_t multiplier = (int32_t)(frexpf(ratio, &shift) * 0x1p31f);
    pt_set_scaling_item(scaling, PT_MULTIPLIERS, channel, (uint64_t)multiplier);
    pt_set_scaling_item(scaling, PT_SHIFTS, channel, (uint64_t)shift);
}

/* Returns by how much the sum of the channel's levels has grown. */
static int32_t round_filter(const filter *f, float step, const pt_packing *packing,
                            int8_t *levels) {
    int32_t growth = 0;
    size_t term = 0;
    for (int32_t tap = 0; tap < f->sizes[1] * f->sizes[2]; tap++) {
        const float *weights = tap_of(f, tap);
        for (ptrdiff_t input = 0; input < f->sizes[0]; input++) {
            int8_t *level = levels + pt_term_offset(packing, term++);
            const int32_t next = nearest(weights[input * f->strides[0]] / step, INT8_MIN, INT8_MAX);
            growth += next - *level;
            *level = (int8_t)next;
        }
    }
    return growth;
}

static bool read_trained(pt_context *ctx, const pt_int8_pack_weights_args *a, pt_packing *packing) {
    const pt_tensor *trained = a->trained;
    const size_t channels = pt_scaling_channels(ctx, a->scaling);
    const int32_t layout = pt_bounded(ctx, &a->layout, &a->layout, PT_LAYOUT_DEPTHWISE, PT_LAYOUTS);
    const size_t groups = (size_t)pt_bounded(ctx, &a->groups, &a->groups, 1, INT32_MAX);
    pt_require(ctx, channels % groups == 0, &a->groups, "must divide the channels");
    pt_expect_dtype(ctx, trained, PT_F32);
    pt_require(ctx, trained->rank >= 2 && trained->rank <= 4, trained,
               "must have 2 to 4 dimensions");
    pt_require(ctx, (size_t)trained->sizes[0] <= channels, trained, "has too many channels");
    const int32_t *sizes = trained->sizes;
    const uint64_t terms =
        sizes[0] ? (uint64_t)sizes[1] * (uint64_t)sizes[2] * (uint64_t)sizes[3] : 0;
    return pt_read_packing(ctx, packing, a->weight, layout, groups, channels, terms);
}

/* The first channels of a layer get new weights. One whose weights have outgrown its scale gets a
 * larger one. Each bias holds -offset times the sum of its channel's levels, and goes on doing so.
 */
void pt_op_int8_pack_weights(pt_context *ctx, const pt_int8_pack_weights_args *a) {
    pt_packing packing;
    if (!read_trained(ctx, a, &packing)) return;
    const int32_t offset = pt_bounded(ctx, &a->offset, &a->offset, INT16_MIN, INT16_MAX);
    pt_output_like(ctx, a->new_weight, a->weight);
    pt_output_like(ctx, a->new_scaling, a->scaling);
    if (!pt_ready(ctx)) return;

    copy_row(a->new_weight, a->weight, sizeof(int8_t));
    copy_scaling(a->new_scaling, a->scaling);
    const pt_tensor *trained = a->trained;
    const float scale = (float)a->scale;
    for (size_t channel = 0; channel < (size_t)trained->sizes[0]; channel++) {
        const filter f = {(const float *)trained->data + (ptrdiff_t)channel * trained->strides[0],
                          trained->sizes + 1, trained->strides + 1};
        const float needed = least_step(&f) / scale;
        if (needed > pt_channel_ratio(a->scaling, channel) * SLACK)
            set_ratio(a->new_scaling, channel, needed);
        const float step = pt_channel_ratio(a->new_scaling, channel) * scale;
        const size_t first =
            pt_channel_offset(&packing, channel / packing.channels, channel % packing.channels);
        const int32_t growth =
            round_filter(&f, step, &packing, (int8_t *)a->new_weight->data + first);
        add_to_bias(a->new_scaling, channel, -(int64_t)offset * growth);
    }
}
