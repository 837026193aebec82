/* The window engine of pooling: 2-D and 3-D, fixed and adaptive, forward and backward.
 *
 * It cuts the pooled tensor into tiles whose windows all have one shape and lie at even steps, with the padding
 * already cut off. So the code that visits a tile is plain loops, with no test for an edge.
 */
#ifndef PT_DRIVERS_WINDOWS_H
#define PT_DRIVERS_WINDOWS_H

#include "types.h"

/* A loop, and how many elements each turn moves in the image, the pooled tensor, the indices, and in a row-major
 * plane of the image, which is what an index counts. */
typedef struct pt_walk {
    size_t count, image, pooled, index, position;
} pt_walk;

typedef struct pt_windows {
    size_t image, pooled, index; /* offsets of the first window */
    int64_t position;            /* of its first tap; outside the plane if a dilated window has no taps */
    int64_t divisor;             /* of an average */
    pt_walk rows, lanes;         /* from window to window; lanes lie closest in the pooled tensor */
    pt_walk taps[3];             /* within a window, outermost first */
} pt_windows;

typedef struct pt_pool_axis {
    uint32_t size, outputs;
    uint32_t kernel, stride, padding, dilation;
} pt_pool_axis;

/* Along one axis: `windows` windows in a row, each of `taps` taps (`padded` with the padding), from `first` on. */
typedef struct pt_window_run {
    uint32_t windows, first, taps, padded;
} pt_window_run;

/* Start from zeros. A 2-D pooling has a first axis of size 1. */
typedef struct pt_pooling {
    const pt_tensor *image, *pooled, *indices; /* `indices` may be NULL */
    int64_t divisor;                           /* 0 divides by the size of the window */
    bool skip_padding;                         /* in that size */
    int dims;
    pt_window_run (*span)(const pt_pool_axis *axis, uint32_t output);
    pt_pool_axis axes[3];
    int32_t sizes[5]; /* of the pooled tensor */
} pt_pooling;

typedef struct pt_window_arguments {
    const pt_ints *kernel_size, *stride, *padding, *dilation; /* `dilation` may be NULL */
    bool ceil_mode;
} pt_window_arguments;

/* The tensor is [batch,] channels and `dims` more, and is not empty from dimension `filled` on. */
bool pt_expect_image(pt_context *ctx, const pt_tensor *tensor, int dims, int filled);

/* Check the arguments, and set all but `pooled`, `indices` and the divisor. */
bool pt_fixed_windows(pt_context *ctx, pt_pooling *pooling, const pt_tensor *image, int dims,
                      const pt_window_arguments *arguments);

/* The same, for an image that pt_expect_image has passed. */
bool pt_adaptive_windows(pt_context *ctx, pt_pooling *pooling, const pt_tensor *image, int dims,
                         const pt_ints *output_size);

void pt_window_divisor(pt_context *ctx, pt_pooling *pooling, bool count_include_pad, const pt_scalar *divisor_override);

/* An integer over the tile's divisor, rounded toward zero. */
static inline int64_t pt_window_share(const pt_windows *tile, int64_t value) {
    return tile->divisor == -1 ? pt_wrapping_neg(value) : value / tile->divisor;
}

/* Make every window the first element of its plane, for work that goes by the indices. */
void pt_plane_windows(pt_pooling *pooling);

typedef void pt_window_visitor(const pt_windows *tile, const pt_pooling *pooling, pt_context *ctx);
void pt_each_window(pt_context *ctx, const pt_pooling *pooling, pt_window_visitor *visit);

#endif
