/* The attention and the caches of ExecuTorch's language models. Their tensors are
 * [batch, position, head, depth]. */
#include "../drivers/checks.h"
#include "../drivers/copy.h"
#include "../drivers/indices.h"
#include "../drivers/views.h"
#include "drivers/attention.h"

#include <math.h>

enum { BATCH, POSITION, HEAD, DEPTH, RANK };
enum { ATTENTION_DTYPES = PT_HALVES | PT_SET(PT_F32) };

static pt_heads by_position(const pt_tensor *tensor) {
    return (pt_heads){.data = tensor, .has_rows_first = true};
}

static void expect_operands(pt_context *ctx, const pt_attention *s) {
    const pt_tensor *query = s->query.data, *key = s->key.data;
    pt_expect_rank(ctx, query, RANK);
    pt_expect_tensor(ctx, key, query->dtype, RANK, NULL);
    if (pt_failed(ctx)) return;
    pt_expect_size(ctx, key, BATCH, query->sizes[BATCH]);
    pt_expect_size(ctx, key, DEPTH, query->sizes[DEPTH]);
    const int32_t shared = pt_head_count(&s->key);
    pt_require(ctx, shared > 0 && pt_head_count(&s->query) % shared == 0, key,
               "must have a divisor of the heads of query");
    pt_expect_tensor(ctx, s->value.data, query->dtype, RANK, key->sizes);
    if (!s->mask) return;
    pt_require(ctx, !s->is_causal, s->mask, "cannot be given with is_causal");
    pt_expect_tensor(ctx, s->mask, PT_F32, 2,
                     (int32_t[]){pt_row_count(&s->query), pt_row_count(&s->key)});
}

/* Check the operands and the mask, and fill in the rest. Returns the scratch. */
static float *prepare_sdpa(pt_context *ctx, pt_attention *s, const pt_scalar *scale,
                           pt_tensor *out) {
    const pt_tensor *query = s->query.data;
    expect_operands(ctx, s);
    if (!pt_output(ctx, out, s->query.scales ? PT_F32 : query->dtype, RANK, query->sizes))
        return NULL;
    s->out = (pt_heads){.data = out, .has_rows_first = s->query.has_rows_first};
    s->keys = pt_row_count(&s->key);
    s->scale =
        scale->kind == PT_NONE ? 1 / sqrtf((float)query->sizes[DEPTH]) : (float)pt_to_double(scale);
    if (scale->kind != PT_NONE) pt_expect_scale(ctx, scale, s->scale);
    s->skips_hidden = true;
    return pt_attention_scratch(ctx, s);
}

/* So many positions from `start` on lie in a cache of this length. */
static bool expect_room(pt_context *ctx, const int64_t *start, int32_t count, int32_t length) {
    return pt_require_value(ctx, *start >= 0 && *start <= length - count, start,
                            "is %f, but the cache has room for these tokens only from 0 to %e",
                            length - count, *start);
}

/* With no mask, the cache is filled as far as the last query. */
static void run_sdpa(pt_context *ctx, pt_attention *s, const int64_t *start, float *scratch) {
    const int32_t queries = pt_row_count(&s->query);
    if (!s->mask) {
        if (!expect_room(ctx, start, queries, s->keys)) return;
        s->start = (int32_t)*start;
        s->keys = s->start + queries;
    }
    pt_attention_run(ctx, s, scratch);
}

void pt_op_custom_sdpa(pt_context *ctx, const pt_custom_sdpa_args *a) {
    pt_attention s = {.query = by_position(a->query),
                      .key = by_position(a->key),
                      .value = by_position(a->value),
                      .mask = a->attn_mask,
                      .is_causal = a->is_causal};
    pt_expect_kind(ctx, a->query, ATTENTION_DTYPES);
    float *scratch = prepare_sdpa(ctx, &s, &a->scale, a->out);
    if (pt_ready(ctx)) run_sdpa(ctx, &s, &a->start_pos, scratch);
}

/* `field` is an argument with a number for each row of the levels. */
static void expect_per_row(pt_context *ctx, const pt_tensor *const *field, unsigned dtype,
                           const pt_tensor *levels) {
    if (!pt_expect_rank(ctx, levels, RANK) || !pt_require(ctx, *field, field, "is missing")) return;
    const int32_t sizes[] = {levels->sizes[0], levels->sizes[1], levels->sizes[2], 1};
    pt_expect_tensor(ctx, *field, dtype, RANK, sizes);
}

