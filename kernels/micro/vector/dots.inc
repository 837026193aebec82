/* Products whose operands both run along the sum. Each element is summed in the same way, whatever
 * tile it falls in. */

enum { MOST_DOT_COLUMNS = 4 };

VEC_INLINE void add_terms(vec sums[][MOST_DOT_COLUMNS], const float *const *a,
                          const float *const *b, size_t at, size_t count, const int rows,
                          const int columns) {
    vec ys[MOST_DOT_COLUMNS];
    UNROLLED for (int j = 0; j < columns; j++) ys[j] =
        count == VEC_LANES ? vec_load(b[j] + at) : vec_load_first(b[j] + at, count);
    UNROLLED for (int i = 0; i < rows; i++) {
        vec x = count == VEC_LANES ? vec_load(a[i] + at) : vec_load_first(a[i] + at, count);
#if defined(PT_HAS_X86) && VEC_LANES > 1
        __asm__("" : "+v"(x)); /* or GCC loads it again for each column */
#endif
        UNROLLED for (int j = 0; j < columns; j++) sums[i][j] = vec_fma(x, ys[j], sums[i][j]);
    }
}

INLINE_ON_HOSTS void store_dots(const pt_product *t, ptrdiff_t row, int rows, ptrdiff_t column,
                                int columns, const float *dots) {
    const float alpha = t->alpha, beta = t->beta;
    for (ptrdiff_t i = row; i < row + rows; i++, dots += MOST_DOT_COLUMNS) {
        const float *d = t->d ? t->d + i * t->d_row + column * t->d_step : NULL;
        float *c = t->c + i * t->c_row + column;
        for (ptrdiff_t j = 0; j < columns; j++)
            c[j] = alpha * dots[j] + (d ? beta * d[j * t->d_step] : 0.0f);
    }
}

/* Compute whole tiles of this shape, which is constant, from `row` on. Returns the first row that
 * is left. */
VEC_INLINE ptrdiff_t dot_tiles(const pt_product *t, ptrdiff_t row, const int rows,
                               const int columns) {
    const size_t depth = t->depth, whole = depth / VEC_LANES * VEC_LANES;
    for (; (size_t)(row + rows) <= t->rows; row += rows)
        for (ptrdiff_t column = 0; (size_t)column < t->columns; column += columns) {
            const int live = t->columns - (size_t)column < (size_t)columns
                                 ? (int)(t->columns - (size_t)column)
                                 : columns;
            vec sums[DOT_ROWS][MOST_DOT_COLUMNS];
            UNROLLED for (int i = 0; i < rows; i++) {
                UNROLLED for (int j = 0; j < columns; j++) sums[i][j] = vec_splat(0);
            }
            size_t run = 0;
            do {
                const float *a[DOT_ROWS], *b[MOST_DOT_COLUMNS];
                UNROLLED for (int i = 0; i < rows; i++) a[i] =
                    t->a + (row + i) * t->a_row + (ptrdiff_t)run * t->a_run;
                UNROLLED for (int j = 0; j < columns; j++) b[j] =
                    t->b + (column + (j < live ? j : 0)) * t->b_step + run * depth;
                for (size_t at = 0; at < whole; at += VEC_LANES)
                    add_terms(sums, a, b, at, VEC_LANES, rows, columns);
                if (whole < depth) add_terms(sums, a, b, whole, depth % VEC_LANES, rows, columns);
            } while (++run < t->runs);

            float dots[DOT_ROWS * MOST_DOT_COLUMNS];
            UNROLLED for (int i = 0; i < rows; i++) {
                UNROLLED for (int j = 0; j < columns; j++) dots[i * MOST_DOT_COLUMNS + j] =
                    vec_sum(sums[i][j]);
            }
            store_dots(t, row, rows, column, live, dots);
        }
    return row;
}

VEC_TARGET void VEC_KERNEL(dots)(const pt_product *t) {
    ptrdiff_t row = 0;
    if (DOT_ROWS > 1) row = dot_tiles(t, row, DOT_ROWS, 3);
    if (PT_HAS_LARGE_CODE && DOT_ROWS > 4) row = dot_tiles(t, row, 4, 3);
    if (PT_HAS_LARGE_CODE && DOT_ROWS > 2) row = dot_tiles(t, row, 2, 3);
    dot_tiles(t, row, 1, MOST_DOT_COLUMNS);
}
