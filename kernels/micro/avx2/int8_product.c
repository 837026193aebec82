/* Int8 and int16 matrix products on AVX2, on the 16x4 layout. Both use the 16-bit product, as the
 * other saturates. */
#include "../micro.h"

#ifdef PT_HAS_X86
#include "vector.h"

enum { BLOCK = 16, MOST_ROWS = 4 };

VEC_INLINE __m256i widen(const int8_t *from) {
    return _mm256_cvtepi8_epi16(_mm_loadu_si128((const void *)from));
}

/* `count` is a whole number of groups. */
VEC_INLINE void widen_with_offset(int16_t *to, const int8_t *from, size_t count) {
    const __m256i offset = _mm256_set1_epi16(128);
    size_t at = 0;
    for (; at + 16 <= count; at += 16)
        _mm256_storeu_si256((void *)(to + at), _mm256_add_epi16(widen(from + at), offset));
    for (; at < count; at += 4) {
        const __m128i group = _mm_cvtepi8_epi16(_mm_loadu_si32(from + at));
        _mm_storeu_si64(to + at, _mm_add_epi16(group, _mm256_castsi256_si128(offset)));
    }
}

VEC_INLINE void widen_window(int16_t *to, const pt_i8_overlaps *o, size_t row, size_t run) {
    const int8_t *const start = o->band + o->starts[row];
    for (size_t at = 0; at < o->runs; at++)
        widen_with_offset(to + at * run, start + at * o->run_step, run);
}

/* Half a block. Each column has two lanes, for a pair of terms each. */
VEC_INLINE void tile(const pt_i8_product *p, const int16_t *a, size_t step, size_t row,
                     size_t column, const size_t rows) {
    const int8_t *const w = p->weights + (column - column % BLOCK) * p->depth + column % BLOCK * 4;
    __m256i low[MOST_ROWS] = {0}, high[MOST_ROWS] = {0};
    for (size_t term = 0; term < p->depth; term += 4) {
        const __m256i first = widen(w + term * BLOCK), second = widen(w + term * BLOCK + 16);
        PT_UNROLL(4)
        for (size_t i = 0; i < rows; i++) {
            const __m256i x = _mm256_broadcastq_epi64(_mm_loadu_si64(a + i * step + term));
            low[i] = _mm256_add_epi32(low[i], _mm256_madd_epi16(x, first));
            high[i] = _mm256_add_epi32(high[i], _mm256_madd_epi16(x, second));
            /* Or GCC puts all products before any sum, and runs out of registers. */
            __asm__ volatile("" : "+x"(low[i]), "+x"(high[i]));
        }
    }
    PT_UNROLL(4)
    for (size_t i = 0; i < rows; i++)
        _mm256_storeu_si256(
            (void *)(p->sums + (row + i) * p->columns + column),
            _mm256_permute4x64_epi64(_mm256_hadd_epi32(low[i], high[i]), _MM_SHUFFLE(3, 1, 2, 0)));
}

/* Tiles of these rows, from `row` on for as long as they fit. Returns the next row. */
VEC_INLINE size_t strips(const pt_i8_product *p, const pt_i8_overlaps *o, size_t row,
                         const size_t rows) {
    int16_t *const wide = p->work;
    const size_t run = o ? p->depth / o->runs : 0;
    for (; row + rows <= p->rows; row += rows) {
        if (!o) widen_with_offset(wide, p->a + row * p->depth, rows * p->depth);
        for (size_t i = 0; o && i < rows; i++) widen_window(wide + i * p->depth, o, row + i, run);
        for (size_t column = 0; column < p->columns; column += BLOCK / 2)
            tile(p, wide, p->depth, row, column, rows);
    }
    return row;
}

/* It adds the input offset as it widens, so the band stays signed. */
VEC_TARGET void pt_avx2_convolve_i8(const pt_i8_product *product, const pt_i8_overlaps *windows) {
    const pt_i8_product p = *product;
    strips(&p, windows, strips(&p, windows, 0, MOST_ROWS), 1);
}

bool pt_avx2_multiply_i8(const pt_i8_product *product) {
    if (product->layout->id != PT_LAYOUT_16X4) return false;
    pt_avx2_convolve_i8(product, NULL);
    return true;
}

VEC_INLINE size_t int16_strips(const pt_i8_product *p, size_t row_bytes, size_t row,
                               const size_t rows) {
    for (; row + rows <= p->rows; row += rows)
        for (size_t column = 0; column < p->columns; column += BLOCK / 2)
            tile(p, pt_int16s(p->a + row * row_bytes), row_bytes / 2, row, column, rows);
    return row;
}

VEC_TARGET bool pt_avx2_multiply_i16(const pt_i8_product *product, size_t row_bytes) {
    const pt_i8_product p = *product;
    if (p.layout->id != PT_LAYOUT_16X4) return false;
    int16_strips(&p, row_bytes, int16_strips(&p, row_bytes, 0, MOST_ROWS), 1);
    return true;
}
#endif
