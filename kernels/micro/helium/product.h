/* What the int8 and int16 products share. */
#ifndef PT_HELIUM_PRODUCT_H
#define PT_HELIUM_PRODUCT_H

#include "../micro.h"

/* Pins an operand of inline assembly. Never use it for a register that a project may reserve. */
#define PT_IN(name) __asm__(#name)

/* What a product of three rows keeps in memory, since six sums leave too few registers for it. The
 * assembly gets the address of `sums`. It reads the four words before that with `ldmdb`, and the
 * four from there on with `ldm`. */
typedef struct three_rows_loop {
    const int8_t *a[3];
    size_t later_groups;
    int32_t *sums[3];
    size_t half_back;   /* from the end of a block's first two columns to the start of the others */
    const int32_t *end; /* of the first row's sums */
} three_rows_loop;

PT_ALWAYS_INLINE three_rows_loop loop_at(const pt_i8_product *p, size_t row_bytes, size_t row) {
    const int8_t *const a = p->a + row * row_bytes;
    int32_t *const sums = p->sums + row * p->columns;
    return (three_rows_loop){.a = {a, a + row_bytes, a + 2 * row_bytes},
                             .later_groups = p->depth / 16 - 1,
                             .sums = {sums, sums + p->columns, sums + 2 * p->columns},
                             .half_back = 4 * p->depth - 32,
                             .end = sums + p->columns};
}

/* Stores two sums for each row, with r1, r3 and `third` to work in. It leaves the first row's next
 * address in r1, and `half_back` in lr. */
#define STORE_SIX_SUMS(third)                                                                      \
    "ldm %[loop], {r1, r3, " third ", lr}\n"                                                       \
    "strd r0, r2, [r1], #8\n"                                                                      \
    "strd r4, r6, [r3], #8\n"                                                                      \
    "strd r8, r12, [" third "], #8\n"                                                              \
    "stm %[loop], {r1, r3, " third "}\n"

#endif
