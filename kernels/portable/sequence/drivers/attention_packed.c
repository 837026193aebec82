/* Attention for many queries, as for a prompt or an image. A task packs each tile of the keys and
 * values for the matrix micro-kernel, and takes its queries through that tile a strip at a time.
 *
 * A strip leaves out the keys that none of its queries sees. Those would add only zeros, and tiles
 * start at fixed keys, so a query's result does not depend on its neighbours. */
#include "../../drivers/convert.h"
#include "attention_plan.h"

#include <float.h>
#include <math.h>
#include <string.h>

typedef pt_attention_plan plan;

/* The queries' sum of squares, the keys' and the values' must be below this for a hidden key to be
 * left out unread. Its score is then finite, and far too small to outweigh the mask. */
#define MODERATE_SQUARES 1e20f

typedef struct key_range {
    size_t first, end;
} key_range;

/* One block of a group's queries, and its scratch. Each matrix has a row for each query, but for
 * `values`, and for `keys`, which is transposed. */
typedef struct task {
    const plan *p;
    size_t head, position; /* the first of each */
    size_t positions, count;
    float *queries, *keys, *values, *scores, *sums, *peaks, *totals;
    pt_sight *sights;
    size_t first_packed; /* key */
} task;

/* Whole vectors and one to spare, in an odd number of cache lines, so that a column is spread over
 * all the sets of the cache. */
static size_t pitch_of(size_t length) {
    return ((pt_divide_up(length, PT_ATTENTION_LANES) + 1) | 1) * PT_ATTENTION_LANES;
}

static float *take(float *memory, size_t *used, size_t floats) {
    float *taken = memory ? memory + *used : NULL;
    *used += pt_round_up(floats, PT_ATTENTION_LANES);
    return taken;
}

/* Returns the floats that the task takes. With no memory, it only counts them. */
static size_t place_matrices(task *t, float *memory) {
    const plan *p = t->p;
    size_t used = 0;
    t->scores = take(memory, &used, PT_STRIP_QUERIES * pitch_of(p->tile));
    t->keys = take(memory, &used, p->depth * pitch_of(p->tile));
    t->values = take(memory, &used, p->tile * pitch_of(pt_max(p->depth, p->width)));
    t->queries = take(memory, &used, p->block * p->depth);
    t->sums = take(memory, &used, p->block * p->width);
    t->peaks = take(memory, &used, p->block);
    t->totals = take(memory, &used, p->block);
    t->sights = (void *)take(memory, &used, p->block * sizeof(pt_sight) / sizeof(float));
    return used;
}

size_t pt_packed_floats(const plan *p) { return place_matrices(&(task){.p = p}, NULL); }

static pt_key_rows rows_in_place(const task *t, const pt_heads *heads, size_t head, size_t first,
                                 size_t count) {
    return (pt_key_rows){.data = pt_attention_row(t->p->a, heads, heads->data, head, first),
                         .step = pt_step_from_end(heads->data, pt_row_dim(heads)),
                         .count = count,
                         .length = (size_t)pt_size_from_end(heads->data, 0)};
}

/* Copy rows of a head as floats, times a factor. */
static void load_rows(const task *t, const pt_heads *heads, size_t head, key_range range,
                      float factor, float *to, size_t step) {
    pt_key_rows rows = {.data = to,
                        .step = (ptrdiff_t)step,
                        .count = range.end - range.first,
                        .length = (size_t)pt_size_from_end(heads->data, 0)};
    if (pt_has_float_rows(heads))
        rows = rows_in_place(t, heads, head, range.first, rows.count);
    else
        for (size_t row = 0; row < rows.count; row++)
            pt_read_head(t->p->a, heads, head, range.first + row, 1, to + row * step);
    PT_MICRO(t->p->micro, scale_rows)(&rows, &factor, 0, to, (ptrdiff_t)step);
}

static void load_queries(const task *t) {
    const plan *p = t->p;
    const key_range positions = {t->position, t->position + t->positions};
    for (size_t head = 0; head < p->group; head++)
        load_rows(t, &p->a->query, t->head + head, positions, p->a->scale,
                  t->queries + head * p->depth, p->group * p->depth);
}

static bool is_moderate(const task *t, pt_key_rows rows) {
    const pt_tile tile = {.rows = rows.count, .count = rows.length, .stride = rows.step};
    float squares = 0;
    PT_MICRO(t->p->micro, squares)(&tile, &squares, rows.data, NULL);
    return squares < MODERATE_SQUARES;
}