void pt_op_custom_quantized_sdpa(pt_context *ctx, const pt_custom_quantized_sdpa_args *a) {
    const bool has_rows_first = !a->is_seq_at_dim_2;
    pt_attention s = {.query = {a->query, a->q_scales, a->q_zero_points, has_rows_first},
                      .key = {a->key, a->k_scales, a->k_zero_points, has_rows_first},
                      .value = {a->value, a->v_scales, a->v_zero_points, has_rows_first},
                      .mask = a->attn_mask,
                      .is_causal = a->is_causal};
    pt_expect_dtype(ctx, a->query, PT_I8);
    expect_per_row(ctx, &a->q_zero_points, PT_I8, a->query);
    expect_per_row(ctx, &a->q_scales, PT_F32, a->query);
    expect_per_row(ctx, &a->k_zero_points, PT_I8, a->key);
    expect_per_row(ctx, &a->k_scales, PT_F32, a->key);
    expect_per_row(ctx, &a->v_zero_points, PT_I8, a->value);
    expect_per_row(ctx, &a->v_scales, PT_F32, a->value);
    float *scratch = prepare_sdpa(ctx, &s, &a->scale, a->out);
    if (pt_ready(ctx)) run_sdpa(ctx, &s, &a->start_pos, scratch);
}

/* The new entries are like the cache in all but their number. */
static void expect_entries(pt_context *ctx, const pt_tensor *entries, const pt_tensor *cache) {
    if (!pt_expect_rank(ctx, cache, RANK) || !pt_expect_rank(ctx, entries, RANK)) return;
    const int32_t sizes[] = {cache->sizes[BATCH], entries->sizes[POSITION], cache->sizes[HEAD],
                             cache->sizes[DEPTH]};
    pt_expect_tensor(ctx, entries, cache->dtype, RANK, sizes);
}

static PT_NOINLINE void write_entries(pt_context *ctx, const pt_tensor *entries,
                                      const pt_tensor *cache, int64_t start) {
    if (!pt_numel(entries)) return;
    const pt_tensor place = pt_narrowed(cache, POSITION, (int32_t)start, entries->sizes[POSITION]);
    pt_copy(ctx, &place, entries);
}

void pt_op_sdpa_with_kv_cache(pt_context *ctx, const pt_sdpa_with_kv_cache_args *a) {
    pt_attention s = {.query = by_position(a->query),
                      .key = by_position(a->key_cache),
                      .value = by_position(a->value_cache),
                      .mask = a->attn_mask,
                      .is_causal = a->is_causal};
    pt_expect_kind(ctx, a->query, ATTENTION_DTYPES);
    float *scratch = prepare_sdpa(ctx, &s, &a->scale, a->out);
    expect_entries(ctx, a->key, a->key_cache);
    if (pt_failed(ctx)) return;
    const int32_t count = a->query->sizes[POSITION];
    pt_expect_size(ctx, a->key, POSITION, count);
    pt_expect_tensor(ctx, a->value, a->key->dtype, RANK, a->key->sizes);
    if (!pt_ready(ctx) || !expect_room(ctx, &a->start_pos, count, a->key_cache->sizes[POSITION]))
        return;

    write_entries(ctx, a->key, a->key_cache, a->start_pos);
    write_entries(ctx, a->value, a->value_cache, a->start_pos);
    run_sdpa(ctx, &s, &a->start_pos, scratch);
}

/* The output means nothing: an exported operator must have one. */
static bool prepare_update(pt_context *ctx, const pt_tensor *value, const pt_tensor *cache,
                           pt_tensor *out) {
    expect_entries(ctx, value, cache);
    pt_output(ctx, out, value->dtype, 1, (int32_t[]){1});
    return pt_ready(ctx);
}

void pt_op_update_cache(pt_context *ctx, const pt_update_cache_args *a) {
    if (!prepare_update(ctx, a->value, a->cache, a->out)) return;
    if (!expect_room(ctx, &a->start_pos, a->value->sizes[POSITION], a->cache->sizes[POSITION]))
        return;
    write_entries(ctx, a->value, a->cache, a->start_pos);
    pt_zero(ctx, a->out);
}

static int64_t index_at(const pt_tensor *indices, int32_t batch, int32_t position) {
    const int64_t *data = indices->data;
    return data[batch * indices->strides[BATCH] + position * indices->strides[POSITION]];
}

void pt_op_update_cache_with_indices(pt_context *ctx, const pt_update_cache_with_indices_args *a) {
    if (pt_expect_rank(ctx, a->value, RANK))
        pt_expect_tensor(ctx, a->indices, PT_I64, 2, a->value->sizes);
    if (!prepare_update(ctx, a->value, a->cache, a->out)) return;
    const int32_t count = a->value->sizes[POSITION], length = a->cache->sizes[POSITION];
    const int32_t total = (int32_t)pt_numel(a->indices);
    if (!pt_expect_indices(ctx, a->indices, 0, length)) return;
    for (int32_t at = 0; at < total && pt_numel(a->value); at++) {
        pt_tensor entry = pt_narrowed(a->value, BATCH, at / count, 1);
        const pt_tensor cache = pt_narrowed(a->cache, BATCH, at / count, 1);
        pt_slice(&entry, POSITION, at % count, 1, 1);
        const int64_t index = index_at(a->indices, at / count, at % count);
        write_entries(ctx, &entry, &cache, pt_wrap_index(index, length));
    }
    pt_zero(ctx, a->out);
}
