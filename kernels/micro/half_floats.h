/* Micro-kernels for float16 and bfloat16, which are computed in float32. */
#ifndef PT_MICRO_HALF_FLOATS_H
#define PT_MICRO_HALF_FLOATS_H

#include "micro.h"

/* The kernels of one of the two dtypes. `dense` does what the float32 one does, but widens the
 * weights in registers, and multiplies each sum by its channel's scale before the bias. Narrowing
 * rounds to nearest even, and keeps NaN. */
typedef struct pt_half_format {
    pt_region_kernel *dense;
    void (*widen)(float *to, const uint16_t *from, size_t count);
    void (*narrow)(uint16_t *to, const float *from, size_t count);
} pt_half_format;

struct pt_half_kernels {
    pt_half_format f16, bf16;
};

extern const pt_half_kernels pt_avx2_half, pt_avx512_half, pt_neon_half;

#endif
