/* The int16 micro-kernels for NEON. */
#include "../micro.h"

#ifdef PT_HAS_NEON
#include "vector.h"

#define INT16_KERNEL VEC_KERNEL
#define INT16_TARGET VEC_TARGET
#define INT16_INLINE VEC_INLINE
#define MOST_COLUMNS 16

enum { BLOCK = 4, MOST_ROWS = 4 };

/* One block. Each column has a vector of sums, with a lane for each term of a group. */
VEC_INLINE void tile(const pt_i8_product *p, size_t row_bytes, size_t row, size_t column,
                     const size_t rows) {
    const int8_t *const a = p->a + row * row_bytes, *const w = p->weights + column * p->depth;
    int32x4_t sums[MOST_ROWS][BLOCK] = {0};
    for (size_t term = 0; term < p->depth; term += 4) {
        const int8x16_t group = vld1q_s8(w + term * BLOCK);
        const int16x8_t first = vmovl_s8(vget_low_s8(group)), second = vmovl_high_s8(group);
        PT_UNROLL(4)
        for (size_t i = 0; i < rows; i++) {
            const int16x4_t terms = vld1_s16(pt_int16s(a + i * row_bytes) + term);
            const int16x8_t x = vcombine_s16(terms, terms);
            sums[i][0] = vmlal_s16(sums[i][0], terms, vget_low_s16(first));
            sums[i][1] = vmlal_high_s16(sums[i][1], x, first);
            sums[i][2] = vmlal_s16(sums[i][2], terms, vget_low_s16(second));
            sums[i][3] = vmlal_high_s16(sums[i][3], x, second);
        }
    }
    PT_UNROLL(4)
    for (size_t i = 0; i < rows; i++)
        vst1q_s32(
            p->sums + (row + i) * p->columns + column,
            vpaddq_s32(vpaddq_s32(sums[i][0], sums[i][1]), vpaddq_s32(sums[i][2], sums[i][3])));
}

bool pt_neon_multiply_i16(const pt_i8_product *product, size_t row_bytes) {
    const pt_i8_product p = *product;
    if (p.layout->id != PT_LAYOUT_4X4) return false;
    size_t row = 0;
    for (; row + MOST_ROWS <= p.rows; row += MOST_ROWS)
        for (size_t column = 0; column < p.columns; column += BLOCK)
            tile(&p, row_bytes, row, column, MOST_ROWS);
    for (; row < p.rows; row++)
        for (size_t column = 0; column < p.columns; column += BLOCK)
            tile(&p, row_bytes, row, column, 1);
    return true;
}

#include "../int16/columns.inc"
#include "../int16/layers.inc"
#include "../int16/rows.inc"
#endif
