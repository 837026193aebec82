/* Int8 matrix products on Helium, on the 4x16 layout. Each sum is in an even core register, as
 * `vmladava` demands. */
#include "../micro.h"

#ifdef PT_HAS_HELIUM
#include "product.h"
#include "vector.h"

/* Three rows by two columns at a time. */
PT_NOINLINE static void three_rows(const pt_i8_product *p, size_t row) {
    three_rows_loop loop = loop_at(p, p->depth, row);
    const int8_t *w = p->weights;
    __asm__ volatile(".macro pt_group multiply\n"
                     "vldrb.u8 q1, [%[w], #16]\n"
                     "vldrb.u8 q0, [%[w]], #64\n"
                     "vldrb.u8 q2, [r1], #16\n"
                     "\\multiply r0, q2, q0\n"
                     "vldrb.u8 q3, [r3], #16\n"
                     "\\multiply r2, q2, q1\n"
                     "\\multiply r4, q3, q0\n"
                     "vldrb.u8 q2, [r5], #16\n"
                     "\\multiply r6, q3, q1\n"
                     "\\multiply r8, q2, q0\n"
                     "\\multiply r12, q2, q1\n"
                     ".endm\n"
                     ".macro pt_half_block\n"
                     "ldmdb %[loop], {r1, r3, r5, lr}\n"
                     "pt_group vmladav.s8\n"
                     "wls lr, lr, 3f\n"
                     "2: pt_group vmladava.s8\n"
                     "le lr, 2b\n"
                     "3:" STORE_SIX_SUMS("r5") ".endm\n"
                                               "1: pt_half_block\n"
                                               "sub %[w], lr\n"
                                               "pt_half_block\n"
                                               "sub %[w], #32\n"
                                               "ldr r0, [%[loop], #16]\n"
                                               "cmp r1, r0\n"
                                               "bne 1b\n"
                                               ".purgem pt_group\n"
                                               ".purgem pt_half_block"
                     : [w] "+&h"(w)
                     : [loop] "h"(loop.sums)
                     : "r0", "r1", "r2", "r3", "r4", "r5", "r6", "r8", "r12", "lr", "q0", "q1",
                       "q2", "q3", "cc", "memory");
}

/* Add some groups of one row to all its sums. They stay in the vector registers listed while the
 * blocks go by. */
#define ADD_GROUPS(groups, registers)                                                              \
    __asm__ volatile(".irp x, " registers "\n"                                                     \
                     "vldrb.u8 \\x, [%[a]], #16\n"                                                 \
                     ".endr\n"                                                                     \
                     "dls lr, %[blocks]\n"                                                         \
                     "1: ldm %[sums], {r0, r2, r4, r6}\n"                                          \
                     ".irp x, " registers "\n"                                                     \
                     ".irp sum, r0, r2, r4, r6\n"                                                  \
                     "vldrb.u8 q0, [%[w]], #16\n"                                                  \
                     "vmladava.s8 \\sum, q0, \\x\n"                                                \
                     ".endr\n"                                                                     \
                     ".endr\n"                                                                     \
                     "stm %[sums]!, {r0, r2, r4, r6}\n"                                            \
                     "add %[w], %[skip]\n"                                                         \
                     "le lr, 1b"                                                                   \
                     : [a] "+&r"(a), [w] "+&r"(w), [sums] "+&r"(to)                                \
                     : [blocks] "h"(blocks), [skip] "h"(4 * depth - 64 * (groups))                 \
                     : "r0", "r2", "r4", "r6", "lr", "q0", "q1", "q2", "q3", "q4", "q5", "q6",     \
                       "q7", "memory")

PT_NOINLINE static void one_row(const pt_i8_product *p, size_t row) {
    const size_t depth = p->depth;
    const int8_t *const start = p->a + row * depth, *const weights = p->weights;
    int32_t *const sums = p->sums + row * p->columns;
    const size_t blocks = p->columns / 4;
    register int32_t *to PT_IN(r1) = sums;
    __asm__ volatile("dls lr, %[blocks]\n"
                     "1: vstrw.32 %q[zeros], [%[sums]], #16\n"
                     "le lr, 1b"
                     : [sums] "+&r"(to)
                     : [blocks] "h"(blocks), [zeros] "w"(vdupq_n_s32(0))
                     : "lr", "memory");
    register const int8_t *a PT_IN(r3) = start;
    while (a != start + depth) {
        const size_t done = (size_t)(a - start), groups = (depth - done) / 16;
        register const int8_t *w PT_IN(r5) = weights + 4 * done;
        to = sums;
        if (groups >= 7 && groups != 8)
            ADD_GROUPS(7, "q1, q2, q3, q4, q5, q6, q7");
        else if (groups >= 4)
            ADD_GROUPS(4, "q1, q2, q3, q4");
        else
            ADD_GROUPS(1, "q1");
    }
}

bool pt_helium_multiply_i8(const pt_i8_product *product) {
    if (product->layout->id != PT_LAYOUT_4X16) return false;
    size_t row = 0;
    for (; row + 3 <= product->rows; row += 3) three_rows(product, row);
    for (; row < product->rows; row++) one_row(product, row);
    return true;
}
#endif
