/* Int8 matrix products on NEON, with and without the dot product instruction, on the 4x4 layout. */
#include "../micro.h"

#ifdef PT_HAS_NEON
#include "vector.h"

#include <string.h>

enum { BLOCK = 4, MOST_ROWS = 4, MOST_BLOCKS = 4 };

/* `sdot` is given by its assembly, so that one template serves both kernels and only the table asks
 * for it. */
VEC_INLINE void add_terms(int32x4_t sums[2], int8x16_t x, int8x16_t w, const bool has_dot) {
    if (has_dot) {
        __asm__(".arch armv8.2-a+dotprod\nsdot %0.4s, %1.16b, %2.16b"
                : "+w"(sums[0])
                : "w"(x), "w"(w));
    } else {
        sums[0] = vpadalq_s16(sums[0], vmull_s8(vget_low_s8(x), vget_low_s8(w)));
        sums[1] = vpadalq_s16(sums[1], vmull_high_s8(x, w));
    }
}

VEC_INLINE void tile(const pt_i8_product *p, size_t row, size_t column, const size_t rows,
                     const size_t blocks, const bool has_dot) {
    const size_t depth = p->depth;
    const int8_t *a = p->a + row * depth, *w = p->weights + column * depth;
    int32x4_t sums[MOST_ROWS * MOST_BLOCKS][2];
    PT_UNROLL(16)
    for (size_t i = 0; i < rows * blocks; i++) sums[i][0] = sums[i][1] = vdupq_n_s32(0);
    for (const int8_t *const end = a + depth; a != end; a += 4, w += 16) {
        int8x16_t weights[MOST_BLOCKS];
        PT_UNROLL(4)
        for (size_t j = 0; j < blocks; j++) weights[j] = vld1q_s8(w + j * BLOCK * depth);
        PT_UNROLL(4)
        for (size_t i = 0; i < rows; i++) {
            int32_t terms;
            memcpy(&terms, a + i * depth, sizeof terms);
            PT_UNROLL(4)
            for (size_t j = 0; j < blocks; j++)
                add_terms(sums[i * blocks + j], (int8x16_t)vdupq_n_s32(terms), weights[j], has_dot);
        }
    }
    PT_UNROLL(16)
    for (size_t i = 0; i < rows * blocks; i++)
        vst1q_s32(p->sums + (row + i / blocks) * p->columns + column + i % blocks * BLOCK,
                  has_dot ? sums[i][0] : vpaddq_s32(sums[i][0], sums[i][1]));
}

/* Tiles of these rows, from `row` on for as long as they fit. Returns the next row. */
VEC_INLINE size_t strips(const pt_i8_product *p, size_t row, const size_t rows, const size_t blocks,
                         const bool has_dot) {
    for (; row + rows <= p->rows; row += rows) {
        size_t column = 0;
        for (; column + blocks * BLOCK <= p->columns; column += blocks * BLOCK)
            tile(p, row, column, rows, blocks, has_dot);
        for (; column < p->columns; column += BLOCK) tile(p, row, column, rows, 1, has_dot);
    }
    return row;
}

VEC_INLINE bool multiply(const pt_i8_product *product, const bool has_dot) {
    const pt_i8_product p = *product;
    if (p.layout->id != PT_LAYOUT_4X4) return false;
    strips(&p, strips(&p, 0, MOST_ROWS, has_dot ? MOST_BLOCKS : 2, has_dot), 1, MOST_BLOCKS,
           has_dot);
    return true;
}

bool pt_neon_multiply_i8(const pt_i8_product *product) { return multiply(product, false); }
bool pt_sdot_multiply_i8(const pt_i8_product *product) { return multiply(product, true); }
#endif
