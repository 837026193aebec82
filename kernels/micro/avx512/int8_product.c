/* Int8 matrix products on AVX-512 VNNI, on the 16x4 layout. */
#include "../micro.h"

#ifdef PT_HAS_X86
#include <immintrin.h>
#include <string.h>

#define VNNI_TARGET __attribute__((target("avx512f,avx512bw,avx512vnni")))
#define VNNI_INLINE VNNI_TARGET PT_ALWAYS_INLINE

enum { BLOCK = 16, MOST_ROWS = 8, MOST_BLOCKS = 4 };

/* Flipping the sign bit adds the layout's input offset. */
VNNI_INLINE void to_unsigned(uint8_t *to, const int8_t *from, size_t count) {
    const __m512i signs = _mm512_set1_epi8(INT8_MIN);
    for (; count > 64; count -= 64, to += 64, from += 64)
        _mm512_storeu_si512(to, _mm512_loadu_si512(from) ^ signs);
    const __mmask64 rest = ~0ull >> (64 - count);
    _mm512_mask_storeu_epi8(to, rest, _mm512_maskz_loadu_epi8(rest, from) ^ signs);
}

/* The rows of a tile, which are unsigned already. */
typedef struct strip {
    const uint8_t *rows[MOST_ROWS];
    size_t run, run_step;
    int32_t *sums;
} strip;

VNNI_INLINE void tile(const pt_i8_product *p, const strip *s, size_t column, const size_t rows,
                      const size_t blocks) {
    const size_t block_bytes = BLOCK * p->depth;
    const int8_t *w = p->weights + column * p->depth;
    __m512i sums[MOST_ROWS][MOST_BLOCKS];
    PT_UNROLL(32)
    for (size_t i = 0; i < rows * blocks; i++)
        sums[i / blocks][i % blocks] = _mm512_setzero_si512();
    const int8_t *const end = w + block_bytes;
    for (size_t start = 0; w != end; start += s->run_step)
        for (size_t at = start; at != start + s->run; at += 4, w += 64) {
            __m512i weights[MOST_BLOCKS];
            PT_UNROLL(4)
            for (size_t j = 0; j < blocks; j++)
                weights[j] = _mm512_loadu_si512(w + j * block_bytes);
            PT_UNROLL(8)
            for (size_t i = 0; i < rows; i++) {
                int32_t terms;
                memcpy(&terms, s->rows[i] + at, sizeof terms);
                const __m512i x = _mm512_set1_epi32(terms);
                /* With the intrinsic, GCC 12 copies each sum to another register and back. */
                PT_UNROLL(4)
                for (size_t j = 0; j < blocks; j++)
                    __asm__("vpdpbusd %2, %1, %0" : "+v"(sums[i][j]) : "v"(x), "v"(weights[j]));
            }
        }
    PT_UNROLL(32)
    for (size_t i = 0; i < rows * blocks; i++)
        _mm512_storeu_si512(s->sums + i / blocks * p->columns + column + i % blocks * BLOCK,
                            sums[i / blocks][i % blocks]);
}

/* Tiles of these rows, from `row` on for as long as they fit. Returns the next row. */
VNNI_INLINE size_t strips(const pt_i8_product *p, const pt_i8_overlaps *o, size_t row,
                          const size_t rows, const size_t blocks) {
    strip s = {.run = o ? p->depth / o->runs : p->depth, .run_step = o ? o->run_step : 0};
    for (; row + rows <= p->rows; row += rows) {
        if (!o) to_unsigned(p->work, p->a + row * p->depth, rows * p->depth);
        PT_UNROLL(8)
        for (size_t i = 0; i < rows; i++)
            s.rows[i] =
                o ? (uint8_t *)o->band + o->starts[row + i] : (uint8_t *)p->work + i * p->depth;
        s.sums = p->sums + row * p->columns;
        size_t column = 0;
        for (; column + blocks * BLOCK <= p->columns; column += blocks * BLOCK)
            tile(p, &s, column, rows, blocks);
        for (; column < p->columns; column += BLOCK) tile(p, &s, column, rows, 1);
    }
    return row;
}

VNNI_TARGET void pt_vnni_convolve_i8(const pt_i8_product *product, const pt_i8_overlaps *windows) {
    const pt_i8_product p = *product;
    if (windows && windows->signed_bytes)
        to_unsigned((uint8_t *)windows->band, windows->band, windows->signed_bytes);
    const size_t eights = strips(&p, windows, 0, MOST_ROWS, 2),
                 fours = strips(&p, windows, eights, 4, MOST_BLOCKS);
    strips(&p, windows, fours, 1, MOST_BLOCKS);
}

bool pt_vnni_multiply_i8(const pt_i8_product *product) {
    if (product->layout->id != PT_LAYOUT_16X4) return false;
    pt_vnni_convolve_i8(product, NULL);
    return true;
}
#endif
