/* The kernels of half_floats.h. An instruction set first defines:
 *
 *     TILE_ROWS, TILE_VECTORS      its largest tile
 *     load_f16, load_bf16          a vector, widened
 *     store_f16                    a vector, narrowed
 */
#include "../prefetch.h"

#include <string.h>

enum {
    PANEL_VECTORS = PT_HALF_PANEL / VEC_LANES,
    MOST_VECTORS = TILE_VECTORS > PANEL_VECTORS ? TILE_VECTORS : PANEL_VECTORS,
    DOT_CHAINS = 8 / PANEL_VECTORS /* so that a single row has eight sums under way */
};

typedef uint32_t lane_bits __attribute__((vector_size(sizeof(vec))));
typedef uint16_t lane_halves __attribute__((vector_size(sizeof(vec) / 2)));

VEC_INLINE vec load_halves(const uint16_t *from, bool is_bf16) {
    return is_bf16 ? load_bf16(from) : load_f16(from);
}

VEC_INLINE void store_bf16(uint16_t *to, vec x) {
    const lane_bits bits = (lane_bits)x, is_nan = (lane_bits)((bits & 0x7FFFFFFF) > 0x7F800000);
    const lane_bits rounded = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
    const lane_halves halves =
        __builtin_convertvector((rounded & ~is_nan) | (is_nan & 0x7FC0), lane_halves);
    memcpy(to, &halves, sizeof halves);
}

VEC_INLINE void store_halves(uint16_t *to, vec x, bool is_bf16) {
    if (is_bf16)
        store_bf16(to, x);
    else
        store_f16(to, x);
}

VEC_INLINE void widen(float *to, const uint16_t *from, size_t count, bool is_bf16) {
    size_t at = 0;
    for (; at + VEC_LANES <= count; at += VEC_LANES)
        vec_store(to + at, load_halves(from + at, is_bf16));
    if (at == count) return;
    uint16_t rest[VEC_LANES] = {0};
    memcpy(rest, from + at, (count - at) * sizeof *from);
    vec_store_first(to + at, load_halves(rest, is_bf16), count - at);
}

VEC_INLINE void narrow(uint16_t *to, const float *from, size_t count, bool is_bf16) {
    size_t at = 0;
    for (; at + VEC_LANES <= count; at += VEC_LANES)
        store_halves(to + at, vec_load(from + at), is_bf16);
    if (at == count) return;
    uint16_t rest[VEC_LANES];
    store_halves(rest, vec_load_first(from + at, count - at), is_bf16);
    memcpy(to + at, rest, (count - at) * sizeof *to);
}

VEC_INLINE void tile(const pt_half_product *p, size_t row, size_t column, const size_t rows,
                     const size_t vectors, bool is_bf16) {
    const size_t depth = p->depth, within = column % PT_HALF_PANEL;
    const uint16_t *w = p->weights + (column - within) * depth + within;
    const float *const in = p->in + row * depth;
    vec sums[TILE_ROWS][MOST_VECTORS];
    PT_UNROLL(32)
    for (size_t i = 0; i < rows * vectors; i++)
        sums[i / vectors][i % vectors] = vec_load(p->bias + column + i % vectors * VEC_LANES);
    for (size_t term = 0; term < depth; term++, w += PT_HALF_PANEL) {
        vec weights[MOST_VECTORS];
        PT_UNROLL(8)
        for (size_t j = 0; j < vectors; j++) {
            const uint16_t *next =
                w + j / PANEL_VECTORS * PT_HALF_PANEL * depth + j % PANEL_VECTORS * VEC_LANES;
            if (j % PANEL_VECTORS == 0) pt_prefetch_ahead(next, PT_HALF_SLICE * depth * sizeof *w);
            weights[j] = load_halves(next, is_bf16);
        }
        PT_UNROLL(32)
        for (size_t at = 0; at < rows * vectors; at++) {
            const size_t i = at / vectors, j = at % vectors;
            sums[i][j] = vec_fma_number(weights[j], in[i * depth + term], sums[i][j]);
        }
    }
    PT_UNROLL(32)
    for (size_t i = 0; i < rows * vectors; i++)
        vec_store(&p->sums[row + i / vectors][column + i % vectors * VEC_LANES],
                  sums[i / vectors][i % vectors]);
}

