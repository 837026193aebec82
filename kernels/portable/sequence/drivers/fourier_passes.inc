/* The forward transform of complex lines that are interleaved: point k of line j is at k * lines +
 * j. */
#define parts PT_REAL(parts)
#define plan PT_REAL(plan)

/* Complex numbers, as two arrays. With the arrays exchanged, the forward transform is the inverse
 * one. */
typedef struct parts {
    real *re, *im;
} parts;

typedef struct plan {
    geometry g;
    parts roots;         /* of unity, as many as the padded points */
    parts chirp, filter; /* of a convolution */
    parts twiddles;      /* the first roots of the whole length, for a halved signal */
    parts data, spare;
    size_t lines;
    const pt_fourier_kernels *tuned;
} plan;

/* Without caches it is a constant, so the loops over lines vanish. */
PT_ALWAYS_INLINE size_t PT_REAL(line_count)(const plan *p) { return MOST_LINES > 1 ? p->lines : 1; }

static void PT_REAL(exchange)(parts *a, parts *b) {
    const parts held = *a;
    *a = *b;
    *b = held;
}

static void PT_REAL(swap_parts)(plan *p) { p->data = (parts){p->data.im, p->data.re}; }

PT_ALWAYS_INLINE parts PT_REAL(offset)(parts x, size_t count) {
    return (parts){x.re + count, x.im + count};
}

PT_ALWAYS_INLINE void PT_REAL(set)(parts to, size_t at, real re, real im) {
    to.re[at] = re;
    to.im[at] = im;
}

PT_ALWAYS_INLINE void PT_REAL(add)(parts to, size_t at, real re, real im) {
    PT_REAL(set)(to, at, to.re[at] + re, to.im[at] + im);
}

/* to[at] = (re + i im) * (wr + i wi) */
PT_ALWAYS_INLINE void PT_REAL(set_product)(parts to, size_t at, real re, real im, real wr,
                                           real wi) {
    PT_REAL(set)(to, at, re * wr - im * wi, re * wi + im * wr);
}

/* to[at] = exp(-2 pi i k / n). Whole quarter turns are taken out first, so they are exact. */
static void PT_REAL(set_root)(parts to, size_t at, size_t k, size_t n) {
    int64_t rest = 4 * (int64_t)k;
    unsigned quarters = 0;
    for (; 2 * rest > (int64_t)n; rest -= (int64_t)n) quarters++;
    const real angle = (real)1.5707963267948966L * ((real)(int32_t)rest / (real)n);
    const real cosine = PT_MATH(cos, angle)(angle), sine = PT_MATH(sin, angle)(angle);
    const real rotated[] = {cosine, -sine, -cosine, sine};
    PT_REAL(set)(to, at, rotated[quarters % 4], rotated[(quarters + 1) % 4]);
}

/* Roots `first` to `count` - 1, each of which is a quarter turn from an earlier one. */
static void PT_REAL(turn_roots)(parts to, size_t first, size_t count, size_t quarter) {
    for (size_t k = first; k < count; k++)
        PT_REAL(set)(to, k, to.im[k - quarter], -to.re[k - quarter]);
}

/* The first `count` roots of order n. libm gives a few, and products of those give the others. If 4
 * divides n, symmetry gives all beyond an eighth of a turn. */
static void PT_REAL(set_roots)(parts to, size_t count, size_t n) {
    const size_t quarter = n / 4;
    const size_t computed = n % 4 ? count : pt_min(count, quarter / 2 + 1);
    const size_t block = computed < 128 ? 8 : computed < 1024 ? 16 : 256;
    size_t k = 0;
    for (; k < computed; k++) {
        const size_t low = k & (block - 1), high = k - low;
        if (!low || !high) {
            PT_REAL(set_root)(to, k, k, n);
        } else {
            PT_REAL(set_product)(to, k, to.re[high], to.im[high], to.re[low], to.im[low]);
        }
    }
    for (const size_t mirrored = pt_min(count, quarter); k < mirrored; k++)
        PT_REAL(set)(to, k, -to.im[quarter - k], -to.re[quarter - k]);
    PT_REAL(turn_roots)(to, k, count, quarter);
}

