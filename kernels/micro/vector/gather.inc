/* Reading windows of an image: into a panel, or straight into the sums of a depthwise convolution.
 * An instruction set supplies sets of lanes, as masks that `&` joins:
 *
 *     lanes_first(count)                       the first `count`, 0 to VEC_LANES
 *     lanes_below(x, shift, limit)             where x[i] + shift < limit, modulo 2^32
 *     lanes_in_step(x)                         where x[i] == x[0] + i
 *     vec_load_lanes(from, lanes)              from[i] in these lanes, which are not none, and 0
 *                                              in the rest
 *     vec_gather(from, offsets, shift, lanes)  from[offsets[i] + shift] likewise
 *
 * Where a gather costs more than MOST_PICKS loads and shuffles, it defines that, has one bit for
 * each lane, and adds
 *
 *     vec_pick(rest, x, offsets, shift, lanes)  x[offsets[i] + shift] in these lanes, and `rest`
 *                                               in the others
 */

/* One tap of one vector of columns. */
typedef struct tap {
    const uint32_t *offsets;
    uint32_t shift;  /* from each column's offset to the tap */
    unsigned inside; /* the lanes that are neither padding nor past the last column */
} tap;

VEC_INLINE unsigned live_lanes(size_t columns, size_t first) {
    const size_t left = first < columns ? columns - first : 0;
    return lanes_first(pt_min(left, VEC_LANES));
}

/* The address of lane 0 of a tap that is in step. It may be padding before the image, where no
 * pointer may go. */
VEC_INLINE const float *first_lane(const float *image, tap t) {
    const uintptr_t address =
        (uintptr_t)image + (uintptr_t)(int32_t)(t.offsets[0] + t.shift) * sizeof(float);
    return (const float *)address; // NOLINT(performance-no-int-to-ptr)
}

#ifdef MOST_PICKS
/* The lanes that one load reaches, from the offset of the first that is left. */
typedef struct pick {
    uint32_t start, shift, count;
    unsigned lanes;
} pick;

VEC_INLINE pick next_pick(tap *t, uint32_t extent) {
    const uint32_t first = t->offsets[PT_TRAILING_ZEROS(t->inside)];
    const uint32_t start = first + t->shift, room = extent - start;
    const unsigned lanes = t->inside & lanes_below(t->offsets, 0 - first, VEC_LANES);
    t->inside &= ~lanes;
    return (pick){start, 0 - first, room < VEC_LANES ? room : VEC_LANES, lanes};
}

VEC_INLINE vec load_pick(vec rest, const float *image, const uint32_t *offsets, pick k) {
    return vec_pick(rest, vec_load_first(image + k.start, k.count), offsets, k.shift, k.lanes);
}
#endif

typedef enum reading { IN_STEP, PICKED, GATHERED } reading;

VEC_INLINE reading best_reading(const uint32_t *offsets, unsigned live) {
    if ((lanes_in_step(offsets) & live) == live) return IN_STEP;
#ifdef MOST_PICKS
    tap t = {offsets, 0, live};
    for (int picks = 0; picks < MOST_PICKS && t.inside; picks++) next_pick(&t, 0);
    if (!t.inside) return PICKED;
#endif
    return GATHERED;
}

INLINE_ON_HOSTS void gather_tap(const pt_patches *p, float *to, reading how, const tap *given) {
    const ptrdiff_t to_step = p->panel_channel, from_step = p->image_channel;
    const float *from = p->image;
    size_t left = p->channels;
    tap t = *given;
    if (!t.inside) {
        for (; left; left--, to += to_step) vec_store(to, vec_splat(0));
    } else if (VEC_LANES == 1 || how == IN_STEP) {
        from = first_lane(from, t);
        for (; left; left--, to += to_step, from += from_step)
            vec_store(to, vec_load_lanes(from, t.inside));
#ifdef MOST_PICKS
    } else if (how == PICKED) {
        pick k = next_pick(&t, p->extent);
        for (ptrdiff_t c = 0; (size_t)c < left; c++)
            vec_store(to + c * to_step,
                      load_pick(vec_splat(0), from + c * from_step, t.offsets, k));
        while (t.inside) {
            k = next_pick(&t, p->extent);
            for (ptrdiff_t c = 0; (size_t)c < left; c++)
                vec_store(to + c * to_step, load_pick(vec_load(to + c * to_step),
                                                      from + c * from_step, t.offsets, k));
        }
#endif
    } else {
        for (; left; left--, to += to_step, from += from_step)
            vec_store(to, vec_gather(from, t.offsets, t.shift, t.inside));
    }
}

