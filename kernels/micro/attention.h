/* The float32 micro-kernels of attention. A block of queries meets the keys a tile at a time, and
 * keeps a running softmax: each query's largest score so far, and the sums that were weighted
 * against that peak. A higher peak scales them down. */
#ifndef PT_MICRO_ATTENTION_H
#define PT_MICRO_ATTENTION_H

#include <stddef.h>

/* No vector has more lanes. */
enum { PT_ATTENTION_LANES = 16 };

/* A block of a few queries has a row for each in `queries`, `scores` and `sums`. */
typedef struct pt_query_block {
    size_t count, keys;  /* of the queries, and of the keys in this tile */
    size_t depth, width; /* of a key, and of a value */
    size_t pitch;        /* between rows of scores; whole vectors */
    float *queries, *scores, *sums;
    float *peaks, *totals; /* for each query; a peak starts at -FLT_MAX */
} pt_query_block;

/* Some contiguous rows, such as keys or values. */
typedef struct pt_key_rows {
    const float *data;
    ptrdiff_t step;
    size_t count, length;
} pt_key_rows;

/* scores = queries * transpose(keys), and sums += scores * values. A cache is read once
 * for each token, so it comes from memory: these fetch the `upcoming` rows meanwhile. */
typedef void pt_attend_rows(const pt_query_block *block, const pt_key_rows *rows,
                            const pt_key_rows *upcoming);

/* Turn the scores into exp(score - peak), and bring the peaks, totals and sums up to date. */
typedef void pt_weigh_scores(const pt_query_block *block);

enum { PT_STRIP_QUERIES = 24 }; /* a multiple of the height of most tiles of a product */

/* Some queries out of many, whose products are left to the matrix micro-kernel. */
typedef struct pt_query_strip {
    size_t count, keys; /* neither is 0 */
    size_t pitch;       /* between rows of scores, each of which has a vector to spare */
    size_t width;       /* of a row of sums, or 0 if there are none yet */
    float *scores, *sums, *peaks, *totals;
    const float *terms[PT_STRIP_QUERIES]; /* to add to each row of scores first, or NULL */
} pt_query_strip;

/* What `pt_weigh_scores` does, for a strip. */
typedef void pt_weigh_strip(const pt_query_strip *strip);

/* Make a column of each row. Zeros fill the last vector of each of the new rows. */
typedef void pt_transpose_keys(const pt_key_rows *rows, float *columns, size_t pitch);

/* Copy row r times factors[r * factor_step]. It may work in place. */
typedef void pt_scale_rows(const pt_key_rows *rows, const float *factors, size_t factor_step,
                           float *to, ptrdiff_t step);

#endif
