/* Put new keys and values into their caches, and attend to those. Nothing is written until every
 * check has passed. Unless the entries are to be kept, the rows that they replaced are put back. */
#include "../drivers/checks.h"
#include "../drivers/convert.h"
#include "../drivers/indices.h"
#include "drivers/attention.h"

/* The items of `dims`. Each is the dimension, 1 or 2, that has the positions; the other has the
 * heads. */
enum { OF_QUERY, OF_KEY, OF_VALUE, OF_CACHES, OF_OUT, DIMS };
enum { RANK = 4 };

/* The rows of a tensor, wherever it has its heads. */
typedef struct rows {
    char *data;
    ptrdiff_t batch, head, position, element; /* steps, in elements */
} rows;

static pt_heads heads_of(const pt_cached_attention_args *a, const pt_tensor *tensor, int which) {
    return (pt_heads){.data = tensor, .has_rows_first = a->dims.items[which] == 1};
}

static rows rows_of(const pt_heads *heads) {
    const pt_tensor *x = heads->data;
    return (rows){x->data, x->strides[0], pt_step_from_end(x, pt_head_dim(heads)),
                  pt_step_from_end(x, pt_row_dim(heads)), x->strides[RANK - 1]};
}

static void set_sizes(int32_t *sizes, const pt_heads *like, int32_t batch, int32_t heads,
                      int32_t positions, int32_t depth) {
    sizes[0] = batch;
    sizes[RANK - 1 - pt_head_dim(like)] = heads;
    sizes[RANK - 1 - pt_row_dim(like)] = positions;
    sizes[RANK - 1] = depth;
}

/* Check the query, the caches and the mask, and shape the output. */
static bool prepare_attention(pt_context *ctx, const pt_attention *s, pt_tensor *out) {
    const pt_tensor *query = s->query.data, *keys = s->key.data, *values = s->value.data;
    pt_expect_tensor(ctx, query, PT_F32, RANK, NULL);
    pt_expect_kind(ctx, keys, PT_HALVES | PT_SET(PT_F32));
    pt_expect_rank(ctx, keys, RANK);
    pt_expect_tensor(ctx, values, keys->dtype, RANK, NULL);
    if (pt_failed(ctx)) return false;
    const int32_t batch = query->sizes[0], heads = pt_head_count(&s->query);
    const int32_t shared = pt_head_count(&s->key), queries = pt_row_count(&s->query);
    int32_t sizes[RANK];
    pt_require(ctx, shared > 0 && heads % shared == 0, keys,
               "must have a divisor of the heads of query");
    set_sizes(sizes, &s->key, batch, shared, s->keys, query->sizes[RANK - 1]);
    pt_expect_shape(ctx, keys, RANK, sizes);
    sizes[RANK - 1] = values->sizes[RANK - 1];
    pt_expect_shape(ctx, values, RANK, sizes);
    if (s->mask && s->mask->dtype != PT_BOOL) pt_expect_dtype(ctx, s->mask, PT_F32);
    if (s->mask)
        pt_expect_broadcasts(ctx, s->mask, RANK, (int32_t[]){batch, heads, queries, s->keys});
    set_sizes(sizes, &s->out, batch, heads, queries, values->sizes[RANK - 1]);
    return pt_output(ctx, out, PT_F32, RANK, sizes);
}

/* The entries for one cache, and the rows that they replace. */
typedef struct update {
    pt_heads cache, entries;
    rows replaced;
} update;

/* There is an entry for each position, or one for all. */
static void prepare_update(pt_context *ctx, const pt_cached_attention_args *a, update *u) {
    const pt_tensor *cache = u->cache.data;
    const int32_t heads = pt_head_count(&u->cache), depth = cache->sizes[RANK - 1];
    const int32_t count = a->positions->sizes[0];
    int32_t sizes[RANK];
    set_sizes(sizes, &u->entries, cache->sizes[0], heads,
              pt_row_count(&u->entries) == 1 ? 1 : count, depth);
    if (!pt_expect_tensor(ctx, u->entries.data, cache->dtype, RANK, sizes) || a->keep) return;
    const size_t elements = pt_numel(cache) ? pt_numel(cache) / (size_t)pt_row_count(&u->cache) : 0;
    u->replaced =
        (rows){.data = pt_scratch(ctx, (size_t)count, elements * pt_dtype_size(cache->dtype)),
               .batch = elements ? (ptrdiff_t)heads * depth : 0,
               .head = depth,
               .position = (ptrdiff_t)elements,
               .element = 1};
}

