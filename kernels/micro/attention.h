/* The float32 micro-kernels of attention. A block of queries meets the keys a tile at a time, and
 * keeps a running softmax: each query's largest score so far, and the sums that were weighted
 * against that peak. A higher peak scales them down. */
#ifndef PT_MICRO_ATTENTION_H
#define PT_MICRO_ATTENTION_H

#include <stddef.h>

/* No vector has more lanes. */
enum { PT_ATTENTION_LANES = 16 };

/* A block of a few queries has a row for each in `queries`, `scores` and `sums`. A block of many
 * has a column for each, so that the matrix micro-kernel does its products. */
typedef struct pt_query_block {
    size_t count, keys;  /* of the queries, and of the keys in this tile */
    size_t depth, width; /* of a key, and of a value */
    size_t pitch;        /* between rows of scores or, by columns, of all three; whole vectors */
    float *queries, *scores, *sums;
    float *peaks, *totals; /* for each query; a peak starts at -FLT_MAX */
} pt_query_block;

/* Some contiguous keys or values. */
typedef struct pt_key_rows {
    const float *data;
    ptrdiff_t step;
    size_t count, length;
} pt_key_rows;

/* By rows: scores = queries * transpose(keys), and sums += scores * values. A cache is read once
 * for each token, so it comes from memory: these fetch the `upcoming` rows meanwhile. */
typedef void pt_attend_rows(const pt_query_block *block, const pt_key_rows *rows,
                            const pt_key_rows *upcoming);

/* Turn the scores into exp(score - peak), and bring the peaks, totals and sums up to date. */
typedef void pt_weigh_scores(const pt_query_block *block);

/* `count` rows, each anywhere, and a matrix that has a column for each. */
typedef struct pt_transposition {
    size_t count, length, pitch;
    float *const *rows;
    float *columns;
    const float *factors; /* for each row */
    enum { PT_TO_COLUMNS, PT_ADD_TO_COLUMNS, PT_TO_ROWS } way;
} pt_transposition;

/* Copy or add the elements, each times its row's factor. */
typedef void pt_transpose(const pt_transposition *transposition);

#endif
