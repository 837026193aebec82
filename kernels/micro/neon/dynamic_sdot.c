/* The products of dynamic quantization with NEON's dot product instruction. */
#include "../dynamic.h"

#ifdef PT_HAS_NEON
#include "vector.h"

/* It is given by its assembly, so that the compiler's flags need not allow it. */
#define SDOT(lane)                                                                                 \
    __asm__(".arch armv8.2-a+dotprod\nsdot %0.4s, %1.16b, %2.4b[" #lane "]"                        \
            : "+w"(sums)                                                                           \
            : "w"(weights), "w"(levels))

VEC_INLINE int32x4_t add_group(int32x4_t sums, int8x16_t weights, int8x16_t levels, size_t group) {
    if (group == 0) SDOT(0);
    if (group == 1) SDOT(1);
    if (group == 2) SDOT(2);
    if (group == 3) SDOT(3);
    return sums;
}

#include "dynamic.inc"

const pt_dynamic_kernels pt_sdot_dynamic = {
    .panel = PT_WIDE_PANEL, FORMAT_ENTRIES, PT_DYNAMIC_ROW_ENTRIES(neon)};
#endif
