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
 * This then defines the four functions that FORMAT_ENTRIES lists.
 */

/* Where a column starts, if each column has so many items, and each panel starts with the first
 * `word` items of each of its columns. */
VEC_INLINE size_t column_start(size_t column, size_t panel, size_t items, size_t word) {
    const size_t within = column & (panel - 1);
    return (column - within) * items + within * word;
}

/* A dot reads each weight once, and would wait for memory. Where the weights end, those of the next
 * layer mostly follow. */
VEC_INLINE void prefetch_step(const uint8_t *const *weights, const pt_tile_shape shape) {
    PT_UNROLL(4)
    for (size_t j = 0; j * VEC_LANES < shape.vectors * VEC_LANES; j += PT_WIDE_PANEL / VEC_LANES) {
        PT_UNROLL(8)
        for (size_t line = 0; line < shape.bits * shape.panel / PT_WIDE_PANEL; line++)
            PT_PREFETCH((const void *)((uintptr_t)weights[j] + PT_WEIGHTS_AHEAD +
                                       line * PT_CACHE_LINE_BYTES));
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

    const pt_step_levels *steps = p->steps + row;
    for (size_t block = 0; block < p->blocks; block++) {
        ints sums[TILE_ROWS][MOST_VECTORS];
        PT_UNROLL(32)
        for (size_t i = 0; i < count; i++)
            sums[i / shape.vectors][i % shape.vectors] =
                ints_splat(shape.bits <= UNSIGNED_BITS ? steps[i / shape.vectors].offset : 0);
        size_t left = p->block_steps;
        do {
            if (PT_HAS_CACHES && shape.rows == 1) prefetch_step(weights, shape);
            add_step(sums, steps, weights, shape);
            steps += p->rows;
            PT_UNROLL(4)
            for (size_t j = 0; j < shape.vectors; j++) weights[j] += step_bytes * panel;
        } while (--left);
        PT_UNROLL(4)
        for (size_t j = 0; j < shape.vectors; j++) {
            const vec scale =
                load_scales(scales[j] + block * panel * scale_bytes, p->has_bf16_scales);
            PT_UNROLL(8)
            for (size_t i = 0; i < shape.rows; i++) {
                float *total = totals + i * PT_SLICE_COLUMNS + j * VEC_LANES;
                vec_store(total, vec_fma(ints_to_vec(sums[i][j]), scale, vec_load(total)));
            }
        }
    }
}

/* Tiles of this shape, from `row` on for as long as they fit. Returns the next row. */
VEC_INLINE size_t tiles(const pt_dynamic_product *product, size_t row, unsigned bits, size_t rows,
                        size_t vectors) {
    const pt_dynamic_product p = *product;
    const pt_tile_shape wide = {bits, rows, vectors, PANEL(&p)},
                        narrow = {bits, rows, 1, PANEL(&p)};
    for (; row + rows <= p.rows; row += rows) {
        size_t column = 0;
        for (; column + vectors * VEC_LANES <= p.columns; column += vectors * VEC_LANES)
            tile(&p, row, column, wide);
        if (vectors > 1)
            for (; column < p.columns; column += VEC_LANES) tile(&p, row, column, narrow);
    }
    return row;
}

VEC_INLINE size_t all_tiles(const pt_dynamic_product *p, size_t row, unsigned bits) {
    row = tiles(p, row, bits, TILE_ROWS, TILE_VECTORS);
    return TILE_ROWS >= 8 ? tiles(p, row, bits, TILE_ROWS / 2, TILE_VECTORS) : row;
}

VEC_TARGET static size_t tile_int4(const pt_dynamic_product *p, size_t row) {
    return all_tiles(p, row, 4);
}
VEC_TARGET static size_t tile_int8(const pt_dynamic_product *p, size_t row) {
    return all_tiles(p, row, 8);
}
VEC_TARGET static size_t dot_int4(const pt_dynamic_product *p, size_t row) {
    return tiles(p, row, 4, 1, DOT_VECTORS);
}
VEC_TARGET static size_t dot_int8(const pt_dynamic_product *p, size_t row) {
    return tiles(p, row, 8, 1, DOT_VECTORS);
}

#define FORMAT_ENTRIES .int4 = {tile_int4, dot_int4}, .int8 = {tile_int8, dot_int8}
