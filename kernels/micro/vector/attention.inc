/* Attention. Besides the vector layer it needs vec_exp and vec_largest. An instruction set
 * may define VEC_HAS_FOUR_SUMS, and store the sums of four vectors faster than one by one. */
#include <math.h>

#if VEC_LANES > 1
#define FETCH __builtin_prefetch
#else
#define FETCH PT_PREFETCH
#endif

enum {
    MOST_QUERY_ROWS = PT_HAS_LARGE_CODE && VEC_LANES > 1 ? 4 : 1,
    KEYS_AT_ONCE = VEC_REGISTERS >= 32 ? 4 : 2,
    VALUE_VECTORS = VEC_REGISTERS >= 32 || MOST_QUERY_ROWS == 1 ? 4 : 2
};

VEC_INLINE vec load_lanes(const float *from, size_t lanes) {
    return lanes == VEC_LANES ? vec_load(from) : vec_load_first(from, lanes);
}

/* A tile fits the first level of cache. */
VEC_INLINE void fetch_row(const pt_key_rows rows, size_t row) {
    if (!PT_HAS_CACHES || row >= rows.count) return;
    const float *data = rows.data + (ptrdiff_t)row * rows.step;
    for (size_t at = 0; at < rows.length; at += PT_CACHE_LINE_FLOATS) FETCH(data + at);
}

/* Only the first pass over a tile fetches. */
VEC_INLINE pt_key_rows rows_to_fetch(const pt_key_rows *upcoming, bool is_first) {
    return is_first ? *upcoming : (pt_key_rows){0};
}

VEC_INLINE void add_key_terms(vec sums[][KEYS_AT_ONCE], const float *queries, size_t depth,
                              const float *const *keys, size_t at, size_t lanes, const int rows) {
    vec terms[KEYS_AT_ONCE];
    PT_UNROLL(4)
    for (int k = 0; k < KEYS_AT_ONCE; k++) terms[k] = load_lanes(keys[k] + at, lanes);
    PT_UNROLL(4)
    for (int r = 0; r < rows; r++) {
        const vec query = load_lanes(queries + (size_t)r * depth + at, lanes);
        PT_UNROLL(4)
        for (int k = 0; k < KEYS_AT_ONCE; k++) sums[r][k] = vec_fma(query, terms[k], sums[r][k]);
    }
}

VEC_INLINE void store_sums(float *to, const vec *sums) {
#ifdef VEC_HAS_FOUR_SUMS
    vec_store_four_sums(to, sums);
#else
    PT_UNROLL(4)
    for (int k = 0; k < KEYS_AT_ONCE; k++) to[k] = vec_sum(sums[k]);
#endif
}

/* The last key is repeated to fill a tile. Its spare scores land in the padding of the rows. */
VEC_INLINE void score_some_rows(const pt_query_block *b, const pt_key_rows *keys,
                                const pt_key_rows *upcoming, size_t row, const int rows) {
    const size_t depth = b->depth, whole = depth / VEC_LANES * VEC_LANES;
    const size_t count = b->keys, pitch = b->pitch;
    const float *queries = b->queries + row * depth;
    float *scores = b->scores + row * pitch;
    const pt_key_rows fetched = rows_to_fetch(upcoming, row == 0);
    for (size_t key = 0; key < count; key += KEYS_AT_ONCE) {
        const float *from[KEYS_AT_ONCE];
        vec sums[MOST_QUERY_ROWS][KEYS_AT_ONCE];
        PT_UNROLL(4)
        for (int k = 0; k < KEYS_AT_ONCE; k++) {
            from[k] = keys->data + (ptrdiff_t)pt_min(key + (size_t)k, count - 1) * keys->step;
            fetch_row(fetched, key + (size_t)k);
            PT_UNROLL(4)
            for (int r = 0; r < rows; r++) sums[r][k] = vec_splat(0);
        }
        for (size_t at = 0; at < whole; at += VEC_LANES)
            add_key_terms(sums, queries, depth, from, at, VEC_LANES, rows);
        if (whole < depth) add_key_terms(sums, queries, depth, from, whole, depth - whole, rows);
        PT_UNROLL(4)
        for (int r = 0; r < rows; r++) {
            store_sums(scores + (size_t)r * pitch + key, sums[r]);
        }
    }
}

VEC_TARGET void VEC_KERNEL(score_rows)(const pt_query_block *b, const pt_key_rows *keys,
                                       const pt_key_rows *upcoming) {
    for (size_t row = 0; row < b->count; row += MOST_QUERY_ROWS) {
        const size_t rows = pt_min(b->count - row, MOST_QUERY_ROWS);
        if (rows == 1)
            score_some_rows(b, keys, upcoming, row, 1);
        else if (rows == 2)
            score_some_rows(b, keys, upcoming, row, 2);
        else if (rows == 3)
            score_some_rows(b, keys, upcoming, row, 3);
        else
            score_some_rows(b, keys, upcoming, row, MOST_QUERY_ROWS);
    }
}

