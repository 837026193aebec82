/* The heads that share their keys and values are a group, and its queries are taken in blocks. A
 * task runs one block. One token has too few blocks for the threads, so there a task takes a span
 * of the keys, and the spans are merged afterwards. */
#include "attention.h"

#include "../../../micro/micro.h"
#include "../../drivers/convert.h"
#include "../../drivers/tasks.h"
#include "attention_mask.h"

#include <float.h>
#include <math.h>
#include <string.h>

#define HAS_BLOCKS (PT_HAS_LARGE_CODE && PT_HAS_LARGE_STACK)

enum {
    MOST_QUERIES = HAS_BLOCKS ? PT_MAX_GEMM_WIDTH : 1, /* in a block */
    FEW_QUERIES = 8, /* these go by rows, and twice as many do if there are many keys */
    MANY_KEYS = 256,
    LEAST_TILE = PT_ATTENTION_LANES, /* keys */
    TILE_BY_ROWS = 48,
    TILE_BY_COLUMNS = 128,
    SPAN = 6 * TILE_BY_ROWS,
    SHARED_FLOATS = 1 << 18, /* of scratch, for the sights and the results of the spans */
    THREADED_WORK = 1 << 16  /* multiply-accumulates that are worth waking threads for */
};

typedef struct plan {
    const pt_attention *a;
    const pt_micro *micro;
    size_t depth, width;
    size_t group, groups; /* the heads in one, and how many there are */
    size_t queries;       /* of a group: those of its heads at one position, then at the next */
    size_t block, blocks; /* the queries in one, and how many a group has */
    size_t tile;          /* keys */
    size_t spans;
    int32_t first_key; /* of the first span */
    bool by_columns;
    const pt_sight *sights; /* for each position, or NULL if tasks find their own */
    float *scratch, *partials;
    size_t worker_floats;
} plan;

/* One block of a group's queries. */
typedef struct task {
    const plan *p;
    size_t head; /* the first of the group */
    struct {
        int32_t head, position; /* the head counts within the group */
    } queries[MOST_QUERIES];
    pt_query_block block;
    float *staged;
    pt_sight sights[MOST_QUERIES];
    int32_t clear_first, clear_end; /* the keys for which no score needs masking */
} task;

static bool has_float_rows(const pt_heads *heads) {
    const pt_tensor *data = heads->data;
    return data->dtype == PT_F32 && data->strides[data->rank - 1] <= 1; /* 0 if it is empty */
}

void *pt_attention_row(const pt_attention *a, const pt_heads *heads, const pt_tensor *tensor,
                       size_t head, size_t row) {
    const uint32_t count = (uint32_t)pt_head_count(&a->out), own = (uint32_t)pt_head_count(heads);
    ptrdiff_t offset = (ptrdiff_t)row * pt_step_from_end(tensor, pt_row_dim(heads));
    if (head >= count) {
        offset += pt_leading_offset(tensor, a->out.data, 3, head / count);
        head %= count;
    }
    if (own < count) head /= count / own;
    return pt_at(tensor, offset + (ptrdiff_t)head * pt_step_from_end(tensor, pt_head_dim(heads)));
}

/* Copy rows of one head as floats. */
static void read_rows(const plan *p, const pt_heads *heads, size_t head, size_t first, size_t count,
                      float *to) {
    const pt_tensor *data = heads->data;
    const size_t length = (size_t)pt_size_from_end(data, 0);
    if (length == 0) return;
    const ptrdiff_t step = pt_step_from_end(data, 0);
    const int rows = pt_row_dim(heads);
    const ptrdiff_t row_bytes =
        pt_step_from_end(data, rows) * (ptrdiff_t)pt_dtype_size(data->dtype);
    const int8_t *from = pt_attention_row(p->a, heads, data, head, first);
    if (!heads->scales) {
        for (ptrdiff_t row = 0; (size_t)row < count; row++, to += length)
            pt_convert(length, to, PT_F32, 1, from + row * row_bytes, data->dtype, step);
        return;
    }
    const float *scales = pt_attention_row(p->a, heads, heads->scales, head, first);
    const int8_t *zero_points = pt_attention_row(p->a, heads, heads->zero_points, head, first);
    for (ptrdiff_t row = 0; (size_t)row < count; row++, to += length) {
        const float scale = scales[row * pt_step_from_end(heads->scales, rows)];
        const int zero_point = (int)zero_points[row * pt_step_from_end(heads->zero_points, rows)];
        const int8_t *levels = from + row * row_bytes;
        for (ptrdiff_t i = 0; (size_t)i < length; i++)
            to[i] = (float)(levels[i * step] - zero_point) * scale;
    }
}

