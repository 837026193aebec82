/* Attention for a few queries, as for one token. The keys and values are read once, where they lie.
 * One token has too few blocks for the threads, so a task may take only a span of the keys. The
 * spans are merged afterwards. */
#include "../../drivers/convert.h"
#include "attention_plan.h"

#include <float.h>
#include <math.h>
#include <string.h>

typedef pt_attention_plan plan;

/* One block of a group's queries. */
typedef struct task {
    const plan *p;
    size_t head; /* the first of the group */
    struct {
        int32_t head, position; /* the head counts within the group */
    } queries[PT_MOST_STREAMED];
    pt_query_block block;
    float *staged;
    pt_sight sights[PT_MOST_STREAMED];
    int32_t clear_first, clear_end; /* the keys for which no score needs masking */
} task;

/* Up to a tile of keys or values, where they lie. There are none if they must be converted. */
static pt_key_rows rows_in_place(const task *t, const pt_heads *heads, size_t first, size_t end) {
    const pt_tensor *data = heads->data;
    const size_t length = (size_t)pt_size_from_end(data, 0);
    if (!pt_has_float_rows(heads) || length == 0 || first >= end) return (pt_key_rows){0};
    return (pt_key_rows){.data = pt_attention_row(t->p->a, heads, data, t->head, first),
                         .step = pt_step_from_end(data, pt_row_dim(heads)),
                         .count = pt_min(end - first, pt_tile_keys(t->p)),
                         .length = length};
}

/* The keys or the values of the task's tile. */
static pt_key_rows tile_of(const task *t, const pt_heads *heads, size_t first) {
    const pt_key_rows rows = rows_in_place(t, heads, first, first + t->block.keys);
    if (rows.data) return rows;
    pt_read_head(t->p->a, heads, t->head, first, t->block.keys, t->staged);
    return (pt_key_rows){.data = t->staged, .step = pt_size_from_end(heads->data, 0)};
}

static size_t head_of(const task *t, size_t query) {
    return t->head + (size_t)t->queries[query].head;
}

static size_t position_of(const task *t, size_t query) {
    return (size_t)t->queries[query].position;
}

size_t pt_streamed_floats(const plan *p) {
    const bool stages = !pt_has_float_rows(&p->a->key) || !pt_has_float_rows(&p->a->value);
    const size_t staged = (stages ? pt_tile_keys(p) : 1) * pt_max(p->depth, p->width);
    const size_t count =
        pt_block_queries(p) * (pt_tile_keys(p) + p->depth) + pt_softmax_floats(p) + staged;
    return pt_round_up(count, PT_CACHE_LINE_FLOATS);
}

static void place_softmax(const plan *p, pt_query_block *block, float *memory) {
    block->sums = memory;
    block->peaks = block->sums + pt_block_queries(p) * p->width;
    block->totals = block->peaks + pt_block_queries(p);
}

/* `index` counts the groups, and then the blocks from the last, which sees the most keys. */
static void start_task(task *t, const plan *p, size_t index, unsigned worker) {
    t->p = p;
    t->head = index % p->groups * p->group;
    const size_t first = (p->blocks - 1 - index / p->groups) * pt_block_queries(p);
    pt_query_block *block = &t->block;
    block->count = pt_min(pt_block_queries(p), p->queries - first);
    int32_t head = (int32_t)(first % p->group), position = (int32_t)(first / p->group);
    for (size_t query = 0; query < block->count; query++) {
        t->queries[query].head = head;
        t->queries[query].position = position;
        head = (size_t)head + 1 < p->group ? head + 1 : 0;
        position += head == 0;
    }
    block->depth = p->depth;
    block->width = p->width;
    block->pitch = pt_tile_keys(p);
    block->scores = p->scratch + worker * p->worker_floats;
    block->queries = block->scores + pt_block_queries(p) * pt_tile_keys(p);
    place_softmax(p, block, block->queries + pt_block_queries(p) * p->depth);
    t->staged = block->sums + pt_softmax_floats(p);
}

static void clear_softmax(const plan *p, const pt_query_block *block) {
    memset(block->sums, 0, pt_softmax_floats(p) * sizeof(float));
    for (size_t query = 0; query < pt_block_queries(p); query++) block->peaks[query] = -FLT_MAX;
}

static void scale_row(size_t count, float *to, const float *from, float factor) {
    for (size_t i = 0; i < count; i++) to[i] = from[i] * factor;
}

static void load_queries(const task *t) {
    const plan *p = t->p;
    const pt_heads *heads = &p->a->query;
    for (size_t query = 0; p->depth && query < t->block.count; query++) {
        const size_t head = head_of(t, query), position = position_of(t, query);
        const float *from = t->staged;
        if (pt_has_float_rows(heads))
            from = pt_attention_row(p->a, heads, heads->data, head, position);
        else
            pt_read_head(p->a, heads, head, position, 1, t->staged);
        scale_row(p->depth, t->block.queries + query * p->depth, from, p->a->scale);
    }
}

static pt_sight sight_of(const plan *p, size_t head, size_t position) {
    if (PT_HAS_QUERY_BLOCKS && p->sights) return p->sights[position];
    return pt_sight_of(p->a, head, (int32_t)position);
}

/* Whether a query sees what the one before it does. */
static bool sees_the_same(const task *t, size_t query) {
    const pt_attention *a = t->p->a;
    if (!PT_HAS_QUERY_BLOCKS || query == 0) return false;
    const bool heads_differ = a->mask && pt_size_from_end(a->mask, 2) > 1;
    const bool positions_differ = a->is_causal || (a->mask && pt_size_from_end(a->mask, 1) > 1);
    return !(heads_differ && t->p->group > 1) && !(positions_differ && t->queries[query].head == 0);
}