/* Whether the keys that the mask hides can change no result. A NaN among them would. */
static bool may_skip_hidden(const task *t) {
    const pt_attention *a = t->p->a;
    if (a->skips_hidden) return true;
    const size_t depth = t->p->depth, keys = (size_t)a->keys;
    return pt_has_float_rows(&a->key) && pt_has_float_rows(&a->value) &&
           is_moderate(t, (pt_key_rows){t->queries, (ptrdiff_t)depth, t->count, depth}) &&
           is_moderate(t, rows_in_place(t, &a->key, t->head, 0, keys)) &&
           is_moderate(t, rows_in_place(t, &a->value, t->head, 0, keys));
}

/* Returns whether any query has keys that it does not see. */
static bool find_sights(const task *t, bool skips_hidden) {
    const plan *p = t->p;
    const pt_tensor *mask = p->a->mask;
    const ptrdiff_t row_bytes =
        mask ? pt_step_from_end(mask, 1) * (ptrdiff_t)pt_dtype_size(mask->dtype) : 0;
    bool hides = false;
    for (size_t head = 0; head < p->group; head++) {
        const char *row = pt_mask_row(p->a, t->head + head, t->position);
        for (size_t at = 0; at < t->positions; at++) {
            const size_t position = t->position + at;
            const pt_sight sight =
                p->sights && skips_hidden
                    ? p->sights[position]
                    : pt_sight_through(p->a, row ? row + (ptrdiff_t)at * row_bytes : NULL,
                                       (int32_t)position, skips_hidden);
            t->sights[at * p->group + head] = sight;
            hides |= sight.first > 0 || sight.end < p->a->keys;
        }
    }
    return hides;
}

/* The keys that any of these queries sees, from the start of a vector. */
static key_range seen_by(const task *t, size_t query, size_t count) {
    key_range seen = {SIZE_MAX, 0};
    for (const pt_sight *sight = t->sights + query; count > 0; count--, sight++) {
        seen.first = pt_min(seen.first, (size_t)sight->first);
        seen.end = pt_max(seen.end, (size_t)sight->end);
    }
    seen.first -= seen.first % PT_ATTENTION_LANES;
    return seen;
}

static key_range overlap(key_range a, key_range b) {
    return (key_range){pt_max(a.first, b.first), pt_min(a.end, b.end)};
}

/* Keys that must be converted wait where the values will be. */
static void pack_tile(task *t, key_range tile) {
    const plan *p = t->p;
    const size_t count = tile.end - tile.first;
    pt_key_rows keys = {t->values, (ptrdiff_t)p->depth, count, p->depth};
    if (pt_has_float_rows(&p->a->key))
        keys = rows_in_place(t, &p->a->key, t->head, tile.first, count);
    else
        pt_read_head(p->a, &p->a->key, t->head, tile.first, count, t->values);
    PT_MICRO(p->micro, transpose_keys)(&keys, t->keys, pitch_of(p->tile));

    /* The products read whole vectors, and stray subnormal numbers would slow them. */
    if (p->width % PT_ATTENTION_LANES)
        memset(t->values, 0, count * pitch_of(p->width) * sizeof(float));
    load_rows(t, &p->a->value, t->head, tile, 1, t->values, pitch_of(p->width));
    t->first_packed = tile.first;
}

/* A product of any number of columns. */
static void multiply(const plan *p, pt_product product, size_t columns) {
    const size_t most = PT_MICRO(p->micro, gemm_width)();
    const float *const b = product.b;
    float *const c = product.c;
    product.runs = 1;
    product.a_step = product.d_step = 1;
    product.d_row = product.c_row;
    product.alpha = product.beta = 1;
    for (size_t column = 0; column < columns; column += most) {
        product.columns = pt_min(most, columns - column);
        product.b = b + column;
        product.c = c + column;
        if (product.d) product.d = product.c;
        PT_MICRO(p->micro, gemm)(&product);
    }
}

/* A contiguous row of floats is left for the micro-kernel to add. */
static void mask_strip(const task *t, size_t query, key_range keys, pt_query_strip *strip) {
    const pt_attention *a = t->p->a;
    const bool has_terms = a->mask && pt_step_from_end(a->mask, 0) == 1 && a->mask->dtype == PT_F32;
    const int32_t first = (int32_t)keys.first, end = (int32_t)keys.end;
    for (size_t row = 0; row < strip->count; row++) {
        const pt_sight *sight = &t->sights[query + row];
        strip->terms[row] = has_terms && sight->mask ? (const float *)sight->mask + first : NULL;
        if (!strip->terms[row] && (sight->mask || sight->first > first || sight->end < end))
            pt_mask_scores(a, sight, first, end, t->scores + row * strip->pitch);
    }
}

