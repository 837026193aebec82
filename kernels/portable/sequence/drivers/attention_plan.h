/* How the work of an attention is cut into tasks. attention.c plans, and one of two files runs the
 * tasks: attention_streamed.c for a few queries, and attention_packed.c for many. */
#ifndef PT_DRIVERS_ATTENTION_PLAN_H
#define PT_DRIVERS_ATTENTION_PLAN_H

#include "../../../micro/micro.h"
#include "../../drivers/tasks.h"
#include "attention_mask.h"

/* Without this, a task has one query. */
#define PT_HAS_QUERY_BLOCKS (PT_HAS_LARGE_CODE && PT_HAS_LARGE_STACK)

enum {
    PT_MOST_STREAMED = PT_HAS_QUERY_BLOCKS ? 16 : 1, /* queries in a block */
    PT_LEAST_TILE = PT_ATTENTION_LANES,              /* keys */
    PT_STREAMED_TILE = 48,                           /* keys */
    PT_SPAN = 6 * PT_STREAMED_TILE
};

/* The heads that share their keys and values are a group. Its queries are those of its heads at one
 * position, then at the next. A task takes a block of them through the keys, a tile at a time. */
typedef struct pt_attention_plan {
    const pt_attention *a;
    const pt_micro *micro;
    size_t depth, width;  /* of a key, and of a value */
    size_t group, groups; /* the heads in one, and how many there are */
    size_t queries;       /* of a group */
    size_t block, blocks; /* the queries in one, and how many a group has */
    size_t tile;          /* keys */
    size_t spans;         /* above 1, a task takes only PT_SPAN keys, and leaves a partial result */
    int32_t first_key;    /* of the first span */
    const pt_sight *sights; /* for each position, or NULL if tasks find their own */
    float *scratch, *partials;
    size_t worker_floats;
} pt_attention_plan;

static inline bool pt_has_float_rows(const pt_heads *heads) {
    const pt_tensor *data = heads->data;
    return data->dtype == PT_F32 && data->strides[data->rank - 1] <= 1; /* 0 if it is empty */
}

/* Copy rows of one head as floats, which then follow each other. */
void pt_read_head(const pt_attention *attention, const pt_heads *heads, size_t head, size_t first,
                  size_t count, float *to);

/* What turns a query's sums into its result. */
static inline float pt_softmax_factor(const pt_attention *attention, float total) {
    return total == 0 && (attention->is_safe || attention->keys == 0) ? 0 : 1 / total;
}

/* Without blocks these are constants, which saves code. */
static inline size_t pt_block_queries(const pt_attention_plan *p) {
    return PT_HAS_QUERY_BLOCKS ? p->block : 1;
}

static inline size_t pt_tile_keys(const pt_attention_plan *p) {
    return PT_HAS_QUERY_BLOCKS ? p->tile : PT_LEAST_TILE;
}

/* A block's running softmax: its sums, peaks and totals. */
static inline size_t pt_softmax_floats(const pt_attention_plan *p) {
    return pt_block_queries(p) * (p->width + 2);
}

/* The scratch of one worker. */
size_t pt_streamed_floats(const pt_attention_plan *plan);
size_t pt_packed_floats(const pt_attention_plan *plan);

void pt_attend_streamed(const pt_context *ctx, bool is_threaded, pt_attention_plan *plan);

/* A block has whole positions. */
void pt_attend_packed(const pt_context *ctx, bool is_threaded, pt_attention_plan *plan);

#endif
