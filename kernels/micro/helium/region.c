/* Channels-last float32 layers on Helium. */
#include "../micro.h"

#ifdef PT_HAS_HELIUM
#include "vector.h"

/* clang-format off */
#define DENSE_TILES(X, work) \
    X(work, 2, 3) X(work, 2, 1)
#define CHANNELWISE_TILES(X, work) \
    X(work, 2, 2) X(work, 2, 1) \
    X(work, 0, 1)
#define POOLING_TILES(X, work) \
    X(work, 2, 1) \
    X(work, 0, 1)
/* clang-format on */

VEC_INLINE vec vec_larger(vec a, vec b) { return vpselq_f32(b, vec_at_least(a, b), vcmpneq_f32(b, b)); }

#include "../vector/region.inc"
#include "../vector/winograd.inc"
#endif
