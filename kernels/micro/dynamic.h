/* Micro-kernels for dynamic quantization: float rows become int8 levels, which are multiplied by
 * weights of 4 or 8 bits, and the sums become floats again. docs/design/dynamic-quantization.md has
 * the layout of the weights. */
#ifndef PT_MICRO_DYNAMIC_H
#define PT_MICRO_DYNAMIC_H

#include "micro.h"

#include <string.h>

enum {
    PT_STEP_TERMS = 32, /* the terms that a kernel takes at a time */
    PT_WIDE_PANEL = 16, /* the channels whose weights a host reads side by side */
    PT_STRIP_ROWS = PT_HAS_LARGE_STACK ? 8 : 4,
    PT_SLICE_COLUMNS = (PT_HAS_LARGE_STACK ? 3 : 1) * PT_WIDE_PANEL
};

/* The quantized terms of one row in one step. For 4-bit weights the even terms come first and then
 * the odd ones, so each half meets one half of the weights' bytes. */
typedef struct pt_step_levels {
    int8_t levels[PT_STEP_TERMS];
    /* In the first step of a block: the sum of the block's levels, times -2^(bits - 1). A kernel
     * that takes the weights as unsigned numbers starts its sums from this. */
    int32_t offset;
} pt_step_levels;

/* It always holds zero. */
typedef struct pt_value_range {
    float low, high;
} pt_value_range;

/* level = round(x * multiplier) + zero_point, within int8. NaN gives the lowest level. */
typedef struct pt_token_mapping {
    float multiplier;
    int32_t zero_point;
} pt_token_mapping;

/* The least and the largest number. NaN is passed over. */
typedef pt_value_range pt_find_range(const float *x, size_t count);

/* Quantize `count` whole steps of a row, to every `stride`-th step from `to` on. Each step is taken
 * as a block. No x * multiplier is beyond 256 in size. */
typedef void pt_quantize_steps(pt_step_levels *to, size_t stride, const float *x, size_t count,
                               pt_token_mapping mapping, unsigned bits);

typedef float pt_totals[PT_STRIP_ROWS][PT_SLICE_COLUMNS];

/* A strip of rows times a slice of whole panels:
 * totals[row][column] = the sum over the blocks of scale * (the sum of level * weight). */
typedef struct pt_dynamic_product {
    const pt_step_levels *steps; /* [step][row] */
    const uint8_t *weights;
    const void *scales; /* [panel][block][column in the panel] */
    bool has_bf16_scales;
    size_t rows, columns, panel;
    size_t blocks, block_steps;
    float (*totals)[PT_SLICE_COLUMNS];
} pt_dynamic_product;

/* Compute as many rows as it can, from `row` on. Returns the next row. */
typedef size_t pt_multiply_steps(const pt_dynamic_product *product, size_t row);

/* out = clamp(scale * (total - zero_point * sum) + bias + residual), with a scale and a zero point
 * for each row, and a sum and a bias for each column. */
typedef struct pt_dynamic_results {
    const float *totals; /* as pt_totals */
    const float *scales, *zero_points;
    const float *sums, *bias; /* `bias` may be NULL */
    const float *residual;    /* may be NULL; it lies as `out` does, and may be `out` */
    float *out;
    size_t rows, columns, out_row;
    float low, high;
} pt_dynamic_results;
typedef void pt_finish_results(const pt_dynamic_results *results);

/* The kernels of one weight format. A tile takes several rows at a time, and a dot all the rest. */
typedef struct pt_format_kernels {
    pt_multiply_steps *tile, *dot;
} pt_format_kernels;

struct pt_dynamic_kernels {
    size_t panel;                 /* the width that its products read; 0 for any */
    pt_format_kernels int4, int8; /* for blocks of any length */
    pt_format_kernels short_int4; /* for blocks of one step */
    pt_find_range *range;
    pt_quantize_steps *quantize;
    pt_finish_results *finish;
};

/* The kernels on rows of floats, which dynamic/rows.inc defines. */
#define PT_DYNAMIC_ROW_KERNELS(isa)                                                                \
    pt_find_range pt_##isa##_dynamic_range;                                                        \
    pt_quantize_steps pt_##isa##_dynamic_quantize;                                                 \
    pt_finish_results pt_##isa##_dynamic_finish;
PT_DYNAMIC_ROW_KERNELS(scalar)
PT_DYNAMIC_ROW_KERNELS(avx2)
PT_DYNAMIC_ROW_KERNELS(avx512)
PT_DYNAMIC_ROW_KERNELS(neon)
PT_DYNAMIC_ROW_KERNELS(helium)

#define PT_DYNAMIC_ROW_ENTRIES(isa)                                                                \
    .range = pt_##isa##_dynamic_range, .quantize = pt_##isa##_dynamic_quantize,                    \
    .finish = pt_##isa##_dynamic_finish

/* Of a tile in dynamic/products.inc. All but `panel` are known when compiling. */
typedef struct pt_tile_shape {
    unsigned bits;
    bool has_short_blocks; /* of one step */
    size_t rows, vectors, panel;
} pt_tile_shape;

static inline size_t pt_step_bytes(unsigned bits) { return PT_STEP_TERMS * bits / 8; }

/* Four levels as one word. */
static inline int32_t pt_four_levels(const pt_step_levels *step, size_t group) {
    int32_t word;
    memcpy(&word, step->levels + 4 * group, sizeof word);
    return word;
}

static inline float pt_scale_at(const void *scales, bool is_bf16) {
    if (!is_bf16) return *(const float *)scales;
    const uint32_t bits = (uint32_t)*(const uint16_t *)scales << 16;
    float scale;
    memcpy(&scale, &bits, sizeof scale);
    return scale;
}

#endif
