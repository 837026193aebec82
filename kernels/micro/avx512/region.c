/* Channels-last float32 layers on AVX-512. */
#include "../micro.h"

#ifdef PT_HAS_X86
#include "vector.h"

#define TILE_VECTORS 4
#define TILE_PIXELS(vectors) ((vectors) == 4 ? 6 : 8)

VEC_INLINE vec vec_larger(vec a, vec b) { return _mm512_mask_max_ps(a, _mm512_cmp_ps_mask(a, a, _CMP_ORD_Q), a, b); }

#include "../vector/region.inc"
#endif
