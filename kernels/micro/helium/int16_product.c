/* Int16 matrix products on Helium, on the 4x16 layout. Each sum is in an even core register, as
 * `vmladava` demands, and the weights are reached through a low one, as a widening load demands. */
#include "../micro.h"

#ifdef PT_HAS_HELIUM
#include "product.h"

/* Three rows by two columns at a time. Only r9 to r11 are left for `third`, so it keeps a
 * list of registers in order. */
PT_NOINLINE static void three_rows(const pt_i8_product *p, size_t row_bytes, size_t row) {
    three_rows_loop loop = loop_at(p, row_bytes, row);
    register const int8_t *w PT_IN(r5) = p->weights;
    const void *third;
    __asm__ volatile(".macro pt_eight_terms multiply, step\n"
                     "vldrb.s16 q1, [%[w], #16]\n"
                     "vldrb.s16 q0, [%[w]], #\\step\n"
                     "vldrh.u16 q2, [r1], #16\n"
                     "\\multiply r0, q2, q0\n"
                     "vldrh.u16 q3, [r3], #16\n"
                     "\\multiply r2, q2, q1\n"
                     "\\multiply r4, q3, q0\n"
                     "vldrh.u16 q2, [%[third]], #16\n"
                     "\\multiply r6, q3, q1\n"
                     "\\multiply r8, q2, q0\n"
                     "\\multiply r12, q2, q1\n"
                     ".endm\n"
                     ".macro pt_two_columns\n"
                     "ldmdb %[loop], {r1, r3, %[third], lr}\n"
                     "pt_eight_terms vmladav.s16, 8\n"
                     "pt_eight_terms vmladava.s16, 56\n"
                     "wls lr, lr, 3f\n"
                     "2: pt_eight_terms vmladava.s16, 8\n"
                     "pt_eight_terms vmladava.s16, 56\n"
                     "le lr, 2b\n"
                     "3:" STORE_SIX_SUMS("%[third]") ".endm\n"
                                                     "1: pt_two_columns\n"
                                                     "sub %[w], lr\n"
                                                     "pt_two_columns\n"
                                                     "sub %[w], #32\n"
                                                     "ldr r0, [%[loop], #16]\n"
                                                     "cmp r1, r0\n"
                                                     "bne 1b\n"
                                                     ".purgem pt_eight_terms\n"
                                                     ".purgem pt_two_columns"
                     : [w] "+&r"(w), [third] "=&h"(third)
                     : [loop] "h"(loop.sums)
                     : "r0", "r1", "r2", "r3", "r4", "r6", "r8", "r12", "lr", "q0", "q1", "q2",
                       "q3", "cc", "memory");
}

PT_NOINLINE static void one_row(const pt_i8_product *p, size_t row_bytes, size_t row) {
    const int8_t *const start = p->a + row * row_bytes, *const weights = p->weights;
    int32_t *const first_sum = p->sums + row * p->columns;
    const size_t groups = p->depth / 16;
    register const int8_t *w PT_IN(r5) = weights;
    register int32_t *sums PT_IN(r1) = first_sum;
    while (sums != first_sum + p->columns) {
        register const int8_t *a PT_IN(r3) = start;
        __asm__ volatile(".irp sum, r0, r2, r4, r6\n"
                         "movs \\sum, #0\n"
                         ".endr\n"
                         "dls lr, %[groups]\n"
                         "1: vldrh.u16 q1, [%[a]], #16\n"
                         "vldrh.u16 q2, [%[a]], #16\n"
                         ".irp sum, r0, r2, r4, r6\n"
                         ".irp x, q1, q2\n"
                         "vldrb.s16 q0, [%[w]], #8\n"
                         "vmladava.s16 \\sum, q0, \\x\n"
                         ".endr\n"
                         ".endr\n"
                         "le lr, 1b\n"
                         "stm %[sums]!, {r0, r2, r4, r6}"
                         : [a] "+&r"(a), [w] "+&r"(w), [sums] "+&r"(sums)
                         : [groups] "h"(groups)
                         : "r0", "r2", "r4", "r6", "lr", "q0", "q1", "q2", "cc", "memory");
    }
}

bool pt_helium_multiply_i16(const pt_i8_product *product, size_t row_bytes) {
    if (product->layout->id != PT_LAYOUT_4X16) return false;
    size_t row = 0;
    for (; row + 3 <= product->rows; row += 3) three_rows(product, row_bytes, row);
    for (; row < product->rows; row++) one_row(product, row_bytes, row);
    return true;
}
#endif
