/* One step of a dynamically quantized product with VNNI: the `add_step` of dynamic/products.inc. */

VEC_INLINE vec ints_to_vec(ints x) { return __builtin_convertvector(x, vec); }

/* The weights of a group of four levels, as unsigned bytes. */
VEC_INLINE ints unsigned_weights(const uint8_t *step, size_t group, unsigned bits) {
    if (group >= bits)
        PT_OPAQUE(step); /* or the compiler keeps the bytes, and runs out of registers */
    const ints bytes = ints_load(step + group % bits * 4 * PT_WIDE_PANEL);
    if (bits == 8) return bytes ^ EACH_SIGN_BIT;
    return (group < 4 ? bytes : bytes >> 4) & 0x0F0F0F0F;
}

VEC_INLINE void add_step(ints sums[][MOST_VECTORS], const pt_step_levels *steps,
                         const uint8_t *const *weights, const pt_tile_shape shape) {
    ints odd_groups[MOST_VECTORS] = {{0}}; /* a dot has few sums, and would wait for each product */
    PT_UNROLL(8)
    for (size_t group = 0; group < PT_STEP_TERMS / 4; group++) {
        ints w[MOST_VECTORS];
        PT_UNROLL(4)
        for (size_t j = 0; j < shape.vectors; j++)
            w[j] = unsigned_weights(weights[j], group, shape.bits);
        PT_UNROLL(8)
        for (size_t i = 0; i < shape.rows; i++) {
            const ints x = ints_splat(pt_four_levels(&steps[i], group));
            PT_UNROLL(4)
            for (size_t j = 0; j < shape.vectors; j++) {
                ints *sum = shape.rows == 1 && group % 2 ? &odd_groups[j] : &sums[i][j];
                VNNI_INSTRUCTION(*sum, w[j], x);
            }
        }
    }
    if (shape.rows > 1) return;
    PT_UNROLL(4)
    for (size_t j = 0; j < shape.vectors; j++) sums[0][j] += odd_groups[j];
}
