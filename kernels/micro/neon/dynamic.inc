/* The products of dynamic quantization on NEON. The including file first defines
 * `add_group(sums, weights, levels, group)`, which adds the products with one group of four among
 * 16 levels. */
#define PANEL(product) PT_WIDE_PANEL
enum { TILE_ROWS = 4, TILE_VECTORS = 4, DOT_VECTORS = 4, MOST_VECTORS = 4, UNSIGNED_BITS = 4 };

typedef int32x4_t ints;

VEC_INLINE ints ints_splat(int32_t x) { return vdupq_n_s32(x); }
VEC_INLINE vec ints_to_vec(ints x) { return vcvtq_f32_s32(x); }

VEC_INLINE vec load_scales(const void *from, bool is_bf16) {
    return is_bf16 ? vreinterpretq_f32_u32(vshll_n_u16(vld1_u16(from), 16)) : vec_load(from);
}

VEC_INLINE int8x16_t group_weights(const uint8_t *step, size_t group, unsigned bits) {
    if (group >= bits)
        PT_OPAQUE(step); /* or the compiler keeps the bytes, and runs out of registers */
    const uint8x16_t bytes = vld1q_u8(step + group % bits * 4 * PT_WIDE_PANEL);
    if (bits == 8) return vreinterpretq_s8_u8(bytes);
    return vreinterpretq_s8_u8(group < 4 ? vandq_u8(bytes, vdupq_n_u8(15)) : vshrq_n_u8(bytes, 4));
}

VEC_INLINE void add_step(ints sums[][MOST_VECTORS], const pt_step_levels *steps,
                         const uint8_t *const *weights, const pt_tile_shape shape) {
    int8x16_t levels[TILE_ROWS];
    PT_UNROLL(8)
    for (size_t group = 0; group < PT_STEP_TERMS / 4; group++) {
        PT_UNROLL(4)
        for (size_t i = 0; i < shape.rows; i++)
            if (group % 4 == 0) levels[i] = vld1q_s8(steps[i].levels + 4 * group);
        PT_UNROLL(4)
        for (size_t j = 0; j < shape.vectors; j++) {
            const int8x16_t w = group_weights(weights[j], group, shape.bits);
            PT_UNROLL(4)
            for (size_t i = 0; i < shape.rows; i++)
                sums[i][j] = add_group(sums[i][j], w, levels[i], group % 4);
        }
    }
}

#include "../dynamic/products.inc"
