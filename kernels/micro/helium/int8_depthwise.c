/* The int8 depthwise convolution on Helium. */
#include "../micro.h"

#ifdef PT_HAS_HELIUM
#include "vector.h"

/* The sums of `count` windows along a row, for a whole slice. Each half of it is summed as its even
 * channels and its odd ones, which the store interleaves. */
VEC_INLINE void sum_3x3(int32_t *sums, size_t count, const pt_i8_band *b, const int8_t *at) {
    const int8_t *top = at, *middle = top + b->tap_row_step, *bottom = middle + b->tap_row_step;
    __asm__ volatile(
        ".macro pt_tap even, odd, row, column, tap, half\n"
        "vldrb.s16 q4, [\\row, #16 * \\column + \\half]\n"
        "vldrb.s16 q5, [%[w], #16 * (\\tap + \\column - 4) + \\half]\n"
        ".if \\tap + \\column\n"
        "vmullb.s16 q6, q4, q5\n"
        "vadd.i32 \\even, \\even, q6\n"
        "vmullt.s16 q6, q4, q5\n"
        "vadd.i32 \\odd, \\odd, q6\n"
        ".else\n"
        "vmullb.s16 \\even, q4, q5\n"
        "vmullt.s16 \\odd, q4, q5\n"
        ".endif\n"
        ".endm\n"
        "dls lr, %[count]\n"
        "1:\n"
        ".irp half, 0, 8\n"
        ".irp column, 0, 1, 2\n"
        "pt_tap q0, q1, %[top], \\column, 0, \\half\n"
        "pt_tap q0, q1, %[middle], \\column, 3, \\half\n"
        "pt_tap q0, q1, %[bottom], \\column, 6, \\half\n"
        ".endr\n"
        "vst20.32 {q0, q1}, [%[sums]]\n"
        "vst21.32 {q0, q1}, [%[sums]]!\n"
        ".endr\n"
        "add %[top], %[along]\n"
        "add %[middle], %[along]\n"
        "add %[bottom], %[along]\n"
        "le lr, 1b\n"
        ".purgem pt_tap"
        : [top] "+&l"(top), [middle] "+&l"(middle), [bottom] "+&l"(bottom), [sums] "+&r"(sums)
        :
        [w] "l"(b->weights + (size_t)4 * PT_SLICE), [count] "r"(count), [along] "r"(b->column_step)
        : "lr", "q0", "q1", "q4", "q5", "q6", "memory");
}

VEC_INLINE void sum_any(int32_t *sums, size_t count, const pt_i8_band *b, const int8_t *at) {
    for (size_t window = 0; window < count; window++) {
        const int8_t *row = at + window * b->column_step, *w = b->weights, *x;
        size_t rows = b->kernel_rows;
        const size_t across = b->tap_column_step, down = b->tap_row_step;
        __asm__ volatile(
            ".irp sum, q0, q1, q2, q3\n"
            "vmov.i32 \\sum, #0\n"
            ".endr\n"
            ".macro pt_half even, odd, offset\n"
            "vldrb.s16 q4, [%[x], #\\offset]\n"
            "vldrb.s16 q5, [%[w]], #8\n"
            "vmullb.s16 q6, q4, q5\n"
            "vadd.i32 \\even, \\even, q6\n"
            "vmullt.s16 q6, q4, q5\n"
            "vadd.i32 \\odd, \\odd, q6\n"
            ".endm\n"
            "1: mov %[x], %[row]\n"
            "dls lr, %[columns]\n"
            "2: pt_half q0, q1, 0\n"
            "pt_half q2, q3, 8\n"
            "add %[x], %[across]\n"
            "le lr, 2b\n"
            "add %[row], %[down]\n"
            "subs %[rows], #1\n"
            "bne 1b\n"
            "vst20.32 {q0, q1}, [%[sums]]\n"
            "vst21.32 {q0, q1}, [%[sums]]!\n"
            "vst20.32 {q2, q3}, [%[sums]]\n"
            "vst21.32 {q2, q3}, [%[sums]]!\n"
            ".purgem pt_half"
            : [x] "=&l"(x), [w] "+&l"(w), [row] "+&r"(row), [rows] "+&h"(rows), [sums] "+&r"(sums)
            : [columns] "r"(b->kernel_columns), [across] "h"(across), [down] "h"(down)
            : "lr", "q0", "q1", "q2", "q3", "q4", "q5", "q6", "cc", "memory");
    }
}

void pt_helium_depthwise_i8(const pt_i8_band *band, const pt_i8_scaling *scaling) {
    enum { ROOM = 6 };
    int32_t sums[ROOM * PT_SLICE];
    const pt_i8_band *const b = band;
    const bool is_3x3 = pt_is_3x3(b);
    pt_i8_sums held = {0, b->channels, sums, NULL, PT_SLICE, b->out_pixel};
    for (size_t row = 0; row < b->rows; row++) {
        for (size_t column = 0; column < b->columns; column += ROOM) {
            const int8_t *const at = b->band + row * b->row_step + column * b->column_step;
            held.rows = b->columns - column < ROOM ? b->columns - column : ROOM;
            held.out = b->out + (row * b->columns + column) * b->out_pixel;
            if (is_3x3)
                sum_3x3(sums, held.rows, b, at);
            else
                sum_any(sums, held.rows, b, at);
            pt_helium_requantize(&held, scaling);
        }
    }
}
#endif
