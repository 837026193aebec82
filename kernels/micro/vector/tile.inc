/* One tile of a channels-last layer: sums in registers, for a few pixels by a few vectors of channels. */
#include <math.h>

#define UNROLLED _Pragma("GCC unroll 8")
#if PT_HOSTED
#define UNROLLED_ON_HOSTS UNROLLED
#define INLINE_ON_HOSTS VEC_INLINE
#else
#define UNROLLED_ON_HOSTS
#define INLINE_ON_HOSTS __attribute__((noinline)) static
#endif

/* Hide how a variable changes. Compilers otherwise give each pixel a running address, and run out of registers. */
#define OPAQUE(variable) __asm__("" : "+r"(variable))

enum { MOST_PIXELS = PT_HOSTED ? 8 : 4, MOST_VECTORS = 8, MOST_SUMS = 24, CACHE_LINE_FLOATS = 16 };

typedef enum work { DENSE, CHANNELWISE, AVERAGE, LARGEST } work;

/* What is constant in one copy of the loops. A `masked` tile has one vector, whose inputs may be short. */
typedef struct shape {
    work work;
    int pixels, vectors;
    bool masked;
} shape;

/* A host has extra copies of its larger tiles, for the windows whose loops would cost the most. */
typedef enum loops { ANY_RUNS, ONE_RUN, RUNS_OF_THREE, FETCHING_RUNS } loops;

/* A walk over the pixels of a region, for `count` channels from `channel` on. */
typedef struct strip {
    size_t channel, count, left_in_line;
    ptrdiff_t in, out;                             /* offsets of the next pixel */
    ptrdiff_t ins[MOST_PIXELS], outs[MOST_PIXELS]; /* and of those in the tile */
} strip;

INLINE_ON_HOSTS void next_pixels(const pt_region *r, strip *p, int pixels) {
    const ptrdiff_t in_pixel = r->in_pixel, out_pixel = r->out_pixel;
    ptrdiff_t in = p->in, out = p->out;
    size_t left = p->left_in_line;
    if (PT_HOSTED && left >= (size_t)pixels) {
        UNROLLED for (int i = 0; i < pixels; i++, in += in_pixel, out += out_pixel) p->ins[i] = in, p->outs[i] = out;
        left -= (size_t)pixels;
    } else {
        _Pragma("GCC unroll 1") for (int i = 0; i < pixels; i++, left--, in += in_pixel, out += out_pixel) {
            if (left == 0) {
                left = r->pixels;
                in += r->in_line - (ptrdiff_t)left * in_pixel;
                out += r->out_line - (ptrdiff_t)left * out_pixel;
            }
            p->ins[i] = in, p->outs[i] = out;
        }
    }
    p->in = in, p->out = out, p->left_in_line = left;
}

/* Vector `v` of a row of `count` numbers. A host has no tile that is a whole vector too wide. */
VEC_INLINE vec load_part(const float *row, int v, int vectors, size_t count) {
    const size_t first = (size_t)v * VEC_LANES;
    if ((PT_HOSTED && v < vectors - 1) || first + VEC_LANES <= count) return vec_load(row + first);
    return first < count ? vec_load_first(row + first, count - first) : vec_splat(0);
}

VEC_INLINE void add_residual(const pt_region *r, const strip *p, int pixels, int vectors, int used, vec *sums) {
    UNROLLED_ON_HOSTS for (int i = 0; i < pixels; i++, sums += vectors) {
        const float *residual = r->residual + p->outs[i];
        UNROLLED_ON_HOSTS for (int v = 0; v < used; v++) sums[v] =
            vec_add(sums[v], load_part(residual, v, used, p->count));
    }
}

VEC_INLINE void store_sums(const pt_region *r, const strip *p, int pixels, int vectors, int used, const vec *sums,
                           size_t last_lanes) {
    const vec low = vec_splat(r->low), high = vec_splat(r->high);
    float *const first = r->out;
    UNROLLED_ON_HOSTS for (int i = 0; i < pixels; i++, sums += vectors) {
        float *out = first + p->outs[i];
        UNROLLED_ON_HOSTS for (int v = 0; v < used; v++, out += VEC_LANES) {
            const vec y = vec_at_most(vec_at_least(sums[v], low), high);
            if (v < used - 1 || last_lanes == VEC_LANES)
                vec_store(out, y);
            else
                vec_store_first(out, y, last_lanes);
        }
    }
}

/* The epilogue of a tile, whose sums lie pixel by pixel. */
INLINE_ON_HOSTS void finish(const pt_region *r, const strip *p, int pixels, int vectors, vec *sums) {
    const int used = PT_HOSTED ? vectors : (int)((p->count + VEC_LANES - 1) / VEC_LANES);
    const size_t last_lanes = p->count - (size_t)(used - 1) * VEC_LANES;
    if (r->residual) add_residual(r, p, pixels, vectors, used, sums);
    if (VEC_LANES == 1 || last_lanes == VEC_LANES)
        store_sums(r, p, pixels, vectors, used, sums, VEC_LANES);
    else
        store_sums(r, p, pixels, vectors, used, sums, last_lanes);
}

