/* Planning an attention: which of the two methods runs it, and in what blocks. */
#include "attention_plan.h"

typedef pt_attention_plan plan;

enum {
    FEW_QUERIES = 8, /* these are streamed, and PT_MOST_STREAMED are if there are many keys */
    MANY_KEYS = 256,
    PACKED_TILE = 320,       /* at most, so that a strip's scores stay in the first cache */
    PACKED_BLOCK = 384,      /* queries, which pay for packing each tile again */
    SHARED_FLOATS = 1 << 18, /* of scratch, for the sights and the results of the spans */
    THREADED_WORK = 1 << 16  /* multiply-accumulates that are worth waking threads for */
};

/* One query at a time. */
static plan least_plan(const pt_attention *a) {
    plan p = {.a = a, .block = 1, .tile = PT_LEAST_TILE, .spans = 1};
    p.depth = (size_t)pt_size_from_end(a->query.data, 0);
    p.width = (size_t)pt_size_from_end(a->value.data, 0);
    p.worker_floats = pt_streamed_floats(&p);
    return p;
}

/* The most neighbouring heads that have both their keys and their values in common. */
static size_t group_of(const pt_attention *a) {
    const int32_t heads = pt_head_count(&a->out);
    const int32_t per_key = heads / pt_head_count(&a->key);
    const int32_t per_value = heads / pt_head_count(&a->value);
    int32_t group = per_key;
    while (per_key % group || per_value % group) group--;
    return (size_t)group;
}

static pt_sight sight_of(const plan *p, size_t head, size_t position) {
    return p->sights ? p->sights[position] : pt_sight_of(p->a, head, (int32_t)position);
}

/* The keys that the first head sees tell how much work there is. */
static bool is_worth_threads(const plan *p) {
    const int32_t keys = sight_of(p, 0, p->queries / p->group - 1).end - sight_of(p, 0, 0).first;
    return (int64_t)pt_numel(p->a->out.data) * keys >= THREADED_WORK;
}

/* Cut the keys that any query sees into spans, if their partial results have room. */
static void plan_spans(plan *p, size_t room) {
    const size_t heads = p->a->mask && !p->sights ? p->groups * p->group : 1;
    int32_t first = INT32_MAX, end = 0;
    for (size_t head = 0; head < heads; head++) {
        for (size_t position = 0; position < p->queries / p->group; position++) {
            const pt_sight sight = sight_of(p, head, position);
            first = pt_min_i32(first, sight.first);
            if (sight.end > end) end = sight.end;
        }
    }
    const size_t spans = pt_divide_up((size_t)(end - first), PT_SPAN);
    if (spans < 2 || spans > room / pt_softmax_floats(p) / p->groups) return;
    p->first_key = first;
    p->spans = spans;
}

/* A mask that all heads share is read once, if what it says has room. Returns the floats that this
 * takes from the start of the memory. */
static size_t share_sights(plan *p, bool skips_hidden, void *memory, size_t room) {
    const pt_tensor *mask = p->a->mask;
    const size_t positions = (size_t)pt_row_count(&p->a->out);
    if (!mask || positions > room * sizeof(float) / sizeof(pt_sight)) return 0;
    for (int back = 2; back < mask->rank; back++)
        if (pt_size_from_end(mask, back) > 1) return 0;
    pt_sight *sights = memory;
    for (size_t at = 0; at < positions; at++)
        sights[at] = pt_sight_through(p->a, pt_mask_row(p->a, 0, at), (int32_t)at, skips_hidden);
    p->sights = sights;
    return pt_round_up(positions * sizeof(pt_sight) / sizeof(float), PT_CACHE_LINE_FLOATS);
}

static bool has_many_queries(const plan *p) {
    const size_t few = p->a->keys < MANY_KEYS ? FEW_QUERIES : PT_MOST_STREAMED;
    return p->queries > few && p->depth > 0 && p->a->keys > 0;
}

