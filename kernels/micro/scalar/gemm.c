/* Float32 matrix products in plain C: the vector kernels, on vectors of one lane. */
#include "../micro.h"

#define VEC_LANES 1
#define VEC_TARGET
#define VEC_INLINE __attribute__((always_inline)) static inline
#define VEC_KERNEL(name) pt_scalar_##name

/* 24 sums, 6 columns and a factor fill an Arm FPU's 32 registers. x86 has 16. */
#define TILE_VECTORS (PT_HOSTED ? 4 : 6)
#define TILE_ROWS(vectors) 4
#define DEPTHWISE_ROWS 8

typedef float vec;

VEC_INLINE vec vec_splat(float x) { return x; }
VEC_INLINE vec vec_load(const float *from) { return *from; }
VEC_INLINE vec vec_load_first(const float *from, size_t count) { return (void)count, *from; }
VEC_INLINE void vec_store(float *to, vec x) { *to = x; }
VEC_INLINE void vec_store_first(float *to, vec x, size_t count) { (void)count, *to = x; }
VEC_INLINE vec vec_mul(vec a, vec b) { return a * b; }
VEC_INLINE float vec_sum(vec x) { return x; }

#if defined(__FP_FAST_FMAF) || defined(__ARM_FEATURE_FMA)
VEC_INLINE vec vec_fma(vec a, vec b, vec c) { return __builtin_fmaf(a, b, c); }
#else
VEC_INLINE vec vec_fma(vec a, vec b, vec c) { return a * b + c; }
#endif
VEC_INLINE vec vec_fma_number(vec a, float b, vec c) { return vec_fma(a, b, c); }

VEC_INLINE unsigned lanes_first(size_t count) { return (unsigned)count; }
VEC_INLINE unsigned lanes_below(const uint32_t *x, uint32_t shift, uint32_t limit) { return *x + shift < limit; }
VEC_INLINE unsigned lanes_in_step(const uint32_t *x) { return (void)x, ~0u; }
VEC_INLINE vec vec_load_lanes(const float *from, unsigned lanes) { return (void)lanes, *from; }

VEC_INLINE vec vec_gather(const float *from, const uint32_t *offsets, uint32_t shift, unsigned lanes) {
    return vec_load_lanes(from + (*offsets + shift), lanes);
}

#include "../vector/gemm.inc"
