/* Moving rows into the columns of a matrix and back, in squares of four. */

VEC_INLINE void move_elements(const pt_transposition *t, size_t row, size_t first) {
    for (size_t i = first; i < t->length; i++) {
        float *in_row = t->rows[row] + i, *in_column = t->columns + i * t->pitch + row;
        if (t->way == PT_TO_ROWS)
            *in_row = *in_column * t->factors[row];
        else
            *in_column = *in_row * t->factors[row] + (t->way == PT_TO_COLUMNS ? 0 : *in_column);
    }
}

#if VEC_LANES > 1
typedef float four __attribute__((vector_size(16), aligned(4), may_alias));

#ifdef __clang__
#define SHUFFLE __builtin_shufflevector
#else
typedef int32_t four_lanes __attribute__((vector_size(16)));
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (four_lanes){__VA_ARGS__})
#endif

VEC_INLINE void transpose_square(four *x) {
    const four a = SHUFFLE(x[0], x[1], 0, 4, 1, 5), b = SHUFFLE(x[0], x[1], 2, 6, 3, 7);
    const four c = SHUFFLE(x[2], x[3], 0, 4, 1, 5), d = SHUFFLE(x[2], x[3], 2, 6, 3, 7);
    x[0] = SHUFFLE(a, c, 0, 1, 4, 5);
    x[1] = SHUFFLE(a, c, 2, 3, 6, 7);
    x[2] = SHUFFLE(b, d, 0, 1, 4, 5);
    x[3] = SHUFFLE(b, d, 2, 3, 6, 7);
}

/* Move four rows, from this one on. */
VEC_INLINE void move_squares(const pt_transposition *t, size_t row, const unsigned way) {
    const size_t whole = t->length / 4 * 4, pitch = t->pitch;
    float *const rows[] = {t->rows[row], t->rows[row + 1], t->rows[row + 2], t->rows[row + 3]};
    float *columns = t->columns + row;
    const four factors = *(const four *)(t->factors + row);
    for (size_t i = 0; i < whole; i += 4, columns += 4 * pitch) {
        four x[4];
        PT_UNROLL(4)
        for (size_t k = 0; k < 4; k++) {
            x[k] = *(four *)(way == PT_TO_ROWS ? columns + k * pitch : rows[k] + i);
            if (way == PT_TO_ROWS) x[k] *= factors;
        }
        transpose_square(x);
        PT_UNROLL(4)
        for (size_t k = 0; k < 4; k++) {
            if (way == PT_TO_ROWS) *(four *)(rows[k] + i) = x[k];
            if (way == PT_TO_COLUMNS) *(four *)(columns + k * pitch) = x[k] * factors;
            if (way == PT_ADD_TO_COLUMNS) *(four *)(columns + k * pitch) += x[k] * factors;
        }
    }
    for (size_t k = 0; k < 4; k++) move_elements(t, row + k, whole);
}
#endif

VEC_TARGET void VEC_KERNEL(transpose)(const pt_transposition *t) {
    size_t row = 0;
#if VEC_LANES > 1
    for (; row + 4 <= t->count; row += 4) {
        if (t->way == PT_TO_ROWS)
            move_squares(t, row, PT_TO_ROWS);
        else if (t->way == PT_TO_COLUMNS)
            move_squares(t, row, PT_TO_COLUMNS);
        else
            move_squares(t, row, PT_ADD_TO_COLUMNS);
    }
#endif
    for (; row < t->count; row++) move_elements(t, row, 0);
}
