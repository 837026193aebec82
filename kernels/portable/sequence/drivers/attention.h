/* The attention driver: out = softmax(scale * query * transpose(key) + mask) * value, for each
 * head.
 *
 * It takes tensors in any dim order. It reads keys and values once for all the query heads that
 * share them, and only those that some query sees. It holds the scores of one tile at a time.
 */
#ifndef PT_DRIVERS_ATTENTION_H
#define PT_DRIVERS_ATTENTION_H

#include "../../drivers/rows.h"
#include "../../drivers/views.h"

/* [..., heads, rows, depth] or, with `has_rows_first`, [..., rows, heads, depth]. It has floats, or
 * int8 levels with a scale and a zero point for each row, in tensors whose depth is 1. */
typedef struct pt_heads {
    const pt_tensor *data, *scales, *zero_points;
    bool has_rows_first;
} pt_heads;

/* The dimensions, counted from the last. */
static inline int pt_row_dim(const pt_heads *heads) { return heads->has_rows_first ? 2 : 1; }
static inline int pt_head_dim(const pt_heads *heads) { return heads->has_rows_first ? 1 : 2; }

static inline int32_t pt_row_count(const pt_heads *heads) {
    return pt_size_from_end(heads->data, pt_row_dim(heads));
}

static inline int32_t pt_head_count(const pt_heads *heads) {
    return pt_size_from_end(heads->data, pt_head_dim(heads));
}

typedef struct pt_attention {
    pt_heads query, key, value, out;
    int32_t keys;          /* how many rows of `key` and `value` are in use */
    const pt_tensor *mask; /* NULL, float32 to add, or bool for where a score becomes `fill` */
    float scale, fill;
    bool is_safe; /* a query that sees no key gives 0 in place of NaN */
    /* The keys that the mask hides before and after all that a query sees need not be read. A NaN
     * among them may then go unnoticed. */
    bool skips_hidden;
    bool is_causal; /* query i sees the keys up to start + i; there is then no mask */
    int32_t start;
} pt_attention;

/* A row in one of the tensors of `heads`. `head` counts the output's heads through the batch. */
void *pt_attention_row(const pt_attention *attention, const pt_heads *heads,
                       const pt_tensor *tensor, size_t head, size_t row);

/* The scale goes into the queries, so it must not make them overflow. */
static inline void pt_expect_scale(pt_context *ctx, const void *culprit, float scale) {
    pt_require(ctx, scale > -1e30f && scale < 1e30f, culprit, "must be below 1e30 in size");
}

/* Prepare: take the least scratch. The caller has checked that the shapes fit together. */
float *pt_attention_scratch(pt_context *ctx, const pt_attention *attention);

/* Only run. The result does not depend on the number of threads. */
void pt_attention_run(pt_context *ctx, const pt_attention *attention, float *scratch);

#endif
