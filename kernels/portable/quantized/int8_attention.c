/* Scaled dot-product attention on int8, with 32-bit scores. A task packs one head's keys and
 * values, and takes its queries a few at a time. docs/design/int8-kernels.md has the arithmetic. */
#include "../drivers/checks.h"
#include "../drivers/heads.h"
#include "../drivers/rows.h"
#include "../drivers/tasks.h"
#include "drivers/int8_driver.h"
#include "drivers/int8_pairs.h"

#include <math.h>

enum {
    LOGIT_BITS = 10,      /* a logit counts 1024ths of a doubling */
    MULTIPLIER_BITS = 20, /* the fraction bits of `multiplier` */
    RATIO_BITS = 16,
    LARGEST_SCORE = 1 << 28, /* as logits */
    LARGEST_MASK = 1 << 29,
    HIDDEN = -(1 << 30),  /* the logit of a mask of -inf */
    MOST_TERMS = 1 << 15, /* whose sum fits in 32 bits */
    LARGEST_PRODUCT = 255 * 255,
    THREADED_WORK = 1 << 19 /* multiply-accumulates that are worth waking threads for */
};

/* The items of the argument `zero_points`. */
enum { QUERY_ZERO, KEY_ZERO, VALUE_ZERO, ZERO_POINTS };

static const float logits_per_unit = 1477.3197f; /* 1024 / ln 2 */

/* The offsets are those in a worker's scratch, which starts with the sums. */
typedef struct plan {
    const pt_int8_attention_args *a;
    const pt_micro *micro;
    size_t queries, keys, depth, width, block;
    int32_t zero_points[ZERO_POINTS], multiplier, ratio, filled;
    pt_i8_range range;
    uint8_t *scratch;
    uint64_t keys_offset, values_offset, weights_offset, work_offset, worker_bytes;
} plan;

/* The rows of one head, from `first` on. */
static pt_int8_vectors rows_of(const plan *p, const pt_tensor *tensor, size_t head, size_t first,
                               size_t count) {
    const size_t step = (size_t)pt_step_from_end(tensor, 1);
    const int8_t *data =
        (const int8_t *)tensor->data + pt_leading_offset(tensor, p->a->out, 2, head) + first * step;
    return (pt_int8_vectors){.data = data,
                             .count = count,
                             .step = step,
                             .term_step = (size_t)pt_step_from_end(tensor, 0)};
}

/* One rounded product, which is the same on every target. NaN hides, as -inf does. */
static int32_t mask_logit(float mask) {
    if (!(mask > -INFINITY)) return HIDDEN;
    const float logit = mask * logits_per_unit;
    return logit <= (float)-LARGEST_MASK  ? -LARGEST_MASK
           : logit >= (float)LARGEST_MASK ? LARGEST_MASK
                                          : (int32_t)logit;
}

/* A mask that is as low as it can be swallows the score, as it does in float32. */
static void apply_mask(const plan *p, size_t head, size_t query, int32_t *logits) {
    const pt_tensor *mask = p->a->mask;
    const size_t step = (size_t)pt_step_from_end(mask, 0);
    size_t at = (size_t)pt_leading_offset(mask, p->a->out, 2, head) +
                query * (size_t)pt_step_from_end(mask, 1);
    for (size_t key = 0; key < p->keys; key++, at += step) {
        if (mask->dtype == PT_BOOL) {
            if (((const uint8_t *)mask->data)[at]) logits[key] = p->filled;
        } else {
            const int32_t added = mask_logit(((const float *)mask->data)[at]);
            logits[key] = added <= -LARGEST_MASK ? added : added + logits[key];
        }
    }
}

/* 255 * 256 times 2 to the power of minus so many logits. A parabola gives the fraction's part
 * within 0.3%. */
static uint32_t power_below(uint32_t distance) {
    enum { TOP = 255 * 256, SLOPE = 43840, CURVE = 11200, DOUBLINGS = 16 };
    if (distance >= DOUBLINGS << LOGIT_BITS) return 0;
    const uint32_t fraction = distance % (1u << LOGIT_BITS);
    const uint32_t slope = SLOPE - (fraction * CURVE >> LOGIT_BITS);
    return (TOP - (fraction * slope >> LOGIT_BITS)) >> (distance >> LOGIT_BITS);
}

