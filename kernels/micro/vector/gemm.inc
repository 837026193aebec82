/* Float32 matrix products. An instruction set defines the tile that fills its registers:
 *
 *     TILE_VECTORS        its width, 1 to 6
 *     TILE_ROWS(vectors)  its height at that width or a lesser one, 1 to 8
 *     DOT_ROWS            the height of a tile of dot products, which is 3 wide, 1 to 8
 *     DEPTHWISE_ROWS      how many channels a depthwise tile has, 2 to 8
 *
 * A host gets tiles of every lesser width and of a few lesser heights. A microcontroller gets just
 * two: the whole tile, and one row of it. An optional TILE_HEAD adds the first terms of a whole
 * tile, and returns how many.
 */

#define UNROLLED PT_UNROLL(8)
#if PT_HAS_LARGE_CODE
#define UNROLLED_ON_HOSTS UNROLLED
#define INLINE_ON_HOSTS VEC_INLINE
#else
#define UNROLLED_ON_HOSTS
#define INLINE_ON_HOSTS PT_NOINLINE static
#endif

enum { MOST_ROWS = PT_HAS_LARGE_CODE ? 8 : TILE_ROWS(TILE_VECTORS) };
_Static_assert(TILE_VECTORS *VEC_LANES <= PT_MAX_GEMM_WIDTH,
               "the driver has no room for such a tile");

uint32_t VEC_KERNEL(gemm_width)(void) { return TILE_VECTORS * VEC_LANES; }

/* How many vectors of each row of `b` the tiles read. */
VEC_INLINE size_t vectors_read(size_t columns) {
    const size_t vectors = (columns + VEC_LANES - 1) / VEC_LANES;
    return PT_HAS_LARGE_CODE && vectors <= 3 ? vectors : TILE_VECTORS;
}

/* The epilogue: scale the sums, whose rows are `pitch` apart, add `d`, and store them, with only
 * `last` lanes of each row's last vector. */
INLINE_ON_HOSTS void finish(const pt_product *t, size_t row, int rows, size_t column, int vectors,
                            size_t last, const vec *sums, int pitch) {
    const vec alpha = vec_splat(t->alpha), beta = vec_splat(t->beta);
    const ptrdiff_t c_row = t->c_row, d_row = t->d_row;
    const bool d_varies = t->d_step != 0;
    const float *d = t->d ? t->d + (ptrdiff_t)row * d_row + (d_varies ? column : 0) : NULL;
    float *c = t->c + (ptrdiff_t)row * c_row + column;
    UNROLLED_ON_HOSTS for (int i = 0; i < rows; i++, sums += pitch) {
        float *to = c + i * c_row;
        if (d && d_varies) {
            const float *from = d + i * d_row;
            UNROLLED_ON_HOSTS for (int v = 0; v < vectors - 1;
                                   v++, to += VEC_LANES, from += VEC_LANES)
                vec_store(to, vec_fma(sums[v], alpha, vec_mul(beta, vec_load(from))));
            vec_store_first(
                to, vec_fma(sums[vectors - 1], alpha, vec_mul(beta, vec_load_first(from, last))),
                last);
        } else {
            const vec bias = d ? vec_mul(beta, vec_splat(d[i * d_row])) : vec_splat(0);
            UNROLLED_ON_HOSTS for (int v = 0; v < vectors - 1; v++, to += VEC_LANES)
                vec_store(to, vec_fma(sums[v], alpha, bias));
            vec_store_first(to, vec_fma(sums[vectors - 1], alpha, bias), last);
        }
    }
}

/* Compute whole tiles of this shape, which is constant, from `row` on. Returns the first row that
 * is left. */
VEC_INLINE size_t tiles(const pt_product *t, size_t row, const int rows, const int vectors) {
    for (; row + (size_t)rows <= t->rows; row += (size_t)rows) {
        vec sums[MOST_ROWS][TILE_VECTORS], results[MOST_ROWS * TILE_VECTORS];
        UNROLLED for (int i = 0; i < rows; i++) {
            UNROLLED for (int v = 0; v < vectors; v++) sums[i][v] = vec_splat(0);
        }
        const ptrdiff_t a_row = t->a_row, a_step = t->a_step, b_step = t->b_step;
        const float *b = t->b;
        size_t run = 0;
        do {
            const float *a = t->a + (ptrdiff_t)row * a_row + (ptrdiff_t)run * t->a_run;
            size_t left = t->depth;
#ifdef TILE_HEAD
            if (rows == MOST_ROWS) left -= TILE_HEAD(sums, &a, a_row, a_step, &b, b_step, left);
#endif
            for (; left > 0; left--) {
                vec columns[TILE_VECTORS];
                UNROLLED for (int v = 0; v < vectors; v++) columns[v] =
                    vec_load(b + (ptrdiff_t)v * VEC_LANES);
                UNROLLED for (int i = 0; i < rows; i++) {
                    const float factor = a[i * a_row];
                    UNROLLED for (int v = 0; v < vectors; v++) sums[i][v] =
                        vec_fma_number(columns[v], factor, sums[i][v]);
                }
                a += a_step;
                b += b_step;
            }
        } while (++run < t->runs);

        /* A copy, so that the sums have no address and stay in registers. */
        UNROLLED for (int i = 0; i < rows; i++) {
            UNROLLED for (int v = 0; v < vectors; v++) results[i * TILE_VECTORS + v] = sums[i][v];
        }
        const size_t used =
            PT_HAS_LARGE_CODE ? (size_t)vectors : (t->columns + VEC_LANES - 1) / VEC_LANES;
        finish(t, row, rows, 0, (int)used, t->columns - (used - 1) * VEC_LANES, results,
               TILE_VECTORS);
    }
    return row;
}

VEC_INLINE void all_rows(const pt_product *t, const int vectors) {
    size_t row = tiles(t, 0, TILE_ROWS(vectors), vectors);
    if (PT_HAS_LARGE_CODE && TILE_ROWS(vectors) > 4) row = tiles(t, row, 4, vectors);
    if (PT_HAS_LARGE_CODE) row = tiles(t, row, 2, vectors);
    tiles(t, row, 1, vectors);
}

VEC_TARGET void VEC_KERNEL(gemm)(const pt_product *t) {
    const size_t vectors = vectors_read(t->columns);
    if (TILE_VECTORS > 1 && vectors == 1)
        all_rows(t, 1);
    else if (TILE_VECTORS > 2 && vectors == 2)
        all_rows(t, 2);
    else if (TILE_VECTORS > 3 && vectors == 3)
        all_rows(t, 3);
    else
        all_rows(t, TILE_VECTORS);
}

#include "dots.inc"
#include "gather.inc"
#include "unfold.inc"
