/* The arguments of the float32 matrix micro-kernels. Steps are in elements. */
#ifndef PT_MICRO_GEMM_H
#define PT_MICRO_GEMM_H

#include "window.h"

#include <stddef.h>
#include <stdint.h>

/* No table's `gemm_width` is larger. The instruction sets with wide tiles are all 64-bit. */
#define PT_MAX_GEMM_WIDTH (SIZE_MAX > UINT32_MAX ? 64 : 8)

/* c = alpha * a * b + beta * d, for any number of rows and at most `gemm_width` columns.
 *
 * The sum has runs * depth terms. `a` is read where it lies. The rows of `b` are contiguous, and
 * either `gemm_width` long or filled by `gather`. Each element is summed in order, whatever tile it
 * falls in.
 *
 * `dots` takes any number of columns, `b_step` apart. They are contiguous over all runs, and `a` is
 * within each.
 */
typedef struct pt_product {
    size_t rows, columns, runs, depth;
    const float *a, *b, *d; /* `d` may be NULL, or `c` */
    float *c;
    ptrdiff_t a_row, a_run, a_step;
    ptrdiff_t b_step, c_row;
    ptrdiff_t d_row, d_step; /* `d_step` is 0 or 1 */
    float alpha, beta;
} pt_product;

/* One axis of the box of taps that `gather` reads for each column. Coordinates and offsets wrap
 * modulo 2^32, so padding on either side is what is not below `size`. */
typedef struct pt_taps {
    uint32_t count, first, dilation; /* tap i lies first + i * dilation past the column's origin */
    uint32_t size, step;             /* of the image */
} pt_taps;

/* panel[channel][tap][column] = image[channel][origin of the column + tap], or 0 in the padding. */
typedef struct pt_patches {
    size_t columns, channels;
    const float *image;
    ptrdiff_t image_channel;
    uint32_t extent; /* in each channel, every offset below this may be read */
    ptrdiff_t panel_channel, panel_tap;
    pt_taps taps[3];
    const uint32_t *origins[3]; /* each column's coordinates; all `gemm_width` entries are read */
    const uint32_t *offsets;    /* and its offset in the image */
} pt_patches;

/* `unfold` may write this many floats past the windows in each row of its panel. */
#define PT_UNFOLD_SLACK (SIZE_MAX > UINT32_MAX ? 16 : 4)

/* What `gather` does, for a long run of a plane's windows in row-major order: panel[channel][y
 * tap][x tap][window]. */
typedef struct pt_unfolding {
    const float *image;
    ptrdiff_t image_channel, image_row, image_column;
    ptrdiff_t pitch; /* from one row of the panel to the next */
    int32_t channels, first, count;
    pt_window_axis y, x; /* every position that they give fits an int32_t */
} pt_unfolding;

typedef void pt_unfold(const pt_unfolding *unfolding, float *panel);
typedef uint32_t pt_gemm_width(void);
typedef void pt_multiply(const pt_product *product);
typedef void pt_gather(const pt_patches *patches, float *panel);

/* A product of one run over the taps, in which each row has a channel of its own, from `b` on, in
 * place of a panel. */
typedef void pt_depthwise(const pt_patches *patches, const pt_product *product);

#endif
