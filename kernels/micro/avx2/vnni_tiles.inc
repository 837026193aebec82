/* Int8 matrix products with VNNI, on the 16x4 layout. An instruction set includes vnni.h, and
 * defines:
 *
 *     TALL_ROWS                     of its largest tile, which is two vectors wide
 *     WIDE_ROWS                     of the tile for the rows that remain, which is four wide
 *     to_unsigned(to, from, count)  flips the sign bits, which adds the layout's input offset
 */
enum { BLOCK = 16, BLOCK_VECTORS = BLOCK / VEC_LANES, TALL_VECTORS = 2, WIDE_VECTORS = 4 };

/* The rows of a tile, which are unsigned already. */
typedef struct strip {
    const uint8_t *rows[TALL_ROWS];
    size_t run, run_step;
    int32_t *sums;
} strip;

VEC_INLINE void tile(const pt_i8_product *p, const strip *s, size_t column, const size_t rows,
                     const size_t vectors) {
    const size_t block_bytes = BLOCK * p->depth;
    const int8_t *w = p->weights + column * p->depth;
    ints sums[TALL_ROWS][WIDE_VECTORS];
    PT_UNROLL(32)
    for (size_t i = 0; i < rows * vectors; i++) sums[i / vectors][i % vectors] = ints_splat(0);
    const int8_t *const end = w + block_bytes;
    for (size_t start = 0; w != end; start += s->run_step)
        for (size_t at = start; at != start + s->run; at += 4, w += 64) {
            ints weights[WIDE_VECTORS];
            PT_UNROLL(4)
            for (size_t j = 0; j < vectors; j++)
                weights[j] = ints_load(w + j / BLOCK_VECTORS * block_bytes +
                                       j % BLOCK_VECTORS * sizeof(ints));
            PT_UNROLL(8)
            for (size_t i = 0; i < rows; i++) {
                int32_t terms;
                memcpy(&terms, s->rows[i] + at, sizeof terms);
                const ints x = ints_splat(terms);
                PT_UNROLL(4)
                for (size_t j = 0; j < vectors; j++) VNNI_INSTRUCTION(sums[i][j], x, weights[j]);
            }
        }
    PT_UNROLL(32)
    for (size_t i = 0; i < rows * vectors; i++)
        ints_store(s->sums + i / vectors * p->columns + column + i % vectors * VEC_LANES,
                   sums[i / vectors][i % vectors]);
}

/* Tiles of these rows, from `row` on for as long as they fit. Returns the next row. */
VEC_INLINE size_t strips(const pt_i8_product *p, const pt_i8_overlaps *o, size_t row,
                         const size_t rows, const size_t vectors) {
    const size_t width = vectors * VEC_LANES;
    strip s = {.run = o ? p->depth / o->runs : p->depth, .run_step = o ? o->run_step : 0};
    for (; row + rows <= p->rows; row += rows) {
        if (!o) to_unsigned(p->work, p->a + row * p->depth, rows * p->depth);
        PT_UNROLL(8)
        for (size_t i = 0; i < rows; i++)
            s.rows[i] =
                o ? (uint8_t *)o->band + o->starts[row + i] : (uint8_t *)p->work + i * p->depth;
        s.sums = p->sums + row * p->columns;
        size_t column = 0;
        for (; column + width <= p->columns; column += width) tile(p, &s, column, rows, vectors);
        for (; width > BLOCK && column < p->columns; column += BLOCK)
            tile(p, &s, column, rows, BLOCK_VECTORS);
    }
    return row;
}

VEC_TARGET void VNNI_KERNEL(convolve_i8)(const pt_i8_product *product,
                                         const pt_i8_overlaps *windows) {
    const pt_i8_product p = *product;
    if (windows && windows->signed_bytes)
        to_unsigned((uint8_t *)windows->band, windows->band, windows->signed_bytes);
    size_t row = strips(&p, windows, 0, TALL_ROWS, TALL_VECTORS);
    row = strips(&p, windows, row, WIDE_ROWS, WIDE_VECTORS);
    strips(&p, windows, row, 1, WIDE_VECTORS);
}

bool VNNI_KERNEL(multiply_i8)(const pt_i8_product *product) {
    if (product->layout->id != PT_LAYOUT_16X4) return false;
    VNNI_KERNEL(convolve_i8)(product, NULL);
    return true;
}
