/* The int16 micro-kernels for AVX2, but for the product. */
#include "../micro.h"

#ifdef PT_HAS_X86
#include "vector.h"

#define INT16_KERNEL VEC_KERNEL
#define INT16_TARGET VEC_TARGET
#define INT16_INLINE VEC_INLINE
#define MOST_COLUMNS 16

#include "int16_window.h"

#include "../int16/columns.inc"
#include "../int16/layers.inc"
#include "../int16/rows.inc"
#endif
