/* The float32 micro-kernels of reductions, softmax and normalization. An output may be the input
 * `x`. */
#ifndef PT_MICRO_STATISTICS_H
#define PT_MICRO_STATISTICS_H

#include <stdbool.h>
#include <stddef.h>

/* Rows of contiguous elements, and which total each belongs to: element i of row r has the one at
 * r * row_totals + i * across. At most one of those two is set. A total takes up to PT_TILE_ROWS
 * rows. */
typedef struct pt_tile {
    size_t rows, count;
    ptrdiff_t stride; /* between the rows of x */
    bool across, row_totals;
} pt_tile;

#define PT_TILE_ROWS 32
#define PT_TILE_COUNT 2048

/* Fold a tile into its totals. `centers` has one for each total, and is NULL for zeros. */
typedef void pt_fold(const pt_tile *tile, void *totals, const void *x, const void *centers);

/* A number for each element of a tile, at r * stride + i * step. With `at` NULL, it is left out. */
typedef struct pt_term {
    const void *at;
    size_t step; /* 0 or 1 */
    ptrdiff_t stride;
} pt_term;

/* y = (x - center) * scale * weight + bias. The rows of `y` are `stride` apart. */
typedef struct pt_affine {
    pt_term center, scale, weight, bias;
} pt_affine;
typedef void pt_affine_tile(const pt_tile *tile, void *y, ptrdiff_t stride, const void *x,
                            const pt_affine *terms);

/* With normal = (x - center) * scale, which is left out where there is no center:
 *
 *     totals += grad * weight * normal
 *     y = (grad * weight - offset - slope * normal) * scale
 */
typedef struct pt_gradient {
    pt_term grad, weight, center, scale, offset, slope;
} pt_gradient;
typedef void pt_gradient_sum(const pt_tile *tile, void *totals, const void *x,
                             const pt_gradient *terms);
typedef void pt_gradient_tile(const pt_tile *tile, void *y, ptrdiff_t stride, const void *x,
                              const pt_gradient *terms);

/* weight / sqrt(variance + eps). `weights` is NULL for ones. */
typedef void pt_inverse_roots(size_t count, float *y, const float *variances, const float *weights,
                              float eps);

/* y = (x - center) * scale + bias on rows of channels, where each channel is a contiguous plane. */
typedef struct pt_channels {
    size_t rows, row_stride, channels, plane;
    const float *centers, *scales, *biases;
} pt_channels;
typedef void pt_scale_channels(const pt_channels *tile, float *y, const float *x);

/* Softmax, or its logarithm, of rows that follow each other and are not empty. */
typedef void pt_softmax_rows(size_t rows, size_t length, float *y, const float *x, bool logarithm);

#endif
