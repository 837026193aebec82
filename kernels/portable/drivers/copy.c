#include "copy.h"

#include "../../micro/counts.h"
#include "checks.h"
#include "convert.h"
#include "loop.h"

#include <string.h>

enum { TILE = 16, WORD = 4 };

/* Pitches are in bytes. Both sides move whole cache lines, so that no pitch makes them evict each
 * other. */
static inline void transpose_tile(char *to, ptrdiff_t to_pitch, const char *from,
                                  ptrdiff_t from_pitch, ptrdiff_t rows, ptrdiff_t columns) {
    uint32_t tile[TILE][TILE];
    for (ptrdiff_t column = 0; column < columns; column++)
        for (ptrdiff_t row = 0; row < rows; row++)
            memcpy(&tile[column][row], from + column * from_pitch + row * WORD, WORD);
    for (ptrdiff_t row = 0; row < rows; row++)
        for (ptrdiff_t column = 0; column < columns; column++)
            memcpy(to + row * to_pitch + column * WORD, &tile[column][row], WORD);
}

/* Copy words whose rows are dense in the destination, while the outer dimension `dim` is dense in
 * the source. */
static void transpose(pt_loop *loop, int dim) {
    const ptrdiff_t rows = loop->sizes[dim], columns = (ptrdiff_t)loop->count;
    const ptrdiff_t to_pitch = loop->strides[dim][0], from_pitch = loop->step[1] * WORD;
    loop->sizes[dim] = 1;
    do {
        for (ptrdiff_t row = 0; row < rows; row += TILE)
            for (ptrdiff_t column = 0; column < columns; column += TILE) {
                char *to = (char *)loop->at[0] + row * to_pitch + column * WORD;
                const char *from = (const char *)loop->at[1] + column * from_pitch + row * WORD;
                if (rows - row >= TILE && columns - column >= TILE) /* constant bounds unroll */
                    transpose_tile(to, to_pitch, from, from_pitch, TILE, TILE);
                else
                    transpose_tile(to, to_pitch, from, from_pitch,
                                   (ptrdiff_t)pt_min(rows - row, TILE),
                                   (ptrdiff_t)pt_min(columns - column, TILE));
            }
    } while (pt_loop_next(loop));
}

/* If the copy is a transposition of words, the outer dimension that is dense in the source. Else 0.
 */
static int transposed_dim(const pt_loop *loop, unsigned dtype) {
    if (pt_dtype_size(dtype) != WORD || loop->step[0] != 1 || loop->step[1] <= 1) return 0;
    for (int dim = 1; dim < loop->rank; dim++)
        if (loop->strides[dim][1] == WORD && loop->sizes[dim] >= TILE / 2) return dim;
    return 0;
}

void pt_copy(pt_context *ctx, const pt_tensor *to, const pt_tensor *from) {
    const pt_tensor *const operands[] = {to, from};
    if (from->dtype != to->dtype &&
        !(pt_expect_kind(ctx, from, PT_ALL_DTYPES) && pt_expect_kind(ctx, to, PT_ALL_DTYPES)))
        return;
    if (pt_is(from->dtype, PT_COMPLEXES) && pt_is(to->dtype, PT_INTEGERS | PT_FLOATS))
        ctx->dropped_imaginary = true;
    pt_loop loop;
    if (!pt_loop_rows(&loop, 2, operands)) return;
    if (PT_HAS_LARGE_CODE) pt_loop_lengthen(&loop, operands);
    const int dim =
        PT_HAS_LARGE_CODE && to->dtype == from->dtype ? transposed_dim(&loop, to->dtype) : 0;
    if (dim) {
        transpose(&loop, dim);
        return;
    }
    do {
        pt_convert(loop.count, loop.at[0], to->dtype, loop.step[0], loop.at[1], from->dtype,
                   loop.step[1]);
    } while (pt_loop_next(&loop));
}

static void *element(const pt_loop *loop, size_t index, unsigned dtype) {
    return (char *)loop->at[0] + (ptrdiff_t)index * loop->step[0] * (ptrdiff_t)pt_dtype_size(dtype);
}

void pt_copy_flat(const pt_tensor *to, const pt_tensor *from, size_t shift) {
    pt_loop out, in;
    if (!pt_loop_in_order(&out, 1, &to) || !pt_loop_in_order(&in, 1, &from)) return;
    for (; shift >= out.count; shift -= out.count) pt_loop_next(&out);
    size_t written = shift, read = 0;
    do {
        const size_t count = pt_min(out.count - written, in.count - read);
        pt_convert(count, element(&out, written, to->dtype), to->dtype, out.step[0],
                   element(&in, read, from->dtype), from->dtype, in.step[0]);
        written = (written + count) % out.count;
        read = (read + count) % in.count;
        if (!written && !pt_loop_next(&out)) pt_loop_in_order(&out, 1, &to);
    } while (read || pt_loop_next(&in));
}

void pt_copy_unless_in_place(pt_context *ctx, const pt_tensor *to, const pt_tensor *from) {
    if (to->data != from->data) pt_copy(ctx, to, from);
}

void pt_fill(pt_context *ctx, const pt_tensor *to, const pt_scalar *value) {
    if (!pt_expect_kind(ctx, to, PT_ALL_DTYPES)) return;
    pt_element element;
    const pt_tensor source = pt_constant(&element, to->dtype, value);
    pt_copy(ctx, to, &source);
}

void pt_zero(pt_context *ctx, const pt_tensor *to) {
    pt_c128 zero = {0, 0}; /* its bytes are a zero of every dtype */
    pt_copy(ctx, to, &(pt_tensor){.data = &zero, .dtype = to->dtype});
}
