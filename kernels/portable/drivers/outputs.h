/* Steps that the operators which copy or fill a whole output share. */
#ifndef PT_DRIVERS_OUTPUTS_H
#define PT_DRIVERS_OUTPUTS_H

#include "types.h"

/* Prepare and run: `out` becomes a copy of the view. */
void pt_output_copy(pt_context *ctx, pt_tensor *out, const pt_tensor *view);

/* The same, where `out` has this dtype and shape, which `from` broadcasts to. */
void pt_output_broadcast(pt_context *ctx, pt_tensor *out, unsigned dtype, int rank,
                         const int32_t *sizes, const pt_tensor *from);

/* A copy, where dimension d of `out` is dimension dims[d] of the tensor. */
void pt_output_permuted(pt_context *ctx, pt_tensor *out, const pt_tensor *tensor,
                        const pt_ints *dims);

/* State an output with the shape in this list. It keeps its own dtype, or if it is unshaped takes
 * this one. */
bool pt_output_sized(pt_context *ctx, pt_tensor *out, unsigned default_dtype, const pt_ints *size);

/* Like pt_expect_holds for the tensor's dtype, but as in PyTorch a lone 16-bit float may become
 * infinite. */
bool pt_expect_fills(pt_context *ctx, const pt_scalar *number, const pt_tensor *tensor);

/* An output's dim order is its own, so the arguments that ask for one are only checked. Both take
 * None. */
bool pt_expect_memory_format(pt_context *ctx, const pt_scalar *format, int rank);
bool pt_expect_dim_order(pt_context *ctx, const pt_ints *order, int rank);

enum { PT_CONTIGUOUS_FORMAT, PT_PRESERVE_FORMAT, PT_CHANNELS_LAST, PT_CHANNELS_LAST_3D };

/* The shape that `size` gives to the tensor's elements, where one item may be -1. Returns the rank.
 */
int pt_infer_shape(pt_context *ctx, const pt_tensor *tensor, const pt_ints *size, int32_t *sizes);

#endif
