/* The micro-kernels for AVX-512. */
#include "../micro.h"

#ifdef PT_HAS_X86
#include "vector.h"

#include "../vector/kernels.inc"
#include "../vector/peak.inc"
#endif
