/* Scaled dot-product attention. A task takes a block of one head's queries, and holds only that
 * block's scores. */
#include "../../micro/micro.h"
#include "../drivers/checks.h"
#include "../drivers/gemm.h"
#include "../drivers/heads.h"
#include "../drivers/rows.h"
#include "../drivers/tasks.h"

#include <math.h>
#include <string.h>

enum {
    LEAST_PANEL = 256,       /* floats that the GEMM driver packs into */
    BEST_PANEL = 20 << 10,   /* more would not change how it sums */
    MOST_SCORES = 256 << 10, /* in a block, unless one row has more */
    MOST_QUERIES = 128,
    SLACK = 2 * PT_CACHE_LINE_FLOATS, /* for aligning the scratch, and each worker's part */
    THREADED_WORK = 1 << 17           /* multiply-accumulates that are worth waking threads for */
};

typedef struct plan {
    const pt_attention_args *a;
    const pt_micro *micro;
    float *scores, *panel; /* of the first worker */
    size_t panel_count, worker_step;
    int32_t queries, keys, block, blocks;
} plan;

typedef struct matrix {
    float *data;
    int32_t rows, columns, row_step, column_step;
} matrix;

/* Some rows of one head. */
static matrix rows_of(const plan *p, const pt_tensor *tensor, size_t head, int32_t first,
                      int32_t rows) {
    const int32_t row = pt_step_from_end(tensor, 1);
    const ptrdiff_t offset = pt_leading_offset(tensor, p->a->out, 2, head) + (ptrdiff_t)first * row;
    return (matrix){pt_numel(tensor) ? (float *)tensor->data + offset : NULL, rows,
                    pt_size_from_end(tensor, 0), row, pt_step_from_end(tensor, 0)};
}

static matrix transposed(matrix m) {
    return (matrix){m.data, m.columns, m.rows, m.column_step, m.row_step};
}

static void multiply(pt_context *own, pt_gemm *g, matrix left, matrix right, matrix out) {
    g->a = (pt_volume){
        left.data, 0, {left.rows, left.columns, 1, 1, 1}, {left.row_step, left.column_step}};
    g->b = (pt_volume){right.data,
                       0,
                       {1, right.rows, 1, 1, right.columns},
                       {0, right.row_step, 0, 0, right.column_step}};
    g->c = (pt_volume){
        out.data, 0, {1, out.rows, 1, 1, out.columns}, {0, out.row_step, 0, 0, out.column_step}};
    pt_gemm_run(own, g);
}

static void fill_hidden(const plan *p, size_t head, int32_t query, float *scores) {
    const pt_tensor *mask = p->a->mask;
    const uint8_t *hidden = (const uint8_t *)mask->data +
                            pt_leading_offset(mask, p->a->out, 2, head) +
                            (ptrdiff_t)query * pt_step_from_end(mask, 1);
    const ptrdiff_t step = pt_step_from_end(mask, 0);
    const float fill = (float)p->a->fill;
    for (ptrdiff_t key = 0; key < p->keys; key++)
        scores[key] = hidden[key * step] ? fill : scores[key];
}

static bool sees_nothing(const float *scores, int32_t keys) {
    while (keys > 0 && scores[keys - 1] == -INFINITY && scores[0] == -INFINITY) keys--;
    return keys == 0;
}

/* Turn scores into weights, in runs of rows between those that get none. */
static void softmax_rows(const plan *p, float *scores, size_t rows) {
    const size_t keys = (size_t)p->keys;
    for (size_t start = 0, end = 0; end <= rows; end++) {
        if (end < rows && !(p->a->safe && sees_nothing(scores + end * keys, p->keys))) continue;
        PT_MICRO(p->micro, softmax)(end - start, keys, scores + start * keys, scores + start * keys,
                                    false);
        if (end < rows) memset(scores + end * keys, 0, keys * sizeof(float));
        start = end + 1;
    }
}

