/* The int16 micro-kernels in plain C, but for the product. */
#include "../micro.h"

#define INT16_KERNEL(name) pt_scalar_##name
#define INT16_TARGET
#define INT16_INLINE PT_ALWAYS_INLINE
#define MOST_COLUMNS 1

#include "../int16/columns.inc"
#include "../int16/layers.inc"
#include "../int16/rows.inc"
