/* The products of dynamic quantization on Helium. A vector holds 16 bytes of one column. */
#include "../dynamic.h"

#ifdef PT_HAS_HELIUM
#include "../dynamic/numbers.h"

#include <arm_mve.h>

#define PANEL(product) 1
enum { TILE_ROWS = 2, TILE_VECTORS = 2, DOT_VECTORS = 4, MOST_VECTORS = 4 };

VEC_INLINE int8x16_t half_step(const uint8_t *step, size_t half, unsigned bits) {
    if (bits == 8) return vreinterpretq_s8_u8(vldrbq_u8(step + 16 * half));
    const uint8x16_t bytes = vldrbq_u8(step);
    return vreinterpretq_s8_u8(half ? vshrq_n_u8(bytes, 4) : vandq_u8(bytes, vdupq_n_u8(15)));
}

VEC_INLINE void add_step(ints sums[][MOST_VECTORS], const pt_step_levels *steps,
                         const uint8_t *const *weights, const pt_tile_shape shape) {
    PT_UNROLL(4)
    for (size_t j = 0; j < shape.vectors; j++) {
        PT_UNROLL(2)
        for (size_t half = 0; half < 2; half++) {
            const int8x16_t w = half_step(weights[j], half, shape.bits);
            PT_UNROLL(4)
            for (size_t i = 0; i < shape.rows; i++)
                sums[i][j] = vmladavaq_s8(sums[i][j], w, vldrbq_s8(steps[i].levels + 16 * half));
        }
    }
}

#include "../dynamic/products.inc"

const pt_dynamic_kernels pt_helium_dynamic = {
    .panel = 1, FORMAT_ENTRIES, PT_DYNAMIC_ROW_ENTRIES(helium)};
#endif