/* Turn a query's scores into weights from 0 to 255, stored less 128, and return their sum. What
 * rounding takes from one weight goes to the next, so that many small ones still count. */
PT_NOINLINE static uint32_t softmax_row(const plan *p, size_t head, size_t query, int32_t *logits,
                                        int8_t *weights) {
    const size_t keys = p->keys;
    const int32_t multiplier = p->multiplier;
    for (size_t key = 0; key < keys; key++)
        logits[key] = (int32_t)((int64_t)logits[key] * multiplier >> MULTIPLIER_BITS);
    if (p->a->mask) apply_mask(p, head, query, logits);

    int32_t peak = -LARGEST_MASK - LARGEST_SCORE; /* so a row that is all hidden gets no weight */
    for (size_t key = 0; key < keys; key++) peak = logits[key] > peak ? logits[key] : peak;
    uint32_t powers = 128, total = 0;
    for (size_t key = 0; key < keys; key++) {
        powers += power_below((uint32_t)(peak - logits[key]));
        weights[key] = (int8_t)((int32_t)(powers / 256 - total) + INT8_MIN);
        total = powers / 256;
    }
    return total;
}

/* Divide the weighted sums of the values by the sum of the weights, on the output's scale. */
PT_NOINLINE static void store_row(const plan *p, const int32_t *sums, uint32_t total, int8_t *out,
                                  size_t step) {
    const int32_t factor = total ? (int32_t)(((uint64_t)p->ratio << (32 - RATIO_BITS)) / total) : 0;
    const pt_i8_range range = p->range;
    for (const int32_t *const end = sums + p->width; sums != end; sums++, out += step) {
        const int32_t level =
            (int32_t)(((int64_t)*sums * factor + (INT64_C(1) << 31)) >> 32) + range.zero_point;
        *out = (int8_t)(level < range.low ? range.low : level > range.high ? range.high : level);
    }
}

static void pack_keys(const plan *p, size_t head, pt_int8_columns *keys) {
    pt_int8_vectors rows = rows_of(p, p->a->key, head, 0, p->keys);
    rows.zero_point = p->zero_points[KEY_ZERO];
    pt_int8_pack_columns(keys, &rows, p->zero_points[QUERY_ZERO]);
}

static void pack_values(const plan *p, size_t head, pt_int8_columns *values) {
    const pt_int8_vectors rows = rows_of(p, p->a->value, head, 0, p->keys);
    const pt_int8_vectors columns = {rows.data, p->width, rows.term_step, rows.step,
                                     p->zero_points[VALUE_ZERO]};
    pt_int8_pack_columns(values, &columns, INT8_MIN);
}

/* For a call with no keys, whose queries are the scores already. */
static void widen_scores(const pt_int8_vectors *rows, size_t keys, int32_t *scores) {
    for (size_t row = 0; row < rows->count; row++)
        for (size_t key = 0; key < keys; key++)
            *scores++ = rows->data[row * rows->step + key * rows->term_step] - rows->zero_point;
}

static void run_head(void *data, size_t head, unsigned worker) {
    const plan *p = data;
    uint8_t *scratch = p->scratch + worker * (size_t)p->worker_bytes;
    int32_t *sums = (void *)scratch;
    int8_t *weights = (int8_t *)scratch + p->weights_offset;
    pt_int8_columns keys = {
        .micro = p->micro, .terms = p->depth, .memory = scratch + p->keys_offset};
    pt_int8_columns values = {
        .micro = p->micro, .terms = p->keys, .memory = scratch + p->values_offset};
    if (p->a->key) pack_keys(p, head, &keys);
    pack_values(p, head, &values);
    const size_t score_row = p->a->key ? keys.padded_count : p->keys;

    for (size_t first = 0; first < p->queries; first += p->block) {
        const size_t count = pt_min(p->block, p->queries - first);
        pt_int8_vectors queries = rows_of(p, p->a->query, head, first, count);
        queries.zero_point = p->zero_points[QUERY_ZERO];
        if (p->a->key)
            pt_int8_multiply_rows(&queries, &keys, sums, scratch + p->work_offset);
        else
            widen_scores(&queries, p->keys, sums);

        uint32_t totals[PT_PAIR_ROWS];
        for (size_t row = 0; row < count; row++)
            totals[row] =
                softmax_row(p, head, first + row, sums + row * score_row, weights + row * p->keys);
        pt_int8_multiply_rows(&(pt_int8_vectors){weights, count, p->keys, 1, INT8_MIN}, &values,
                              sums, scratch + p->work_offset);

        const pt_int8_vectors out = rows_of(p, p->a->out, head, first, count);
        for (size_t row = 0; row < count; row++)
            store_row(p, sums + row * values.padded_count, totals[row],
                      (int8_t *)out.data + row * out.step, out.term_step);
    }
}

