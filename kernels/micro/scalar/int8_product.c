/* Int8 and int16 matrix products in plain C, on the 4x4 layout. A tile is four columns of sums,
 * held in registers. */
#include "../int8/words.h"
#include "../micro.h"

#ifdef __arm__
#define HAS_32_REGISTERS 0
#else
#define HAS_32_REGISTERS 1
#endif

#define UNROLLED PT_UNROLL(4)

/* One number for each of a block's columns. */
typedef struct four {
    uint32_t at[4];
} four;

/* One term of each column. */
INT8_INLINE four load(const int8_t *w) {
    return (four){{(uint32_t)w[0], (uint32_t)w[4], (uint32_t)w[8], (uint32_t)w[12]}};
}

INT8_INLINE void add_term(four *sums, int32_t input, four w) {
    UNROLLED for (int i = 0; i < 4; i++) sums->at[i] += (uint32_t)input * w.at[i];
    /* Left alone, GCC loads a whole group before it adds anything, and runs out of registers. */
    if (!PT_HAS_LARGE_CODE) PT_SETTLE(sums->at[0], sums->at[1], sums->at[2], sums->at[3]);
}

INT8_INLINE void store(int32_t *to, four sums) {
    UNROLLED for (int i = 0; i < 4; i++) to[i] = (int32_t)sums.at[i];
}

PT_NOINLINE static void one_row(const int8_t *a, const int8_t *w, size_t depth, int32_t *to) {
    const int8_t *const end = a + depth;
    four sums = {0};
    do {
        UNROLLED for (int term = 0; term < 4; term++) add_term(&sums, a[term], load(w + term));
        w += 16;
    } while ((a += 4) != end);
    store(to, sums);
}

INT8_INLINE void add_terms(four *rows, const int8_t *a, const int8_t *weights) {
    const four w = load(weights);
    UNROLLED for (ptrdiff_t row = 0; row < 4; row++) add_term(&rows[row], a[4 * row], w);
}

/* `work` has four rows, laid out like a block of weights so that one pointer reaches them all. */
PT_NOINLINE static void four_rows(const pt_i8_product *p, int32_t *to) {
    const int8_t *w = p->weights;
    for (size_t column = 0; column < p->columns; column += 4, to += 4) {
        const int8_t *a = p->work, *const end = a + 4 * p->depth;
        four rows[4] = {0};
        do {
            UNROLLED for (int term = 0; term < 4; term++) add_terms(rows, a + term, w + term);
            w += 16;
        } while ((a += 16) != end);
        const size_t step = p->columns;
        UNROLLED for (size_t row = 0; row < 4; row++) store(to + row * step, rows[row]);
    }
}

static void interleave(int8_t *to, const int8_t *a, size_t depth) {
    for (const int8_t *const end = a + depth; a != end; a += 4, to += 16) {
        UNROLLED for (size_t row = 0; row < 4; row++) copy_word(to + 4 * row, a + row * depth);
    }
}

bool pt_scalar_multiply_i8(const pt_i8_product *product) {
    const pt_i8_product p = *product;
    if (p.layout->id != PT_LAYOUT_4X4) return false;
    size_t row = 0;
    for (; HAS_32_REGISTERS && (uintptr_t)p.a % 4 == 0 && row + 4 <= p.rows; row += 4) {
        interleave(p.work, p.a + row * p.depth, p.depth);
        four_rows(product, p.sums + row * p.columns);
    }
    for (; row < p.rows; row++)
        for (size_t column = 0; column < p.columns; column += 4)
            one_row(p.a + row * p.depth, p.weights + column * p.depth, p.depth,
                    p.sums + row * p.columns + column);
    return true;
}

INT8_INLINE void int16_tile(const pt_i8_product *p, size_t row_bytes, size_t row, size_t column,
                            const size_t rows) {
    const int8_t *a = p->a + row * row_bytes, *w = p->weights + column * p->depth;
    four sums[2] = {0};
    for (const int8_t *const end = w + 4 * p->depth; w != end; w += 16, a += 8) {
        UNROLLED for (int term = 0; term < 4; term++) {
            const four weights = load(w + term);
            UNROLLED for (size_t i = 0; i < rows; i++)
                add_term(&sums[i], pt_int16s(a + i * row_bytes)[term], weights);
        }
    }
    UNROLLED for (size_t i = 0; i < rows; i++)
        store(p->sums + (row + i) * p->columns + column, sums[i]);
}

bool pt_scalar_multiply_i16(const pt_i8_product *product, size_t row_bytes) {
    const pt_i8_product *const p = product;
    if (p->layout->id != PT_LAYOUT_4X4) return false;
    size_t row = 0;
    for (; HAS_32_REGISTERS && row + 2 <= p->rows; row += 2)
        for (size_t column = 0; column < p->columns; column += 4)
            int16_tile(p, row_bytes, row, column, 2);
    for (; row < p->rows; row++)
        for (size_t column = 0; column < p->columns; column += 4)
            int16_tile(p, row_bytes, row, column, 1);
    return true;
}
