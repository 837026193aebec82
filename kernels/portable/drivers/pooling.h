/* The driver of ATen's pooling, in any dtype: 2-D and 3-D, fixed and adaptive, forward and
 * backward.
 *
 * It cuts the pooled tensor into tiles whose windows all have one shape and lie at even steps, with
 * the padding already cut off. So the code that visits a tile is plain loops, with no test for an
 * edge.
 */
#ifndef PT_DRIVERS_POOLING_H
#define PT_DRIVERS_POOLING_H

#include "window.h"

/* A loop, and how many elements each turn moves in the image, the pooled tensor, the indices, and
 * in a row-major plane of the image, which is what an index counts. */
typedef struct pt_walk {
    size_t count, image, pooled, index, position;
} pt_walk;

typedef struct pt_pooling_tile {
    size_t image, pooled, index; /* offsets of the first window */
    int64_t position;    /* of its first tap; outside the plane if a dilated window has no taps */
    int64_t divisor;     /* of an average */
    pt_walk rows, lanes; /* from window to window; lanes lie closest in the pooled tensor */
    pt_walk taps[3];     /* within a window, outermost first */
} pt_pooling_tile;

/* Start from zeros. A 2-D pooling has a first axis of size 1. */
typedef struct pt_pooling {
    pt_context *ctx;                           /* only for a visitor that can fail */
    const pt_tensor *image, *pooled, *indices; /* `indices` may be NULL */
    int64_t divisor;                           /* 0 divides by the size of the window */
    bool skip_padding;                         /* in that size */
    int dims;
    pt_window_run (*run_at)(const pt_window_axis *axis, int32_t output);
    pt_window_axis axes[3]; /* adaptive windows that lie at uneven steps have a stride of 0 */
    int32_t sizes[5];       /* of the pooled tensor */
} pt_pooling;

/* Check the arguments, and set all but `pooled`, `indices` and the divisor. */
bool pt_fixed_windows(pt_context *ctx, pt_pooling *pooling, const pt_tensor *image, int dims,
                      const pt_window_arguments *arguments);

/* The same, for an image that pt_expect_image has passed. */
bool pt_adaptive_windows(pt_context *ctx, pt_pooling *pooling, const pt_tensor *image, int dims,
                         const pt_ints *output_size);

void pt_window_divisor(pt_context *ctx, pt_pooling *pooling, bool count_include_pad,
                       const pt_scalar *divisor_override);

/* An integer over the tile's divisor, rounded toward zero. */
static inline int64_t pt_window_share(const pt_pooling_tile *tile, int64_t value) {
    return tile->divisor == -1 ? pt_wrapping_neg(value) : value / tile->divisor;
}

/* Make every window the first element of its plane, for work that goes by the indices. */
void pt_plane_windows(pt_pooling *pooling);

typedef void pt_window_visitor(const pt_pooling_tile *tile, const pt_pooling *pooling);
void pt_each_window(const pt_pooling *pooling, pt_window_visitor *visit);

/* Shape `out` as the pooled tensor and, if the call is ready, visit each window. */
void pt_pool_into(pt_context *ctx, pt_pooling *pooling, pt_tensor *out, pt_window_visitor *visit);

#endif
