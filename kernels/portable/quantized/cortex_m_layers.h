/* What the Cortex-M back end's six convolutions share. */
#ifndef PT_CORTEX_M_LAYERS_H
#define PT_CORTEX_M_LAYERS_H

#include "drivers/int8_plain.h"

/* Channels are in dimension `dim` of the input and the output. */
typedef struct pt_cortex_m_convolution {
    const pt_tensor *input, *weight, *bias, *multipliers, *shifts;
    const pt_ints *stride, *padding, *dilation;
    const int64_t *input_offset, *output_offset, *low, *high;
    pt_tensor *out;
    int dim;
} pt_cortex_m_convolution;

#define PT_CORTEX_M_CONVOLUTION(a, dim)                                                                                \
    &(pt_cortex_m_convolution){a->input,                                                                               \
                               a->weight,                                                                              \
                               a->bias,                                                                                \
                               a->requantize_multipliers,                                                              \
                               a->requantize_shifts,                                                                   \
                               &a->stride,                                                                             \
                               &a->padding,                                                                            \
                               &a->dilation,                                                                           \
                               &a->input_offset,                                                                       \
                               &a->output_offset,                                                                      \
                               &a->activation_min,                                                                     \
                               &a->activation_max,                                                                     \
                               a->out,                                                                                 \
                               dim}

/* Check all but the geometry. The weight has its output channels in dimension `outputs`, which is 0 or 3. */
bool pt_cortex_m_weights(pt_context *ctx, const pt_cortex_m_convolution *c, int outputs, pt_int8_plain *plain,
                         pt_i8_range *range);

#endif