static void attend_strip(const task *t, size_t query, key_range tile) {
    const plan *p = t->p;
    const size_t count = pt_min(PT_STRIP_QUERIES, t->count - query);
    const key_range seen = seen_by(t, query, count), keys = overlap(seen, tile);
    if (keys.first >= keys.end) return;
    const size_t packed = keys.first - t->first_packed, pitch = pitch_of(p->tile);
    const bool has_sums = keys.first > seen.first;
    float *const sums = t->sums + query * p->width;
    pt_query_strip strip = {.count = count,
                            .keys = keys.end - keys.first,
                            .pitch = pitch,
                            .width = has_sums ? p->width : 0,
                            .scores = t->scores,
                            .sums = sums,
                            .peaks = t->peaks + query,
                            .totals = t->totals + query};
    multiply(p,
             (pt_product){.rows = count,
                          .depth = p->depth,
                          .a = t->queries + query * p->depth,
                          .a_row = (ptrdiff_t)p->depth,
                          .b = t->keys + packed,
                          .b_step = (ptrdiff_t)pitch,
                          .c = t->scores,
                          .c_row = (ptrdiff_t)pitch},
             strip.keys);
    mask_strip(t, query, keys, &strip);
    PT_MICRO(p->micro, weigh_strip)(&strip);
    multiply(p,
             (pt_product){.rows = count,
                          .depth = strip.keys,
                          .a = t->scores,
                          .a_row = (ptrdiff_t)pitch,
                          .b = t->values + packed * pitch_of(p->width),
                          .b_step = (ptrdiff_t)pitch_of(p->width),
                          .c = sums,
                          .c_row = (ptrdiff_t)p->width,
                          .d = has_sums ? sums : NULL},
             p->width);
}

/* The totals become the factors of the sums. */
static void store_results(const task *t) {
    const plan *p = t->p;
    const pt_heads *out = &p->a->out;
    const ptrdiff_t step = (ptrdiff_t)(p->group * p->width);
    for (size_t query = 0; query < t->count; query++)
        t->totals[query] = pt_softmax_factor(p->a, t->totals[query]);
    for (size_t head = 0; head < p->group; head++) {
        float *const first = t->sums + head * p->width;
        const pt_key_rows sums = {first, step, t->positions, p->width};
        if (pt_has_float_rows(out)) {
            float *to = pt_attention_row(p->a, out, out->data, t->head + head, t->position);
            PT_MICRO(p->micro, scale_rows)
            (&sums, t->totals + head, p->group, to, pt_step_from_end(out->data, pt_row_dim(out)));
            continue;
        }
        PT_MICRO(p->micro, scale_rows)(&sums, t->totals + head, p->group, first, step);
        for (size_t at = 0; at < t->positions; at++)
            pt_convert(p->width,
                       pt_attention_row(p->a, out, out->data, t->head + head, t->position + at),
                       out->data->dtype, pt_step_from_end(out->data, 0),
                       first + (ptrdiff_t)at * step, PT_F32, 1);
    }
}

/* `index` counts the groups, and then the blocks from the last, which sees the most keys. */
static void run_block(void *data, size_t index, unsigned worker) {
    const plan *p = data;
    const size_t first = (p->blocks - 1 - index / p->groups) * p->block;
    task t = {.p = p,
              .head = index % p->groups * p->group,
              .position = first / p->group,
              .count = pt_min(p->block, p->queries - first)};
    t.positions = t.count / p->group;
    place_matrices(&t, p->scratch + worker * p->worker_floats);
    load_queries(&t);
    if (find_sights(&t, true) && !may_skip_hidden(&t)) find_sights(&t, false);
    for (size_t query = 0; query < t.count; query++) {
        t.peaks[query] = -FLT_MAX;
        t.totals[query] = 0;
    }
    const key_range seen = seen_by(&t, 0, t.count);
    for (size_t key = seen.first - seen.first % p->tile; key < seen.end; key += p->tile) {
        const key_range tile = overlap(seen, (key_range){key, key + p->tile});
        pack_tile(&t, tile);
        for (size_t query = 0; query < t.count; query += PT_STRIP_QUERIES)
            attend_strip(&t, query, tile);
    }
    store_results(&t);
}

void pt_attend_packed(const pt_context *ctx, bool is_threaded, plan *p) {
    if (PT_HAS_QUERY_BLOCKS) pt_run_tasks(ctx, is_threaded, p->groups * p->blocks, run_block, p);
}
