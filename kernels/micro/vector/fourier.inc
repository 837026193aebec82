/* The loops of a Fourier transform, on a host. */
#include "parts.h"

#if PT_HAS_LARGE_CODE
#define UNROLLED PT_UNROLL(5)

/* Complex numbers, one in each lane. */
typedef struct cvec {
    vec re, im;
} cvec;

VEC_INLINE cvec cvec_add(cvec a, cvec b) { return (cvec){a.re + b.re, a.im + b.im}; }
VEC_INLINE cvec cvec_sub(cvec a, cvec b) { return (cvec){a.re - b.re, a.im - b.im}; }
VEC_INLINE cvec cvec_root(pt_points roots, size_t k) {
    return (cvec){vec_splat(roots.re[k]), vec_splat(roots.im[k])};
}
VEC_INLINE cvec cvec_times_i(cvec a) { return (cvec){-a.im, a.re}; }
VEC_INLINE cvec cvec_fma(cvec a, vec b, cvec c) {
    return (cvec){vec_fma(a.re, b, c.re), vec_fma(a.im, b, c.im)};
}
VEC_INLINE cvec cvec_mul(cvec a, cvec b) {
    return cvec_fma(a, b.re, (cvec){a.im * -b.im, a.re * b.im});
}

/* The transform of `radix` points, whose roots of unity are `unit`. */
VEC_INLINE void butterfly(size_t radix, cvec *y, const cvec *x, const cvec *unit) {
    if (radix == 2) {
        y[0] = cvec_add(x[0], x[1]);
        y[1] = cvec_sub(x[0], x[1]);
    } else if (radix == 4) {
        const cvec even = cvec_add(x[0], x[2]), odd = cvec_add(x[1], x[3]);
        const cvec near = cvec_sub(x[0], x[2]), far = cvec_times_i(cvec_sub(x[3], x[1]));
        y[0] = cvec_add(even, odd);
        y[1] = cvec_add(near, far);
        y[2] = cvec_sub(even, odd);
        y[3] = cvec_sub(near, far);
    } else {
        /* Terms t and radix - t have conjugate roots, and share products. */
        y[0] = x[0];
        UNROLLED
        for (size_t k = 1; k <= radix / 2; k++) {
            cvec even = x[0], odd = {vec_splat(0), vec_splat(0)};
            UNROLLED
            for (size_t t = 1, root = k; t <= radix / 2; t++, root += k) {
                if (root >= radix) root -= radix;
                even = cvec_fma(cvec_add(x[t], x[radix - t]), unit[root].re, even);
                odd = cvec_fma(cvec_sub(x[t], x[radix - t]), unit[root].im, odd);
            }
            y[0] = cvec_add(y[0], cvec_add(x[k], x[radix - k]));
            y[k] = cvec_add(even, cvec_times_i(odd));
            y[radix - k] = cvec_sub(even, cvec_times_i(odd));
        }
    }
}

VEC_INLINE void pass_part(size_t radix, const pt_fourier_pass *p, const cvec *unit,
                          const cvec *twiddles, size_t j, size_t i, size_t part) {
    const size_t run = p->done * p->lines;
    cvec x[PT_FOURIER_RADIX], y[PT_FOURIER_RADIX];
    UNROLLED
    for (size_t t = 0; t < radix; t++) {
        const size_t at = (j + t * p->rest) * run + i;
        x[t] = (cvec){load_part(p->from.re + at, part), load_part(p->from.im + at, part)};
    }
    butterfly(radix, y, x, unit);
    UNROLLED
    for (size_t k = 0; k < radix; k++) {
        const cvec result = k ? cvec_mul(y[k], twiddles[k]) : y[0];
        store_part(p->to.re + (radix * j + k) * run + i, result.re, part);
        store_part(p->to.im + (radix * j + k) * run + i, result.im, part);
    }
}

VEC_INLINE void pass_of(size_t radix, pt_fourier_pass p) {
    cvec unit[PT_FOURIER_RADIX], twiddles[PT_FOURIER_RADIX];
    UNROLLED
    for (size_t k = 0; k < radix; k++) unit[k] = cvec_root(p.roots, k * p.rest * p.done);
    for (size_t j = 0; j < p.rest; j++) {
        UNROLLED
        for (size_t k = 0; k < radix; k++) twiddles[k] = cvec_root(p.roots, k * j * p.done);
        EACH_PART(p.done * p.lines, pass_part(radix, &p, unit, twiddles, j, i, part));
    }
}

VEC_TARGET static void fourier_pass(const pt_fourier_pass *pass) {
    switch (pass->radix) {
    case 2: pass_of(2, *pass); break;
    case 3: pass_of(3, *pass); break;
    case 4: pass_of(4, *pass); break;
    case 5: pass_of(5, *pass); break;
    default: pass_of(pass->radix | 1, *pass); break; /* odd, which the compiler is told */
    }
}

typedef float quad __attribute__((vector_size(PT_FOURIER_QUAD * sizeof(float)),
                                  aligned(sizeof(float)), may_alias));

VEC_INLINE void transpose_quads(float *const *to, float *const *from, float scale) {
    const quad a = *(quad *)from[0], b = *(quad *)from[1], c = *(quad *)from[2],
               d = *(quad *)from[3];
    const quad ab_low = {a[0], b[0], a[1], b[1]}, ab_high = {a[2], b[2], a[3], b[3]};
    const quad cd_low = {c[0], d[0], c[1], d[1]}, cd_high = {c[2], d[2], c[3], d[3]};
    *(quad *)to[0] = (quad){ab_low[0], ab_low[1], cd_low[0], cd_low[1]} * scale;
    *(quad *)to[1] = (quad){ab_low[2], ab_low[3], cd_low[2], cd_low[3]} * scale;
    *(quad *)to[2] = (quad){ab_high[0], ab_high[1], cd_high[0], cd_high[1]} * scale;
    *(quad *)to[3] = (quad){ab_high[2], ab_high[3], cd_high[2], cd_high[3]} * scale;
}

/* Two pairs of each row at a time. If their count is odd, the last step overlaps the one before. */
VEC_INLINE void exchange_pairs(bool joining, void *const *rows, pt_points points, size_t lines,
                               size_t count, float scale) {
    float *const first = rows[0], *const second = rows[1], *const third = rows[2],
                 *const fourth = rows[3];
    for (size_t next = 0; next < count; next += 2) {
        const size_t k = next + 2 <= count ? next : count - 2, at = k * lines;
        float *const pairs[] = {first + 2 * k, second + 2 * k, third + 2 * k, fourth + 2 * k};
        float *const apart[] = {points.re + at, points.im + at, points.re + at + lines,
                                points.im + at + lines};
        transpose_quads(joining ? pairs : apart, joining ? apart : pairs, scale);
    }
}

VEC_TARGET static void split_pairs(pt_points to, size_t lines, void *const *rows, size_t count) {
    exchange_pairs(false, rows, to, lines, count, 1);
}

VEC_TARGET static void join_pairs(void *const *rows, pt_points from, size_t lines, size_t count,
                                  float scale) {
    exchange_pairs(true, rows, from, lines, count, scale);
}

const pt_fourier_kernels *VEC_KERNEL(fourier)(void) {
    static const pt_fourier_kernels kernels = {fourier_pass, split_pairs, join_pairs};
    return &kernels;
}
#else
const pt_fourier_kernels *VEC_KERNEL(fourier)(void) { return NULL; }
#endif
