/* Attention in plain C. */
#include "../micro.h"
#include "vector.h"

#define VEC_REGISTERS 32

VEC_INLINE vec vec_exp(vec x) { return expf(x); }
VEC_INLINE vec vec_exp_of_negative(vec x) { return expf(x); }

#include "../vector/attention.inc"
