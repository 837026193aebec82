/* The products of dynamic quantization with the Cortex-M DSP extension. `smlad` sums the products
 * of two pairs of 16-bit numbers, which are a word's even bytes or its odd ones. */
#include "../dynamic.h"

#ifdef PT_HAS_DSP
#include "../dynamic/numbers.h"

#include <arm_acle.h>

#define PANEL(product) 1
enum { TILE_ROWS = 2, TILE_VECTORS = 2, DOT_VECTORS = 2, MOST_VECTORS = 2 };

/* GCC would rotate with an instruction of its own. */
VEC_INLINE int32_t widen_pair(int32_t word, bool is_odd) {
    if (!is_odd) return __sxtb16(word);
    __asm__("sxtb16 %0, %1, ror #8" : "=r"(word) : "r"(word));
    return word;
}

VEC_INLINE int32_t weight_pair(const uint8_t *step, size_t group, bool is_odd, unsigned bits) {
    uint32_t word;
    memcpy(&word, step + 4 * (group % bits), sizeof word);
    if (bits == 8) return widen_pair((int32_t)word, is_odd);
    uint32_t mask = 0x000F000F;
    PT_OPAQUE(mask); /* from a register, it takes the shift into the same instruction */
    return (int32_t)(word >> (8 * is_odd + 4 * (group / 4)) & mask);
}

VEC_INLINE void add_step(ints sums[][MOST_VECTORS], const pt_step_levels *steps,
                         const uint8_t *const *weights, const pt_tile_shape shape) {
    PT_UNROLL(16)
    for (size_t pair = 0; pair < PT_STEP_TERMS / 2; pair++) {
        const size_t group = pair / 2;
        PT_UNROLL(4)
        for (size_t at = 0; at < shape.rows * shape.vectors; at++) {
            const size_t i = at / shape.vectors, j = at % shape.vectors;
            const int32_t levels = widen_pair(pt_four_levels(&steps[i], group), pair % 2);
            sums[i][j] =
                __smlad(weight_pair(weights[j], group, pair % 2, shape.bits), levels, sums[i][j]);
        }
        /* Or the compiler would load far ahead, and run out of registers. */
        if (pair % 2) PT_FORGET_MEMORY();
    }
}

#include "../dynamic/products.inc"

const pt_dynamic_kernels pt_dsp_dynamic = {
    .panel = 1, FORMAT_ENTRIES, PT_DYNAMIC_ROW_ENTRIES(scalar)};
#endif