/* Up to a tile of keys or values, where they lie. There are none if they must be converted. */
static pt_key_rows rows_in_place(const task *t, const pt_heads *heads, size_t first, size_t end) {
    const pt_tensor *data = heads->data;
    const size_t length = (size_t)pt_size_from_end(data, 0);
    if (!has_float_rows(heads) || length == 0 || first >= end) return (pt_key_rows){0};
    return (pt_key_rows){.data = pt_attention_row(t->p->a, heads, data, t->head, first),
                         .step = pt_step_from_end(data, pt_row_dim(heads)),
                         .count = pt_min(end - first, t->p->tile),
                         .length = length};
}

/* The keys or the values of the task's tile. */
static pt_key_rows tile_of(const task *t, const pt_heads *heads, size_t first) {
    const pt_key_rows rows = rows_in_place(t, heads, first, first + t->block.keys);
    if (rows.data) return rows;
    read_rows(t->p, heads, t->head, first, t->block.keys, t->staged);
    return (pt_key_rows){.data = t->staged, .step = pt_size_from_end(heads->data, 0)};
}

/* Where a query's numbers lie in a matrix of the block, whose rows would have this length. */
static float *start_of(const task *t, float *matrix, size_t query, size_t length) {
    return matrix + query * (HAS_BLOCKS && t->p->by_columns ? 1 : length);
}

static size_t step_of(const plan *p) { return HAS_BLOCKS && p->by_columns ? p->block : 1; }

static size_t head_of(const task *t, size_t query) {
    return t->head + (size_t)t->queries[query].head;
}

static size_t position_of(const task *t, size_t query) {
    return (size_t)t->queries[query].position;
}

/* A block's running softmax: its sums, peaks and totals. */
static size_t softmax_floats(const plan *p) { return p->block * (p->width + 2); }

static size_t worker_floats(const plan *p) {
    const bool stages = !has_float_rows(&p->a->key) || !has_float_rows(&p->a->value);
    const size_t staged = (stages ? p->tile : 1) * pt_max(p->depth, p->width);
    const size_t count = p->block * (p->tile + p->depth) + softmax_floats(p) + staged;
    return pt_round_up(count, PT_CACHE_LINE_FLOATS);
}

static void place_softmax(const plan *p, pt_query_block *block, float *memory) {
    block->sums = memory;
    block->peaks = block->sums + p->block * p->width;
    block->totals = block->peaks + p->block;
}

/* `index` counts the groups, and then the blocks from the last, which sees the most keys. */
static void start_task(task *t, const plan *p, size_t index, unsigned worker) {
    t->p = p;
    t->head = index % p->groups * p->group;
    const size_t first = (p->blocks - 1 - index / p->groups) * p->block;
    pt_query_block *block = &t->block;
    block->count = pt_min(p->block, p->queries - first);
    int32_t head = (int32_t)(first % p->group), position = (int32_t)(first / p->group);
    for (size_t query = 0; query < block->count; query++) {
        t->queries[query].head = head;
        t->queries[query].position = position;
        head = (size_t)head + 1 < p->group ? head + 1 : 0;
        position += head == 0;
    }
    block->depth = p->depth;
    block->width = p->width;
    block->pitch = p->by_columns ? p->block : p->tile;
    block->scores = p->scratch + worker * p->worker_floats;
    block->queries = block->scores + p->block * p->tile;
    place_softmax(p, block, block->queries + p->block * p->depth);
    t->staged = block->sums + softmax_floats(p);
}

