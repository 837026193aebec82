/* The loops of the products with 4-bit and 8-bit weights. An instruction set first defines:
 *
 *     PANEL(product)              the width of the panels
 *     TILE_ROWS, TILE_VECTORS     its largest tile; a vector has VEC_LANES columns
 *     DOT_VECTORS                 the same for a single row
 *     MOST_VECTORS                the larger of the two
 *     ints, ints_splat            a vector of int32
 *     ints_to_vec, load_scales    as floats; the scales may be bfloat16
 *     UNSIGNED_BITS               the widest weights that it takes as unsigned numbers
 *     add_step(sums, steps, weights, shape)
 *                                 add one step of each row, times the weights of each vector
 *
 * This then defines the functions that FORMAT_ENTRIES lists.
 */
#include "../prefetch.h"

/* Where a column starts, if each column has so many items, and each panel starts with the first
 * `word` items of each of its columns. */
VEC_INLINE size_t column_start(size_t column, size_t panel, size_t items, size_t word) {
    const size_t within = column & (panel - 1);
    return (column - within) * items + within * word;
}

VEC_INLINE void prefetch_step(const uint8_t *const *weights, size_t ahead,
                              const pt_tile_shape shape) {
    PT_UNROLL(4)
    for (size_t j = 0; j < shape.vectors; j += PT_WIDE_PANEL / VEC_LANES) {
        PT_UNROLL(8)
        for (size_t line = 0; line < shape.bits * shape.panel / PT_WIDE_PANEL; line++)
            pt_prefetch_ahead(weights[j], ahead + line * PT_CACHE_LINE_BYTES);
    }
}

VEC_INLINE void tile(const pt_dynamic_product *p, size_t row, size_t column,
                     const pt_tile_shape shape) {
    const size_t panel = shape.panel, scale_bytes = p->has_bf16_scales ? 2 : 4;
    const size_t step_bytes = pt_step_bytes(shape.bits), count = shape.rows * shape.vectors;
    const uint8_t *weights[MOST_VECTORS];
    const char *scales[MOST_VECTORS];
    PT_UNROLL(4)
    for (size_t j = 0; j < shape.vectors; j++) {
        const size_t first = column + j * VEC_LANES;
        weights[j] =
            p->weights + column_start(first, panel, p->blocks * p->block_steps * step_bytes, 4);
        scales[j] =
            (const char *)p->scales + column_start(first, panel, p->blocks, 1) * scale_bytes;
    }
    float *const totals = &p->totals[row][column];
    PT_UNROLL(32)
    for (size_t i = 0; i < count; i++)
        vec_store(totals + i / shape.vectors * PT_SLICE_COLUMNS + i % shape.vectors * VEC_LANES,
                  vec_splat(0));

    /* A dot reads one stream of weights. A tile reads several, so it asks for the next slice. */
    const size_t slice_blocks = PT_SLICE_COLUMNS * p->blocks;
    const size_t ahead =
        shape.rows == 1 ? PT_STREAM_AHEAD_BYTES : slice_blocks * p->block_steps * step_bytes;
    const size_t scales_ahead =
        shape.rows == 1 ? PT_STREAM_AHEAD_BYTES / 4 : slice_blocks * scale_bytes;
    const pt_step_levels *steps = p->steps + row;
    for (size_t block = 0; block < p->blocks; block++) {
        ints sums[TILE_ROWS][MOST_VECTORS];
        PT_UNROLL(32)
        for (size_t i = 0; i < count; i++)
            sums[i / shape.vectors][i % shape.vectors] =
                ints_splat(shape.bits <= UNSIGNED_BITS ? steps[i / shape.vectors].offset : 0);
        size_t left = shape.has_short_blocks ? 1 : p->block_steps;
        do {
            prefetch_step(weights, ahead, shape);
            add_step(sums, steps, weights, shape);
            steps += p->rows;
            PT_UNROLL(4)
            for (size_t j = 0; j < shape.vectors; j++) weights[j] += step_bytes * panel;
        } while (--left);
        PT_UNROLL(4)
        for (size_t j = 0; j < shape.vectors; j++) {
            const vec scale = load_scales(scales[j], p->has_bf16_scales);
            pt_prefetch_ahead(scales[j], scales_ahead);
            scales[j] += panel * scale_bytes;
            PT_UNROLL(8)
            for (size_t i = 0; i < shape.rows; i++) {
                float *total = totals + i * PT_SLICE_COLUMNS + j * VEC_LANES;
                vec_store(total, vec_fma(ints_to_vec(sums[i][j]), scale, vec_load(total)));
            }
        }
        if (shape.rows > 1) PT_FORGET_MEMORY(); /* there are no registers left for the totals */
    }
}

/* Tiles of this shape, from `row` on for as long as they fit. Returns the next row. */
VEC_INLINE size_t tiles(const pt_dynamic_product *product, size_t row, pt_tile_shape shape) {
    const pt_dynamic_product p = *product;
    const size_t width = shape.vectors * VEC_LANES;
    shape.panel = PANEL(&p);
    pt_tile_shape narrow = shape;
    narrow.vectors = 1;
    for (; row + shape.rows <= p.rows; row += shape.rows) {
        size_t column = 0;
        for (; column + width <= p.columns; column += width) tile(&p, row, column, shape);
        if (width > 1 && shape.panel % width)
            for (; column < p.columns; column += VEC_LANES) tile(&p, row, column, narrow);
    }
    return row;
}

/* The tile and the dot of a format. The highest tiles come with others of half their height. */
#define FORMAT(name, bits, has_short_blocks)                                                       \
    VEC_TARGET static size_t tile_##name(const pt_dynamic_product *p, size_t row) {                \
        row = tiles(p, row, (pt_tile_shape){bits, has_short_blocks, TILE_ROWS, TILE_VECTORS, 0});  \
        if (TILE_ROWS < 8) return row;                                                             \
        return tiles(p, row,                                                                       \
                     (pt_tile_shape){bits, has_short_blocks, TILE_ROWS / 2, TILE_VECTORS, 0});     \
    }                                                                                              \
    VEC_TARGET static size_t dot_##name(const pt_dynamic_product *p, size_t row) {                 \
        return tiles(p, row, (pt_tile_shape){bits, has_short_blocks, 1, DOT_VECTORS, 0});          \
    }

FORMAT(int4, 4, false)
FORMAT(int8, 8, false)
FORMAT(short_int4, 4, true)

#define FORMAT_ENTRIES                                                                             \
    .int4 = {tile_int4, dot_int4}, .int8 = {tile_int8, dot_int8},                                  \
    .short_int4 = {tile_short_int4, dot_short_int4}
