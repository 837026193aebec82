/* The reduction driver. These only run: call them after pt_ready, on views of any strides.
 *
 * `out` broadcasts to the shape of the first input, and the dimensions that it lacks, or where its size is 1, are
 * reduced. Each element of `out` is written once, and never read.
 */
#ifndef PT_DRIVERS_REDUCE_H
#define PT_DRIVERS_REDUCE_H

#include "map.h"

/* Sum `x`, in the compute type of `out`. */
void pt_sum_to(pt_context *ctx, const pt_tensor *out, const pt_tensor *x);

/* Sum what the row functions of `op` make of up to three inputs, which broadcast to the first. All reach the rows
 * in the compute type of `common`, whatever the flags of `op`. `params` may be NULL. */
void pt_sum_map_to(pt_context *ctx, const pt_map_op *op, pt_params *params, unsigned common, const pt_tensor *out,
                   int count, const pt_tensor *const *in);

#endif
