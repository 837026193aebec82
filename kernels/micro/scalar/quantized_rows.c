/* The light rows of quantized tensors, for any processor. */
#include "../micro.h"

#define VEC_TARGET
#define VEC_KERNEL(name) pt_scalar_##name
#include "../quantized_rows.inc"
