/* Requantization and the depthwise convolution of int16 layers on Helium. */
#include "../micro.h"

#ifdef PT_HAS_HELIUM
#include "ints.h"

#define INT16_KERNEL VEC_KERNEL
#define INT16_TARGET

/* The predicate picks the columns that are stored. Clang cannot be told that it changes, so it is
 * put back. */
#define FINISH_COLUMNS(store)                                                                      \
    __asm__ volatile(                                                                              \
        "vmrs %[kept], p0\n"                                                                       \
        "vctp.32 %[count]\n"                                                                       \
        "dls lr, %[rows]\n"                                                                        \
        "1: vldrw.u32 %q[x], [%[sums]]\n"                                                          \
        "vadd.i32 %q[x], %q[x], %q[bias]\n"                                                        \
        "vqshl.s32 %q[x], %q[x], %q[left]\n"                                                       \
        "vmulh.s32 %q[x], %q[x], %q[multiplier]\n"                                                 \
        "add %[sums], %[sums_row]\n"                                                               \
        "vrshl.s32 %q[x], %q[x], %q[minus_right]\n"                                                \
        "vadd.i32 %q[x], %q[x], %[zero_point]\n"                                                   \
        "vmax.s32 %q[x], %q[x], %q[low]\n"                                                         \
        "vmin.s32 %q[x], %q[x], %q[high]\n"                                                        \
        "vpst\n" store " %q[x], [%[out]]\n"                                                        \
        "add %[out], %[out_row]\n"                                                                 \
        "le lr, 1b\n"                                                                              \
        "vmsr p0, %[kept]"                                                                         \
        : [x] "=&w"(x), [kept] "=&r"(kept), [sums] "+&r"(sums), [out] "+&l"(out)                   \
        : [bias] "w"(bias), [left] "w"(left), [multiplier] "w"(multiplier),                        \
          [minus_right] "w"(minus_right), [low] "w"(low), [high] "w"(high), [count] "r"(count),    \
          [rows] "r"(b.rows), [sums_row] "r"(b.sums_row * sizeof(int32_t)),                        \
          [out_row] "r"(b.out_row), [zero_point] "r"(s.range.zero_point)                           \
        : "lr", "memory")

VEC_INLINE void finish(const pt_i8_sums *block, const pt_i8_scaling *scaling, const bool is_int16) {
    const pt_i8_sums b = *block;
    const pt_i8_scaling s = *scaling;
    const ints low = ints_splat(s.range.low), high = ints_splat(s.range.high);
    for (size_t at = 0; at < b.columns; at += 4) {
        const size_t count = b.columns - at;
        const ints shifts = ints_max(ints_load(s.shifts + at, count), ints_splat(PT_LEAST_SHIFT));
        const ints bits = vaddq_n_s32(vminq_s32(shifts, ints_splat(PT_MOST_SHIFT)), 2);
        const ints left = ints_max(bits, ints_splat(0)), minus_right = vsubq_n_s32(bits - left, 1);
        const ints bias = ints_load(s.bias + at, count),
                   multiplier = ints_load(s.multipliers + at, count);
        const int32_t *sums = b.sums + at;
        int8_t *out = b.out + (at << is_int16);
        ints x;
        uint32_t kept;
        if (is_int16)
            FINISH_COLUMNS("vstrht.32");
        else
            FINISH_COLUMNS("vstrbt.32");
    }
}

/* A slice is summed as its even channels in q0 and its odd ones in q1, which the store interleaves.
 */
#define TAP(x, w)                                                                                  \
    "vldrh.u16 q2, " x "\n"                                                                        \
    "vldrb.s16 q3, " w "\n"                                                                        \
    "vmullb.s16 q4, q2, q3\n"                                                                      \
    "vadd.i32 q0, q0, q4\n"                                                                        \
    "vmullt.s16 q4, q2, q3\n"                                                                      \
    "vadd.i32 q1, q1, q4\n"
#define CLEAR "vmov.i32 q0, #0\nvmov.i32 q1, #0\n"
#define STORE "vst20.32 {q0, q1}, [%[sums]]\nvst21.32 {q0, q1}, [%[sums]]!\n"
#define COLUMN_OF_TAPS(row, tap)                                                                   \
    TAP("[" row ", #16 * \\column]", "[%[w], #16 * (" tap " + \\column - 4)]")

VEC_INLINE void sum_3x3(int32_t *sums, size_t count, const pt_i8_band *b, const int8_t *start) {
    const int8_t *top = start, *middle = top + b->tap_row_step, *bottom = middle + b->tap_row_step;
    __asm__ volatile(
        "dls lr, %[count]\n"
        "1:" CLEAR ".irp column, 0, 1, 2\n" COLUMN_OF_TAPS("%[top]", "0")
            COLUMN_OF_TAPS("%[middle]", "3")
                COLUMN_OF_TAPS("%[bottom]", "6") ".endr\n" STORE "add %[top], %[along]\n"
                                                 "add %[middle], %[along]\n"
                                                 "add %[bottom], %[along]\n"
                                                 "le lr, 1b"
        : [top] "+&r"(top), [middle] "+&r"(middle), [bottom] "+&r"(bottom), [sums] "+&r"(sums)
        :
        [w] "l"(b->weights + (size_t)4 * PT_SLICE), [count] "r"(count), [along] "r"(b->column_step)
        : "lr", "q0", "q1", "q2", "q3", "q4", "memory");
}

VEC_INLINE void sum_any(int32_t *sums, const pt_i8_band *b, const int8_t *row) {
    const int8_t *w = b->weights, *x;
    size_t rows = b->kernel_rows;
    __asm__ volatile(
        CLEAR "1: mov %[x], %[row]\n"
              "dls lr, %[columns]\n"
              "2:" TAP("[%[x]]", "[%[w]], #16") "add %[x], %[across]\n"
                                                "le lr, 2b\n"
                                                "add %[row], %[down]\n"
                                                "subs %[rows], #1\n"
                                                "bne 1b\n" STORE
        : [x] "=&r"(x), [w] "+&l"(w), [row] "+&r"(row), [rows] "+&r"(rows), [sums] "+&r"(sums)
        : [columns] "r"(b->kernel_columns), [across] "r"(b->tap_column_step),
          [down] "r"(b->tap_row_step)
        : "lr", "q0", "q1", "q2", "q3", "q4", "cc", "memory");
}

VEC_INLINE void sum_windows(int32_t *sums, size_t count, const pt_i8_band *b, const int8_t *start) {
    if (pt_is_3x3(b))
        sum_3x3(sums, count, b, start);
    else
        for (size_t i = 0; i < count; i++)
            sum_any(sums + i * PT_INT16_SLICE, b, start + i * b->column_step);
}

#include "../int16/layers.inc"
#endif
