/* Int16 matrix products on Helium, on the 4x16 layout. Each sum is in an even core register, as
 * `vmladava` demands, and the weights are reached through a low one, as a widening load demands. */
#include "../micro.h"

#ifdef PT_HAS_HELIUM
/* Three rows by two columns at a time. There are too few registers for the rest, which is reloaded
 * from `loop`. */
PT_NOINLINE static void three_rows(const pt_i8_product *p, size_t row_bytes, size_t row) {
    const int8_t *const a = p->a + row * row_bytes;
    int32_t *const first_sum = p->sums + row * p->columns;
    const struct {
        const int8_t *a[3];
        size_t later_groups, sums_row_bytes, half_back;
        int32_t *end;
    } loop = {{a, a + row_bytes, a + 2 * row_bytes},
              p->depth / 16 - 1,
              p->columns * sizeof(int32_t),
              4 * p->depth - 32,
              first_sum + p->columns};
    register const int8_t *w PT_IN(r5) = p->weights;
    register int32_t *sums PT_IN(r11) = first_sum;
    register const void *state PT_IN(r12) = &loop;
    __asm__ volatile(".macro pt_eight_terms multiply, step\n"
                     "vldrb.s16 q1, [r5, #16]\n"
                     "vldrb.s16 q0, [r5], #\\step\n"
                     "vldrh.u16 q2, [r1], #16\n"
                     "\\multiply r0, q2, q0\n"
                     "vldrh.u16 q3, [r3], #16\n"
                     "\\multiply r2, q2, q1\n"
                     "\\multiply r4, q3, q0\n"
                     "vldrh.u16 q2, [r9], #16\n"
                     "\\multiply r6, q3, q1\n"
                     "\\multiply r8, q2, q0\n"
                     "\\multiply r10, q2, q1\n"
                     ".endm\n"
                     ".macro pt_two_columns\n"
                     "ldm r12, {r1, r3, r9, lr}\n"
                     "pt_eight_terms vmladav.s16, 8\n"
                     "pt_eight_terms vmladava.s16, 56\n"
                     "wls lr, lr, 3f\n"
                     "2: pt_eight_terms vmladava.s16, 8\n"
                     "pt_eight_terms vmladava.s16, 56\n"
                     "le lr, 2b\n"
                     "3: ldrd r1, r9, [r12, #16]\n"
                     "add r3, r11, r1\n"
                     "strd r0, r2, [r11], #8\n"
                     "strd r4, r6, [r3]\n"
                     "add r3, r1\n"
                     "strd r8, r10, [r3]\n"
                     ".endm\n"
                     "1: pt_two_columns\n"
                     "sub r5, r9\n"
                     "pt_two_columns\n"
                     "sub r5, #32\n"
                     "ldr r0, [r12, #24]\n"
                     "cmp r11, r0\n"
                     "bne 1b\n"
                     ".purgem pt_eight_terms\n"
                     ".purgem pt_two_columns"
                     : "+r"(w), "+r"(sums)
                     : "r"(state)
                     : "r0", "r1", "r2", "r3", "r4", "r6", "r8", "r9", "r10", "lr", "q0", "q1",
                       "q2", "q3", "cc", "memory");
}

PT_NOINLINE static void one_row(const pt_i8_product *p, size_t row_bytes, size_t row) {
    const int8_t *const start = p->a + row * row_bytes, *const weights = p->weights;
    int32_t *const first_sum = p->sums + row * p->columns;
    register const size_t groups PT_IN(r8) = p->depth / 16;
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
                         : [groups] "r"(groups)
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