static void clear_softmax(const plan *p, const pt_query_block *block) {
    memset(block->sums, 0, softmax_floats(p) * sizeof(float));
    for (size_t query = 0; query < p->block; query++) block->peaks[query] = -FLT_MAX;
}

static void scale_row(size_t count, float *to, size_t to_step, const float *from, size_t from_step,
                      float factor) {
    for (size_t i = 0; i < count; i++) to[i * to_step] = from[i * from_step] * factor;
}

/* Whether a block of columns can move these rows all at once. */
static bool transposes(const plan *p, const pt_heads *heads) {
    return HAS_BLOCKS && p->by_columns && has_float_rows(heads) && pt_numel(heads->data) > 0;
}

/* Move between a matrix of the block and each query's row of a tensor, from element `first` on. */
static void transpose(const task *t, const pt_heads *heads, size_t first, pt_transposition job) {
    const pt_tensor *data = heads->data;
    const ptrdiff_t head_step = pt_step_from_end(data, pt_head_dim(heads));
    const ptrdiff_t row_step = pt_step_from_end(data, pt_row_dim(heads));
    float *start = (float *)pt_attention_row(t->p->a, heads, data, t->head, 0) + first;
    float *rows[MOST_QUERIES];
    for (size_t query = 0; query < t->block.count; query++)
        rows[query] =
            start + t->queries[query].head * head_step + t->queries[query].position * row_step;
    job.count = t->block.count;
    job.pitch = t->block.pitch;
    job.rows = rows;
    PT_MICRO(t->p->micro, transpose)(&job);
}

static const float *filled(float *factors, float factor) {
    for (size_t query = 0; query < MOST_QUERIES; query++) factors[query] = factor;
    return factors;
}

static void load_queries(const task *t) {
    const plan *p = t->p;
    const size_t step = step_of(p);
    const float scale = p->a->scale;
    const pt_heads *heads = &p->a->query;
    if (t->block.count % PT_ATTENTION_LANES && p->by_columns) /* spare lanes are computed too */
        memset(t->block.scores, 0, p->block * (p->tile + p->depth) * sizeof(float));
    if (transposes(p, heads)) {
        float factors[MOST_QUERIES];
        transpose(t, heads, 0,
                  (pt_transposition){.length = p->depth,
                                     .columns = t->block.queries,
                                     .factors = filled(factors, scale),
                                     .way = PT_TO_COLUMNS});
        return;
    }
    for (size_t query = 0; p->depth && query < t->block.count; query++) {
        const size_t head = head_of(t, query), position = position_of(t, query);
        const float *from = t->staged;
        if (has_float_rows(heads))
            from = pt_attention_row(p->a, heads, heads->data, head, position);
        else
            read_rows(p, heads, head, position, 1, t->staged);
        scale_row(p->depth, start_of(t, t->block.queries, query, p->depth), step, from, 1, scale);
    }
}

static pt_sight sight_of(const plan *p, size_t head, size_t position) {
    if (HAS_BLOCKS && p->sights) return p->sights[position];
    return pt_sight_of(p->a, head, (int32_t)position);
}

/* Whether a query sees what the one before it does. */
static bool sees_the_same(const task *t, size_t query) {
    const pt_attention *a = t->p->a;
    if (!HAS_BLOCKS || query == 0) return false;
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
    const pt_attention *a = t->p->a;
    const int32_t end = (int32_t)(first + t->block.keys);
    if (t->clear_first <= (int32_t)first && end <= t->clear_end) return;
    const pt_heads mask = {.data = a->mask};
    if (a->mask && pt_step_from_end(a->mask, 0) == 1 && transposes(t->p, &mask)) {
        float ones[MOST_QUERIES];
        transpose(t, &mask, first,
                  (pt_transposition){.length = t->block.keys,
                                     .columns = t->block.scores,
                                     .factors = filled(ones, 1),
                                     .way = PT_ADD_TO_COLUMNS});
        return;
    }
    for (size_t query = 0; query < t->block.count; query++)
        pt_mask_scores(a, &t->sights[query], (int32_t)first, end,
                       start_of(t, t->block.scores, query, t->p->tile), step_of(t->p));
}

