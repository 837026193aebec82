/* The int8 micro-kernels for the Cortex-M DSP extension, but for the product. */
#include "../micro.h"

#ifdef PT_HAS_DSP
#include "../int8/words.h"

#define INT8_KERNEL(name) pt_dsp_##name

/* Twice a usual multiplier wraps to itself less 2^32, which the accumulating form of the product
 * makes good. The shift leaves its rounding bit in the carry, and takes ties up, so a negative
 * number first goes down by one. */
#define FINISH_COLUMN(clamp, ...)                                                                  \
    __asm__ volatile(                                                                              \
        "1: ldr %[x], [%[sums], %[at]]\n"                                                          \
        "add %[x], %[bias]\n"                                                                      \
        "smmlar %[x], %[x], %[doubled], %[x]\n"                                                    \
        "add %[x], %[x], %[x], asr #31\n"                                                          \
        "asrs %[x], %[x], %[right]\n"                                                              \
        "adc %[x], %[x], %[zero_point]\n" clamp "strb %[x], [%[out]]\n"                            \
        "add %[out], %[out_row]\n"                                                                 \
        "adds %[at], %[sums_row]\n"                                                                \
        "bne 1b"                                                                                   \
        : [x] "=&r"(x), [out] "+&r"(out), [at] "+&r"(at)                                           \
        : [sums] "h"(end), [bias] "h"(bias), [doubled] "h"(doubled), [right] "h"(right),           \
          [out_row] "r"(b->out_row), [sums_row] "r"(b->sums_row * sizeof(int32_t)),                \
          [zero_point] "r"(range->zero_point), __VA_ARGS__                                         \
        : "cc", "memory")

INT8_INLINE void finish_usual(const pt_i8_sums *b, size_t channel, int32_t bias, int32_t multiplier,
                              int32_t shift, const pt_i8_range *range, bool clamps) {
    const size_t count = b->rows * b->sums_row;
    const int32_t *const end = b->sums + count + channel;
    const uint32_t doubled = 2u * (uint32_t)multiplier, right = (uint32_t)-shift;
    size_t at = 0 - count * sizeof(int32_t);
    int8_t *out = b->out + channel;
    int32_t x;
    if (clamps)
        FINISH_COLUMN("cmp %[x], %[low]\nit lt\nmovlt %[x], %[low]\ncmp %[x], %[high]\nit "
                      "gt\nmovgt %[x], %[high]\n",
                      [low] "r"(range->low), [high] "r"(range->high));
    else
        FINISH_COLUMN("ssat %[x], %[bits], %[x]\n", [bits] "i"(8));
}

/* The arithmetic of FINISH_COLUMN, for one sum. */
INT8_INLINE int32_t rescale_usual(int32_t x, int32_t multiplier, uint32_t right, int32_t addend) {
    __asm__("smmlar %[x], %[x], %[doubled], %[x]\n"
            "add %[x], %[x], %[x], asr #31\n"
            "asrs %[x], %[x], %[right]\n"
            "adc %[x], %[x], %[addend]"
            : [x] "+&r"(x)
            : [doubled] "r"(2u * (uint32_t)multiplier), [right] "r"(right), [addend] "r"(addend)
            : "cc");
    return x;
}

INT8_INLINE int32_t saturate(int32_t x) {
    __asm__("ssat %[x], #8, %[x]" : [x] "+r"(x) : : "cc");
    return x;
}

/* A word of each operand is widened to its even bytes, and then to its odd ones. It may lie at any
 * address. */
INT8_INLINE void add_tap(uint32_t *totals, const int8_t *x, const int8_t *w) {
    uint32_t a, b, t, u;
    __builtin_memcpy(&a, x, sizeof a);
    __builtin_memcpy(&b, w, sizeof b);
    __asm__("sxtb16 %[t], %[a]\n"
            "sxtb16 %[u], %[b]\n"
            "smlabb %[s0], %[t], %[u], %[s0]\n"
            "smlatt %[s2], %[t], %[u], %[s2]\n"
            "sxtb16 %[t], %[a], ror #8\n"
            "sxtb16 %[u], %[b], ror #8\n"
            "smlabb %[s1], %[t], %[u], %[s1]\n"
            "smlatt %[s3], %[t], %[u], %[s3]"
            : [s0] "+r"(totals[0]), [s1] "+r"(totals[1]), [s2] "+r"(totals[2]),
              [s3] "+r"(totals[3]), [t] "=&r"(t), [u] "=&r"(u)
            : [a] "r"(a), [b] "r"(b));
}

INT8_INLINE uint32_t pair(const int8_t *weights, size_t tap) {
    return (uint16_t)weights[tap * PT_SLICE] | (uint32_t)weights[(tap + 1) * PT_SLICE] << 16;
}

#define TAP(column, multiply, weights)                                                             \
    "ldrsb %[x], [%[at], #16 * " column "]\n" multiply " %[sum], %[x], " weights

PT_NOINLINE static void sum_3x3(int32_t *sums, size_t rows, size_t columns, const pt_i8_band *band,
                                const int8_t *start, const int8_t *weights) {
    const uint32_t w01 = pair(weights, 0), w23 = pair(weights, 2);
    const uint32_t w45 = pair(weights, 4), w67 = pair(weights, 6);
    const int32_t w8 = weights[8 * PT_SLICE];
    const size_t down = band->tap_row_step, back = band->column_step - 2 * down;
    for (size_t row = 0; row < rows; row++) {
        const int8_t *at = start + row * band->row_step;
        int32_t x, sum;
        __asm__ volatile(
            "1:" TAP("0", "smulbb", "%[w01]\n") TAP("1", "smlabt", "%[w01], %[sum]\n")
                TAP("2", "smlabb", "%[w23], %[sum]\n") "add %[at], %[down]\n" TAP(
                    "0", "smlabt", "%[w23], %[sum]\n") TAP("1", "smlabb", "%[w45], %[sum]\n")
                    TAP("2", "smlabt", "%[w45], %[sum]\n") "add %[at], %[down]\n" TAP(
                        "0", "smlabb", "%[w67], %[sum]\n") TAP("1", "smlabt", "%[w67], %[sum]\n")
                        TAP("2", "smlabb", "%[w8], %[sum]\n") "add %[at], %[back]\n"
                                                              "str %[sum], [%[sums]], #4\n"
                                                              "cmp %[sums], %[end]\n"
                                                              "bne 1b"
            : [x] "=&r"(x), [sum] "=&r"(sum), [at] "+&r"(at), [sums] "+&r"(sums)
            : [w01] "h"(w01), [w23] "h"(w23), [w45] "h"(w45), [w67] "h"(w67), [w8] "r"(w8),
              [down] "r"(down), [back] "r"(back), [end] "r"(sums + columns)
            : "cc", "memory");
    }
}

#define OWN_LARGER_BYTES
INT8_INLINE uint32_t larger_bytes(uint32_t a, uint32_t b) {
    uint32_t larger;
    __asm__("ssub8 %0, %1, %2\nsel %0, %1, %2" : "=&r"(larger) : "r"(a), "r"(b) : "cc");
    return larger;
}

#include "../int8/channels.inc"
#include "../int8/copy.inc"
#include "../int8/rows_words.inc"
#endif
