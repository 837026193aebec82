/* The micro-kernels for NEON on 64-bit Arm. */
#include "../micro.h"

#ifdef PT_HAS_NEON
#include "vector.h"

#include "../vector/kernels.inc"
#include "../vector/peak.inc"
#endif
