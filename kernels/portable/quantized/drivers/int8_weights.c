#include "int8_weights.h"

size_t pt_scaling_channels(pt_context *ctx, const pt_tensor *scaling) {
    const bool is_valid = (scaling->dtype == PT_I32 || scaling->dtype == PT_I64) &&
                          scaling->rank == 1 && scaling->sizes[0] && scaling->sizes[0] % 3 == 0;
    pt_require(ctx, is_valid, scaling, "must be a row of three int32s or int64s for each channel");
    return (size_t)scaling->sizes[0] / 3;
}

bool pt_read_packing(pt_context *ctx, pt_packing *p, const pt_tensor *weight, int32_t layout,
                     size_t groups, size_t channels, uint64_t terms) {
    pt_require(ctx, terms && terms < 1 << 23, weight, "must give sums of 1 to 2^23 - 1 terms");
    if (pt_failed(ctx)) return false;
    const bool is_depthwise = layout == PT_LAYOUT_DEPTHWISE;
    *p = (pt_packing){.groups = groups, .channels = channels / groups, .terms = (size_t)terms};
    p->block = is_depthwise ? PT_SLICE : pt_i8_layouts[layout - 1].block;
    p->run = is_depthwise ? 1 : pt_i8_layouts[layout - 1].group;
    p->depth = pt_round_up(p->terms, p->run);
    const uint64_t rows = (uint64_t)groups * pt_round_up(p->channels, p->block);
    const uint64_t bytes = rows * p->depth + (is_depthwise ? PT_SLICE : 0);
    const bool fits = weight->rank == 1 && (uint64_t)weight->sizes[0] == bytes;
    return pt_require(ctx, weight->dtype == PT_I8 && fits, weight, "is not packed for this layer");
}

static size_t index_of(const pt_tensor *scaling, pt_scaling_row row, size_t channel) {
    return (size_t)row * ((size_t)scaling->sizes[0] / 3) + channel;
}

int64_t pt_scaling_item(const pt_tensor *scaling, pt_scaling_row row, size_t channel) {
    const size_t at = index_of(scaling, row, channel);
    if (scaling->dtype == PT_I64) return ((const int64_t *)scaling->data)[at];
    return ((const int32_t *)scaling->data)[at];
}

void pt_set_scaling_item(pt_tensor *scaling, pt_scaling_row row, size_t channel, uint64_t number) {
    const size_t at = index_of(scaling, row, channel);
    if (scaling->dtype == PT_I64)
        ((uint64_t *)scaling->data)[at] = number;
    else
        ((uint32_t *)scaling->data)[at] = (uint32_t)number;
}

float pt_channel_ratio(const pt_tensor *scaling, size_t channel) {
    const pt_scale scale = pt_scale_of((int32_t)pt_scaling_item(scaling, PT_MULTIPLIERS, channel),
                                       (int32_t)pt_scaling_item(scaling, PT_SHIFTS, channel));
    const float power = (float)(1u << scale.left) / (float)(1u << scale.right);
    return (float)scale.multiplier * 0x1p-31f * power;
}