/* Tiles of these rows, from `row` on for as long as they fit. Returns the next row. */
VEC_INLINE size_t tiles(const pt_half_product *p, size_t row, const size_t rows, bool is_bf16) {
    enum { WIDTH = TILE_VECTORS * VEC_LANES };
    for (; row + rows <= p->rows; row += rows) {
        size_t column = 0;
        for (; column + WIDTH <= p->columns; column += WIDTH)
            tile(p, row, column, rows, TILE_VECTORS, is_bf16);
        if (TILE_VECTORS > PANEL_VECTORS && column < p->columns)
            tile(p, row, column, rows, PANEL_VECTORS, is_bf16);
    }
    return row;
}

VEC_INLINE void add_term(vec *sums, const uint16_t *weights, float x, bool is_bf16) {
    pt_prefetch_ahead(weights, PT_STREAM_AHEAD_BYTES);
    PT_UNROLL(8)
    for (size_t j = 0; j < PANEL_VECTORS; j++)
        sums[j] = vec_fma_number(load_halves(weights + j * VEC_LANES, is_bf16), x, sums[j]);
}

/* One row and one panel, whose weights are one stream. */
VEC_INLINE void dot(const pt_half_product *p, size_t row, size_t column, bool is_bf16) {
    const uint16_t *const w = p->weights + column * p->depth;
    const float *const in = p->in + row * p->depth;
    vec sums[DOT_CHAINS][PANEL_VECTORS] = {0};
    size_t term = 0;
    for (; term + DOT_CHAINS <= p->depth; term += DOT_CHAINS) {
        PT_UNROLL(4)
        for (size_t k = 0; k < DOT_CHAINS; k++)
            add_term(sums[k], w + (term + k) * PT_HALF_PANEL, in[term + k], is_bf16);
    }
    for (; term < p->depth; term++) add_term(sums[0], w + term * PT_HALF_PANEL, in[term], is_bf16);
    PT_UNROLL(8)
    for (size_t j = 0; j < PANEL_VECTORS; j++) {
        vec total = vec_load(p->bias + column + j * VEC_LANES);
        PT_UNROLL(4)
        for (size_t k = 0; k < DOT_CHAINS; k++) total = vec_add(total, sums[k][j]);
        vec_store(&p->sums[row][column + j * VEC_LANES], total);
    }
}

VEC_INLINE void multiply(const pt_half_product *product, bool is_bf16) {
    const pt_half_product p = *product;
    for (size_t row = tiles(&p, tiles(&p, 0, TILE_ROWS, is_bf16), 2, is_bf16); row < p.rows; row++)
        for (size_t column = 0; column < p.columns; column += PT_HALF_PANEL)
            dot(&p, row, column, is_bf16);
}

#define FORMAT(name, is_bf16)                                                                      \
    VEC_TARGET static void multiply_##name(const pt_half_product *p) { multiply(p, is_bf16); }     \
    VEC_TARGET static void widen_##name(float *to, const uint16_t *from, size_t count) {           \
        widen(to, from, count, is_bf16);                                                           \
    }                                                                                              \
    VEC_TARGET static void narrow_##name(uint16_t *to, const float *from, size_t count) {          \
        narrow(to, from, count, is_bf16);                                                          \
    }

FORMAT(f16, false)
FORMAT(bf16, true)

const pt_half_kernels VEC_KERNEL(half) = {{multiply_f16, widen_f16, narrow_f16},
                                          {multiply_bf16, widen_bf16, narrow_bf16}};
