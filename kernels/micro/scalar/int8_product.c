/* Int8 matrix products in plain C, on the 4x4 layout. A tile is four columns of sums, held in registers. */
#include "../int8/words.h"
#include "../micro.h"

#ifdef __arm__
#define HAS_32_REGISTERS 0
#else
#define HAS_32_REGISTERS 1
#endif

typedef struct four {
    uint32_t a, b, c, d;
} four;

/* One term of each of a block's columns. */
INT8_INLINE four load(const int8_t *w) {
    return (four){(uint32_t)w[0], (uint32_t)w[4], (uint32_t)w[8], (uint32_t)w[12]};
}

INT8_INLINE void add_term(four *sums, int8_t input, four w) {
    const uint32_t x = (uint32_t)input;
    sums->a += x * w.a, sums->b += x * w.b, sums->c += x * w.c, sums->d += x * w.d;
    /* Left alone, GCC loads a whole group before it adds anything, and runs out of registers. */
    if (!PT_HAS_LARGE_CODE) PT_SETTLE(sums->a, sums->b, sums->c, sums->d);
}

INT8_INLINE void store(int32_t *to, four sums) {
    to[0] = (int32_t)sums.a, to[1] = (int32_t)sums.b, to[2] = (int32_t)sums.c, to[3] = (int32_t)sums.d;
}

PT_NOINLINE static void one_row(const int8_t *a, const int8_t *w, size_t depth, int32_t *to) {
    const int8_t *const end = a + depth;
    four sums = {0};
    do {
        add_term(&sums, a[0], load(w)), add_term(&sums, a[1], load(w + 1));
        add_term(&sums, a[2], load(w + 2)), add_term(&sums, a[3], load(w + 3));
        w += 16;
    } while ((a += 4) != end);
    store(to, sums);
}

typedef struct tile {
    four rows[4];
} tile;

INT8_INLINE void add_terms(tile *sums, const int8_t *a, const int8_t *weights) {
    const four w = load(weights);
    add_term(&sums->rows[0], a[0], w), add_term(&sums->rows[1], a[4], w);
    add_term(&sums->rows[2], a[8], w), add_term(&sums->rows[3], a[12], w);
}

/* `work` has four rows, laid out like a block of weights so that one pointer reaches them all. */
PT_NOINLINE static void four_rows(const pt_i8_product *p, int32_t *to) {
    const int8_t *w = p->weights;
    for (size_t column = 0; column < p->columns; column += 4, to += 4) {
        const int8_t *a = p->work, *const end = a + 4 * p->depth;
        tile sums = {0};
        do {
            add_terms(&sums, a, w), add_terms(&sums, a + 1, w + 1);
            add_terms(&sums, a + 2, w + 2), add_terms(&sums, a + 3, w + 3);
            w += 16;
        } while ((a += 16) != end);
        const size_t step = p->columns;
        store(to, sums.rows[0]), store(to + step, sums.rows[1]);
        store(to + 2 * step, sums.rows[2]), store(to + 3 * step, sums.rows[3]);
    }
}

static void interleave(int8_t *to, const int8_t *a, size_t depth) {
    for (const int8_t *const end = a + depth; a != end; a += 4, to += 16) {
        copy_word(to, a), copy_word(to + 4, a + depth);
        copy_word(to + 8, a + 2 * depth), copy_word(to + 12, a + 3 * depth);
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
            one_row(p.a + row * p.depth, p.weights + column * p.depth, p.depth, p.sums + row * p.columns + column);
    return true;
}
