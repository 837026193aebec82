/* Channels-last layers, as tiles of sums in registers: a few pixels by a few vectors of channels. An instruction set
 * defines the tiles that fill its registers:
 *
 *     TILE_VECTORS          the width of the widest, 1 to 4
 *     TILE_PIXELS(vectors)  the height at that width or a lesser one, 1 to 8
 *
 * A host gets tiles of every lesser width and of a few lesser heights. A microcontroller gets the whole tile and one
 * pixel of it. An optional TILE_HEAD adds the first terms of a whole dense tile, and returns how many.
 */
#include <math.h>

#define UNROLLED _Pragma("GCC unroll 8")
#if PT_HOSTED
#define UNROLLED_ON_HOSTS UNROLLED
#define INLINE_ON_HOSTS VEC_INLINE
#else
#define UNROLLED_ON_HOSTS
#define INLINE_ON_HOSTS __attribute__((noinline)) static
#endif

enum {
    MOST_PIXELS = PT_HOSTED ? 8 : TILE_PIXELS(TILE_VECTORS),
    LONE_VECTORS = PT_HOSTED && VEC_LANES < 16 ? 8 : TILE_VECTORS /* enough sums for one pixel to hide their latency */
};

typedef enum work { DENSE, CHANNELWISE, AVERAGE, LARGEST } work;

/* What is constant in one copy of the loops. Only the tiles that are `masked` may have a short vector of inputs. */
typedef struct shape {
    work work;
    int pixels, vectors;
    bool masked;
} shape;

/* The pixel that a walk over the region has reached. */
typedef struct walk {
    ptrdiff_t offset;
    size_t left_in_line;
} walk;

VEC_INLINE ptrdiff_t next_pixel(walk *w, size_t pixels, ptrdiff_t pixel, ptrdiff_t line) {
    const ptrdiff_t offset = w->offset;
    w->offset += pixel;
    if (--w->left_in_line == 0) {
        w->left_in_line = pixels;
        w->offset += line - (ptrdiff_t)pixels * pixel;
    }
    return offset;
}

/* Vector `v` of a row of `count` numbers. A host has no tile that is a whole vector too wide. */
VEC_INLINE vec load_part(const float *row, int v, int vectors, size_t count) {
    const size_t first = (size_t)v * VEC_LANES;
    if ((PT_HOSTED && v < vectors - 1) || first + VEC_LANES <= count) return vec_load(row + first);
    return first < count ? vec_load_first(row + first, count - first) : vec_splat(0);
}

/* The epilogue of a tile, whose sums lie row by row. */
INLINE_ON_HOSTS void finish(const pt_region *r, walk *w, size_t channel, size_t count, int pixels, int vectors,
                            const vec *sums) {
    const vec low = vec_splat(r->low), high = vec_splat(r->high);
    const size_t in_line = r->pixels;
    const ptrdiff_t pixel = r->out_pixel, line = r->out_line;
    const float *residual = r->residual;
    float *out = r->out;
    const int used = PT_HOSTED ? vectors : (int)((count + VEC_LANES - 1) / VEC_LANES);
    UNROLLED_ON_HOSTS for (int i = 0; i < pixels; i++, sums += vectors) {
        const ptrdiff_t at = next_pixel(w, in_line, pixel, line) + (ptrdiff_t)channel;
        UNROLLED_ON_HOSTS for (int v = 0; v < used; v++) {
            const size_t first = (size_t)v * VEC_LANES;
            vec y = sums[v];
            if (residual) y = vec_add(y, load_part(residual + at, v, used, count));
            y = vec_at_most(vec_at_least(y, low), high);
            if (VEC_LANES == 1 || v < used - 1 || first + VEC_LANES == count)
                vec_store(out + at + first, y);
            else
                vec_store_first(out + at + first, y, count - first);
        }
    }
}

VEC_INLINE void add_term(const shape s, vec *sums, const float *const *in, ptrdiff_t at, const float *weight,
                         size_t count) {
    vec weights[LONE_VECTORS];
    if (s.work <= CHANNELWISE) {
        UNROLLED for (int v = 0; v < s.vectors; v++) weights[v] = vec_load(weight + (ptrdiff_t)v * VEC_LANES);
    }
    UNROLLED for (int i = 0; i < s.pixels; i++) {
        UNROLLED for (int v = 0; v < s.vectors; v++) {
            vec *sum = &sums[i * s.vectors + v];
            if (s.work == DENSE) {
                *sum = vec_fma_number(weights[v], in[i][at], *sum);
                continue;
            }
            const vec x =
                s.masked ? vec_load_first(in[i] + at, count) : vec_load(in[i] + at + (ptrdiff_t)v * VEC_LANES);
            *sum = s.work == CHANNELWISE ? vec_fma(x, weights[v], *sum)
                   : s.work == AVERAGE   ? vec_add(*sum, x)
                                         : vec_larger(*sum, x);
        }
    }
}

