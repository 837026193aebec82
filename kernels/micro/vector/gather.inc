/* Packing windows of an image into a panel. An instruction set supplies sets of lanes, as masks that `&` joins:
 *
 *     lanes_first(count)                        the first `count`, 0 to VEC_LANES
 *     lanes_below(x, shift, limit)              where x[i] + shift < limit, modulo 2^32
 *     lanes_in_step(x)                          where x[i] == x[0] + i
 *     vec_load_lanes(from, lanes)               from[i] in these lanes, which are not none, and 0 in the rest
 *     vec_gather(from, offsets, shift, lanes)   from[offsets[i] + shift] likewise
 */

/* How many vectors of each row of `b` the tiles read. */
VEC_INLINE size_t vectors_read(size_t columns) {
    const size_t vectors = (columns + VEC_LANES - 1) / VEC_LANES;
    return PT_HOSTED && vectors <= 3 ? vectors : TILE_VECTORS;
}

/* One vector of one tap, in every channel. */
VEC_INLINE void gather_channels(const pt_patches *p, float *to, const uint32_t *offsets, bool in_step, uint32_t shift,
                                unsigned lanes) {
    const ptrdiff_t to_step = p->panel_channel, from_step = p->image_channel;
    const float *from = p->image;
    size_t left = p->channels;
    if (!lanes) {
        do vec_store(to, vec_splat(0));
        while (to += to_step, --left);
    } else if (in_step) {
        /* The first lanes may be padding that lies before the image, where no pointer may be stepped to. */
        from = (const float *)((uintptr_t)from + (uintptr_t)(int32_t)(offsets[0] + shift) * sizeof(float));
        do vec_store(to, vec_load_lanes(from, lanes));
        while (to += to_step, from += from_step, --left);
    } else {
        do vec_store(to, vec_gather(from, offsets, shift, lanes));
        while (to += to_step, from += from_step, --left);
    }
}

VEC_TARGET void VEC_KERNEL(gather)(const pt_patches *p) {
    const pt_taps *zs = &p->taps[0], *ys = &p->taps[1], *xs = &p->taps[2];
    for (size_t j = 0; j < vectors_read(p->columns) * VEC_LANES; j += VEC_LANES) {
        const size_t left = j < p->columns ? p->columns - j : 0;
        const unsigned live = lanes_first(left < VEC_LANES ? left : VEC_LANES);
        const bool in_step = (lanes_in_step(p->offsets + j) & live) == live;
        float *to = p->panel + j;
        for (uint32_t z = zs->first, slices = zs->count; slices--; z += zs->dilation) {
            const unsigned in_slice = live & lanes_below(p->origins[0] + j, z, zs->size);
            for (uint32_t y = ys->first, rows = ys->count; rows--; y += ys->dilation) {
                const unsigned in_row = in_slice & lanes_below(p->origins[1] + j, y, ys->size);
                const uint32_t row = z * zs->step + y * ys->step;
                for (uint32_t x = xs->first, taps = xs->count; taps--; x += xs->dilation, to += p->panel_tap) {
                    const unsigned inside = in_row & lanes_below(p->origins[2] + j, x, xs->size);
                    gather_channels(p, to, p->offsets + j, in_step, row + x * xs->step, inside);
                }
            }
        }
    }
}
