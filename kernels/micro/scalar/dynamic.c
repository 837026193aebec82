/* Dynamic quantization in plain C. The products read panels of any width. */
#include "../dynamic/numbers.h"

VEC_INLINE int32_t quantize_step(int8_t *levels, const float *x, pt_token_mapping mapping,
                                 bool evens_first) {
    const float lowest = (float)(INT8_MIN - mapping.zero_point);
    int32_t sum = 0;
    for (size_t i = 0; i < PT_STEP_TERMS; i++) {
        const float scaled = x[i] * mapping.multiplier;
        /* Beside so large a number, a float has no bits left for a fraction. Its bits then count
         * in ones, and unlike a cast they are defined for any number. */
        const float shifted = (scaled > lowest ? scaled : lowest) + 0x1.8p23f;
        int32_t bits;
        memcpy(&bits, &shifted, sizeof bits);
        const int32_t level = pt_min_i32(bits - 0x4B400000 + mapping.zero_point, INT8_MAX);
        levels[evens_first ? i / 2 + i % 2 * (PT_STEP_TERMS / 2) : i] = (int8_t)level;
        sum += level;
    }
    return sum;
}

#include "../dynamic/rows.inc"

#undef for /* of prelude.h. No loop below compares floats, and vectors make them smaller. */

#define PANEL(product) ((product)->panel)
enum { TILE_ROWS = 4, TILE_VECTORS = 1, DOT_VECTORS = 1, MOST_VECTORS = 1 };

/* A column's weights are widened once for all rows. A compiler can vectorize each loop. */
VEC_INLINE void add_step(ints sums[][MOST_VECTORS], const pt_step_levels *steps,
                         const uint8_t *const *weights, const pt_tile_shape shape) {
    uint8_t bytes[PT_STEP_TERMS];
    int16_t terms[PT_STEP_TERMS];
    if (shape.panel == 1)
        memcpy(bytes, weights[0], pt_step_bytes(shape.bits));
    else
        for (size_t word = 0; word < shape.bits; word++)
            memcpy(bytes + 4 * word, weights[0] + 4 * word * shape.panel, 4);
    for (size_t k = 0; k < pt_step_bytes(shape.bits); k++) {
        terms[k] = (int16_t)(shape.bits == 4 ? bytes[k] & 15 : (int8_t)bytes[k]);
        if (shape.bits == 4) terms[k + PT_STEP_TERMS / 2] = (int16_t)(bytes[k] >> 4);
    }
    for (size_t i = 0; i < shape.rows; i++) {
        int32_t sum = sums[i][0];
        PT_UNROLL(8)
        for (size_t k = 0; k < PT_STEP_TERMS; k++) sum += terms[k] * steps[i].levels[k];
        sums[i][0] = sum;
    }
}

#include "../dynamic/products.inc"

const pt_dynamic_kernels pt_scalar_dynamic = {
    .panel = 0, FORMAT_ENTRIES, PT_DYNAMIC_ROW_ENTRIES(scalar)};
