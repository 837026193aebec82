/* The GEMM driver: a matrix product whose right operand is a set of windows over an image. In each
 * group,
 *
 *     c[n, i, x] = beta * d[i, x] + alpha * sum over k, t of a[i, k, t] * b[n, k, at]
 *     at         = x * stride + t * dilation - padding
 *
 * where x and t run over three axes, and `b` is zero outside its sizes. That is a convolution, and
 * with one tap it is a plain matrix product. Operands take any strides, so a caller gets other
 * products by viewing them anew.
 */
#ifndef PT_DRIVERS_GEMM_H
#define PT_DRIVERS_GEMM_H

#include "window.h"

/* The dimensions of a volume. For `a` they are rows, channels and taps. */
enum { PT_BATCH, PT_CHANNELS, PT_DEPTH, PT_HEIGHT, PT_WIDTH, PT_VOLUME_RANK };

/* One group of an operand. The next lies `group` elements on. */
typedef struct pt_volume {
    void *data;
    int32_t group, sizes[PT_VOLUME_RANK], strides[PT_VOLUME_RANK];
} pt_volume;

static inline bool pt_is_empty(const pt_volume *volume) {
    for (int dim = 0; dim < PT_VOLUME_RANK; dim++)
        if (volume->sizes[dim] == 0) return true;
    return false;
}

typedef struct pt_gemm {
    pt_volume a, b, c;
    struct {
        const void *data; /* NULL for none; `c` only for pt_gemm_f32 with no `beta` */
        int32_t group, row,
            column; /* `column` is 0 unless the columns of `c` all lie along PT_WIDTH */
    } d;
    /* Three axes, each position of which fits an int32_t. Their padding and dilation may be
     * negative. A matrix product leaves them as they start, since the driver takes the sizes from
     * the volumes. */
    const pt_window_axis *axes;
    int32_t groups;
    unsigned dtype;
    const pt_scalar *alpha, *beta; /* NULL is 1; a term whose factor is 0 is not read */
    float *scratch;
    size_t scratch_count;
} pt_gemm;

/* The dtypes that this build multiplies. */
#define PT_GEMM_DTYPES                                                                             \
    (PT_BUILT_DTYPES & (PT_FLOATS | PT_COMPLEXES | (PT_WITH_INTEGER_GEMM ? PT_INTEGERS : 0)))

/* Prepare: start a product of one group of 1 x 1 matrices in the dtype of `like`, which must be one
 * that this build multiplies. Takes `scratch_count` floats, at least 128, to pack into; more makes
 * for fewer passes over `c`. */
void pt_gemm_init(pt_context *ctx, pt_gemm *gemm, const pt_tensor *like, size_t scratch_count);

/* Only run. It may change `a` and `b`, if one is empty. The result does not depend on the number of
 * threads. */
void pt_gemm_run(pt_context *ctx, pt_gemm *gemm);

/* Two faster ways for a 2-D float32 convolution with few output channels, where im2col is much of
 * the cost. For any other they return false, and do nothing. The second sets `a` to its gradient,
 * given that of `c`. */
bool pt_unfolded_convolution(pt_context *ctx, const pt_gemm *gemm);
bool pt_unfolded_weight_gradient(pt_context *ctx, const pt_gemm *gemm);

/* What pt_gemm_run picks from. No operand is empty. */
void pt_gemm_f32(pt_context *ctx, const pt_gemm *gemm);
void pt_gemm_any(const pt_gemm *gemm);

#endif