static ptrdiff_t offset_of(const rows *x, ptrdiff_t batch, ptrdiff_t head, ptrdiff_t position) {
    return batch * x->batch + head * x->head + position * x->position;
}

/* Copy between the cache's rows at the positions, and rows that follow each other. */
static void copy_rows(const pt_heads *cache, const pt_tensor *positions, rows other,
                      bool to_cache) {
    if (!pt_numel(cache->data)) return;
    const rows slots = rows_of(cache);
    const unsigned dtype = cache->data->dtype;
    const ptrdiff_t size = (ptrdiff_t)pt_dtype_size(dtype);
    const size_t depth = (size_t)cache->data->sizes[RANK - 1];
    for (int32_t i = 0; i < positions->sizes[0]; i++) {
        const int64_t given = pt_index_at(positions->data, PT_I64, i);
        const int32_t position = pt_wrap_index(given, pt_row_count(cache));
        for (int32_t batch = 0; batch < cache->data->sizes[0]; batch++)
            for (int32_t head = 0; head < pt_head_count(cache); head++) {
                char *slot = slots.data + offset_of(&slots, batch, head, position) * size;
                char *row = other.data + offset_of(&other, batch, head, i) * size;
                if (to_cache)
                    pt_convert(depth, slot, dtype, slots.element, row, dtype, other.element);
                else
                    pt_convert(depth, row, dtype, other.element, slot, dtype, slots.element);
            }
    }
}

static bool expect_options(pt_context *ctx, const pt_cached_attention_args *a) {
    bool fits = a->dims.count == DIMS;
    for (size_t i = 0; i < a->dims.count; i++)
        fits &= a->dims.items[i] == 1 || a->dims.items[i] == 2;
    pt_require(ctx, fits, &a->dims, "must have 5 items, each 1 or 2");
    pt_require(ctx, !a->key == !a->positions && !a->value == !a->positions, &a->positions,
               "must be given with key and value, or all three left out");
    return pt_expect_tensor(ctx, a->positions, PT_I64, 1, NULL) && !pt_failed(ctx);
}

void pt_op_cached_attention(pt_context *ctx, const pt_cached_attention_args *a) {
    if (!expect_options(ctx, a)) return;
    pt_attention s = {.query = heads_of(a, a->query, OF_QUERY),
                      .key = heads_of(a, a->key_cache, OF_CACHES),
                      .value = heads_of(a, a->value_cache, OF_CACHES),
                      .out = heads_of(a, a->out, OF_OUT),
                      .mask = a->mask,
                      .scale = (float)a->scale,
                      .fill = (float)a->fill,
                      .is_safe = a->safe,
                      .skips_hidden = true};
    pt_expect_scale(ctx, &a->scale, s.scale);
    s.keys = pt_row_count(&s.key);
    if (!prepare_attention(ctx, &s, a->out)) return;
    update updates[2] = {{.cache = s.key, .entries = heads_of(a, a->key, OF_KEY)},
                         {.cache = s.value, .entries = heads_of(a, a->value, OF_VALUE)}};
    const update *const end = updates + (a->positions ? 2 : 0);
    for (update *u = updates; u < end; u++) prepare_update(ctx, a, u);
    float *scratch = pt_attention_scratch(ctx, &s);
    if (!pt_ready(ctx)) return;
    if (a->positions && !pt_expect_indices(ctx, a->positions, -s.keys, s.keys)) return;

    for (const update *u = updates; u < end; u++) {
        if (!a->keep) copy_rows(&u->cache, a->positions, u->replaced, false);
        copy_rows(&u->cache, a->positions, rows_of(&u->entries), true);
    }
    pt_attention_run(ctx, &s, scratch);
    for (const update *u = updates; u < end && !a->keep; u++)
        copy_rows(&u->cache, a->positions, u->replaced, true);
}
