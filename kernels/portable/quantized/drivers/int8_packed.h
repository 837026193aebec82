/* The arguments that Pteron's own int8 operators share. python/pteron/compiler/pack/int8_layers.py makes them. */
#ifndef PT_DRIVERS_INT8_PACKED_H
#define PT_DRIVERS_INT8_PACKED_H

#include "int8_layer.h"

/* `numbers` holds every channel's bias, then the multipliers, then the shifts. `output` is the zero point and the
 * clamp. Returns the number of channels. */
size_t pt_int8_scaling(pt_context *ctx, pt_i8_scaling *scaling, const pt_tensor *numbers, const pt_ints *output);

/* The weight is a row of exactly `count` times `size` int8s. */
bool pt_expect_packed(pt_context *ctx, const pt_tensor *weight, size_t count, size_t size);

#endif
