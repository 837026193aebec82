/* The shapes of attention, for every dtype. */
#ifndef PT_DRIVERS_HEADS_H
#define PT_DRIVERS_HEADS_H

#include "checks.h"

#include <string.h>

/* Keys and values have the queries' leading sizes, but for the heads, of which they may have a
 * divisor. */
static inline void pt_expect_heads(pt_context *ctx, const pt_tensor *tensor,
                                   const pt_tensor *query) {
    pt_expect_dtype(ctx, tensor, query->dtype);
    if (!pt_expect_rank(ctx, tensor, query->rank)) return;
    for (int dim = 0; dim < query->rank - 2; dim++) {
        const int32_t size = tensor->sizes[dim];
        if (dim < query->rank - 3 || !size || query->sizes[dim] % size)
            pt_expect_size(ctx, tensor, dim, query->sizes[dim]);
    }
}

/* Check the tensors, and shape the output. The mask is bool or float32, or NULL. With no key,
 * `query` holds the scores. Returns false on a failure. */
static inline bool pt_attention_output(pt_context *ctx, const pt_tensor *query,
                                       const pt_tensor *key, const pt_tensor *value,
                                       const pt_tensor *mask, unsigned dtype, pt_tensor *out) {
    const int rank = query->rank;
    pt_expect_dtype(ctx, query, dtype);
    if (!pt_require(ctx, rank >= 2, query, "must have at least 2 dimensions")) return false;
    const int32_t keys = key ? key->sizes[rank - 2] : query->sizes[rank - 1];
    if (key) pt_expect_heads(ctx, key, query);
    if (key) pt_expect_size(ctx, key, rank - 1, query->sizes[rank - 1]);
    pt_expect_heads(ctx, value, query);
    pt_expect_size(ctx, value, rank - 2, keys);
    int32_t sizes[PT_MAX_RANK];
    memcpy(sizes, query->sizes, sizeof sizes);
    sizes[rank - 1] = keys;
    if (mask && mask->dtype != PT_BOOL) pt_expect_dtype(ctx, mask, PT_F32);
    if (mask) pt_expect_broadcasts(ctx, mask, rank, sizes);
    sizes[rank - 1] = value->sizes[rank - 1];
    return pt_output(ctx, out, dtype, rank, sizes);
}

#endif