static void attend_by_rows(const task *t, size_t first, size_t end) {
    const plan *p = t->p;
    const pt_key_rows keys = tile_of(t, &p->a->key, first);
    const pt_key_rows next_values = rows_in_place(t, &p->a->value, first, end);
    PT_MICRO(p->micro, score_rows)(&t->block, &keys, &next_values);
    mask_tile(t, first);
    PT_MICRO(p->micro, weigh_rows)(&t->block);
    const pt_key_rows values = tile_of(t, &p->a->value, first);
    const pt_key_rows next_keys = rows_in_place(t, &p->a->key, first + p->tile, end);
    PT_MICRO(p->micro, add_values)(&t->block, &values, &next_keys);
}

/* Both products are transposed, so that the keys and the values are the operand with free strides,
 * and neither is packed. */
static void attend_by_columns(const task *t, size_t first) {
    const plan *p = t->p;
    const pt_query_block *block = &t->block;
    const ptrdiff_t pitch = (ptrdiff_t)block->pitch;
    const pt_product shared = {
        .columns = block->count, .runs = 1, .b_step = pitch, .c_row = pitch, .alpha = 1, .beta = 1};

    const pt_key_rows keys = tile_of(t, &p->a->key, first);
    pt_product scores = shared;
    scores.rows = block->keys;
    scores.depth = p->depth;
    scores.a = keys.data;
    scores.a_row = keys.step;
    scores.a_step = 1;
    scores.b = block->queries;
    scores.c = block->scores;
    PT_MICRO(p->micro, gemm)(&scores);
    mask_tile(t, first);
    PT_MICRO(p->micro, weigh_columns)(block);

    const pt_key_rows values = tile_of(t, &p->a->value, first);
    pt_product sums = shared;
    sums.rows = p->width;
    sums.depth = block->keys;
    sums.a = values.data;
    sums.a_row = 1;
    sums.a_step = values.step;
    sums.b = block->scores;
    sums.c = block->sums;
    sums.d = block->sums;
    sums.d_row = pitch;
    sums.d_step = 1;
    PT_MICRO(p->micro, gemm)(&sums);
}

static void attend(task *t, size_t first, size_t end) {
    clear_softmax(t->p, &t->block);
    load_queries(t);
    for (; first < end; first += t->p->tile) {
        t->block.keys = pt_min(t->p->tile, end - first);
        if (HAS_BLOCKS && t->p->by_columns)
            attend_by_columns(t, first);
        else
            attend_by_rows(t, first, end);
    }
}

static void store_results(const task *t) {
    const plan *p = t->p;
    const pt_tensor *out = p->a->out.data;
    const bool is_direct = has_float_rows(&p->a->out);
    const bool may_see_nothing = p->a->is_safe || p->a->keys == 0;
    float factors[MOST_QUERIES] = {0};
    for (size_t query = 0; query < t->block.count; query++) {
        const float total = t->block.totals[query];
        factors[query] = total == 0 && may_see_nothing ? 0 : 1 / total;
    }
    if (transposes(p, &p->a->out)) {
        transpose(t, &p->a->out, 0,
                  (pt_transposition){.length = p->width,
                                     .columns = t->block.sums,
                                     .factors = factors,
                                     .way = PT_TO_ROWS});
        return;
    }
    for (size_t query = 0; query < t->block.count; query++) {
        const float *sums = start_of(t, t->block.sums, query, p->width);
        void *to =
            pt_attention_row(p->a, &p->a->out, out, head_of(t, query), position_of(t, query));
        scale_row(p->width, is_direct ? to : t->staged, 1, sums, step_of(p), factors[query]);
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
    place_softmax(p, &t.block, p->partials + index * softmax_floats(p));
    const pt_sight any = find_sights(&t);
    const size_t first = (size_t)p->first_key + index / p->groups * SPAN;
    attend(&t, pt_max(first, (size_t)any.first), pt_min(first + SPAN, (size_t)any.end));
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
            place_softmax(p, &span, p->partials + index * softmax_floats(p));
            merge_span(&t.block, &span);
        }
        store_results(&t);
    }
}

