/* One tile of a channels-last layer: sums in registers, for a few pixels by a few vectors of
 * channels. */
#include <math.h>

#define UNROLLED PT_UNROLL(24)

/* Two habits of compilers would use up the registers of the sums. PT_OPAQUE keeps them from giving
 * each pixel a running address, and PT_FORGET_MEMORY from holding every field at hand. */

enum { MOST_PIXELS = PT_HAS_LARGE_CODE ? 8 : 4, MOST_VECTORS = 8, MOST_SUMS = 24 };

typedef enum work { DENSE, CHANNELWISE, AVERAGE, LARGEST } work;
typedef enum weight_format { F32, F16, BF16 } weight_format;

/* What is constant in one copy of the loops. A `masked` tile has one vector, whose inputs may be
 * short. */
typedef struct shape {
    work work;
    int pixels, vectors;
    bool masked;
    weight_format format;
} shape;

/* One file has the tiles for 16-bit weights, and they are all dense. */
#ifdef TILE_HAS_HALF_WEIGHTS
typedef uint16_t weight_type;
VEC_INLINE const weight_type *weights_of(const pt_region *r) { return r->half_weight; }
VEC_INLINE vec load_weights(const shape s, const weight_type *from) {
    return s.format == BF16 ? load_bf16(from) : load_f16(from);
}
#else
typedef float weight_type;
VEC_INLINE const weight_type *weights_of(const pt_region *r) { return r->weight; }
VEC_INLINE vec load_weights(const shape s, const weight_type *from) {
    (void)s;
    return vec_load(from);
}
#endif

/* A host has extra copies of its larger tiles, for the windows whose loops would cost the most. */
typedef enum loops { ANY_RUNS, ONE_RUN, RUNS_OF_THREE, FETCHING_RUNS } loops;

/* A walk over the pixels of a region, for `count` channels from `channel` on. */
typedef struct strip {
    size_t channel, count, left_in_line;
    ptrdiff_t in, out;                             /* offsets of the next pixel */
    ptrdiff_t ins[MOST_PIXELS], outs[MOST_PIXELS]; /* and of those in the tile */
} strip;

VEC_INLINE void next_pixels(const pt_region *r, strip *p, int pixels) {
    const ptrdiff_t in_pixel = r->in_pixel, out_pixel = r->out_pixel;
    ptrdiff_t in = p->in, out = p->out;
    size_t left = p->left_in_line;
    if (PT_HAS_LARGE_CODE && left >= (size_t)pixels) {
        UNROLLED for (int i = 0; i < pixels; i++, in += in_pixel, out += out_pixel) {
            p->ins[i] = in;
            p->outs[i] = out;
        }
        left -= (size_t)pixels;
    } else {
        PT_UNROLL(1)
        for (int i = 0; i < pixels; i++, left--, in += in_pixel, out += out_pixel) {
            if (left == 0) {
                left = r->pixels;
                in += r->in_line - (ptrdiff_t)left * in_pixel;
                out += r->out_line - (ptrdiff_t)left * out_pixel;
            }
            p->ins[i] = in;
            p->outs[i] = out;
        }
    }
    p->in = in;
    p->out = out;
    p->left_in_line = left;
}

VEC_INLINE bool is_whole(const shape s) { return VEC_LANES == 1 || (s.work != DENSE && !s.masked); }

VEC_INLINE size_t lanes_of_last(const shape s, const strip *p) {
    return is_whole(s) ? VEC_LANES : p->count - (size_t)(s.vectors - 1) * VEC_LANES;
}

/* Vector `v` of a row whose last vector has only so many lanes. */
VEC_INLINE vec load_part(const shape s, const float *row, int v, size_t last_lanes) {
    row += (ptrdiff_t)v * VEC_LANES;
    return v < s.vectors - 1 || last_lanes == VEC_LANES ? vec_load(row)
                                                        : vec_load_first(row, last_lanes);
}

/* Only the sums of 16-bit weights have scales, so their bias comes last. */
VEC_INLINE void scale_sums(const shape s, const pt_region *r, const strip *p, vec *sums,
                           size_t last_lanes) {
    UNROLLED for (int v = 0; v < s.vectors; v++) {
        const vec scale =
            r->scales ? load_part(s, r->scales + p->channel, v, last_lanes) : vec_splat(1);
        const vec bias = r->bias ? load_part(s, r->bias + p->channel, v, last_lanes) : vec_splat(0);
        UNROLLED for (int i = 0; i < s.pixels; i++) sums[i * s.vectors + v] =
            vec_fma(sums[i * s.vectors + v], scale, bias);
    }
}

