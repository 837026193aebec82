/* The copies that gather int8 windows. The including file defines:
 *
 *     INT8_KERNEL(name), INT8_TARGET, INT8_INLINE
 *     copy_bytes(to, from, count), fill_bytes(to, value, count)    for a count above 0
 *     copy_slice(to, from)                                         for PT_SLICE bytes
 */

INT8_INLINE void copy_runs(int8_t *to, const int8_t *from, size_t bytes, const pt_i8_loop *loops,
                           const bool is_slice) {
    const pt_i8_loop outer = loops[0], inner = loops[1];
    for (size_t i = outer.count;; to += outer.to, from += outer.from) {
        int8_t *target = to;
        const int8_t *source = from;
        for (size_t j = inner.count;; target += inner.to, source += inner.from) {
            if (is_slice)
                copy_slice(target, source);
            else
                copy_bytes(target, source, bytes);
            if (!--j) break;
        }
        if (!--i) return;
    }
}

INT8_TARGET void INT8_KERNEL(copy_i8)(int8_t *to, const int8_t *from, size_t bytes,
                                      const pt_i8_loop loops[2]) {
    if (bytes == PT_SLICE)
        copy_runs(to, from, bytes, loops, true);
    else
        copy_runs(to, from, bytes, loops, false);
}

INT8_TARGET void INT8_KERNEL(fill_i8)(int8_t *to, int16_t value, size_t bytes) {
    fill_bytes(to, (int8_t)value, bytes);
}
