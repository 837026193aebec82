/* The float32 micro-kernels of reductions, softmax and normalization. An output may be the input `x`. */
#ifndef PT_MICRO_STATISTICS_H
#define PT_MICRO_STATISTICS_H

#include <stdbool.h>
#include <stddef.h>

/* Fold `count` elements into totals[0], or if `across`, each into a total of its own. `centers` has as many
 * elements as `totals`, and is NULL for zeros. */
typedef void pt_fold(size_t count, void *totals, bool across, const void *x, const void *centers);

/* A number for each element of a row: with a step of 0, the same for all. With `at` NULL, it is left out. */
typedef struct pt_term {
    const void *at;
    size_t step; /* 0 or 1 */
} pt_term;

/* y = (x - center) * scale * weight + bias. */
typedef struct pt_affine {
    pt_term center, scale, weight, bias;
} pt_affine;
typedef void pt_affine_row(size_t count, float *y, const float *x, const pt_affine *terms);

/* weight / sqrt(variance + eps). `weights` is NULL for ones. */
typedef void pt_inverse_roots(size_t count, float *y, const float *variances, const float *weights, float eps);

/* y = (x - center) * scale + bias on rows of channels, where each channel is a contiguous plane. */
typedef struct pt_channels {
    size_t rows, row_stride, channels, plane;
    const float *centers, *scales, *biases;
} pt_channels;
typedef void pt_scale_channels(const pt_channels *tile, float *y, const float *x);

/* Softmax, or its logarithm, of rows that follow each other and are not empty. */
typedef void pt_softmax_rows(size_t rows, size_t length, float *y, const float *x, bool logarithm);

#endif
