/* Products in which both int8 matrices are activations. The second is packed while the call runs,
 * into the layout that this processor's micro-kernel reads, and then multiplied by a few rows of
 * the first at a time. */
#ifndef PT_DRIVERS_INT8_PAIRS_H
#define PT_DRIVERS_INT8_PAIRS_H

#include "../../../micro/micro.h"

/* The tiles of the micro-kernels have 2, 3 or 4 rows. Every layout's block and group divide
 * PT_PAIR_BLOCK. */
enum { PT_PAIR_ROWS = 12, PT_PAIR_BLOCK = 16 };

/* `count` vectors of terms: the rows of the first matrix, or the columns of the second. */
typedef struct pt_int8_vectors {
    const int8_t *data;
    size_t count, step, term_step;
    int32_t zero_point;
} pt_int8_vectors;

/* A second matrix. The caller sets the first three fields, and pt_int8_pack_columns the rest. */
typedef struct pt_int8_columns {
    const pt_micro *micro;
    size_t terms;
    void *memory; /* aligned, with pt_int8_columns_bytes */
    size_t count, padded_count;
    int32_t zero_point;
} pt_int8_columns;

/* These are multiples of PT_PAIR_BLOCK, and the same on every target. */
uint64_t pt_int8_columns_bytes(size_t count, size_t terms);
uint64_t pt_int8_rows_bytes(size_t count, size_t terms);

/* `rows_zero_point` is that of the rows that it will be multiplied by. */
void pt_int8_pack_columns(pt_int8_columns *packed, const pt_int8_vectors *columns,
                          int32_t rows_zero_point);

/* sums[row][column] = the sum of the products of their terms, each less its zero point. Rows of
 * `sums` are `padded_count` apart. Both `sums` and `work`, which has pt_int8_rows_bytes, are
 * aligned to 16 bytes. */
void pt_int8_multiply_rows(const pt_int8_vectors *rows, const pt_int8_columns *packed,
                           int32_t *sums, void *work);

/* Take scratch whose size may not fit in a size_t. */
static inline void *pt_int8_pair_scratch(pt_context *ctx, uint64_t bytes) {
    return pt_scratch(ctx, bytes < SIZE_MAX ? (size_t)bytes : SIZE_MAX, 1);
}

#endif
