/* The arguments of the int8 micro-kernels, and the rounding that they all share.
 *
 * Every instruction set gives the same bytes for any arguments. Sums wrap. Steps are in elements.
 */
#ifndef PT_MICRO_INT8_H
#define PT_MICRO_INT8_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A multiplier and a shift in CMSIS-NN's convention, which stand for multiplier * 2^(shift - 31),
 * taken apart:
 *
 *     left     the shift before the product, if `shift` is positive
 *     right    the shift after the product, if it is negative
 */
typedef struct pt_scale {
    int32_t multiplier;
    uint32_t left, right;
} pt_scale;

/* The multiplier's sign bit is not read, and the size of the shift counts modulo 32. */
static inline pt_scale pt_scale_of(int32_t multiplier, int32_t shift) {
    const uint32_t left = shift > 0 ? (uint32_t)shift : 0;
    return (pt_scale){multiplier & INT32_MAX, left & 31, (left - (uint32_t)shift) & 31};
}

/* CMSIS-NN rounds twice: the product to the nearest with ties up, then the right shift with ties
 * away from zero. */
static inline int32_t pt_rescale(int32_t x, pt_scale scale) {
    const int64_t product = (int64_t)(int32_t)((uint32_t)x << scale.left) * scale.multiplier;
    const int32_t high = (int32_t)((product + (1 << 30)) >> 31);
    const uint32_t half = (1u << scale.right) >> 1;
    return (int32_t)(high < 0 ? 0 - ((half - (uint32_t)high) >> scale.right)
                              : (half + (uint32_t)high) >> scale.right);
}

/* What follows the rescaling: add the zero point, then clamp. All three fit in an int8, and low <=
 * high. */
typedef struct pt_i8_range {
    int32_t zero_point, low, high;
} pt_i8_range;

/* How each channel's sum becomes an int8: add its bias, rescale, and fit it to the range. */
typedef struct pt_i8_scaling {
    const int32_t *bias, *multipliers, *shifts;
    pt_i8_range range;
} pt_i8_scaling;

/* The scaling of the channels from this one on. */
static inline pt_i8_scaling pt_scaling_from(const pt_i8_scaling *s, size_t channel) {
    return (pt_i8_scaling){s->bias + channel, s->multipliers + channel, s->shifts + channel,
                           s->range};
}

/* The stored orders of a matrix of weights. python/pteron/formats/int8_layouts.py packs them. */
enum { PT_LAYOUT_4X4 = 1, PT_LAYOUT_4X16, PT_LAYOUT_16X4 };
enum { PT_LAYOUTS = PT_LAYOUT_16X4 };

/* Weights lie as [column / block][term / group][block][group], and `input_offset` is added to each
 * input. */
typedef struct pt_i8_layout {
    uint8_t id, block, group, input_offset;
    uint8_t rows; /* of the tile that its micro-kernels work on */
    uint8_t work; /* the bytes of `work` that they get for each term */
} pt_i8_layout;

static const pt_i8_layout pt_i8_layouts[PT_LAYOUTS] = {
    {.id = PT_LAYOUT_4X4, .block = 4, .group = 4, .rows = 4, .work = 4},
    {.id = PT_LAYOUT_4X16, .block = 4, .group = 16, .rows = 3},
    {.id = PT_LAYOUT_16X4, .block = 16, .group = 4, .input_offset = 128, .rows = 8, .work = 8},
};

/* sums[row][column] = the sum over the terms of (a[row][term] + input_offset) *
 * weights[column][term]. `depth` is a whole number of groups and `columns` of blocks, and no count
 * is 0. */
typedef struct pt_i8_product {
    const pt_i8_layout *layout;
    size_t rows, columns, depth;
    const int8_t *a, *weights; /* the rows of `a` are `depth` apart */
    int32_t *sums;             /* aligned, with rows `columns` apart */
    void *work;                /* aligned; a 4x4 product of one row has none */
} pt_i8_product;

/* Windows in a padded copy of the image, in place of a product's `a`. Row i has `runs` runs of
 * terms, each a whole number of groups, and its first is at starts[i]. The kernel may first add the
 * input offset to the band's first `signed_bytes`, in place. */
typedef struct pt_i8_overlaps {
    int8_t *band;
    uint32_t *starts;
    size_t runs, run_step, signed_bytes;
} pt_i8_overlaps;

/* out[row][column] = sums[row][column], scaled as channel `column`. Rows of sums can be read to a
 * multiple of 4. */
typedef struct pt_i8_sums {
    size_t rows, columns;
    const int32_t *sums;
    int8_t *out;
    size_t sums_row, out_row;
} pt_i8_sums;

/* Each operand less its zero point is shifted left by PT_ADD_HEADROOM and rescaled. Then so is
 * their sum. */
enum { PT_ADD_HEADROOM = 20 };

typedef struct pt_i8_addend {
    int32_t zero_point;
    pt_scale scale;
} pt_i8_addend;

typedef struct pt_i8_addition {
    pt_i8_addend a, b;
    pt_scale scale; /* of the sum */
    pt_i8_range range;
} pt_i8_addition;

/* One loop of a copy: its turns, at least 1, and how far each moves in the target and in the
 * source. */
typedef struct pt_i8_loop {
    size_t count, to, from;
} pt_i8_loop;

/* A depthwise convolution of up to PT_SLICE channels, over a band that is padded already. Each
 * pixel of the band and each tap of the weights has PT_SLICE bytes, all of which can be read.
 * Output pixels are evenly spaced. */
enum { PT_SLICE = 16 };
typedef struct pt_i8_band {
    size_t rows, columns, channels, kernel_rows, kernel_columns;
    const int8_t *band, *weights;
    size_t row_step, column_step, tap_row_step, tap_column_step; /* in the band */
    int8_t *out;
    size_t out_pixel;
} pt_i8_band;

static inline bool pt_is_3x3(const pt_i8_band *band) {
    return band->kernel_rows == 3 && band->kernel_columns == 3 && band->tap_column_step == PT_SLICE;
}

/* Returns false, having done nothing, for a layout or an alignment that is not its own. */
typedef bool pt_multiply_i8(const pt_i8_product *product);
typedef void pt_convolve_i8(const pt_i8_product *product,
                            const pt_i8_overlaps *windows); /* on the 16x4 layout */
typedef void pt_requantize(const pt_i8_sums *block, const pt_i8_scaling *scaling);
typedef void pt_add_i8(size_t count, int8_t *out, const int8_t *a, const int8_t *b,
                       const pt_i8_addition *addition);
typedef void pt_copy_i8(int8_t *to, const int8_t *from, size_t bytes, const pt_i8_loop loops[2]);
typedef void pt_fill_i8(int8_t *to, int16_t value, size_t bytes);
typedef void pt_depthwise_i8(const pt_i8_band *band, const pt_i8_scaling *scaling);

#endif