VEC_TARGET void VEC_KERNEL(gather)(const pt_patches *patches, float *panel) {
    /* The compiler knows that no store to the panel changes a copy. */
    const pt_patches copy = *patches, *p = PT_HAS_LARGE_CODE ? &copy : patches;
    const pt_taps *zs = &p->taps[0], *ys = &p->taps[1], *xs = &p->taps[2];
    for (size_t j = 0; j < vectors_read(p->columns) * VEC_LANES; j += VEC_LANES) {
        const unsigned live = live_lanes(p->columns, j);
        const reading how = best_reading(p->offsets + j, live);
        float *to = panel + j;
        for (uint32_t z = zs->first, slices = zs->count; slices--; z += zs->dilation) {
            const unsigned in_slice = live & lanes_below(p->origins[0] + j, z, zs->size);
            for (uint32_t y = ys->first, rows = ys->count; rows--; y += ys->dilation) {
                const unsigned in_row = in_slice & lanes_below(p->origins[1] + j, y, ys->size);
                for (uint32_t x = xs->first, taps = xs->count; taps--;
                     x += xs->dilation, to += p->panel_tap) {
                    const tap t = {p->offsets + j, z * zs->step + y * ys->step + x * xs->step,
                                   in_row & lanes_below(p->origins[2] + j, x, xs->size)};
                    gather_tap(p, to, how, &t);
                }
            }
        }
    }
}

/* Add one tap of `rows` channels, whose images and weights lie at these offsets from the first. */
VEC_INLINE void add_tap(const pt_patches *p, reading how, tap t, const float *image,
                        const float *weight, ptrdiff_t weight_row, const int rows, vec *sums) {
    vec x[DEPTHWISE_ROWS];
    if (!t.inside) {
        UNROLLED for (int i = 0; i < rows; i++) x[i] = vec_splat(0);
    } else if (VEC_LANES == 1 || how == IN_STEP) {
        image = first_lane(image, t);
        UNROLLED for (int i = 0; i < rows; i++) x[i] =
            vec_load_lanes(image + i * p->image_channel, t.inside);
#ifdef MOST_PICKS
    } else if (how == PICKED) {
        UNROLLED for (int i = 0; i < rows; i++) x[i] = vec_splat(0);
        while (t.inside) {
            const pick k = next_pick(&t, p->extent);
            UNROLLED for (int i = 0; i < rows; i++) x[i] =
                load_pick(x[i], image + i * p->image_channel, t.offsets, k);
        }
#endif
    } else {
        UNROLLED for (int i = 0; i < rows; i++) x[i] =
            vec_gather(image + i * p->image_channel, t.offsets, t.shift, t.inside);
    }
    UNROLLED for (int i = 0; i < rows; i++) sums[i] =
        vec_fma_number(x[i], weight[i * weight_row], sums[i]);
}

/* One vector of columns of a constant number of channels, from `row` on. Returns the first row that
 * is left. */
VEC_INLINE size_t depthwise_tiles(const pt_patches *p, const pt_product *t, size_t j, size_t row,
                                  const int rows) {
    const pt_taps *zs = &p->taps[0], *ys = &p->taps[1], *xs = &p->taps[2];
    const unsigned live = live_lanes(t->columns, j);
    const reading how = best_reading(p->offsets + j, live);
    for (; row + (size_t)rows <= t->rows; row += (size_t)rows) {
        const float *image = t->b + (ptrdiff_t)row * p->image_channel,
                    *weight = t->a + (ptrdiff_t)row * t->a_row;
        vec sums[DEPTHWISE_ROWS], results[DEPTHWISE_ROWS];
        UNROLLED for (int i = 0; i < rows; i++) sums[i] = vec_splat(0);
        for (uint32_t z = zs->first, slices = zs->count; slices--; z += zs->dilation) {
            const unsigned in_slice = live & lanes_below(p->origins[0] + j, z, zs->size);
            for (uint32_t y = ys->first, lines = ys->count; lines--; y += ys->dilation) {
                const unsigned in_row = in_slice & lanes_below(p->origins[1] + j, y, ys->size);
                for (uint32_t x = xs->first, taps = xs->count; taps--;
                     x += xs->dilation, weight += t->a_step) {
                    const tap next = {p->offsets + j, z * zs->step + y * ys->step + x * xs->step,
                                      in_row & lanes_below(p->origins[2] + j, x, xs->size)};
                    add_tap(p, how, next, image, weight, t->a_row, rows, sums);
                }
            }
        }
        UNROLLED for (int i = 0; i < rows; i++) results[i] = sums[i];
        finish(t, row, rows, j, 1, pt_min(t->columns - j, VEC_LANES), results, 1);
    }
    return row;
}

VEC_TARGET void VEC_KERNEL(depthwise)(const pt_patches *p, const pt_product *t) {
    for (size_t j = 0; j < t->columns; j += VEC_LANES) {
        const size_t row = depthwise_tiles(p, t, j, 0, DEPTHWISE_ROWS);
        if (row < t->rows) depthwise_tiles(p, t, j, row, 1);
    }
}
