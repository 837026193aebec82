/* Sums, moments and affine maps of groups whose type is float or double. Floats go to the
 * micro-kernels. */
#ifndef PT_DRIVERS_STATISTICS_H
#define PT_DRIVERS_STATISTICS_H

#include "groups.h"

static inline bool pt_in_f64(const pt_groups *groups) {
    return PT_WITH_F64 && groups->type == PT_F64;
}

/* The kernel on tiles with this name in micro.h, for the groups' type. */
#define PT_TILES(groups, name) (pt_in_f64(groups) ? pt_f64_##name : PT_MICRO((groups)->micro, name))

pt_fold pt_f64_sum, pt_f64_squares, pt_f64_powers, pt_f64_max, pt_f64_min;
pt_affine_tile pt_f64_affine, pt_f64_scaled_powers;
pt_gradient_sum pt_f64_gradient_sum;
pt_gradient_tile pt_f64_gradient;

/* Write the strip of an operand from that of operand 0. */
void pt_strip_transform(const pt_block *block, int operand, pt_affine_tile *transform,
                        const pt_affine *terms);

/* Sum what `fold` makes of operand 0 and `centers`, which may be NULL. */
void pt_block_fold(pt_block *block, pt_chunk *totals, pt_fold *fold, pt_chunk *centers);

/* 1 / sqrt(variance + eps). */
void pt_inverse_std(const pt_groups *groups, size_t count, void *out, const void *variances,
                    double eps);

/* Divide sums, which may be complex, by the size of a group. */
void pt_block_average(const pt_block *block, pt_chunk *sums);

/* The mean of each group of operand 0, and the sum of its squared deviations from that. */
void pt_block_moments(pt_block *block, pt_chunk *means, pt_chunk *squares);

#endif
