/* What the int8 and the int16 layers with packed weights share. It is inline, so that an image pays
 * only for the widths that it has. */
#ifndef PT_QUANTIZED_PACKED_LAYERS_H
#define PT_QUANTIZED_PACKED_LAYERS_H

#include "../drivers/checks.h"
#include "drivers/int8_driver.h"

/* The items of the argument `addition`, which says how a residual is added to the result. */
enum {
    RESIDUAL_ZERO_POINT,
    RESULT_MULTIPLIER,
    RESULT_SHIFT,
    RESIDUAL_MULTIPLIER,
    RESIDUAL_SHIFT,
    SUM_MULTIPLIER,
    SUM_SHIFT,
    SUM_ZERO_POINT,
    SUM_LOW,
    SUM_HIGH,
    ADDITION_ITEMS
};

/* A group's output channels, with those that pad its last block. */
static inline size_t packed_channels(const pt_int8_gemm *g) {
    return pt_round_up(g->channels, g->layout->block);
}

/* The weight is a row of exactly `count` times `size` int8s. */
static inline void expect_packed(pt_context *ctx, const pt_tensor *weight, size_t count,
                                 uint64_t size) {
    const size_t bytes = (size_t)weight->sizes[0];
    pt_require(ctx,
               weight->dtype == PT_I8 && weight->rank == 1 && bytes % count == 0 &&
                   bytes / count == size,
               weight, "is not packed for this layer");
}

static inline void read_residual(pt_context *ctx, pt_int8_gemm *g, const pt_ints *addition,
                                 const bool is_int16) {
    pt_expect_tensor(ctx, g->residual, is_int16 ? PT_I16 : PT_I8, g->layer.out->rank,
                     g->layer.out->sizes);
    if (!pt_require(ctx, addition->count == ADDITION_ITEMS, addition, "must have 10 items")) return;
    const int64_t *items = addition->items;
    pt_i8_addition *sum = &g->addition;
    sum->a = (pt_i8_addend){
        g->layer.scaling.range.zero_point,
        pt_scale_of((int32_t)items[RESULT_MULTIPLIER], (int32_t)items[RESULT_SHIFT])};
    sum->b = (pt_i8_addend){
        (is_int16 ? pt_int16_value : pt_int8_value)(ctx, &items[RESIDUAL_ZERO_POINT]),
        pt_scale_of((int32_t)items[RESIDUAL_MULTIPLIER], (int32_t)items[RESIDUAL_SHIFT])};
    sum->scale = pt_scale_of((int32_t)items[SUM_MULTIPLIER], (int32_t)items[SUM_SHIFT]);
    (is_int16 ? pt_int16_range : pt_int8_range)(ctx, &sum->range, &items[SUM_ZERO_POINT],
                                                &items[SUM_LOW], &items[SUM_HIGH]);
}

/* Finish the description of a layer whose windows, groups, channels and scaling are set. */
static inline bool read_packed(pt_context *ctx, pt_int8_gemm *g, const pt_tensor *weight,
                               const int64_t *layout) {
    const size_t inputs = (size_t)g->layer.input->sizes[g->layer.dim] / g->groups;
    const uint64_t terms = (uint64_t)inputs * pt_count_taps(&g->layer);
    pt_require(ctx, *layout >= 1 && *layout <= PT_LAYOUTS, layout,
               "is not one that this version knows");
    pt_require(ctx, terms && terms < 1 << 23, g->layer.input,
               "must give sums of 1 to 2^23 - 1 terms");
    if (pt_failed(ctx)) return false;
    g->layout = &pt_i8_layouts[*layout - 1];
    g->depth = pt_round_up((size_t)terms, g->layout->group);
    g->weights = weight->data;
    expect_packed(ctx, weight, g->depth, (uint64_t)g->groups * packed_channels(g));
    return pt_int8_output(ctx, &g->layer, (int32_t)(g->groups * g->channels));
}

static inline void read_groups(pt_context *ctx, pt_int8_gemm *g, const int64_t *groups,
                               size_t channels) {
    const int32_t inputs = g->layer.input->sizes[1];
    g->groups = (size_t)pt_bounded(ctx, groups, groups, 1, inputs);
    pt_require(ctx, (size_t)inputs % g->groups == 0 && channels % g->groups == 0, groups,
               "must divide the input's channels and the output's");
    g->channels = channels / g->groups;
}

static inline bool read_depthwise(pt_context *ctx, const pt_int8_layer *l, const pt_tensor *weight,
                                  size_t channels) {
    pt_expect_size(ctx, l->input, 1, (int32_t)channels);
    /* A spare tap at the end lets a slice of one channel be read at full width. */
    expect_packed(ctx, weight, PT_SLICE,
                  (uint64_t)pt_divide_up(channels, PT_SLICE) * pt_count_taps(l) + 1);
    return pt_int8_output(ctx, l, (int32_t)channels);
}

#endif