/* The transform of the four points that lie `gap` apart. */
PT_ALWAYS_INLINE void PT_REAL(butterfly_of_four)(parts y, parts x, size_t gap) {
    const size_t b = gap, c = b + gap, d = c + gap;
    const real even_r = x.re[0] + x.re[c], even_i = x.im[0] + x.im[c];
    const real near_r = x.re[0] - x.re[c], near_i = x.im[0] - x.im[c];
    const real odd_r = x.re[b] + x.re[d], odd_i = x.im[b] + x.im[d];
    const real far_r = x.im[b] - x.im[d], far_i = x.re[d] - x.re[b];
    PT_REAL(set)(y, 0, even_r + odd_r, even_i + odd_i);
    PT_REAL(set)(y, 1, near_r + far_r, near_i + far_i);
    PT_REAL(set)(y, 2, even_r - odd_r, even_i - odd_i);
    PT_REAL(set)(y, 3, near_r - far_r, near_i - far_i);
}

/* A pass of Stockham's method splits each of `done` interleaved transforms of length radix * rest
 * into `radix`. */
PT_NOINLINE static void PT_REAL(pass_of_four)(const plan *p, size_t done, size_t rest) {
    const size_t run = done * PT_REAL(line_count)(p), gap = run * rest;
    parts x = p->data, y = p->spare;
    for (size_t w = 0; w < rest * done; w += done, y = PT_REAL(offset)(y, 3 * run)) {
        const real wr[] = {1, p->roots.re[w], p->roots.re[2 * w], p->roots.re[3 * w]};
        const real wi[] = {0, p->roots.im[w], p->roots.im[2 * w], p->roots.im[3 * w]};
        PT_INDEPENDENT
        for (size_t left = run; left; left--) {
            real re[4], im[4];
            PT_REAL(butterfly_of_four)((parts){re, im}, x, gap);
            PT_REAL(set)(y, 0, re[0], im[0]);
            PT_REAL(set_product)(y, run, re[1], im[1], wr[1], wi[1]);
            PT_REAL(set_product)(y, 2 * run, re[2], im[2], wr[2], wi[2]);
            PT_REAL(set_product)(y, 3 * run, re[3], im[3], wr[3], wi[3]);
            x = PT_REAL(offset)(x, 1);
            y = PT_REAL(offset)(y, 1);
        }
    }
}

/* In the last pass every twiddle is 1. */
PT_NOINLINE static void PT_REAL(last_pass_of_four)(const plan *p, size_t done) {
    const size_t run = done * PT_REAL(line_count)(p);
    parts x = p->data, y = p->spare;
    PT_INDEPENDENT
    for (size_t left = run; left; left--) {
        real re[4], im[4];
        PT_REAL(butterfly_of_four)((parts){re, im}, x, run);
        PT_REAL(set)(y, 0, re[0], im[0]);
        PT_REAL(set)(y, run, re[1], im[1]);
        PT_REAL(set)(y, 2 * run, re[2], im[2]);
        PT_REAL(set)(y, 3 * run, re[3], im[3]);
        x = PT_REAL(offset)(x, 1);
        y = PT_REAL(offset)(y, 1);
    }
}

static void PT_REAL(pass_of_any)(const plan *p, size_t done, size_t rest, size_t radix) {
    const size_t run = done * p->lines, n = (size_t)p->g.padded;
    for (size_t j = 0; j < rest; j++) {
        for (size_t k = 0; k < radix; k++) {
            const parts y = PT_REAL(offset)(p->spare, (radix * j + k) * run);
            for (size_t term = 0, w = k * j * done; term < radix; term++, w += k * rest * done) {
                const parts x = PT_REAL(offset)(p->data, (j + term * rest) * run);
                if (w >= n) w -= n;
                const real wr = p->roots.re[w], wi = p->roots.im[w];
                PT_INDEPENDENT
                for (size_t a = 0; a < run; a++) {
                    const real re = x.re[a] * wr - x.im[a] * wi, im = x.re[a] * wi + x.im[a] * wr;
                    PT_REAL(set)(y, a, term ? y.re[a] + re : re, term ? y.im[a] + im : im);
                }
            }
        }
    }
}

