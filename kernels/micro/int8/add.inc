/* The int8 addition on a core with vectors. The including file defines what copy.inc needs, and:
 *
 *     LANES, ints                       that many int32s, with ints_splat and ints_add
 *     ints_widen(from, count)           from int8s; it touches only the first `count` lanes, 1 to LANES, as does
 *     ints_narrow(to, x, count, range)  which adds the zero point and clamps
 *     ints_raise(x)                     shifts left by PT_ADD_HEADROOM
 *     scales, scales_of, ints_rescale   pt_scale, pt_scale_of and pt_rescale for each lane
 */

INT8_INLINE size_t lanes_of(size_t left) { return left < LANES ? left : LANES; }

INT8_INLINE scales same_scales(pt_scale scale) {
    return scales_of(ints_splat(scale.multiplier), ints_splat((int32_t)scale.left - (int32_t)scale.right));
}

INT8_INLINE ints addend(const int8_t *from, size_t count, int32_t zero_point, scales scale) {
    return ints_rescale(ints_raise(ints_add(ints_widen(from, count), ints_splat(-zero_point))), scale);
}

INT8_TARGET void INT8_KERNEL(add_i8)(size_t count, int8_t *out, const int8_t *a, const int8_t *b,
                                     const pt_i8_addition *addition) {
    const pt_i8_addition k = *addition;
    const scales a_scale = same_scales(k.scales[0]), b_scale = same_scales(k.scales[1]),
                 scale = same_scales(k.scales[2]);
    for (size_t at = 0; at < count; at += LANES) {
        const size_t lanes = lanes_of(count - at);
        const ints x = addend(a + at, lanes, k.zero_points[0], a_scale),
                   y = addend(b + at, lanes, k.zero_points[1], b_scale);
        ints_narrow(out + at, ints_rescale(ints_add(x, y), scale), lanes, &k.range);
    }
}