VEC_INLINE void add_residual(const shape s, const pt_region *r, const strip *p, vec *sums,
                             size_t last_lanes) {
    UNROLLED for (int i = 0; i < s.pixels; i++, sums += s.vectors) {
        const float *residual = r->residual + p->outs[i];
        UNROLLED for (int v = 0; v < s.vectors; v++) sums[v] =
            vec_add(sums[v], load_part(s, residual, v, last_lanes));
    }
}

/* Most layers have one bound or none, and a bound costs as much as a term. */
VEC_INLINE void clamp_sums(const shape s, const pt_region *r, vec *sums) {
    if (r->low > -INFINITY) {
        const vec low = vec_splat(r->low);
        UNROLLED for (int i = 0; i < s.pixels * s.vectors; i++) sums[i] =
            vec_at_least(sums[i], low);
    }
    if (r->high < INFINITY) {
        const vec high = vec_splat(r->high);
        UNROLLED for (int i = 0; i < s.pixels * s.vectors; i++) sums[i] =
            vec_at_most(sums[i], high);
    }
}

VEC_INLINE void store_sums(const shape s, const pt_region *r, const strip *p, const vec *sums,
                           size_t last_lanes) {
    const vec scale = vec_splat(s.work == AVERAGE ? r->scale : 1);
    float *const first = r->out;
    UNROLLED for (int i = 0; i < s.pixels; i++, sums += s.vectors) {
        float *out = first + p->outs[i];
        UNROLLED for (int v = 0; v < s.vectors; v++, out += VEC_LANES) {
            const vec y = s.work == AVERAGE ? vec_mul(sums[v], scale) : sums[v];
            if (v < s.vectors - 1 || last_lanes == VEC_LANES)
                vec_store(out, y);
            else
                vec_store_first(out, y, last_lanes);
        }
    }
}

VEC_INLINE void add_term(const shape s, vec *sums, const float *const *in, ptrdiff_t at,
                         const weight_type *weight, size_t count) {
    vec weights[MOST_VECTORS];
    if (s.work <= CHANNELWISE) {
        UNROLLED for (int v = 0; v < s.vectors; v++) weights[v] =
            load_weights(s, weight + (ptrdiff_t)v * VEC_LANES);
    }
    UNROLLED for (int i = 0; i < s.pixels; i++) {
        const float *from = in[i] + at;
        UNROLLED for (int v = 0; v < s.vectors; v++) {
            vec *sum = &sums[i * s.vectors + v];
            if (s.work == DENSE) {
                *sum = vec_fma_number(weights[v], *from, *sum);
                continue;
            }
            const vec x =
                s.masked ? vec_load_first(from, count) : vec_load(from + (ptrdiff_t)v * VEC_LANES);
            *sum = s.work == CHANNELWISE ? vec_fma(x, weights[v], *sum)
                   : s.work == AVERAGE   ? vec_add(*sum, x)
                                         : vec_larger(*sum, x);
        }
    }
}

/* Add `terms` of the innermost loop, which is not 0, from these offsets on. */
VEC_INLINE void add_run(const shape s, const pt_region *r, const strip *p, vec *sums,
                        const float *const *in, ptrdiff_t at, ptrdiff_t tap, size_t terms) {
    if (PT_HAS_LARGE_CODE && s.work == DENSE) PT_FORGET_MEMORY();
    const ptrdiff_t in_step = r->terms[2].in, weight_step = r->terms[2].weight;
    const weight_type *weight = s.work <= CHANNELWISE ? weights_of(r) + p->channel + tap : NULL;
#ifdef HEAD_OF_RUN
    if (s.work == DENSE && s.pixels > 1 && s.vectors > 1 && in_step == 1) {
        const size_t done = HEAD_OF_RUN(sums, in, at, &weight, weight_step, terms);
        if (done == terms) return;
        terms -= done;
        at += (ptrdiff_t)done;
    }
#endif
    for (;;) {
        PT_OPAQUE(at);
        add_term(s, sums, in, at, weight, p->count);
        if (--terms == 0) break;
        at += in_step;
        if (s.work <= CHANNELWISE) weight += weight_step;
    }
    if (PT_HAS_LARGE_CODE && s.work == DENSE) PT_FORGET_MEMORY();
}

VEC_INLINE void fetch_line(uintptr_t address) {
    PT_PREFETCH((const void *)address); /* NOLINT(performance-no-int-to-ptr) */
}

