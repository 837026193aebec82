/* The driver of a linear layer that quantizes its input as it runs. */
#ifndef PT_DRIVERS_DYNAMIC_LAYER_H
#define PT_DRIVERS_DYNAMIC_LAYER_H

#include "../../../micro/dynamic.h"
#include "../../drivers/epilogue.h"
#include "../../drivers/tasks.h"

/* docs/design/dynamic-quantization.md has the layout. */
typedef struct pt_dynamic_weights {
    const uint8_t *levels;
    const void *scales;
    const float *zero_points; /* may be NULL; they lie as the scales do */
    const float *sums;
    bool has_bf16_scales;
    unsigned bits;
    size_t panel, blocks, block_steps;
} pt_dynamic_weights;

/* The input and the output are row-major, with no gaps. */
typedef struct pt_dynamic_layer {
    const float *in;
    float *out;
    size_t rows, depth, channels;
    bool is_per_token; /* or else all rows share a scale */
    float least_scale;
    pt_dynamic_weights weights;
    pt_epilogue epilogue;
} pt_dynamic_layer;

/* The least scratch. It holds one quantized row. */
size_t pt_dynamic_scratch(const pt_dynamic_weights *weights);

void pt_dynamic_run(pt_context *ctx, const pt_dynamic_layer *layer, pt_workspace scratch);

#endif
