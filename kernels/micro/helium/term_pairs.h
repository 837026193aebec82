/* The inner loop of a float32 tile of 3 rows by 2 vectors: 20 instructions for two terms, where
 * compilers take 27 to 40. */
#ifndef PT_HELIUM_TERM_PAIRS_H
#define PT_HELIUM_TERM_PAIRS_H

#include "vector.h"

/* The rows and the panel `b` are contiguous, and move on. `pairs` is not 0. */
VEC_INLINE void add_term_pairs(vec *sums, const float **a0, const float **a1, const float **a2,
                               const float **b, size_t pairs) {
    uint32_t x, y, x_next, y_next;
    vec low, high;
    __asm__("dls lr, %[pairs]\n"
            "1: ldrd %[x], %[x_next], [%[a0]], #8\n"
            "vldrw.u32 %q[low], [%[b]], #16\n"
            "vfma.f32 %q[s00], %q[low], %[x]\n"
            "vldrw.u32 %q[high], [%[b]], #16\n"
            "vfma.f32 %q[s01], %q[high], %[x]\n"
            "ldrd %[y], %[y_next], [%[a1]], #8\n"
            "vfma.f32 %q[s10], %q[low], %[y]\n"
            "vfma.f32 %q[s11], %q[high], %[y]\n"
            "ldrd %[x], %[y], [%[a2]], #8\n"
            "vfma.f32 %q[s20], %q[low], %[x]\n"
            "vldrw.u32 %q[low], [%[b]], #16\n"
            "vfma.f32 %q[s21], %q[high], %[x]\n"
            "vldrw.u32 %q[high], [%[b]], #16\n"
            "vfma.f32 %q[s00], %q[low], %[x_next]\n"
            "vfma.f32 %q[s10], %q[low], %[y_next]\n"
            "vfma.f32 %q[s20], %q[low], %[y]\n"
            "vfma.f32 %q[s01], %q[high], %[x_next]\n"
            "vfma.f32 %q[s11], %q[high], %[y_next]\n"
            "vfma.f32 %q[s21], %q[high], %[y]\n"
            "le lr, 1b"
            : [s00] "+w"(sums[0]), [s01] "+w"(sums[1]), [s10] "+w"(sums[2]), [s11] "+w"(sums[3]),
              [s20] "+w"(sums[4]), [s21] "+w"(sums[5]), [low] "=&w"(low), [high] "=&w"(high),
              [a0] "+r"(*a0), [a1] "+r"(*a1), [a2] "+r"(*a2), [b] "+r"(*b), [x] "=&r"(x),
              [y] "=&r"(y), [x_next] "=&r"(x_next), [y_next] "=&r"(y_next)
            : [pairs] "r"(pairs)
            : "lr", "memory");
}

#endif
