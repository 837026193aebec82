/* The forward transform of complex lines that are interleaved: point k of line j is at k * lines + j. */
#define parts PT_REAL(parts)
#define plan PT_REAL(plan)

/* Complex numbers, as two arrays. With the arrays exchanged, the forward transform is the inverse one. */
typedef struct parts {
    real *re, *im;
} parts;

typedef struct plan {
    geometry g;
    parts roots;         /* of unity, as many as the padded points */
    parts chirp, filter; /* of a convolution */
    parts twists;        /* the first roots of the whole length, for a halved signal */
    parts data, spare;
    size_t lines;
    const pt_fourier_kernels *tuned;
} plan;

static void PT_REAL(exchange)(parts *a, parts *b) {
    const parts held = *a;
    *a = *b;
    *b = held;
}

static void PT_REAL(mirror)(plan *p) { p->data = (parts){p->data.im, p->data.re}; }

/* to[at] = exp(-2 pi i k / n). Whole quarter turns are taken out first, so they are exact. */
static void PT_REAL(set_root)(parts to, size_t at, size_t k, size_t n) {
    int64_t rest = 4 * (int64_t)k;
    unsigned quarters = 0;
    for (; 2 * rest > (int64_t)n; rest -= (int64_t)n) quarters++;
    const real angle = (real)1.5707963267948966 * ((real)(int32_t)rest / (real)n);
    const real cosine = PT_MATH(cos, angle)(angle), sine = PT_MATH(sin, angle)(angle);
    const real turned[] = {cosine, -sine, -cosine, sine};
    to.re[at] = turned[quarters % 4];
    to.im[at] = turned[(quarters + 1) % 4];
}

/* The first `count` roots of order n. Most are the product of two others, which costs less than libm. */
static void PT_REAL(set_roots)(parts to, size_t count, size_t n) {
    const size_t block = count < 1024 ? 16 : 256;
    for (size_t k = 0; k < count; k++) {
        const size_t low = k & (block - 1), high = k - low;
        if (!low || !high) {
            PT_REAL(set_root)(to, k, k, n);
        } else {
            to.re[k] = to.re[high] * to.re[low] - to.im[high] * to.im[low];
            to.im[k] = to.re[high] * to.im[low] + to.im[high] * to.re[low];
        }
    }
}

/* A pass of Stockham's method splits each of `done` interleaved transforms of length radix * rest into `radix`. */
static void PT_REAL(pass_of_four)(const plan *p, size_t done, size_t rest) {
    const size_t run = done * p->lines, gap = run * rest;
    for (size_t j = 0; j < rest; j++) {
        const real *xr = p->data.re + j * run, *xi = p->data.im + j * run, *wr = p->roots.re, *wi = p->roots.im;
        real *yr = p->spare.re + 4 * j * run, *yi = p->spare.im + 4 * j * run;
        const size_t w = j * done;
        const real r1 = wr[w], i1 = wi[w], r2 = wr[2 * w], i2 = wi[2 * w], r3 = wr[3 * w], i3 = wi[3 * w];
        PT_INDEPENDENT
        for (size_t a = 0; a < run; a++) {
            const size_t b = a + gap, c = b + gap, d = c + gap;
            const real even_r = xr[a] + xr[c], even_i = xi[a] + xi[c], near_r = xr[a] - xr[c], near_i = xi[a] - xi[c];
            const real odd_r = xr[b] + xr[d], odd_i = xi[b] + xi[d], far_r = xi[b] - xi[d], far_i = xr[d] - xr[b];
            yr[a] = even_r + odd_r;
            yi[a] = even_i + odd_i;
            yr[a + run] = (near_r + far_r) * r1 - (near_i + far_i) * i1;
            yi[a + run] = (near_r + far_r) * i1 + (near_i + far_i) * r1;
            yr[a + 2 * run] = (even_r - odd_r) * r2 - (even_i - odd_i) * i2;
            yi[a + 2 * run] = (even_r - odd_r) * i2 + (even_i - odd_i) * r2;
            yr[a + 3 * run] = (near_r - far_r) * r3 - (near_i - far_i) * i3;
            yi[a + 3 * run] = (near_r - far_r) * i3 + (near_i - far_i) * r3;
        }
    }
}

static void PT_REAL(pass_of_any)(const plan *p, size_t done, size_t rest, size_t radix) {
    const size_t run = done * p->lines, n = (size_t)p->g.padded;
    for (size_t j = 0; j < rest; j++) {
        for (size_t k = 0; k < radix; k++) {
            real *yr = p->spare.re + (radix * j + k) * run, *yi = p->spare.im + (radix * j + k) * run;
            for (size_t term = 0, w = k * j * done; term < radix; term++, w += k * rest * done) {
                const real *xr = p->data.re + (j + term * rest) * run, *xi = p->data.im + (j + term * rest) * run;
                if (w >= n) w -= n;
                const real wr = p->roots.re[w], wi = p->roots.im[w];
                PT_INDEPENDENT
                for (size_t a = 0; a < run; a++) {
                    const real re = xr[a] * wr - xi[a] * wi, im = xr[a] * wi + xi[a] * wr;
                    yr[a] = term ? yr[a] + re : re;
                    yi[a] = term ? yi[a] + im : im;
                }
            }
        }
    }
}

