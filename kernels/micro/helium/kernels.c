/* The micro-kernels for Helium (Armv8.1-M with float vectors). */
#include "../micro.h"

#ifdef PT_HAS_HELIUM
#include "vector.h"

#include "../vector/kernels.inc"
#endif
