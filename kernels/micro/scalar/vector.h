/* The vector layer in plain C, on vectors of one lane. vector/kernels.inc states the contract. */
#ifndef PT_SCALAR_VECTOR_H
#define PT_SCALAR_VECTOR_H

#include <math.h>

#define VEC_LANES 1
#define VEC_TARGET
#define VEC_INLINE PT_ALWAYS_INLINE
#define VEC_KERNEL(name) pt_scalar_##name

typedef float vec;

VEC_INLINE vec vec_splat(float x) { return x; }
VEC_INLINE vec vec_load(const float *from) { return *from; }
VEC_INLINE vec vec_load_first(const float *from, size_t count) { return (void)count, *from; }
VEC_INLINE void vec_store(float *to, vec x) { *to = x; }
VEC_INLINE void vec_store_first(float *to, vec x, size_t count) { (void)count, *to = x; }
VEC_INLINE vec vec_add(vec a, vec b) { return a + b; }
VEC_INLINE vec vec_sub(vec a, vec b) { return a - b; }
VEC_INLINE vec vec_at_least(vec x, vec low) { return x < low ? low : x; }
VEC_INLINE vec vec_at_most(vec x, vec high) { return x > high ? high : x; }
VEC_INLINE vec vec_mul(vec a, vec b) { return a * b; }
VEC_INLINE float vec_sum(vec x) { return x; }
VEC_INLINE float vec_largest(vec x) { return x; }

#if defined(__FP_FAST_FMAF) || defined(__ARM_FEATURE_FMA)
VEC_INLINE vec vec_fma(vec a, vec b, vec c) { return PT_FMAF(a, b, c); }
#else
VEC_INLINE vec vec_fma(vec a, vec b, vec c) { return a * b + c; }
#endif
VEC_INLINE vec vec_fma_number(vec a, float b, vec c) { return vec_fma(a, b, c); }

#endif
