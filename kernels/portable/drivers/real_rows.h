/* Rows and statistics for groups whose type is float or double. Floats go to the micro-kernels. */
#ifndef PT_DRIVERS_REAL_ROWS_H
#define PT_DRIVERS_REAL_ROWS_H

#include "groups.h"

static inline bool pt_in_f64(const pt_groups *groups) { return PT_WITH_F64 && groups->type == PT_F64; }

pt_fold *pt_real_sum(const pt_groups *groups);
pt_fold *pt_real_squares(const pt_groups *groups);

/* These keep a NaN. */
pt_fold *pt_real_max(const pt_groups *groups);
pt_fold *pt_real_min(const pt_groups *groups);

/* A strip of (x - center) * scale * weight + bias. `y` may be `x`, or a term with a step of 1. */
void pt_strip_affine(const pt_block *block, void *y, const void *x, const pt_affine *terms);

/* 1 / sqrt(variance + eps). */
void pt_inverse_std(const pt_groups *groups, size_t count, void *out, const void *variances, double eps);

/* Divide sums, which may be complex, by the size of a group. */
void pt_block_average(const pt_block *block, pt_chunk *sums);

/* The mean of each group of operand 0, and the sum of its squared deviations from that. */
void pt_block_moments(pt_block *block, pt_chunk *means, pt_chunk *squares);

#endif
