/* Float32 matrix products in plain C: the vector kernels, on vectors of one lane. */
#include "../micro.h"
#include "vector.h"

/* 24 sums, 6 columns and a factor fill an Arm FPU's 32 registers. x86 has 16. */
#define TILE_VECTORS (PT_HAS_LARGE_CODE ? 4 : 6)
#define TILE_ROWS(vectors) 4
#define DOT_ROWS 4
#define DEPTHWISE_ROWS 8

VEC_INLINE unsigned lanes_first(size_t count) { return (unsigned)count; }
VEC_INLINE unsigned lanes_below(const uint32_t *x, uint32_t shift, uint32_t limit) {
    return *x + shift < limit;
}
VEC_INLINE unsigned lanes_in_step(const uint32_t *x) { return (void)x, ~0u; }
VEC_INLINE vec vec_load_lanes(const float *from, unsigned lanes) { return (void)lanes, *from; }

VEC_INLINE vec vec_gather(const float *from, const uint32_t *offsets, uint32_t shift,
                          unsigned lanes) {
    return vec_load_lanes(from + (*offsets + shift), lanes);
}

#include "../vector/gemm.inc"