static void run_block(void *data, size_t task, unsigned worker) {
    const plan *p = data;
    const pt_attention_args *a = p->a;
    const size_t head = task / (size_t)p->blocks;
    const int32_t first = (int32_t)(task % (size_t)p->blocks) * p->block;
    const int32_t rows = pt_min_i32(p->queries - first, p->block);
    const matrix scores = {p->scores + worker * p->worker_step, rows, p->keys, p->keys, 1};
    const bool fills = a->mask && a->mask->dtype == PT_BOOL;

    /* With no threads and no scratch, the driver stays within this task. */
    pt_context own = {.micro = p->micro};
    pt_gemm g;
    pt_gemm_init(&own, &g, a->query, 0);
    g.scratch = p->panel + worker * p->worker_step;
    g.scratch_count = p->panel_count;
    g.alpha = &(pt_scalar){.f = a->scale, .kind = PT_FLOAT};
    if (a->mask && !fills) {
        const matrix bias = rows_of(p, a->mask, head, first, rows);
        g.d.data = bias.data;
        g.d.row = bias.row_step;
        g.d.column = bias.column_step;
    }
    const matrix keys = transposed(rows_of(p, a->key, head, 0, p->keys));
    multiply(&own, &g, rows_of(p, a->query, head, first, rows), keys, scores);

    for (int32_t query = 0; fills && p->keys && query < rows; query++)
        fill_hidden(p, head, first + query, scores.data + (ptrdiff_t)query * p->keys);
    if (p->keys) softmax_rows(p, scores.data, (size_t)rows);

    g.alpha = NULL;
    g.d.data = NULL;
    g.d.column = 0;
    multiply(&own, &g, scores, rows_of(p, a->value, head, 0, p->keys),
             rows_of(p, a->out, head, first, rows));
}

/* Grow the blocks into the spare scratch, whatever the number of threads. Returns how many workers
 * have room. */
static size_t use_spare_scratch(const pt_context *ctx, plan *p) {
    size_t bytes;
    uint8_t *spare = pt_spare_scratch(ctx, &bytes);
    const size_t count = bytes / sizeof(float), keys = (size_t)p->keys + 1;
    const size_t panel =
        pt_min(count / 2 / PT_CACHE_LINE_FLOATS * PT_CACHE_LINE_FLOATS, BEST_PANEL);
    if (panel < LEAST_PANEL || count - panel < keys + SLACK) return 1;
    const size_t fitting = (count - panel - SLACK) / keys;
    const size_t block = pt_min(fitting, pt_min(MOST_SCORES / keys + 1, MOST_QUERIES));
    p->block = (int32_t)block;
    p->panel = (float *)(void *)(spare + (0 - (uintptr_t)spare) % PT_CACHE_LINE_BYTES);
    p->panel_count = panel;
    p->scores = p->panel + panel;
    p->worker_step = pt_round_up(panel + block * keys, PT_CACHE_LINE_FLOATS);
    return (count - PT_CACHE_LINE_FLOATS) / p->worker_step;
}

void pt_op_attention(pt_context *ctx, const pt_attention_args *a) {
    const int rank = a->query->rank;
    if (!pt_attention_output(ctx, a->query, a->key, a->value, a->mask, PT_F32, a->out)) return;
    pt_require(ctx, fabs(a->scale) > 1e-30 && fabs(a->scale) < 1e30, &a->scale,
               "must be between 1e-30 and 1e30 in size");

    plan p = {.a = a,
              .panel = pt_scratch(ctx, LEAST_PANEL, sizeof(float)),
              .panel_count = LEAST_PANEL,
              .block = 1};
    p.queries = a->query->sizes[rank - 2];
    p.keys = a->key->sizes[rank - 2];
    p.scores = pt_scratch(ctx, (size_t)p.keys, sizeof(float));
    if (!pt_ready(ctx) || !pt_numel(a->out)) return;

    p.micro = pt_micro_for(ctx);
    const bool has_room = use_spare_scratch(ctx, &p) >= pt_workers(ctx);
    p.blocks = pt_divide_up_i32(p.queries, p.block);
    const size_t tasks =
        pt_numel(a->out) / (size_t)(p.queries * a->out->sizes[rank - 1]) * (size_t)p.blocks;
    const bool is_large = (uint64_t)pt_numel(a->out) * (uint32_t)p.keys >= THREADED_WORK;
    pt_run_tasks(ctx, has_room && is_large, tasks, run_block, &p);
}
