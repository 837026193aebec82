/* What the Cortex-M back end's convolutions and matrix products share. */
#ifndef PT_CORTEX_M_H
#define PT_CORTEX_M_H

#include "drivers/int8_driver.h"

/* Channels are in dimension `dim` of the input and the output. */
typedef struct pt_cortex_m_convolution {
    const pt_tensor *input, *weight, *bias, *multipliers, *shifts;
    const pt_ints *stride, *padding, *dilation;
    const int64_t *input_offset, *output_offset, *low, *high;
    pt_tensor *out;
    int dim;
} pt_cortex_m_convolution;

#define PT_CORTEX_M_CONVOLUTION(a, dim)                                                            \
    &(pt_cortex_m_convolution){a->input,                                                           \
                               a->weight,                                                          \
                               a->bias,                                                            \
                               a->requantize_multipliers,                                          \
                               a->requantize_shifts,                                               \
                               &a->stride,                                                         \
                               &a->padding,                                                        \
                               &a->dilation,                                                       \
                               &a->input_offset,                                                   \
                               &a->output_offset,                                                  \
                               &a->activation_min,                                                 \
                               &a->activation_max,                                                 \
                               a->out,                                                             \
                               dim}

/* An argument that must be a negated int8. */
int32_t pt_cortex_m_offset(pt_context *ctx, const int64_t *value);

/* The data of an int32 tensor with an item for each channel, or NULL if there is no tensor. */
const int32_t *pt_cortex_m_row(pt_context *ctx, const pt_tensor *row, int32_t channels);

/* Check and set all of a layer but its windows. The weight has its output channels in dimension
 * `outputs`, 0 or 3. */
bool pt_cortex_m_layer(pt_context *ctx, const pt_cortex_m_convolution *c, int outputs,
                       pt_int8_layer *layer, pt_int8_plain *plain);

#endif