/* The transform of `radix` points that lie `gap` apart, whose roots of unity are `unit`. Terms t
 * and radix - t have conjugate roots, and share products. */
PT_ALWAYS_INLINE void PT_REAL(odd_butterfly)(size_t radix, parts y, parts x, size_t gap,
                                             parts unit) {
    for (size_t k = 0; k < radix; k++) PT_REAL(set)(y, k, x.re[0], x.im[0]);
    for (size_t t = 1; t <= radix / 2; t++) {
        const size_t b = t * gap, c = (radix - t) * gap;
        const real sum_r = x.re[b] + x.re[c], sum_i = x.im[b] + x.im[c];
        const real far_r = x.im[c] - x.im[b], far_i = x.re[b] - x.re[c];
        PT_REAL(add)(y, 0, sum_r, sum_i);
        for (size_t k = 1; k <= radix / 2; k++) {
            const real cosine = unit.re[k * t % radix], sine = unit.im[k * t % radix];
            PT_REAL(add)(y, k, cosine * sum_r + sine * far_r, cosine * sum_i + sine * far_i);
            PT_REAL(add)(y, radix - k, cosine * sum_r - sine * far_r,
                         cosine * sum_i - sine * far_i);
        }
    }
}

static inline void PT_REAL(copy_roots)(const plan *p, parts to, size_t count, size_t step) {
    for (size_t k = 0; k < count; k++)
        PT_REAL(set)(to, k, p->roots.re[k * step], p->roots.im[k * step]);
}

/* The radix is 3 or 5, and the compiler knows which. */
static inline void PT_REAL(pass_of_odd)(const plan *p, size_t done, size_t rest, size_t radix) {
    const size_t run = done * p->lines;
    real cosines[5], sines[5], wr[5], wi[5];
    PT_REAL(copy_roots)(p, (parts){cosines, sines}, radix, rest * done);
    for (size_t j = 0; j < rest; j++) {
        const parts x = PT_REAL(offset)(p->data, j * run),
                    y = PT_REAL(offset)(p->spare, radix * j * run);
        PT_REAL(copy_roots)(p, (parts){wr, wi}, radix, j * done);
        PT_INDEPENDENT
        for (size_t a = 0; a < run; a++) {
            real re[5], im[5];
            PT_REAL(odd_butterfly)(radix, (parts){re, im}, PT_REAL(offset)(x, a), run * rest,
                                   (parts){cosines, sines});
            PT_REAL(set)(y, a, re[0], im[0]);
            for (size_t k = 1; k < radix; k++)
                PT_REAL(set_product)(y, a + k * run, re[k], im[k], wr[k], wi[k]);
        }
    }
}

static void PT_REAL(run_passes)(plan *p) {
    for (size_t done = 1, rest = (size_t)p->g.padded; rest > 1;) {
        size_t radix = rest % 4 ? 2 : 4;
        while (rest % radix) radix++;
        rest /= radix;
        if (PT_HAS_LARGE_CODE && p->tuned && done * p->lines >= PT_FOURIER_QUAD) {
            p->tuned->pass(&(pt_fourier_pass){
                as_points(p->spare.re, p->spare.im), as_points(p->data.re, p->data.im),
                as_points(p->roots.re, p->roots.im), radix, done, rest, p->lines});
        } else if (radix == 4 && rest == 1) {
            PT_REAL(last_pass_of_four)(p, done);
        } else if (radix == 4) {
            PT_REAL(pass_of_four)(p, done, rest);
        } else if (PT_HAS_LARGE_CODE && radix == 3) {
            PT_REAL(pass_of_odd)(p, done, rest, 3);
        } else if (PT_HAS_LARGE_CODE && radix == 5) {
            PT_REAL(pass_of_odd)(p, done, rest, 5);
        } else {
            PT_REAL(pass_of_any)(p, done, rest, radix);
        }
        PT_REAL(exchange)(&p->data, &p->spare);
        done *= radix;
    }
}

