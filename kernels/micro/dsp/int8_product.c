/* Int8 and int16 matrix products with the Cortex-M DSP extension, on the 4x4 layout.
 *
 * `sxtb16` widens a word's even bytes, or with a rotation its odd ones, and `smlad` sums the
 * products of two such pairs. The loops take two groups a turn, and start in the middle if there is
 * an odd number.
 */
#include "../micro.h"

#ifdef PT_HAS_DSP
#define TWO_GROUPS_A_TURN(group)                                                                   \
    "sub %[t], %[end], %[a]\n"                                                                     \
    "tst %[t], %[one_group]\n"                                                                     \
    "bne 2f\n"                                                                                     \
    "1:" group "2:" group "cmp %[a], %[end]\n"                                                     \
    "bne 1b"

/* Each group of two rows becomes four words: the even terms of both rows, then their odd ones. */
static void widen(uint32_t *to, const int8_t *a, size_t depth) {
    const int8_t *const end = a + depth;
    __asm__ volatile("1: ldr r6, [%[a], %[depth]]\n"
                     "ldr r5, [%[a]], #4\n"
                     "sxtb16 r3, r5\n"
                     "sxtb16 r4, r6\n"
                     "sxtb16 r5, r5, ror #8\n"
                     "sxtb16 r6, r6, ror #8\n"
                     "stm %[to]!, {r3-r6}\n"
                     "cmp %[a], %[end]\n"
                     "bne 1b"
                     : [a] "+&r"(a), [to] "+&r"(to)
                     : [depth] "r"(depth), [end] "h"(end)
                     : "r3", "r4", "r5", "r6", "cc", "memory");
}

/* The even terms of two rows by two columns, or with a rotation the odd ones. */
#define PAIR_OF_TERMS(rotation)                                                                    \
    "ldrd %[upper], %[lower], [%[a]], #8\n"                                                        \
    "sxtb16 %[t], %[left]" rotation "\n"                                                           \
    "smlad %[s00], %[t], %[upper], %[s00]\n"                                                       \
    "smlad %[s10], %[t], %[lower], %[s10]\n"                                                       \
    "sxtb16 %[t], %[right]" rotation "\n"                                                          \
    "smlad %[s01], %[t], %[upper], %[s01]\n"                                                       \
    "smlad %[s11], %[t], %[lower], %[s11]\n"
#define GROUP_OF_TWO_ROWS                                                                          \
    "ldrd %[left], %[right], [%[w]], #16\n" PAIR_OF_TERMS("") PAIR_OF_TERMS(", ror #8")

PT_NOINLINE static void two_rows(const uint32_t *widened, const int8_t *weights, size_t depth,
                                 int32_t *sums, size_t columns) {
    const uint32_t *const end = widened + depth;
    for (const int32_t *const last = sums + columns; sums != last; sums += 2) {
        const uint32_t *a = widened;
        const int8_t *w = weights;
        int32_t s00 = 0, s01 = 0, s10 = 0, s11 = 0, upper, lower, left, right, t;
        __asm__(TWO_GROUPS_A_TURN(GROUP_OF_TWO_ROWS)
                : [a] "+&r"(a), [w] "+&r"(w), [s00] "+&r"(s00), [s01] "+&r"(s01), [s10] "+&r"(s10),
                  [s11] "+&r"(s11), [upper] "=&h"(upper), [lower] "=&h"(lower), [left] "=&h"(left),
                  [right] "=&h"(right), [t] "=&r"(t)
                : [end] "r"(end), [one_group] "i"(16)
                : "cc", "memory");
        sums[0] = s00;
        sums[1] = s01;
        sums[columns] = s10;
        sums[columns + 1] = s11;
        /* The sums are aligned, so their address tells which half of a block this was. */
        weights = (uintptr_t)sums & 8 ? w - 8 : weights + 8;
    }
}

#define COLUMN_OF_ONE_ROW(word, sum)                                                               \
    "sxtb16 %[t], " word "\n"                                                                      \
    "sxtb16 " word ", " word ", ror #8\n"                                                          \
    "smlad " sum ", %[t], %[even], " sum "\n"                                                      \
    "smlad " sum ", " word ", %[odd], " sum "\n"
#define TWO_COLUMNS_OF_ONE_ROW(first, second)                                                      \
    "ldrd %[u], %[v], [%[w]], #8\n" COLUMN_OF_ONE_ROW("%[u]", first)                               \
        COLUMN_OF_ONE_ROW("%[v]", second)

