/* Unfolding a plane's windows a row at a time, so that the padding is found once for a whole run of
 * them. */

VEC_INLINE int32_t clamped(int64_t x, int32_t most) {
    return x < 0 ? 0 : x > most ? most : (int32_t)x;
}

VEC_INLINE unsigned lanes_between(int64_t begin, int64_t end) {
    return lanes_first((size_t)clamped(end, VEC_LANES)) &
           ~lanes_first((size_t)clamped(begin, VEC_LANES));
}

/* One vector of one tap, in each channel. Its first lanes may be padding before the image, where no
 * pointer may go. */
VEC_INLINE void copy_lanes(const pt_unfolding *u, float *to, int64_t offset, unsigned lanes) {
    const ptrdiff_t across = u->pitch * u->x.kernel * u->y.kernel;
    uintptr_t from = (uintptr_t)u->image + (uintptr_t)offset * sizeof(float);
    for (int32_t left = u->channels; left;
         left--, to += across, from += (uintptr_t)u->image_channel * sizeof(float)) {
        const float *first = (const float *)from; // NOLINT(performance-no-int-to-ptr)
        vec_store(to, lanes ? vec_load_lanes(first, lanes) : vec_splat(0));
    }
}

/* Where the windows lie just as the image does, a vector runs on from one row into the next. */
VEC_INLINE void unfold_flat(const pt_unfolding *u, float *panel) {
    const int64_t width = u->x.outputs, area = width * u->y.size;
    for (int32_t at = 0; at < u->count; at += VEC_LANES) {
        const int32_t column = (u->first + at) % u->x.outputs;
        for (int32_t across = 0; across < u->x.kernel; across++) {
            const int64_t x = across * u->x.dilation - u->x.padding;
            unsigned lanes = 0;
            for (int64_t row = -column; row < VEC_LANES; row += width)
                lanes |=
                    lanes_between(x < 0 ? row - x : row, x < 0 ? row + width : row + width - x);
            lanes &= lanes_between(0, u->count - at);
            for (int32_t down = 0; down < u->y.kernel; down++) {
                const int64_t first = u->first + at + (down * u->y.dilation - u->y.padding) * width;
                const bool is_inside = first >= 0 && first + VEC_LANES <= area;
                copy_lanes(u, panel + at + (down * u->x.kernel + across) * u->pitch, first + x,
                           is_inside ? lanes : lanes & lanes_between(-first, area - first));
            }
        }
    }
}

/* One x tap of `count` windows in a row. The first reads the image at (y, x), at its first y tap.
 */
VEC_INLINE void unfold_vectors(const pt_unfolding *u, float *panel, int32_t y, int32_t x,
                               int32_t count) {
    for (int32_t at = 0; at < count; at += VEC_LANES) {
        const int64_t first = x + at;
        const unsigned lanes = lanes_between(-first, clamped(u->x.size - first, count - at));
        for (int32_t tap = 0; tap < u->y.kernel; tap++) {
            const int32_t row = y + tap * u->y.dilation;
            copy_lanes(u, panel + at + (ptrdiff_t)tap * u->x.kernel * u->pitch,
                       (int64_t)row * u->image_row + first,
                       (uint32_t)row < (uint32_t)u->y.size ? lanes : 0);
        }
    }
}

VEC_INLINE void unfold_elements(const pt_unfolding *u, float *panel, int32_t y, int32_t x,
                                int32_t count) {
    const ptrdiff_t down = u->pitch * u->x.kernel, across = down * u->y.kernel;
    const ptrdiff_t step = count > 1 ? (ptrdiff_t)u->x.stride * u->image_column : 0;
    int32_t begin = 0, end = count;
    while (begin < end && x + begin * u->x.stride < 0) begin++;
    while (end > begin && x + (end - 1) * u->x.stride >= u->x.size) end--;
    for (int32_t tap = 0; tap < u->y.kernel; tap++) {
        const int32_t row = y + tap * u->y.dilation;
        const int32_t inside = (uint32_t)row < (uint32_t)u->y.size ? end - begin : 0;
        const ptrdiff_t first = inside ? (ptrdiff_t)row * u->image_row +
                                             (ptrdiff_t)(x + begin * u->x.stride) * u->image_column
                                       : 0;
        for (ptrdiff_t channel = 0; channel < u->channels; channel++) {
            const float *from = u->image + channel * u->image_channel + first;
            float *to = panel + tap * down + channel * across;
            for (int32_t i = 0; i < begin; i++) *to++ = 0;
            for (int32_t i = 0; i < inside; i++) *to++ = from[i * step];
            for (int32_t i = begin + inside; i < count; i++) *to++ = 0;
        }
    }
}

VEC_TARGET void VEC_KERNEL(unfold)(const pt_unfolding *unfolding, float *panel) {
    const pt_unfolding copy = *unfolding,
                       *u = PT_HAS_LARGE_CODE ? &copy : unfolding; /* which stores cannot change */
    const bool in_step = VEC_LANES > 1 && u->x.stride == 1 && u->image_column == 1;
    if (PT_HAS_LARGE_CODE && in_step && u->y.stride == 1 && u->image_row == u->x.outputs &&
        u->x.size == u->x.outputs) {
        unfold_flat(u, panel);
        return;
    }
    int32_t row = u->first / u->x.outputs, column = u->first % u->x.outputs;
    for (int32_t left = u->count, count; left; left -= count, panel += count, row++, column = 0) {
        const int32_t y = row * u->y.stride - u->y.padding, x = column * u->x.stride - u->x.padding;
        count = clamped(left, u->x.outputs - column);
        for (int32_t tap = 0; tap < u->x.kernel; tap++)
            if (in_step)
                unfold_vectors(u, panel + tap * u->pitch, y, x + tap * u->x.dilation, count);
            else
                unfold_elements(u, panel + tap * u->pitch, y, x + tap * u->x.dilation, count);
    }
}
