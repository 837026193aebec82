/* Channels-last float32 layers in plain C. */
#include "../micro.h"
#include "vector.h"

#define TILE_VECTORS 4
#define TILE_PIXELS(vectors) 4

VEC_INLINE vec vec_larger(vec a, vec b) { return b > a || b != b ? b : a; }

#include "../vector/region.inc"
