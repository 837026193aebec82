/* The reduction driver: the shapes of results, and sums. */
#ifndef PT_DRIVERS_REDUCE_H
#define PT_DRIVERS_REDUCE_H

#include "groups.h"
#include "map.h"

/* Which dimensions of `x` a call reduces, and whether its results keep them with size 1. */
typedef struct pt_reduction {
    const pt_tensor *x;
    uint32_t dims;
    bool keepdim;
} pt_reduction;

/* From a list, where None and [] both mean all dimensions, or from one dimension. */
pt_reduction pt_reduce_dims(pt_context *ctx, const pt_tensor *x, const pt_ints *dims, bool keepdim);
pt_reduction pt_reduce_dim(pt_context *ctx, const pt_tensor *x, const int64_t *dim, bool keepdim);

static inline pt_reduction pt_reduce_all(const pt_tensor *x) {
    return (pt_reduction){x, PT_ALL_DIMS, false};
}

/* pt_output for a result. */
void pt_reduction_output(pt_context *ctx, const pt_reduction *reduction, pt_tensor *out,
                         unsigned dtype);

/* Start groups with `x` as operand 0, which is read in tiles, and results that may be NULL as
 * operands 1 and 2. */
void pt_reduction_groups(pt_groups *groups, pt_context *ctx, const pt_reduction *reduction,
                         unsigned type, const pt_tensor *first, const pt_tensor *second);

/* The dtype of a sum or product: the one asked for, else int64 for bool and integers. */
unsigned pt_total_dtype(pt_context *ctx, const pt_tensor *x, const pt_scalar *dtype);

/* The fold that adds in the groups' type. */
pt_fold *pt_adder(const pt_groups *groups);

/* The sums below only run: call them after pt_ready, on views of any strides. `out` broadcasts to
 * the shape of the first input, and the dimensions that it lacks, or where its size is 1, are
 * summed over. It is never read. */

/* Sum `x`, in the compute type of `out`. */
void pt_sum_to(pt_context *ctx, const pt_tensor *out, const pt_tensor *x);

/* Sum what the row functions of `op` make of up to three inputs, which broadcast to the first. All
 * reach the rows in the compute type of `common`, whatever the flags of `op`. `params` may be NULL.
 */
void pt_sum_map_to(pt_context *ctx, const pt_map_op *op, pt_params *params, unsigned common,
                   const pt_tensor *out, int count, const pt_tensor *const *in);

#endif
