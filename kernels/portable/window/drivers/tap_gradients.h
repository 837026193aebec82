/* The gradients of a 1-D or 2-D float32 convolution with no im2col, for groups with too few
 * channels to share the cost of one. The windows are cut into regions that meet the padding alike,
 * so a stride or a dilation costs nothing. */
#ifndef PT_DRIVERS_TAP_GRADIENTS_H
#define PT_DRIVERS_TAP_GRADIENTS_H

#include "../../drivers/gemm.h"

/* Only run. Given the forward convolution of dense tensors, with a gradient in `c`, these set `b`
 * or `a` to its gradient. Where the GEMM driver is faster they return false, and do nothing. */
bool pt_image_gradient_by_taps(const pt_context *ctx, const pt_gemm *convolution);
bool pt_weight_gradient_by_taps(const pt_context *ctx, const pt_gemm *convolution);

#endif