/* One query at a time. */
static plan least_plan(const pt_attention *a) {
    plan p = {.a = a, .block = 1, .tile = LEAST_TILE, .spans = 1};
    p.depth = (size_t)pt_size_from_end(a->query.data, 0);
    p.width = (size_t)pt_size_from_end(a->value.data, 0);
    p.worker_floats = worker_floats(&p);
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

/* The keys that the first group sees, which tell how much work there is. */
static pt_sight first_sight(const plan *p) {
    const size_t last = (size_t)pt_row_count(&p->a->out) - 1;
    return (pt_sight){NULL, sight_of(p, 0, 0).first, sight_of(p, 0, last).end};
}

/* Cut the keys that any query sees into spans, if their partial results have room. */
static void plan_spans(plan *p, size_t room) {
    int32_t first = INT32_MAX, end = 0;
    for (size_t group = 0; group < p->groups; group++) {
        task t;
        start_task(&t, p, group, 0);
        const pt_sight any = find_sights(&t);
        first = pt_min_i32(first, any.first);
        if (any.end > end) end = any.end;
    }
    const size_t spans = pt_divide_up((size_t)(end - first), SPAN);
    if (spans < 2 || spans > room / softmax_floats(p) / p->groups) return;
    p->first_key = first;
    p->spans = spans;
}

/* A mask that all heads share is read once, if what it says has room. Returns the floats that this
 * takes from the start of the memory. */
static size_t share_sights(plan *p, void *memory, size_t room) {
    const pt_tensor *mask = p->a->mask;
    const size_t positions = (size_t)pt_row_count(&p->a->out);
    if (!mask || positions > room * sizeof(float) / sizeof(pt_sight)) return 0;
    for (int back = 2; back < mask->rank; back++)
        if (pt_size_from_end(mask, back) > 1) return 0;
    pt_sight *sights = memory;
    for (size_t at = 0; at < positions; at++) sights[at] = pt_sight_of(p->a, 0, (int32_t)at);
    p->sights = sights;
    return pt_round_up(positions * sizeof(pt_sight) / sizeof(float), PT_CACHE_LINE_FLOATS);
}

/* Grow the blocks into the spare scratch, whatever the number of threads. Returns how many workers
 * have room. */
static size_t use_spare_scratch(const pt_context *ctx, plan *p) {
    const pt_workspace spare = pt_aligned_spare(ctx);
    size_t floats = spare.bytes / sizeof(float);
    plan best = *p;
    best.by_columns = p->queries > (p->a->keys < MANY_KEYS ? FEW_QUERIES : 2 * FEW_QUERIES);
    const size_t columns =
        pt_min(PT_MICRO(p->micro, gemm_width)(), pt_round_up(p->queries, PT_ATTENTION_LANES));
    best.block = best.by_columns ? columns : p->queries;
    best.blocks = pt_divide_up(p->queries, best.block);
    best.tile = best.by_columns ? TILE_BY_COLUMNS : TILE_BY_ROWS;
    best.scratch = spare.data;
    best.worker_floats = worker_floats(&best);
    if (best.worker_floats > floats) return 1;

    if (floats - best.worker_floats >= SHARED_FLOATS) {
        const size_t used = share_sights(&best, spare.data, SHARED_FLOATS);
        best.partials = best.scratch + used;
        best.scratch += SHARED_FLOATS;
        floats -= SHARED_FLOATS;
        if (!best.by_columns) plan_spans(&best, SHARED_FLOATS - used);
    }
    *p = best;
    return floats / best.worker_floats;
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

    bool is_threaded = false;
    if (HAS_BLOCKS && use_spare_scratch(ctx, &p) >= pt_workers(ctx) && pt_workers(ctx) > 1) {
        const pt_sight seen = first_sight(&p);
        is_threaded = (int64_t)pt_numel(a->out.data) * (seen.end - seen.first) >= THREADED_WORK;
    }
    if (HAS_BLOCKS && p.spans > 1) {
        pt_run_tasks(ctx, is_threaded, p.groups * p.spans, run_span, &p);
        merge_spans(&p);
    } else {
        pt_run_tasks(ctx, is_threaded, p.groups * p.blocks, run_block, &p);
    }
}
