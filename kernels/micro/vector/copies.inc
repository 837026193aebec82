/* Transposing a matrix of 32-bit words, a square of vectors at a time. */
#ifdef VEC_HAS_ZIP
/* Take the elements of `count` vectors in turn, for a power of two up to VEC_LANES. Each round
 * moves one bit of an element's vector number into its lane number. */
VEC_INLINE void interleave(vec *x, const size_t count) {
    PT_UNROLL(4)
    for (size_t round = 1; round < count; round *= 2) {
        vec zipped[VEC_LANES];
        PT_UNROLL(8)
        for (size_t i = 0; i < count / 2; i++) {
            zipped[2 * i] = vec_zip_low(x[i], x[i + count / 2]);
            zipped[2 * i + 1] = vec_zip_high(x[i], x[i + count / 2]);
        }
        PT_UNROLL(16)
        for (size_t i = 0; i < count; i++) x[i] = zipped[i];
    }
}

/* For a result whose few columns lie densely, as in a shuffle of channels or pixels. It has at
 * least a vector of rows, and the last step may overlap the one before. */
VEC_INLINE void interleave_columns(const pt_transposed_copy *c, const size_t columns) {
    for (size_t next = 0; next < c->rows; next += VEC_LANES) {
        const size_t row = pt_min(next, c->rows - VEC_LANES);
        vec x[VEC_LANES];
        PT_UNROLL(4)
        for (size_t i = 0; i < columns; i++)
            x[i] = vec_load((const float *)c->from + (ptrdiff_t)i * c->from_pitch + row);
        interleave(x, columns);
        PT_UNROLL(4)
        for (size_t i = 0; i < columns; i++)
            vec_store((float *)c->to + row * columns + i * VEC_LANES, x[i]);
    }
}

VEC_INLINE void transpose_tile(float *to, ptrdiff_t to_pitch, const float *from,
                               ptrdiff_t from_pitch, size_t rows, size_t columns) {
    vec x[VEC_LANES];
    PT_UNROLL(16)
    for (size_t i = 0; i < VEC_LANES; i++)
        x[i] = i < columns ? load_part(from + (ptrdiff_t)i * from_pitch, rows) : vec_splat(0);
    interleave(x, VEC_LANES);
    PT_UNROLL(16)
    for (size_t i = 0; i < VEC_LANES; i++)
        if (i < rows) store_part(to + (ptrdiff_t)i * to_pitch, x[i], columns);
}

/* It goes down a block of columns at a time, so that the lines which a tile uses only in part are
 * still in the cache for the next. */
VEC_TARGET PT_NOINLINE static void transpose_in_tiles(const pt_transposed_copy *copy) {
    enum { BLOCK = 64 };
    const pt_transposed_copy c = *copy;
    for (size_t block = 0; block < c.columns; block += BLOCK) {
        const size_t end = pt_min(block + BLOCK, c.columns);
        for (size_t row = 0; row < c.rows; row += VEC_LANES) {
            for (size_t column = block; column < end; column += VEC_LANES) {
                float *to = (float *)c.to + (ptrdiff_t)row * c.to_pitch + column;
                const float *from = (const float *)c.from + (ptrdiff_t)column * c.from_pitch + row;
                const size_t rows = pt_min(c.rows - row, VEC_LANES);
                const size_t columns = pt_min(end - column, VEC_LANES);
                if (rows == VEC_LANES && columns == VEC_LANES)
                    transpose_tile(to, c.to_pitch, from, c.from_pitch, VEC_LANES, VEC_LANES);
                else
                    transpose_tile(to, c.to_pitch, from, c.from_pitch, rows, columns);
            }
        }
    }
}

VEC_TARGET void VEC_KERNEL(transpose_words)(const pt_transposed_copy *c) {
    const bool can_interleave = c->to_pitch == (ptrdiff_t)c->columns && c->rows >= VEC_LANES;
    if (can_interleave && c->columns == 2)
        interleave_columns(c, 2);
    else if (can_interleave && c->columns == 4)
        interleave_columns(c, 4);
    else
        transpose_in_tiles(c);
}
#else
void VEC_KERNEL(transpose_words)(const pt_transposed_copy *copy) {
    pt_scalar_transpose_words(copy);
}
#endif