/* Even blocks of whole positions: so many, or a few less. */
static void cut_into_blocks(plan *p, size_t blocks) {
    p->block = pt_divide_up(p->queries / p->group, blocks) * p->group;
    p->blocks = pt_divide_up(p->queries, p->block);
}

/* Returns whether one worker has room. */
static bool plan_packed(plan *p, size_t floats) {
    const size_t keys = (size_t)p->a->keys;
    p->tile = pt_round_up(pt_divide_up(keys, pt_divide_up(keys, PACKED_TILE)), PT_ATTENTION_LANES);
    cut_into_blocks(p, pt_divide_up(p->queries, PACKED_BLOCK));
    p->worker_floats = pt_packed_floats(p);
    return p->worker_floats <= floats;
}

static void plan_streamed(plan *p) {
    p->tile = PT_STREAMED_TILE;
    p->block = pt_min(p->queries, PT_MOST_STREAMED);
    p->blocks = pt_divide_up(p->queries, p->block);
    p->worker_floats = pt_streamed_floats(p);
}

/* Give the workers as many tasks each. A packed query's result does not depend on its block. */
static void even_out(plan *p, size_t workers) {
    size_t blocks = p->blocks;
    while (p->groups * blocks % workers && p->groups * blocks < 4 * workers) blocks++;
    cut_into_blocks(p, blocks);
}

/* Run larger blocks in the spare scratch. Returns false if not even one has room. */
static bool run_in_blocks(const pt_context *ctx, plan p) {
    const pt_workspace spare = pt_aligned_spare(ctx);
    size_t floats = spare.bytes / sizeof(float);
    const bool is_packed = has_many_queries(&p) && plan_packed(&p, floats);
    if (!is_packed) plan_streamed(&p);
    if (p.worker_floats > floats) return false;

    p.scratch = spare.data;
    if (floats - p.worker_floats >= SHARED_FLOATS) {
        const bool skips_hidden =
            is_packed || p.a->skips_hidden; /* a packed task checks if it may */
        const size_t used = share_sights(&p, skips_hidden, spare.data, SHARED_FLOATS);
        p.partials = p.scratch + used;
        p.scratch += SHARED_FLOATS;
        floats -= SHARED_FLOATS;
        if (!is_packed && p.blocks == 1) plan_spans(&p, SHARED_FLOATS - used);
    }
    const size_t workers = pt_workers(ctx);
    const bool is_threaded =
        workers > 1 && floats / p.worker_floats >= workers && is_worth_threads(&p);
    if (is_packed && is_threaded) even_out(&p, workers);
    if (is_packed)
        pt_attend_packed(ctx, is_threaded, &p);
    else
        pt_attend_streamed(ctx, is_threaded, &p);
    return true;
}

float *pt_attention_scratch(pt_context *ctx, const pt_attention *a) {
    const int32_t most = INT32_MAX / (int32_t)sizeof(float) / (2 * PT_ATTENTION_LANES);
    pt_require(ctx,
               pt_size_from_end(a->query.data, 0) < most && pt_size_from_end(a->out.data, 0) < most,
               a->out.data, "has too long rows");
    return pt_scratch(ctx, pt_failed(ctx) ? 0 : least_plan(a).worker_floats, sizeof(float));
}

void pt_attention_run(pt_context *ctx, const pt_attention *a, float *scratch) {
    if (!pt_numel(a->out.data)) return;
    plan p = least_plan(a);
    const size_t positions = (size_t)pt_row_count(&a->out);
    p.micro = pt_micro_for(ctx);
    p.scratch = scratch;
    p.group = group_of(a);
    p.queries = p.blocks = p.group * positions;
    p.groups = pt_numel(a->out.data) / p.width / p.queries;
    if (!PT_HAS_QUERY_BLOCKS || !run_in_blocks(ctx, p)) pt_attend_streamed(ctx, false, &p);
}