/* Find what each query sees. Returns the keys that any of them does. */
static pt_sight find_sights(task *t) {
    pt_sight any = {NULL, INT32_MAX, 0};
    t->clear_first = 0;
    t->clear_end = INT32_MAX;
    for (size_t query = 0; query < t->block.count; query++) {
        if (sees_the_same(t, query)) {
            t->sights[query] = t->sights[query - 1];
            continue;
        }
        const pt_sight sight = sight_of(t->p, head_of(t, query), position_of(t, query));
        t->sights[query] = sight;
        any.first = pt_min_i32(any.first, sight.first);
        if (sight.end > any.end) any.end = sight.end;
        if (sight.first > t->clear_first) t->clear_first = sight.first;
        t->clear_end = sight.mask ? 0 : pt_min_i32(t->clear_end, sight.end);
    }
    return any;
}

static void mask_tile(const task *t, size_t first) {
    const int32_t end = (int32_t)(first + t->block.keys);
    if (t->clear_first <= (int32_t)first && end <= t->clear_end) return;
    for (size_t query = 0; query < t->block.count; query++)
        pt_mask_scores(t->p->a, &t->sights[query], (int32_t)first, end,
                       t->block.scores + query * pt_tile_keys(t->p));
}

static pt_key_rows rows_to_fetch(const task *t, const pt_heads *heads, size_t first, size_t end) {
    return PT_HAS_CACHES ? rows_in_place(t, heads, first, end) : (pt_key_rows){0};
}

static void attend_to_tile(const task *t, size_t first, size_t end) {
    const plan *p = t->p;
    const pt_key_rows keys = tile_of(t, &p->a->key, first);
    const pt_key_rows next_values = rows_to_fetch(t, &p->a->value, first, end);
    PT_MICRO(p->micro, score_rows)(&t->block, &keys, &next_values);
    mask_tile(t, first);
    PT_MICRO(p->micro, weigh_rows)(&t->block);
    const pt_key_rows values = tile_of(t, &p->a->value, first);
    const pt_key_rows next_keys = rows_to_fetch(t, &p->a->key, first + pt_tile_keys(p), end);
    PT_MICRO(p->micro, add_values)(&t->block, &values, &next_keys);
}

static void attend(task *t, size_t first, size_t end) {
    clear_softmax(t->p, &t->block);
    load_queries(t);
    for (; first < end; first += pt_tile_keys(t->p)) {
        t->block.keys = pt_min(pt_tile_keys(t->p), end - first);
        attend_to_tile(t, first, end);
    }
}

static void store_results(const task *t) {
    const plan *p = t->p;
    const pt_tensor *out = p->a->out.data;
    const bool is_direct = pt_has_float_rows(&p->a->out);
    for (size_t query = 0; query < t->block.count; query++) {
        void *to =
            pt_attention_row(p->a, &p->a->out, out, head_of(t, query), position_of(t, query));
        scale_row(p->width, is_direct ? to : t->staged, t->block.sums + query * p->width,
                  pt_softmax_factor(p->a, t->block.totals[query]));
        if (!is_direct)
            pt_convert(p->width, to, out->dtype, pt_step_from_end(out, 0), t->staged, PT_F32, 1);
    }
}

static void run_block(void *data, size_t index, unsigned worker) {
    task t;
    start_task(&t, data, index, worker);
    const pt_sight any = find_sights(&t);
    attend(&t, (size_t)any.first, (size_t)any.end);
    store_results(&t);
}

/* `index` counts the groups, and then the spans, since the heads of a token often lie together. */
static void run_span(void *data, size_t index, unsigned worker) {
    const plan *p = data;
    task t;
    start_task(&t, p, index % p->groups, worker);
    place_softmax(p, &t.block, p->partials + index * pt_softmax_floats(p));
    const pt_sight any = find_sights(&t);
    const size_t first = (size_t)p->first_key + index / p->groups * PT_SPAN;
    attend(&t, pt_max(first, (size_t)any.first), pt_min(first + PT_SPAN, (size_t)any.end));
}

static void merge_span(const pt_query_block *whole, const pt_query_block *span) {
    for (size_t query = 0; query < whole->count; query++) {
        const float peak = fmaxf(whole->peaks[query], span->peaks[query]);
        const float kept = expf(whole->peaks[query] - peak),
                    added = expf(span->peaks[query] - peak);
        whole->peaks[query] = peak;
        whole->totals[query] = whole->totals[query] * kept + span->totals[query] * added;
        for (size_t at = query * whole->width; at < (query + 1) * whole->width; at++)
            whole->sums[at] = whole->sums[at] * kept + span->sums[at] * added;
    }
}

static void merge_spans(const plan *p) {
    for (size_t group = 0; group < p->groups; group++) {
        task t;
        start_task(&t, p, group, 0);
        clear_softmax(p, &t.block);
        for (size_t index = group; index < p->spans * p->groups; index += p->groups) {
            pt_query_block span;
            place_softmax(p, &span, p->partials + index * pt_softmax_floats(p));
            merge_span(&t.block, &span);
        }
        store_results(&t);
    }
}

void pt_attend_streamed(const pt_context *ctx, bool is_threaded, plan *p) {
    if (PT_HAS_QUERY_BLOCKS && p->spans > 1) {
        pt_run_tasks(ctx, is_threaded, p->groups * p->spans, run_span, p);
        merge_spans(p);
    } else {
        pt_run_tasks(ctx, is_threaded, p->groups * p->blocks, run_block, p);
    }
}
