/* The int8 addition on a core with vectors. The including file defines what copy.inc needs, and:
 *
 *     LANES, ints                       that many int32s, with ints_splat, ints_add and ints_mul
 *     ints_widen(from, count)           loads only the first `count` int8s, 1 to LANES
 *     ints_narrow(to, x, count, range)  adds the zero point, clamps, and stores only so many
 *     ints_raise(x)                     shifts left by PT_ADD_HEADROOM
 *     scales, scales_of, ints_rescale   pt_scale, pt_scale_of and pt_rescale for each lane
 *
 * `scales_of` is also told how many lanes count, and whether a negative result must be exact or
 * only not positive.
 */

INT8_INLINE size_t lanes_of(size_t left) { return left < LANES ? left : LANES; }

INT8_INLINE bool needs_negatives(const pt_i8_range *range) {
    return range->low < range->zero_point;
}

INT8_INLINE scales same_scales(pt_scale scale, bool is_exact) {
    return scales_of(ints_splat(scale.multiplier),
                     ints_splat((int32_t)scale.left - (int32_t)scale.right), LANES, is_exact);
}

INT8_INLINE ints addend(const int8_t *from, size_t count, int32_t zero_point, scales scale) {
    return ints_rescale(ints_raise(ints_add(ints_widen(from, count), ints_splat(-zero_point))),
                        scale);
}

INT8_INLINE bool is_half(pt_scale scale) {
    return scale.multiplier == 1 << 30 && !scale.left && !scale.right;
}

/* The operand with the larger scale usually has a factor of exactly a half, which takes no
 * rounding. */
INT8_TARGET void INT8_KERNEL(add_i8)(size_t count, int8_t *out, const int8_t *a, const int8_t *b,
                                     const pt_i8_addition *addition) {
    const bool swaps = is_half(addition->b.scale);
    const int8_t *const first = swaps ? b : a, *const second = swaps ? a : b;
    const pt_i8_addend *const one = swaps ? &addition->b : &addition->a, *const other =
                                                                             swaps ? &addition->a
                                                                                   : &addition->b;
    const int32_t first_zero = one->zero_point, second_zero = other->zero_point;
    const scales second_scale = same_scales(other->scale, true);
    const scales scale = same_scales(addition->scale, needs_negatives(&addition->range));
    const pt_i8_range range = addition->range;
    size_t at = 0;
    if (is_half(one->scale))
        for (; at + LANES <= count; at += LANES) {
            const ints x =
                ints_mul(ints_add(ints_widen(first + at, LANES), ints_splat(-first_zero)),
                         ints_splat(1 << (PT_ADD_HEADROOM - 1)));
            const ints sum = ints_add(x, addend(second + at, LANES, second_zero, second_scale));
            ints_narrow(out + at, ints_rescale(sum, scale), LANES, &range);
        }
    for (const scales first_scale = same_scales(one->scale, true); at < count; at += LANES) {
        const size_t lanes = lanes_of(count - at);
        const ints x = addend(first + at, lanes, first_zero, first_scale);
        const ints sum = ints_add(x, addend(second + at, lanes, second_zero, second_scale));
        ints_narrow(out + at, ints_rescale(sum, scale), lanes, &range);
    }
}
