/* Channels-last float32 layers in plain C. */
#include "../micro.h"
#include "vector.h"

/* clang-format off */
#define DENSE_TILES(X, work) \
    X(work, 4, 4) X(work, 4, 1) \
    X(work, 1, 4) X(work, 1, 1)
#define CHANNELWISE_TILES(X, work) \
    X(work, 4, 4) X(work, 4, 1) \
    X(work, 1, 1)
#define POOLING_TILES(X, work) \
    X(work, 4, 1) \
    X(work, 1, 1)
/* clang-format on */

VEC_INLINE vec vec_larger(vec a, vec b) { return b > a || b != b ? b : a; }

#include "../vector/region.inc"
#include "../vector/winograd.inc"
