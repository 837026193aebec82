/* The micro-kernels know no zero points. With a and b for them, the sum of (x - a)(y - b) is the
 * sum of xy, less a times the sum of y, which is an offset for each column, less b times the sum of
 * x - a, which is one for each row. */
#include "int8_pairs.h"

enum { MOST_WORK = 8, WORD = 4 }; /* `work` of any layout, and the fewest terms in a group */

static const pt_i8_layout *layout_of(const pt_int8_columns *packed) {
    return &pt_i8_layouts[PT_MICRO(packed->micro, int8_layout) - 1];
}

/* Its memory has the offsets, and then the terms. */
static int8_t *weights_of(const pt_int8_columns *packed) {
    return (int8_t *)packed->memory + packed->padded_count * sizeof(uint32_t);
}

uint64_t pt_int8_columns_bytes(size_t count, size_t terms) {
    return (uint64_t)pt_round_up(count, PT_PAIR_BLOCK) *
           (pt_round_up(terms, PT_PAIR_BLOCK) + sizeof(uint32_t));
}

uint64_t pt_int8_rows_bytes(size_t count, size_t terms) {
    return (uint64_t)(count + MOST_WORK) * pt_round_up(terms, PT_PAIR_BLOCK);
}

/* Copy a vector into groups that start `group_step` apart, and return the sum of its terms. */
PT_ALWAYS_INLINE uint32_t copy_terms(int8_t *to, size_t group, size_t group_step,
                                     const int8_t *from, size_t step, size_t terms) {
    uint32_t sum = 0;
    size_t term = 0;
    for (; term + WORD <= terms; term += WORD) {
        int8_t *const word = to + term / group * group_step + term % group;
        PT_UNROLL(4)
        for (size_t k = 0; k < WORD; k++) sum += (uint32_t)(word[k] = from[(term + k) * step]);
    }
    for (; term < terms; term++)
        sum += (uint32_t)(to[term / group * group_step + term % group] = from[term * step]);
    return sum;
}

void pt_int8_pack_columns(pt_int8_columns *packed, const pt_int8_vectors *columns,
                          int32_t rows_zero_point) {
    const pt_i8_layout *layout = layout_of(packed);
    const size_t block = layout->block, group = layout->group,
                 depth = pt_round_up(packed->terms, group);
    packed->count = columns->count;
    packed->padded_count = pt_round_up(columns->count, block);
    packed->zero_point = columns->zero_point;
    uint32_t *offsets = packed->memory;
    int8_t *weights = weights_of(packed);
    PT_MICRO(packed->micro, fill_i8)(weights, 0, packed->padded_count * depth);
    for (size_t column = 0; column < columns->count; column++) {
        int8_t *to = weights + (column - column % block) * depth + column % block * group;
        const int8_t *from = columns->data + column * columns->step;
        const uint32_t sum =
            group == WORD
                ? copy_terms(to, WORD, block * WORD, from, columns->term_step, packed->terms)
                : copy_terms(to, group, block * group, from, columns->term_step, packed->terms);
        offsets[column] = sum * (uint32_t)(rows_zero_point + layout->input_offset);
    }
}

void pt_int8_multiply_rows(const pt_int8_vectors *rows, const pt_int8_columns *packed,
                           int32_t *sums, void *work) {
    const pt_i8_layout *layout = layout_of(packed);
    const size_t terms = packed->terms, depth = pt_round_up(terms, layout->group),
                 count = packed->count;
    int8_t *panel = (int8_t *)work + MOST_WORK * depth;
    uint32_t row_offsets[PT_PAIR_ROWS];
    for (size_t row = 0; row < rows->count; row++) {
        int8_t *to = panel + row * depth;
        const uint32_t sum =
            copy_terms(to, WORD, WORD, rows->data + row * rows->step, rows->term_step, terms);
        for (size_t term = terms; term < depth; term++) to[term] = 0;
        row_offsets[row] =
            (sum - (uint32_t)terms * (uint32_t)rows->zero_point) * (uint32_t)packed->zero_point;
    }
    const pt_i8_product product = {
        layout, rows->count, packed->padded_count, depth, panel, weights_of(packed), sums, work};
    PT_MICRO(packed->micro, multiply_i8)(&product);

    const uint32_t *offsets = packed->memory;
    for (size_t row = 0; row < rows->count; row++) {
        uint32_t *line = (uint32_t *)sums + row * product.columns;
        const uint32_t row_offset = row_offsets[row];
        for (size_t column = 0; column < count; column++)
            line[column] -= offsets[column] + row_offset;
    }
}
