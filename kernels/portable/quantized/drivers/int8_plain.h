/* Int8 layers whose weights are read where they lie, with nothing prepared: stock operators, and products of two
 * activations. They give the same bytes as the packed operators. */
#ifndef PT_DRIVERS_INT8_PLAIN_H
#define PT_DRIVERS_INT8_PLAIN_H

#include "int8_layer.h"

/* out = requantize(bias + the sum of (input + input_offset) * (weight + weight_offset)). The caller checks all this. */
typedef struct pt_int8_plain {
    const int8_t *weights;
    size_t steps[4]; /* from one output channel, kernel row, kernel column and input channel of a group to the next */
    int32_t input_offset, weight_offset;        /* in [-127, 128] */
    const int32_t *bias, *multipliers, *shifts; /* for each output channel; any may be NULL */
    int32_t multiplier, shift;                  /* for all channels, in place of a NULL array */
} pt_int8_plain;

/* pt_int8_run for a layer with these set: input, out, dim, groups, channels, scaling.range, and any windows. */
void pt_int8_run_plain(pt_context *ctx, pt_int8_layer *layer, const pt_int8_plain *plain);

#endif
