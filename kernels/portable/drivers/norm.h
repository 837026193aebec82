/* What batch, group and layer normalization share, forward and backward: they differ only in which
 * dimensions their statistics and their parameters lie along. */
#ifndef PT_DRIVERS_NORM_H
#define PT_DRIVERS_NORM_H

#include "groups.h"

typedef struct pt_norm {
    const pt_tensor *input;
    unsigned dtype; /* of parameters and statistics */
    bool dtype_is_set;
    uint32_t split; /* if not 0, the channels become this many groups: [N, split, C / split, ...] */
    uint32_t parameter_dims, statistic_dims; /* before the split, and after it */
    int parameter_rank, statistic_rank;
    const int32_t *parameter_sizes;
    int32_t statistic_sizes[PT_MAX_RANK];
} pt_norm;

/* Check the input and the arguments that describe it. `sizes` points at N, C, HxW and group, in
 * that order. */
void pt_batch_norm_init(pt_context *ctx, pt_norm *norm, const pt_tensor *input);
void pt_group_norm_init(pt_context *ctx, pt_norm *norm, const pt_tensor *input,
                        const int64_t *const sizes[4]);
void pt_layer_norm_init(pt_context *ctx, pt_norm *norm, const pt_tensor *input,
                        const pt_ints *normalized_shape);

/* Check a tensor that may be NULL. All have the input's dtype, or else all are float32 beside a
 * 16-bit input. */
void pt_norm_parameter(pt_context *ctx, pt_norm *norm, const pt_tensor *parameter);
void pt_norm_statistic(pt_context *ctx, pt_norm *norm, const pt_tensor *statistic);

/* Start groups from PT_GROUP_OPERANDS operands that may be NULL: `full` of them with the input's
 * shape, then parameters, and last two statistics. */
void pt_norm_groups(pt_groups *groups, pt_context *ctx, const pt_norm *norm, int full,
                    const pt_tensor *const *operands);

/* The dimensions of those groups that one statistic, or one parameter, covers. */
static inline uint32_t pt_statistic_extent(const pt_norm *norm) { return ~norm->statistic_dims; }
static inline uint32_t pt_parameter_extent(const pt_norm *norm) {
    return ~(norm->parameter_dims | (norm->split ? norm->parameter_dims << 1 : 0));
}

#endif