/* Add to some vectors of the sums, from `column` on. Each has so many lanes. */
VEC_INLINE void add_value_tile(const pt_query_block *b, const pt_key_rows *values,
                               const pt_key_rows *upcoming, size_t row, size_t column, size_t lanes,
                               const int rows, const int vectors) {
    const size_t count = b->keys, pitch = b->pitch;
    const float *weights = b->scores + row * pitch;
    const pt_key_rows fetched = rows_to_fetch(upcoming, row == 0 && column == 0);
    vec sums[MOST_QUERY_ROWS][VALUE_VECTORS];
    PT_UNROLL(4)
    for (int r = 0; r < rows; r++) {
        PT_UNROLL(4)
        for (int v = 0; v < vectors; v++) sums[r][v] = vec_splat(0);
    }
    for (size_t key = 0; key < count; key++) {
        const float *from = values->data + (ptrdiff_t)key * values->step + column;
        fetch_row(fetched, key);
        PT_UNROLL(4)
        for (int v = 0; v < vectors; v++) {
            const vec value = load_lanes(from + (ptrdiff_t)v * VEC_LANES, lanes);
            PT_UNROLL(4)
            for (int r = 0; r < rows; r++) {
                sums[r][v] = vec_fma_number(value, weights[(size_t)r * pitch + key], sums[r][v]);
            }
        }
    }
    PT_UNROLL(4)
    for (int r = 0; r < rows; r++) {
        float *to = b->sums + (row + (size_t)r) * b->width + column;
        PT_UNROLL(4)
        for (int v = 0; v < vectors; v++, to += VEC_LANES) {
            vec_store_first(to, vec_add(load_lanes(to, lanes), sums[r][v]), lanes);
        }
    }
}

VEC_INLINE void add_to_some_rows(const pt_query_block *b, const pt_key_rows *values,
                                 const pt_key_rows *upcoming, size_t row, const int rows) {
    enum { TILE = VALUE_VECTORS * VEC_LANES };
    size_t column = 0;
    for (; column + TILE <= b->width; column += TILE)
        add_value_tile(b, values, upcoming, row, column, VEC_LANES, rows, VALUE_VECTORS);
    for (; column < b->width; column += VEC_LANES)
        add_value_tile(b, values, upcoming, row, column, pt_min(b->width - column, VEC_LANES), rows,
                       1);
}

VEC_TARGET void VEC_KERNEL(add_values)(const pt_query_block *b, const pt_key_rows *values,
                                       const pt_key_rows *upcoming) {
    for (size_t row = 0; row < b->count; row += MOST_QUERY_ROWS) {
        const size_t rows = pt_min(b->count - row, MOST_QUERY_ROWS);
        if (rows == 1)
            add_to_some_rows(b, values, upcoming, row, 1);
        else if (rows == 2)
            add_to_some_rows(b, values, upcoming, row, 2);
        else if (rows == 3)
            add_to_some_rows(b, values, upcoming, row, 3);
        else
            add_to_some_rows(b, values, upcoming, row, MOST_QUERY_ROWS);
    }
}

VEC_TARGET void VEC_KERNEL(weigh_rows)(const pt_query_block *b) {
    const size_t padded = pt_round_up(b->keys, VEC_LANES);
    for (size_t row = 0; row < b->count; row++) {
        float *scores = b->scores + row * b->pitch, *sums = b->sums + row * b->width;
        for (size_t key = b->keys; key < padded; key++) scores[key] = -INFINITY;
        const vec before = vec_splat(b->peaks[row]);
        vec peak = before, total = vec_splat(0);
        for (size_t key = 0; key < padded; key += VEC_LANES)
            peak = vec_at_least(peak, vec_load(scores + key));
        b->peaks[row] = vec_largest(peak);
        peak = vec_splat(b->peaks[row]);
        for (size_t key = 0; key < padded; key += VEC_LANES) {
            const vec weight = vec_exp(vec_sub(vec_load(scores + key), peak));
            vec_store(scores + key, weight);
            total = vec_add(total, weight);
        }
        const vec decay = vec_exp(vec_sub(before, peak));
        b->totals[row] = b->totals[row] * vec_largest(decay) + vec_sum(total);
        for (size_t at = 0; at < b->width; at += VEC_LANES) {
            const size_t lanes = pt_min(b->width - at, VEC_LANES);
            vec_store_first(sums + at, vec_mul(load_lanes(sums + at, lanes), decay), lanes);
        }
    }
}

#include "attention_strips.inc"
