/* Channels-last float32 layers on Helium. */
#include "../micro.h"

#ifdef PT_HAS_HELIUM
#include "vector.h"

#define TILE_VECTORS 2
#define TILE_PIXELS(vectors) 3

VEC_INLINE vec vec_larger(vec a, vec b) { return vpselq_f32(b, vec_at_least(a, b), vcmpneq_f32(b, b)); }

#include "../vector/region.inc"
#endif