/* For a radix of 3 or 5 that the compiler knows. Terms t and radix - t have conjugate roots, and share products. */
static inline void PT_REAL(pass_of_odd)(const plan *p, size_t done, size_t rest, size_t radix) {
    const size_t run = done * p->lines, gap = run * rest;
    real cosines[5], sines[5], wr[5], wi[5];
    for (size_t k = 0; k < radix; k++)
        cosines[k] = p->roots.re[k * rest * done], sines[k] = p->roots.im[k * rest * done];
    for (size_t j = 0; j < rest; j++) {
        const real *xr = p->data.re + j * run, *xi = p->data.im + j * run;
        real *yr = p->spare.re + radix * j * run, *yi = p->spare.im + radix * j * run;
        for (size_t k = 0; k < radix; k++) wr[k] = p->roots.re[k * j * done], wi[k] = p->roots.im[k * j * done];
        PT_INDEPENDENT
        for (size_t a = 0; a < run; a++) {
            real re[5], im[5];
            for (size_t k = 0; k < radix; k++) re[k] = xr[a], im[k] = xi[a];
            for (size_t t = 1; t <= radix / 2; t++) {
                const size_t b = a + t * gap, c = a + (radix - t) * gap;
                const real sum_r = xr[b] + xr[c], sum_i = xi[b] + xi[c], far_r = xi[c] - xi[b], far_i = xr[b] - xr[c];
                re[0] += sum_r, im[0] += sum_i;
                for (size_t k = 1; k <= radix / 2; k++) {
                    const real cosine = cosines[k * t % radix], sine = sines[k * t % radix];
                    re[k] += cosine * sum_r + sine * far_r, re[radix - k] += cosine * sum_r - sine * far_r;
                    im[k] += cosine * sum_i + sine * far_i, im[radix - k] += cosine * sum_i - sine * far_i;
                }
            }
            yr[a] = re[0], yi[a] = im[0];
            for (size_t k = 1; k < radix; k++)
                yr[a + k * run] = re[k] * wr[k] - im[k] * wi[k], yi[a + k * run] = re[k] * wi[k] + im[k] * wr[k];
        }
    }
}

static void PT_REAL(run_passes)(plan *p) {
    for (size_t done = 1, rest = (size_t)p->g.padded; rest > 1;) {
        size_t radix = rest % 4 ? 2 : 4;
        while (rest % radix) radix++;
        rest /= radix;
        if (PT_HAS_LARGE_CODE && p->tuned && done * p->lines >= PT_FOURIER_QUAD) {
            p->tuned->pass(&(pt_fourier_pass){as_points(p->spare.re, p->spare.im), as_points(p->data.re, p->data.im),
                                              as_points(p->roots.re, p->roots.im), radix, done, rest, p->lines});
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
    real *xr = p->data.re, *xi = p->data.im;
    for (size_t k = 0; k < count; k++, xr += p->lines, xi += p->lines) {
        const real wr = factors.re[k], wi = factors.im[k];
        PT_INDEPENDENT
        for (size_t a = 0; a < p->lines; a++) {
            const real re = xr[a], im = xi[a];
            xr[a] = re * wr - im * wi;
            xi[a] = re * wi + im * wr;
        }
    }
    memset(xr, 0, ((size_t)p->g.padded - count) * p->lines * sizeof(real));
    memset(xi, 0, ((size_t)p->g.padded - count) * p->lines * sizeof(real));
}

static void PT_REAL(transform)(plan *p) {
    if (!is_convolved(&p->g)) {
        PT_REAL(run_passes)(p);
        return;
    }
    PT_REAL(modulate)(p, p->chirp, p->g.points);
    PT_REAL(run_passes)(p);
    PT_REAL(modulate)(p, p->filter, (size_t)p->g.padded);
    PT_REAL(mirror)(p);
    PT_REAL(run_passes)(p);
    PT_REAL(mirror)(p);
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
    const size_t padded = (size_t)p->g.padded, twists = is_halved(&p->g) ? p->g.points / 2 + 1 : 0;
    size_t lines = (space->size / sizeof(real) / 2 - (size_t)table_size(&p->g)) / (size_t)line_size(&p->g);
    if (lines > MOST_LINES) lines = MOST_LINES;
    while (lines > 4 && (lines % 4 || lines * padded > CACHED_POINTS)) lines--;

    real *memory = space->memory;
    p->data = PT_REAL(take)(&memory, (padded + 1) * lines);
    p->spare = PT_REAL(take)(&memory, (padded + 1) * lines);
    p->roots = PT_REAL(take)(&memory, padded);
    p->twists = PT_REAL(take)(&memory, twists);
    PT_REAL(set_roots)(p->roots, padded, padded);
    PT_REAL(set_roots)(p->twists, twists, p->g.length);
    if (is_convolved(&p->g)) {
        p->chirp = PT_REAL(take)(&memory, p->g.points);
        p->filter = PT_REAL(take)(&memory, padded);
        PT_REAL(set_convolution)(p);
    }
    return lines;
}

#undef parts
#undef plan