/* Multiply the first `count` points of each line by `factors`, and make the others 0. */
static void PT_REAL(modulate)(const plan *p, parts factors, size_t count) {
    parts x = p->data;
    for (size_t k = 0; k < count; k++, x = PT_REAL(offset)(x, p->lines)) {
        const real wr = factors.re[k], wi = factors.im[k];
        PT_INDEPENDENT
        for (size_t a = 0; a < p->lines; a++) PT_REAL(set_product)(x, a, x.re[a], x.im[a], wr, wi);
    }
    memset(x.re, 0, ((size_t)p->g.padded - count) * p->lines * sizeof(real));
    memset(x.im, 0, ((size_t)p->g.padded - count) * p->lines * sizeof(real));
}

static void PT_REAL(transform)(plan *p) {
    if (!is_convolved(&p->g)) {
        PT_REAL(run_passes)(p);
        return;
    }
    PT_REAL(modulate)(p, p->chirp, p->g.points);
    PT_REAL(run_passes)(p);
    PT_REAL(modulate)(p, p->filter, (size_t)p->g.padded);
    PT_REAL(swap_parts)(p);
    PT_REAL(run_passes)(p);
    PT_REAL(swap_parts)(p);
    PT_REAL(modulate)(p, p->chirp, p->g.points);
}

/* The chirp is exp(-pi i k^2 / points), and the filter is the spectrum of its conjugate. */
static void PT_REAL(set_convolution)(plan *p) {
    const size_t padded = (size_t)p->g.padded;
    const size_t period = 2 * (size_t)p->g.points;
    size_t square = 0;
    p->lines = 1;
    PT_REAL(modulate)(p, p->chirp, 0);
    for (size_t k = 0; k < p->g.points; k++) {
        PT_REAL(set_root)(p->chirp, k, square, period);
        p->data.re[k] = p->data.re[padded - k] = p->chirp.re[k] / (real)padded;
        p->data.im[k] = p->data.im[padded - k] = -p->chirp.im[k] / (real)padded;
        square += 2 * k + 1;
        if (square >= period) square -= period;
    }
    PT_REAL(run_passes)(p);
    memcpy(p->filter.re, p->data.re, padded * sizeof(real));
    memcpy(p->filter.im, p->data.im, padded * sizeof(real));
}

static parts PT_REAL(take)(real **memory, size_t count) {
    *memory += 2 * count;
    return (parts){*memory - 2 * count, *memory - count};
}

/* Fill the tables, and return how many lines there is room for. */
static size_t PT_REAL(make_plan)(plan *p, const pt_fourier_space *space) {
    const size_t padded = (size_t)p->g.padded,
                 twiddles = is_halved(&p->g) ? p->g.points / 2 + 1 : 0;
    const size_t left = space->size / sizeof(real) / 2 - (size_t)table_size(&p->g);
    size_t lines = pt_min(left / (size_t)line_size(&p->g), MOST_LINES);
    while (lines > 4 && (lines % 4 || lines * padded > CACHED_POINTS)) lines--;

    real *memory = space->memory;
    p->data = PT_REAL(take)(&memory, (padded + 1) * lines);
    p->spare = PT_REAL(take)(&memory, (padded + 1) * lines);
    p->roots = PT_REAL(take)(&memory, padded);
    p->twiddles = PT_REAL(take)(&memory, twiddles);
    PT_REAL(set_roots)(p->twiddles, twiddles, p->g.length);
    if (is_halved(&p->g) && !is_convolved(&p->g) && padded % 4 == 0) {
        for (size_t k = 0; k < padded / 4; k++)
            PT_REAL(set)(p->roots, k, p->twiddles.re[2 * k], p->twiddles.im[2 * k]);
        PT_REAL(turn_roots)(p->roots, padded / 4, padded, padded / 4);
    } else {
        PT_REAL(set_roots)(p->roots, padded, padded);
    }
    if (is_convolved(&p->g)) {
        p->chirp = PT_REAL(take)(&memory, p->g.points);
        p->filter = PT_REAL(take)(&memory, padded);
        PT_REAL(set_convolution)(p);
    }
    return lines;
}

#undef parts
#undef plan
