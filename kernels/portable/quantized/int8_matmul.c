/* The product of two batches of int8 matrices. A task takes some columns of one product. */
#include "../drivers/checks.h"
#include "../drivers/tasks.h"
#include "drivers/int8_driver.h"
#include "drivers/int8_pairs.h"

enum {
    MOST_COLUMNS = 32, /* in a task */
    SHORT_SUM = 64,    /* longer ones take fewer columns at a time, to keep the scratch small */
    THREADED_WORK = 1 << 21 /* multiply-accumulates that are worth waking threads for */
};

/* A worker's scratch has the sums, their requantized form, the packed columns and the work, in that
 * order. */
typedef struct plan {
    const pt_int8_matmul_args *a;
    const pt_micro *micro;
    size_t terms, tile_columns, tiles;
    pt_i8_scaling scaling;
    uint8_t *scratch;
    size_t worker_bytes;
} plan;

static const int8_t *element(const pt_tensor *tensor, size_t matrix, int dim, size_t index) {
    return (const int8_t *)tensor->data + matrix * (size_t)tensor->strides[0] +
           index * (size_t)tensor->strides[dim];
}

/* An output whose rows are not contiguous gets its elements by way of `held`. */
static void store(const plan *p, pt_i8_sums block, int8_t *held) {
    const size_t step = (size_t)p->a->out->strides[2], row_step = block.out_row;
    int8_t *out = block.out;
    if (step != 1) {
        block.out = held;
        block.out_row = block.columns;
    }
    PT_MICRO(p->micro, requantize)(&block, &p->scaling);
    for (size_t row = 0; step != 1 && row < block.rows; row++)
        for (size_t column = 0; column < block.columns; column++)
            out[row * row_step + column * step] = *held++;
}

static void run_columns(void *data, size_t task, unsigned worker) {
    const plan *p = data;
    const pt_tensor *self = p->a->self, *other = p->a->other, *out = p->a->out;
    const int column_dim = p->a->transposed ? 1 : 2;
    const size_t matrix = task / p->tiles, first = task % p->tiles * p->tile_columns,
                 height = (size_t)out->sizes[1];
    int32_t *sums = (void *)(p->scratch + worker * p->worker_bytes);
    int8_t *held = (int8_t *)(sums + PT_PAIR_ROWS * p->tile_columns);
    pt_int8_columns packed = {
        .micro = p->micro, .terms = p->terms, .memory = held + PT_PAIR_ROWS * p->tile_columns};
    void *work = (uint8_t *)packed.memory + pt_int8_columns_bytes(p->tile_columns, p->terms);

    const pt_int8_vectors columns = {.data = element(other, matrix, column_dim, first),
                                     .count =
                                         pt_min(p->tile_columns, (size_t)out->sizes[2] - first),
                                     .step = (size_t)other->strides[column_dim],
                                     .term_step = (size_t)other->strides[3 - column_dim],
                                     .zero_point = (int32_t)p->a->other_zero_point};
    pt_int8_pack_columns(&packed, &columns, (int32_t)p->a->self_zero_point);
    for (size_t row = 0; row < height; row += PT_PAIR_ROWS) {
        const pt_int8_vectors rows = {.data = element(self, matrix, 1, row),
                                      .count = pt_min(PT_PAIR_ROWS, height - row),
                                      .step = (size_t)self->strides[1],
                                      .term_step = (size_t)self->strides[2],
                                      .zero_point = (int32_t)p->a->self_zero_point};
        pt_int8_multiply_rows(&rows, &packed, sums, work);
        int8_t *to = (int8_t *)element(out, matrix, 1, row) + first * (size_t)out->strides[2];
        store(p,
              (pt_i8_sums){rows.count, columns.count, sums, to, packed.padded_count,
                           (size_t)out->strides[1]},
              held);
    }
}

/* The bytes that a worker needs. They never fall as the sums grow, so they serve any smaller
 * dynamic shape. */
static uint64_t plan_tiles(plan *p) {
    const bool is_short = p->terms <= SHORT_SUM;
    p->tile_columns = is_short ? MOST_COLUMNS : PT_PAIR_BLOCK;
    const uint64_t narrow = pt_int8_columns_bytes(PT_PAIR_BLOCK, p->terms);
    const uint64_t wide = pt_int8_columns_bytes(MOST_COLUMNS, pt_min(p->terms, SHORT_SUM));
    const size_t results = (size_t)PT_PAIR_ROWS * MOST_COLUMNS * (sizeof(int32_t) + 1);
    return results + (narrow > wide ? narrow : wide) + pt_int8_rows_bytes(PT_PAIR_ROWS, p->terms);
}

void pt_op_int8_matmul(pt_context *ctx, const pt_int8_matmul_args *a) {
    const int terms = a->transposed ? 2 : 1, columns = 3 - terms;
    plan p = {.a = a, .terms = (size_t)a->self->sizes[2]};
    pt_expect_tensor(ctx, a->self, PT_I8, 3, NULL);
    pt_expect_tensor(ctx, a->other, PT_I8, 3, NULL);
    pt_expect_size(ctx, a->other, 0, a->self->sizes[0]);
    pt_expect_size(ctx, a->other, terms, a->self->sizes[2]);
    pt_require(ctx, p.terms, a->self, "has rows of no terms");
    pt_int8_value(ctx, &a->self_zero_point);
    pt_int8_value(ctx, &a->other_zero_point);
    pt_int8_listed_range(ctx, &p.scaling.range, &a->output);
    const int32_t sizes[] = {a->self->sizes[0], a->self->sizes[1], a->other->sizes[columns]};
    if (!pt_output(ctx, a->out, PT_I8, 3, sizes) || !pt_numel(a->out)) return;
    const uint64_t worker_bytes = plan_tiles(&p);
    p.scratch = pt_int8_pair_scratch(ctx, worker_bytes);
    if (!pt_ready(ctx)) return;

    int32_t numbers[3][MOST_COLUMNS];
    for (size_t column = 0; column < MOST_COLUMNS; column++) {
        numbers[0][column] = 0;
        numbers[1][column] = (int32_t)a->multiplier;
        numbers[2][column] = (int32_t)a->shift;
    }
    p.scaling = (pt_i8_scaling){numbers[0], numbers[1], numbers[2], p.scaling.range};
    p.micro = pt_micro_for(ctx);
    p.tiles = pt_divide_up((size_t)sizes[2], p.tile_columns);
    p.worker_bytes = (size_t)worker_bytes;
    const pt_workspace space = pt_larger_scratch(ctx, p.scratch, p.worker_bytes);
    p.scratch = space.data;
    const bool is_large = (uint64_t)pt_numel(a->out) * p.terms >= THREADED_WORK;
    const bool has_room = space.bytes / p.worker_bytes >= pt_workers(ctx);
    pt_run_tasks(ctx, is_large && has_room, (size_t)sizes[0] * p.tiles, run_columns, &p);
}
