/* Dense regions whose channels fill at most half of a vector, as in narrow groups and in the last
 * layer of a network. A vector holds `fold` neighbouring terms of each channel, so the lanes stay
 * busy, and those are added up at the end. An instruction set supplies
 *
 *     vec_repeat(from, fold)          so many floats again and again; `fold` is 2, 4 or VEC_LANES
 *     vec_pick(x, lanes)              lane i of the result is lane lanes[i] % VEC_LANES of x
 *     vec_load_few, vec_store_few     like vec_load_first and vec_store_first, up to half a vector
 */
enum { NARROW_PIXELS = 8 };

VEC_INLINE lane_numbers each_lane(void) {
    static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    lane_numbers lanes;
    __builtin_memcpy(&lanes, numbers, sizeof lanes);
    return lanes;
}

VEC_INLINE void add_folded_terms(const int fold, const pt_region *r, const float *const *in,
                                 vec *sums) {
    const pt_terms *outer = &r->terms[0], *middle = &r->terms[1], *inner = &r->terms[2];
    const lane_numbers by_channel = each_lane() % fold * (int32_t)r->channels + each_lane() / fold;
    const ptrdiff_t weight_step = fold * inner->weight, terms = (ptrdiff_t)inner->count;
    for (ptrdiff_t i = 0; (size_t)i < outer->count; i++) {
        ptrdiff_t first = i * outer->in, tap = i * outer->weight;
        for (size_t j = middle->count; j > 0; j--, first += middle->in, tap += middle->weight) {
            const float *weight = r->weight + tap;
            for (ptrdiff_t at = first; at < first + terms; at += fold, weight += weight_step) {
                PT_OPAQUE(at);
                const vec weights = vec_pick(vec_load(weight), by_channel);
                UNROLLED for (int p = 0; p < NARROW_PIXELS; p++) sums[p] =
                    vec_fma(vec_repeat(in[p] + at, fold), weights, sums[p]);
            }
        }
    }
}

/* The sum of each channel's lanes, in the first lanes. */
VEC_INLINE vec unfolded(const int fold, vec sums) {
    UNROLLED for (int apart = 1; apart < fold; apart *= 2) sums =
        vec_add(sums, vec_pick(sums, each_lane() ^ apart));
    return vec_pick(sums, each_lane() * fold);
}

/* The last tile repeats a pixel where it has too few. */
VEC_INLINE void run_folded(const int fold, const pt_region *r) {
    const size_t channels = r->channels;
    const vec bias = r->bias ? vec_load_few(r->bias, channels) : vec_splat(0);
    strip p = {.left_in_line = r->pixels};
    for (size_t left = r->lines * r->pixels, count; left > 0; left -= count) {
        count = pt_min(left, NARROW_PIXELS);
        if (count == NARROW_PIXELS)
            next_pixels(r, &p, NARROW_PIXELS);
        else
            next_pixels(r, &p, (int)count);
        vec sums[NARROW_PIXELS];
        const float *in[NARROW_PIXELS];
        UNROLLED for (size_t i = 0; i < NARROW_PIXELS; i++) {
            in[i] = r->in + p.ins[i < count ? i : 0];
            PT_OPAQUE(in[i]);
            sums[i] = vec_splat(0);
        }
        add_folded_terms(fold, r, in, sums);
        const vec low = vec_splat(r->low), high = vec_splat(r->high);
        UNROLLED for (size_t i = 0; i < NARROW_PIXELS; i++) {
            if (i >= count) break;
            vec y = vec_add(unfolded(fold, sums[i]), bias);
            if (r->residual) y = vec_add(y, vec_load_few(r->residual + p.outs[i], channels));
            vec_store_few(r->out + p.outs[i], vec_at_most(vec_at_least(y, low), high), channels);
        }
    }
}

VEC_INLINE bool can_fold(const pt_region *r, size_t fold) {
    const pt_terms *run = &r->terms[2];
    const bool is_contiguous = run->in == 1 && run->weight == (ptrdiff_t)r->channels;
    return is_contiguous && r->channels * fold <= VEC_LANES && run->count % fold == 0;
}

/* Returns whether the region was one for these tiles. */
VEC_TARGET static bool run_narrow(const pt_region *r) {
    if (can_fold(r, VEC_LANES))
        run_folded(VEC_LANES, r);
    else if (can_fold(r, 4))
        run_folded(4, r);
    else if (can_fold(r, 2))
        run_folded(2, r);
    else
        return false;
    return true;
}
