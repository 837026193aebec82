/* One query's row of an attention mask. */
#ifndef PT_DRIVERS_ATTENTION_MASK_H
#define PT_DRIVERS_ATTENTION_MASK_H

#include "attention.h"

/* The query sees no key outside [first, end). */
typedef struct pt_sight {
    const void *mask; /* its row, or NULL if that changes no score within those bounds */
    int32_t first, end;
} pt_sight;

/* What a query sees. `head` counts through all the leading dimensions. */
pt_sight pt_sight_of(const pt_attention *attention, size_t head, int32_t query);

/* Mask that query's scores for the keys in [first, end), which lie `step` apart. */
void pt_mask_scores(const pt_attention *attention, const pt_sight *sight, int32_t first,
                    int32_t end, float *scores, size_t step);

#endif
