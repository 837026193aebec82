/* Winograd's method for a dense 3 x 3 convolution of stride 1: each square tile of the output costs
 * one product for each of (tile + 2)^2 points, in place of 9 for each pixel. */
#ifndef PT_DRIVERS_WINOGRAD_H
#define PT_DRIVERS_WINOGRAD_H

#include "../../drivers/fused.h"

typedef struct pt_winograd {
    /* In the layer's panels, with points for taps. If NULL, each task transforms the plain ones. */
    const float *weight;
    int32_t tile;    /* 2 or 4 */
    bool is_guarded; /* sums that cannot be trusted are done again with the layer's plain weights */
    float *scratch;
    size_t scratch_count;
} pt_winograd;

/* Prepare: take the scratch for a layer whose `tile` is set. */
void pt_winograd_scratch(pt_context *ctx, const pt_fused_layer *layer, pt_winograd *winograd);

/* Only run. The result depends on neither the number of threads nor the scratch. */
void pt_winograd_run(pt_context *ctx, const pt_fused_layer *layer, const pt_winograd *winograd);

#endif