VEC_INLINE void add_term(const shape s, vec *sums, const float *const *in, ptrdiff_t at, const float *weight,
                         size_t count) {
    vec weights[MOST_VECTORS];
    if (s.work <= CHANNELWISE) {
        UNROLLED for (int v = 0; v < s.vectors; v++) weights[v] = vec_load(weight + (ptrdiff_t)v * VEC_LANES);
    }
    UNROLLED for (int i = 0; i < s.pixels; i++) {
        const float *from = in[i] + at;
        UNROLLED for (int v = 0; v < s.vectors; v++) {
            vec *sum = &sums[i * s.vectors + v];
            if (s.work == DENSE) {
                *sum = vec_fma_number(weights[v], *from, *sum);
                continue;
            }
            const vec x = s.masked ? vec_load_first(from, count) : vec_load(from + (ptrdiff_t)v * VEC_LANES);
            *sum = s.work == CHANNELWISE ? vec_fma(x, weights[v], *sum)
                   : s.work == AVERAGE   ? vec_add(*sum, x)
                                         : vec_larger(*sum, x);
        }
    }
}

/* Add `terms` of the innermost loop, which is not 0, from these offsets on. */
VEC_INLINE void add_run(const shape s, const pt_region *r, const strip *p, vec *sums, const float *const *in,
                        ptrdiff_t at, ptrdiff_t tap, size_t terms) {
    const ptrdiff_t in_step = r->terms[2].in, weight_step = r->terms[2].weight;
    const float *weight = s.work <= CHANNELWISE ? r->weight + p->channel + tap : NULL;
#ifdef FAST_RUN
    if (FAST_RUN(s.work == DENSE, s.pixels, sums, in, at, weight, &r->terms[2])) return;
#endif
    for (;;) {
        OPAQUE(at);
        add_term(s, sums, in, at, weight, p->count);
        if (--terms == 0) break;
        at += in_step;
        if (s.work <= CHANNELWISE) weight += weight_step;
    }
}

VEC_INLINE void fetch_ahead(pt_upcoming *upcoming) {
    const size_t count = upcoming->left < upcoming->burst ? upcoming->left : upcoming->burst;
    for (size_t at = 0; at < count; at += CACHE_LINE_FLOATS) __builtin_prefetch(upcoming->weight + at, 0, 2);
    upcoming->weight += count, upcoming->left -= count;
}

VEC_INLINE void add_run_fetching(const shape s, const pt_region *r, const strip *p, vec *sums, const float *const *in,
                                 ptrdiff_t at, ptrdiff_t tap) {
    const pt_terms *inner = &r->terms[2];
    for (size_t left = inner->count;; left -= PT_TERMS_PER_BURST) {
        fetch_ahead(r->upcoming);
        add_run(s, r, p, sums, in, at, tap, left < PT_TERMS_PER_BURST ? left : PT_TERMS_PER_BURST);
        if (left <= PT_TERMS_PER_BURST) return;
        at += PT_TERMS_PER_BURST * inner->in, tap += PT_TERMS_PER_BURST * inner->weight;
    }
}

VEC_INLINE void add_terms(const shape s, const loops how, const pt_region *r, const strip *p, vec *sums,
                          const float *const *in) {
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

/* Compute the strip's next `count` tiles. `results` has room for the sums of one. */
VEC_INLINE void run_tiles(const shape s, const loops how, const pt_region *r, strip *p, size_t count, vec *results) {
    do {
        vec sums[MOST_SUMS];
        const float *in[MOST_PIXELS];
        next_pixels(r, p, s.pixels);
        UNROLLED for (int i = 0; i < s.pixels; i++) {
            in[i] = r->in + p->ins[i];
            OPAQUE(in[i]);
        }
        UNROLLED for (int v = 0; v < s.vectors; v++) {
            const vec start = s.work <= CHANNELWISE && r->bias ? load_part(r->bias + p->channel, v, s.vectors, p->count)
                                                               : vec_splat(s.work == LARGEST ? -INFINITY : 0);
            UNROLLED for (int i = 0; i < s.pixels; i++) sums[i * s.vectors + v] = start;
        }
        add_terms(s, how, r, p, sums, in);

        /* A copy, so that the sums have no address and stay in registers. */
        UNROLLED for (int i = 0; i < s.pixels; i++) {
            UNROLLED for (int v = i * s.vectors; v < (i + 1) * s.vectors; v++) results[v] =
                s.work == AVERAGE ? vec_mul(sums[v], vec_splat(r->scale)) : sums[v];
        }
        finish(r, p, s.pixels, s.vectors, results);
    } while (--count);
}

VEC_INLINE void run_tiling(const shape s, const pt_region *r, strip *p, size_t count, vec *results) {
    const bool is_large = PT_HOSTED && VEC_LANES > 1 && s.pixels * s.vectors >= 8 && s.pixels > 1;
    const bool is_dense = is_large && s.work == DENSE;
    const size_t terms = r->terms[2].count;
    if (is_dense && r->upcoming && terms > 0)
        run_tiles(s, FETCHING_RUNS, r, p, count, results);
    else if (is_dense && r->terms[0].count == 1 && r->terms[1].count == 1 && terms > 0)
        run_tiles(s, ONE_RUN, r, p, count, results);
    else if (is_large && s.work <= CHANNELWISE && (s.work != DENSE || s.pixels >= 6) && terms == 3)
        run_tiles(s, RUNS_OF_THREE, r, p, count, results);
    else
        run_tiles(s, ANY_RUNS, r, p, count, results);
}
