/* Argument checks that many kernels share. Each fails the call, and still returns something safe to
 * use. */
#ifndef PT_DRIVERS_CHECKS_H
#define PT_DRIVERS_CHECKS_H

#include "types.h"

/* The tensor's dtype is in the set, and this build can compute with it. */
bool pt_expect_kind(pt_context *ctx, const pt_tensor *tensor, unsigned set);

bool pt_expect_dtype(pt_context *ctx, const pt_tensor *tensor, unsigned dtype);
bool pt_expect_rank(pt_context *ctx, const pt_tensor *tensor, int rank);
bool pt_expect_size(pt_context *ctx, const pt_tensor *tensor, int dim, int64_t size);
bool pt_expect_shape(pt_context *ctx, const pt_tensor *tensor, int rank, const int32_t *sizes);

/* The tensor has this dtype and rank, and these sizes unless they are NULL. An optional tensor may
 * be NULL too. */
bool pt_expect_tensor(pt_context *ctx, const pt_tensor *tensor, unsigned dtype, int rank,
                      const int32_t *sizes);

/* The tensor broadcasts to this shape. */
bool pt_expect_broadcasts(pt_context *ctx, const pt_tensor *tensor, int rank, const int32_t *sizes);

/* Grow a shape, which starts at rank 0, so that the tensor broadcasts to it. */
bool pt_broadcast(pt_context *ctx, const pt_tensor *tensor, int *rank, int32_t *sizes);

/* Set `sizes` to the shape that `count` tensors broadcast to, and return its rank. */
int pt_broadcast_all(pt_context *ctx, int count, const pt_tensor *const *tensors, int32_t *sizes);

/* A dimension as a number from 0. `dim` points at the argument or list item. Rank 0 takes 0 and -1,
 * and the unused entries of an argument's `sizes` and `strides` are 1, so `sizes[pt_dim(...)]` is
 * always valid. */
int pt_dim(pt_context *ctx, const int64_t *dim, int rank);

/* The same, for the operators that refuse a 0-D tensor. */
int pt_axis(pt_context *ctx, const pt_tensor *tensor, const int64_t *dim);

/* A tensor of this rank can take one more dimension. */
bool pt_expect_room(pt_context *ctx, const void *culprit, int rank);

/* Dimensions as a bit set, none of them twice. */
uint32_t pt_dim_set(pt_context *ctx, const pt_ints *dims, int rank);

/* A computed or given size, which must lie in [0, 2^31). */
int32_t pt_size(pt_context *ctx, const void *culprit, int64_t size);

/* A list of sizes into an array of PT_MAX_RANK. Returns the rank. */
int pt_sizes(pt_context *ctx, const pt_ints *list, int32_t *sizes);

/* A number that must lie in [least, most]. */
int32_t pt_bounded(pt_context *ctx, const void *culprit, const int64_t *value, int32_t least,
                   int32_t most);

/* PyTorch converts the number to this dtype, and does not call it an overflow. uint8 takes integers
 * from -255. */
bool pt_holds(unsigned dtype, const pt_scalar *number);
bool pt_expect_holds(pt_context *ctx, const pt_scalar *number, unsigned dtype);

/* The dtype that a `ScalarType?` argument asks for. */
unsigned pt_dtype_argument(pt_context *ctx, const pt_scalar *dtype, unsigned otherwise);

/* The dtype of an `out_dtype` operator's output: its own, or `otherwise` if it is still unshaped.
 */
static inline unsigned pt_out_dtype(const pt_tensor *out, unsigned otherwise) {
    return out->dtype == PT_NO_DTYPE ? otherwise : out->dtype;
}

/* State that an output has this tensor's dtype and shape. */
bool pt_output_like(pt_context *ctx, pt_tensor *out, const pt_tensor *like);

#endif