VEC_INLINE void add_terms(const shape s, const pt_region *r, vec *sums, const float *const *in, size_t channel,
                          size_t count) {
    const pt_terms *outer = &r->terms[0], *middle = &r->terms[1], *inner = &r->terms[2];
    const ptrdiff_t in_step = inner->in, weight_step = inner->weight;
    for (ptrdiff_t i = 0; (size_t)i < (s.work == DENSE ? outer->count : 1); i++) {
        for (ptrdiff_t j = 0; (size_t)j < middle->count; j++) {
            ptrdiff_t at = i * outer->in + j * middle->in, tap = i * outer->weight + j * middle->weight;
            const float *weight = s.work <= CHANNELWISE ? r->weight + channel : NULL;
            size_t left = inner->count;
#ifdef TILE_HEAD
            if (s.work == DENSE && s.pixels == MOST_PIXELS) {
                const size_t done = TILE_HEAD(sums, in, at, weight + tap, inner);
                left -= done, at += (ptrdiff_t)done * in_step, tap += (ptrdiff_t)done * weight_step;
            }
#endif
            for (; left > 0; left--, at += in_step, tap += weight_step)
                add_term(s, sums, in, at, s.work <= CHANNELWISE ? weight + tap : NULL, count);
        }
    }
}

/* Where a strip of `count` channels has got to. */
typedef struct strip {
    size_t channel, count, pixels_left;
    walk in, out;
} strip;

/* Compute as many whole tiles of this shape as are left in the strip. */
VEC_INLINE void tiles(const shape s, const pt_region *r, strip *p) {
    for (; p->pixels_left >= (size_t)s.pixels; p->pixels_left -= (size_t)s.pixels) {
        vec sums[MOST_PIXELS * TILE_VECTORS], results[MOST_PIXELS * TILE_VECTORS];
        const float *in[MOST_PIXELS], *first = r->in + (s.work == DENSE ? 0 : p->channel);
        UNROLLED for (int i = 0; i < s.pixels; i++) in[i] =
            first + next_pixel(&p->in, r->pixels, r->in_pixel, r->in_line);
        UNROLLED for (int v = 0; v < s.vectors; v++) {
            const vec start = s.work <= CHANNELWISE && r->bias ? load_part(r->bias + p->channel, v, s.vectors, p->count)
                                                               : vec_splat(s.work == LARGEST ? -INFINITY : 0);
            UNROLLED for (int i = 0; i < s.pixels; i++) sums[i * s.vectors + v] = start;
        }
        add_terms(s, r, sums, in, p->channel, p->count);

        /* A copy, so that the sums have no address and stay in registers. */
        UNROLLED for (int i = 0; i < s.pixels; i++) {
            UNROLLED for (int v = i * s.vectors; v < (i + 1) * s.vectors; v++) results[v] =
                s.work == AVERAGE ? vec_mul(sums[v], vec_splat(r->scale)) : sums[v];
        }
        finish(r, &p->out, p->channel, p->count, s.pixels, s.vectors, results);
    }
}

/* Compute a strip of channels from `channel` on, in tiles no taller than `s`. Returns the first channel that is left.
 */
VEC_INLINE size_t run_strip(const shape s, const pt_region *r, size_t channel) {
    const size_t left = r->channels - channel, width = (size_t)s.vectors * VEC_LANES;
    const bool is_whole = (s.work != DENSE && !s.masked) || left > width;
    strip p = {channel, is_whole ? width : left, r->lines * r->pixels, {0, r->pixels}, {0, r->pixels}};
    if (s.pixels > 1) tiles(s, r, &p);
    if (PT_HOSTED && s.pixels > 4) tiles((shape){s.work, 4, s.vectors, s.masked}, r, &p);
    if (PT_HOSTED && s.pixels > 2) tiles((shape){s.work, 2, s.vectors, s.masked}, r, &p);
    tiles((shape){s.work, 1, s.vectors, s.masked}, r, &p);
    return channel + p.count;
}

VEC_INLINE shape shape_of(work kind, int vectors) {
    const int pixels = kind <= CHANNELWISE ? TILE_PIXELS(vectors) : PT_HOSTED ? 8 / vectors : 1;
    return (shape){kind, pixels, vectors, false};
}

VEC_INLINE void run_region(const work kind, const pt_region *r) {
    for (size_t channel = 0; channel < r->channels;) {
        const size_t vectors = (r->channels - channel + (kind == DENSE ? VEC_LANES - 1 : 0)) / VEC_LANES;
        if (LONE_VECTORS > TILE_VECTORS && vectors >= LONE_VECTORS && r->lines * r->pixels == 1)
            channel = run_strip((shape){kind, 1, LONE_VECTORS, false}, r, channel);
        else if (vectors >= TILE_VECTORS || (!PT_HOSTED && kind == DENSE))
            channel = run_strip(shape_of(kind, TILE_VECTORS), r, channel);
        else if (PT_HOSTED && TILE_VECTORS > 3 && vectors == 3 && kind == DENSE)
            channel = run_strip(shape_of(kind, 3), r, channel);
        else if (PT_HOSTED && TILE_VECTORS > 2 && vectors >= 2)
            channel = run_strip(shape_of(kind, 2), r, channel);
        else if (PT_HOSTED && vectors == 1)
            channel = run_strip(shape_of(kind, 1), r, channel);
        else if (kind != DENSE)
            channel = run_strip((shape){kind, PT_HOSTED ? 8 : 1, 1, true}, r, channel);
    }
}

VEC_TARGET void VEC_KERNEL(dense)(const pt_region *region) { run_region(DENSE, region); }
VEC_TARGET void VEC_KERNEL(channelwise)(const pt_region *region) { run_region(CHANNELWISE, region); }
VEC_TARGET void VEC_KERNEL(average)(const pt_region *region) { run_region(AVERAGE, region); }
VEC_TARGET void VEC_KERNEL(largest)(const pt_region *region) { run_region(LARGEST, region); }
