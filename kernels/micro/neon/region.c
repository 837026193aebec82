/* Channels-last float32 layers on NEON. */
#include "../micro.h"

#ifdef PT_HAS_NEON
#include "vector.h"

#define TILE_VECTORS 4
#define TILE_PIXELS(vectors) ((vectors) == 4 ? 5 : (vectors) == 3 ? 6 : 8)

VEC_INLINE vec vec_larger(vec a, vec b) { return vmaxq_f32(a, b); }

#include "../vector/region.inc"
#endif
