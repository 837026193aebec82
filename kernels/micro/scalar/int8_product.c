/* Int8 matrix products in plain C, on the 4x4 layout. A tile is four columns of sums, held in registers. */
#include "../int8/words.h"
#include "../micro.h"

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

bool pt_scalar_multiply_i8(const pt_i8_product *product) {
    const pt_i8_product p = *product;
    if (p.layout->id != PT_LAYOUT_4X4) return false;
    for (size_t row = 0; row < p.rows; row++)
        for (size_t column = 0; column < p.columns; column += 4)
            one_row(p.a + row * p.depth, p.weights + column * p.depth, p.depth, p.sums + row * p.columns + column);
    return true;
}
