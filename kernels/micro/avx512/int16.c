/* The int16 micro-kernels for AVX-512. */
#include "../micro.h"

#ifdef PT_HAS_X86
#include "vector.h"

#define INT16_KERNEL VEC_KERNEL
#define INT16_TARGET VEC_TARGET
#define INT16_INLINE VEC_INLINE
#define MOST_COLUMNS 32

#include "../avx2/int16_window.h"

enum { BLOCK = 16, MOST_ROWS = 8 };

VEC_INLINE __m512i widen_weights(const int8_t *from) {
    return _mm512_cvtepi8_epi16(_mm256_loadu_si256((const void *)from));
}

/* One block. Each column has two lanes, for a pair of terms each. */
VEC_INLINE void tile(const pt_i8_product *p, size_t row_bytes, size_t row, size_t column,
                     const size_t rows) {
    const int8_t *const a = p->a + row * row_bytes, *const w = p->weights + column * p->depth;
    __m512i low[MOST_ROWS] = {0}, high[MOST_ROWS] = {0};
    for (size_t term = 0; term < p->depth; term += 4) {
        const __m512i first = widen_weights(w + term * BLOCK),
                      second = widen_weights(w + term * BLOCK + 32);
        PT_UNROLL(8)
        for (size_t i = 0; i < rows; i++) {
            const __m512i x = _mm512_broadcastq_epi64(_mm_loadu_si64(a + i * row_bytes + 2 * term));
            low[i] = _mm512_add_epi32(low[i], _mm512_madd_epi16(x, first));
            high[i] = _mm512_add_epi32(high[i], _mm512_madd_epi16(x, second));
        }
    }
    const __m512i even =
        _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
    const __m512i odd = _mm512_add_epi32(even, _mm512_set1_epi32(1));
    PT_UNROLL(8)
    for (size_t i = 0; i < rows; i++)
        _mm512_storeu_si512(p->sums + (row + i) * p->columns + column,
                            _mm512_add_epi32(_mm512_permutex2var_epi32(low[i], even, high[i]),
                                             _mm512_permutex2var_epi32(low[i], odd, high[i])));
}

/* Tiles of these rows, from `row` on for as long as they fit. Returns the next row. */
VEC_INLINE size_t strips(const pt_i8_product *p, size_t row_bytes, size_t row, const size_t rows) {
    for (; row + rows <= p->rows; row += rows)
        for (size_t column = 0; column < p->columns; column += BLOCK)
            tile(p, row_bytes, row, column, rows);
    return row;
}

VEC_TARGET bool pt_avx512_multiply_i16(const pt_i8_product *product, size_t row_bytes) {
    const pt_i8_product p = *product;
    if (p.layout->id != PT_LAYOUT_16X4) return false;
    strips(&p, row_bytes, strips(&p, row_bytes, 0, MOST_ROWS), 1);
    return true;
}

#include "../int16/columns.inc"
#include "../int16/layers.inc"
#include "../int16/rows.inc"
#endif
