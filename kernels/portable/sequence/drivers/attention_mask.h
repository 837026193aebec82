/* One query's row of an attention mask. */
#ifndef PT_DRIVERS_ATTENTION_MASK_H
#define PT_DRIVERS_ATTENTION_MASK_H

#include "attention.h"

/* The query sees no key outside [first, end). */
typedef struct pt_sight {
    const void *mask; /* its row, or NULL if that changes no score within those bounds */
    int32_t first, end;
} pt_sight;

/* NULL if there is no mask. `head` counts through all the leading dimensions. */
static inline const void *pt_mask_row(const pt_attention *a, size_t head, size_t query) {
    return a->mask ? pt_attention_row(a, &(pt_heads){.data = a->mask}, a->mask, head, query) : NULL;
}

/* What a query sees through its row. Only with `skips_hidden` does the row narrow the bounds. */
pt_sight pt_sight_through(const pt_attention *attention, const void *row, int32_t query,
                          bool skips_hidden);

static inline pt_sight pt_sight_of(const pt_attention *a, size_t head, int32_t query) {
    return pt_sight_through(a, pt_mask_row(a, head, (size_t)query), query, a->skips_hidden);
}

/* Mask that query's scores for the keys in [first, end). */
void pt_mask_scores(const pt_attention *attention, const pt_sight *sight, int32_t first,
                    int32_t end, float *scores);

#endif