static void read_numbers(pt_context *ctx, const pt_int8_attention_args *a, plan *p) {
    if (pt_require(ctx, a->zero_points.count == ZERO_POINTS, &a->zero_points, "must have 3 items"))
        for (int k = 0; k < ZERO_POINTS; k++)
            p->zero_points[k] = pt_int8_value(ctx, &a->zero_points.items[k]);
    p->multiplier = pt_bounded(ctx, &a->multiplier, &a->multiplier, -INT32_MAX, INT32_MAX);
    const uint64_t size = (uint64_t)(p->multiplier < 0 ? -p->multiplier : p->multiplier);
    pt_require(ctx, size * p->depth * LARGEST_PRODUCT >> MULTIPLIER_BITS < LARGEST_SCORE,
               &a->multiplier, "is so large that a score could overflow");
    p->ratio = pt_bounded(ctx, &a->ratio, &a->ratio, 0, 127 << RATIO_BITS);
    p->filled = mask_logit((float)a->fill);
    pt_int8_listed_range(ctx, &p->range, &a->output);
}

static void plan_scratch(plan *p) {
    p->block = pt_min(p->queries, PT_PAIR_ROWS);
    const size_t longest_sums = pt_round_up(pt_max(p->keys, p->width), PT_PAIR_BLOCK);
    p->keys_offset = (uint64_t)p->block * longest_sums * sizeof(int32_t);
    p->values_offset = p->keys_offset + (p->a->key ? pt_int8_columns_bytes(p->keys, p->depth) : 0);
    p->weights_offset = p->values_offset + pt_int8_columns_bytes(p->width, p->keys);
    p->work_offset = p->weights_offset + p->block * pt_round_up(p->keys, PT_PAIR_BLOCK);
    p->worker_bytes = p->work_offset + pt_int8_rows_bytes(p->block, pt_max(p->depth, p->keys));
}

void pt_op_int8_attention(pt_context *ctx, const pt_int8_attention_args *a) {
    if (!pt_attention_output(ctx, a->query, a->key, a->value, a->mask, PT_I8, a->out)) return;
    plan p = {.a = a,
              .queries = (size_t)pt_size_from_end(a->query, 1),
              .keys = (size_t)pt_size_from_end(a->value, 1),
              .depth = a->key ? (size_t)pt_size_from_end(a->key, 0) : 1,
              .width = (size_t)pt_size_from_end(a->value, 0)};
    pt_require(ctx, p.keys && p.keys <= MOST_TERMS && p.depth && p.depth <= MOST_TERMS,
               a->key ? a->key : a->value, "must have from 1 to 32768 rows and columns");
    read_numbers(ctx, a, &p);
    if (pt_failed(ctx) || !pt_numel(a->out)) return;
    plan_scratch(&p);
    p.scratch = pt_int8_pair_scratch(ctx, p.worker_bytes);
    if (!pt_ready(ctx)) return;

    p.micro = pt_micro_for(ctx);
    const pt_workspace space = pt_larger_scratch(ctx, p.scratch, (size_t)p.worker_bytes);
    p.scratch = space.data;
    const bool is_large = (uint64_t)pt_numel(a->out) * p.keys >= THREADED_WORK;
    const bool has_room = space.bytes / (size_t)p.worker_bytes >= pt_workers(ctx);
    pt_run_tasks(ctx, is_large && has_room, pt_numel(a->out) / (p.queries * p.width), run_head, &p);
}