PT_NOINLINE static void one_row(const int8_t *row, const int8_t *w, size_t depth, int32_t *sums,
                                size_t columns) {
    for (const int32_t *const last = sums + columns; sums != last; sums += 4) {
        const int8_t *a = row;
        int32_t s0 = 0, s1 = 0, s2 = 0, s3 = 0, even, odd, t, u, v;
        __asm__(TWO_GROUPS_A_TURN("ldr %[odd], [%[a]], #4\n"
                                  "sxtb16 %[even], %[odd]\n"
                                  "sxtb16 %[odd], %[odd], ror #8\n" TWO_COLUMNS_OF_ONE_ROW(
                                      "%[s0]", "%[s1]") TWO_COLUMNS_OF_ONE_ROW("%[s2]", "%[s3]"))
                : [a] "+&r"(a), [w] "+&r"(w), [s0] "+&r"(s0), [s1] "+&r"(s1), [s2] "+&r"(s2),
                  [s3] "+&r"(s3), [even] "=&h"(even), [odd] "=&h"(odd), [t] "=&r"(t), [u] "=&h"(u),
                  [v] "=&h"(v)
                : [end] "r"(row + depth), [one_group] "i"(4)
                : "cc", "memory");
        sums[0] = s0;
        sums[1] = s1;
        sums[2] = s2;
        sums[3] = s3;
    }
}

bool pt_dsp_multiply_i8(const pt_i8_product *product) {
    const pt_i8_product *const p = product;
    if (p->layout->id != PT_LAYOUT_4X4 || ((uintptr_t)p->a | (uintptr_t)p->weights) % 4)
        return false;
    size_t row = 0;
    for (; row + 2 <= p->rows; row += 2) {
        widen(p->work, p->a + row * p->depth, p->depth);
        two_rows(p->work, p->weights, p->depth, p->sums + row * p->columns, p->columns);
    }
    if (row < p->rows)
        one_row(p->a + row * p->depth, p->weights, p->depth, p->sums + row * p->columns,
                p->columns);
    return true;
}

/* Four int16s, as the pair of the even terms and that of the odd ones. */
#define EVEN_AND_ODD(address, even, odd)                                                           \
    "ldrd %[u], %[v], " address "\n"                                                               \
    "pkhbt " even ", %[u], %[v], lsl #16\n"                                                        \
    "pkhtb " odd ", %[v], %[u], asr #16\n"

/* The words that `widen` gives, from rows of int16. */
static void interleave(uint32_t *to, const int8_t *a, const int8_t *b, size_t depth) {
    const uint32_t *const end = to + depth;
    uint32_t u, v;
    __asm__ volatile("1:" EVEN_AND_ODD("[%[a]], #8", "r3", "r5")
                         EVEN_AND_ODD("[%[b]], #8", "r4", "r6") "stm %[to]!, {r3-r6}\n"
                                                                "cmp %[to], %[end]\n"
                                                                "bne 1b"
                     : [a] "+&r"(a), [b] "+&r"(b), [to] "+&r"(to), [u] "=&h"(u), [v] "=&h"(v)
                     : [end] "h"(end)
                     : "r3", "r4", "r5", "r6", "cc", "memory");
}

PT_NOINLINE static void one_int16_row(const int8_t *row, const int8_t *w, size_t depth,
                                      int32_t *sums, size_t columns) {
    for (const int32_t *const last = sums + columns; sums != last; sums += 4) {
        const int8_t *a = row;
        int32_t s0 = 0, s1 = 0, s2 = 0, s3 = 0, even, odd, t, u, v;
        __asm__(TWO_GROUPS_A_TURN(EVEN_AND_ODD("[%[a]], #8", "%[even]", "%[odd]")
                                      TWO_COLUMNS_OF_ONE_ROW("%[s0]", "%[s1]")
                                          TWO_COLUMNS_OF_ONE_ROW("%[s2]", "%[s3]"))
                : [a] "+&r"(a), [w] "+&r"(w), [s0] "+&r"(s0), [s1] "+&r"(s1), [s2] "+&r"(s2),
                  [s3] "+&r"(s3), [even] "=&h"(even), [odd] "=&h"(odd), [t] "=&r"(t), [u] "=&h"(u),
                  [v] "=&h"(v)
                : [end] "r"(row + 2 * depth), [one_group] "i"(8)
                : "cc", "memory");
        sums[0] = s0;
        sums[1] = s1;
        sums[2] = s2;
        sums[3] = s3;
    }
}

bool pt_dsp_multiply_i16(const pt_i8_product *product, size_t row_bytes) {
    const pt_i8_product *const p = product;
    if (p->layout->id != PT_LAYOUT_4X4 || ((uintptr_t)p->a | (uintptr_t)p->weights) % 4)
        return false;
    size_t row = 0;
    for (; row + 2 <= p->rows; row += 2) {
        interleave(p->work, p->a + row * row_bytes, p->a + (row + 1) * row_bytes, p->depth);
        two_rows(p->work, p->weights, p->depth, p->sums + row * p->columns, p->columns);
    }
    if (row < p->rows)
        one_int16_row(p->a + row * row_bytes, p->weights, p->depth, p->sums + row * p->columns,
                      p->columns);
    return true;
}
#endif