/* Requests that come evenly keep the memory busy, where a burst of them would stall the sums. */
VEC_INLINE void add_run_fetching(const shape s, const pt_region *r, const strip *p, vec *sums,
                                 const float *const *in, ptrdiff_t at, ptrdiff_t tap) {
    PT_FORGET_MEMORY();
    const ptrdiff_t in_step = r->terms[2].in, weight_step = r->terms[2].weight;
    const weight_type *weight = weights_of(r) + p->channel + tap;
    uintptr_t upcoming = r->upcoming->address;
    const size_t step = upcoming < r->upcoming->end ? r->upcoming->step : 0;
    for (size_t terms = r->terms[2].count;; at += in_step, weight += weight_step) {
        PT_OPAQUE(at);
        fetch_line(upcoming);
        if (sizeof *weight * (size_t)s.vectors * VEC_LANES > (size_t)2 * PT_CACHE_LINE_BYTES)
            fetch_line(upcoming + PT_CACHE_LINE_BYTES);
        upcoming += step;
        add_term(s, sums, in, at, weight, p->count);
        if (--terms == 0) break;
    }
    PT_FORGET_MEMORY();
    r->upcoming->address = upcoming;
}

VEC_INLINE void add_terms(const shape s, const loops how, const pt_region *r, const strip *p,
                          vec *sums, const float *const *in) {
    const pt_terms *outer = &r->terms[0], *middle = &r->terms[1], *inner = &r->terms[2];
    if (how == ONE_RUN) {
        add_run(s, r, p, sums, in, 0, 0, inner->count);
        return;
    }
    if (how == ANY_RUNS && inner->count == 0) return;
    for (ptrdiff_t i = 0; (size_t)i < (s.work == DENSE ? outer->count : 1); i++) {
        ptrdiff_t at = i * outer->in, tap = i * outer->weight;
        for (size_t j = middle->count; j > 0; j--, at += middle->in, tap += middle->weight) {
            if (how == FETCHING_RUNS)
                add_run_fetching(s, r, p, sums, in, at, tap);
            else
                add_run(s, r, p, sums, in, at, tap, how == RUNS_OF_THREE ? 3 : inner->count);
        }
    }
}

/* Compute the strip's next `count` tiles. */
VEC_INLINE void run_tiles(const shape s, const loops how, const pt_region *r, strip *p,
                          size_t count) {
    do {
        vec sums[MOST_SUMS];
        const float *in[MOST_PIXELS];
        next_pixels(r, p, s.pixels);
        UNROLLED for (int i = 0; i < s.pixels; i++) {
            in[i] = r->in + p->ins[i];
            PT_OPAQUE(in[i]);
        }
        UNROLLED for (int v = 0; v < s.vectors; v++) {
            const vec start = s.work <= CHANNELWISE && s.format == F32 && r->bias
                                  ? load_part(s, r->bias + p->channel, v, lanes_of_last(s, p))
                                  : vec_splat(s.work == LARGEST ? -INFINITY : 0);
            UNROLLED for (int i = 0; i < s.pixels; i++) sums[i * s.vectors + v] = start;
        }
        add_terms(s, how, r, p, sums, in);
        const size_t last_lanes = lanes_of_last(s, p);
        if (s.format != F32) scale_sums(s, r, p, sums, last_lanes);
        if (s.work <= CHANNELWISE && r->residual) add_residual(s, r, p, sums, last_lanes);
        if (s.work <= CHANNELWISE) clamp_sums(s, r, sums);
        if (last_lanes == VEC_LANES && (PT_HAS_LARGE_CODE || is_whole(s)))
            store_sums(s, r, p, sums, VEC_LANES);
        else
            store_sums(s, r, p, sums, last_lanes);
    } while (--count);
}

VEC_INLINE void run_tiling(const shape s, const pt_region *r, strip *p, size_t count) {
    const bool is_large =
        PT_HAS_LARGE_CODE && VEC_LANES > 1 && s.pixels * s.vectors >= 8 && s.pixels > 1;
    const bool is_dense = is_large && s.work == DENSE;
    const size_t terms = r->terms[2].count;
    if (is_dense && r->upcoming && terms > 0)
        run_tiles(s, FETCHING_RUNS, r, p, count);
    else if (is_dense && r->terms[0].count == 1 && r->terms[1].count == 1 && terms > 0)
        run_tiles(s, ONE_RUN, r, p, count);
    else if (is_large && s.work <= CHANNELWISE && (s.work != DENSE || s.pixels >= 6) && terms == 3)
        run_tiles(s, RUNS_OF_THREE, r, p, count);
    else
        run_tiles(s, ANY_RUNS, r, p, count);
}
