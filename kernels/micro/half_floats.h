/* Micro-kernels for linear layers whose weights are float16 or bfloat16. The weights are widened in
 * registers, and the sums are float32. */
#ifndef PT_MICRO_HALF_FLOATS_H
#define PT_MICRO_HALF_FLOATS_H

#include "micro.h"

enum { PT_HALF_PANEL = 32, PT_HALF_SLICE = 2 * PT_HALF_PANEL };

/* sums[row][column] = bias[column] + the sum of in[row][term] * weight[term][column], for one panel
 * of columns or two. The weights lie as [panel][term][column in the panel]. */
typedef struct pt_half_product {
    const float *in, *bias;
    const uint16_t *weights;
    float (*sums)[PT_HALF_SLICE];
    size_t rows, depth, columns;
} pt_half_product;

/* The kernels of one of the two dtypes. Narrowing rounds to nearest even, and keeps NaN. */
typedef struct pt_half_format {
    void (*multiply)(const pt_half_product *product);
    void (*widen)(float *to, const uint16_t *from, size_t count);
    void (*narrow)(uint16_t *to, const float *from, size_t count);
} pt_half_format;

struct pt_half_kernels {
    pt_half_format f16, bf16;
};

extern const pt_half_kernels pt_avx2_half, pt_avx512_half, pt_neon_half;

#endif
