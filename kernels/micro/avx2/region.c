/* Channels-last float32 layers on AVX2. */
#include "../micro.h"

#ifdef PT_HAS_X86
#include "vector.h"

#define TILE_VECTORS 2
#define TILE_PIXELS(vectors) ((vectors) == 2 ? 6 : 8)

VEC_INLINE vec vec_larger(vec a, vec b) { return _mm256_or_ps(_mm256_max_ps(b, a), _mm256_cmp_ps(b, b, _CMP_UNORD_Q)); }

#include "../vector/region.inc"
#endif
