/* The kernels on a pt_tile, for the type `real`. TILE_KERNEL(name) names each, and EXP is libm's function. */

/* Folding the kind keeps libm's exp out of an image that does not need it. */
#ifdef __GNUC__
#define SPECIALIZED __attribute__((always_inline)) static inline
#else
#define SPECIALIZED static inline
#endif

typedef enum { DEVIATION, SQUARE, POWER, PRODUCT } summand;

static inline real term_at(const pt_term *term, size_t row, size_t i, real neutral) {
    return term->at ? ((const real *)term->at + (ptrdiff_t)row * term->stride)[i * term->step] : neutral;
}

static inline real normal_at(const pt_gradient *t, size_t row, size_t i, real x) {
    return (x - term_at(&t->center, row, i, 0)) * term_at(&t->scale, row, i, 1);
}

SPECIALIZED real summand_of(summand kind, real deviation, const pt_gradient *t, size_t row, size_t i) {
    if (kind != PRODUCT) return kind == POWER ? EXP(deviation) : kind == SQUARE ? deviation * deviation : deviation;
    const real weighted = term_at(&t->grad, row, i, 1) * term_at(&t->weight, row, i, 1);
    return t->center.at ? weighted * normal_at(t, row, i, deviation) : weighted;
}

/* Each total takes a sum of sums of a few elements, so that rounding errors stay small. */
SPECIALIZED void add_up(summand kind, const pt_tile *tile, real *totals, const real *x, const real *centers,
                        const pt_gradient *t) {
    const size_t lines = tile->across ? tile->count : tile->rows, length = tile->across ? tile->rows : tile->count;
    const bool across = tile->across, own_totals = across || tile->row_totals;
    const ptrdiff_t step = across ? tile->stride : 1;
    real sum = 0;
    for (size_t line = 0; line < lines; line++) {
        const real *first = x + (ptrdiff_t)line * (across ? 1 : tile->stride);
        const real center = centers ? centers[own_totals ? line : 0] : 0;
        real line_sum = 0;
        for (size_t k = 0; k < length;) {
            real part = 0;
            for (const size_t end = length - k < 32 ? length : k + 32; k < end; k++)
                part += summand_of(kind, first[(ptrdiff_t)k * step] - center, t, across ? k : line, across ? line : k);
            line_sum += part;
        }
        *(own_totals ? &totals[line] : &sum) += line_sum;
    }
    if (!own_totals) *totals += sum;
}

void TILE_KERNEL(sum)(const pt_tile *tile, void *totals, const void *x, const void *centers) {
    add_up(DEVIATION, tile, totals, x, centers, NULL);
}

void TILE_KERNEL(squares)(const pt_tile *tile, void *totals, const void *x, const void *centers) {
    add_up(SQUARE, tile, totals, x, centers, NULL);
}

void TILE_KERNEL(powers)(const pt_tile *tile, void *totals, const void *x, const void *centers) {
    add_up(POWER, tile, totals, x, centers, NULL);
}

void TILE_KERNEL(gradient_sum)(const pt_tile *tile, void *totals, const void *x, const pt_gradient *terms) {
    add_up(PRODUCT, tile, totals, x, NULL, terms);
}

static inline void pick(const pt_tile *tile, real *totals, const real *x, bool largest) {
    for (size_t row = 0; row < tile->rows; row++, totals += tile->row_totals) {
        const real *xs = x + (ptrdiff_t)row * tile->stride;
        real *best = totals;
        for (size_t i = 0; i < tile->count; i++, best += tile->across)
            if ((largest ? xs[i] > *best : xs[i] < *best) || isnan(xs[i])) *best = xs[i];
    }
}

void TILE_KERNEL(max)(const pt_tile *tile, void *totals, const void *x, const void *centers) {
    (void)centers;
    pick(tile, totals, x, true);
}

void TILE_KERNEL(min)(const pt_tile *tile, void *totals, const void *x, const void *centers) {
    (void)centers;
    pick(tile, totals, x, false);
}

SPECIALIZED void transform(const pt_tile *tile, real *y, ptrdiff_t stride, const real *x, const pt_affine *t,
                           bool power) {
    for (size_t row = 0; row < tile->rows; row++) {
        const real *xs = x + (ptrdiff_t)row * tile->stride;
        real *ys = y + (ptrdiff_t)row * stride;
        for (size_t i = 0; i < tile->count; i++) {
            const real deviation = xs[i] - term_at(&t->center, row, i, 0), scale = term_at(&t->scale, row, i, 1);
            ys[i] = power ? EXP(deviation) * scale
                          : deviation * scale * term_at(&t->weight, row, i, 1) + term_at(&t->bias, row, i, -0.0f);
        }
    }
}

void TILE_KERNEL(affine)(const pt_tile *tile, void *y, ptrdiff_t stride, const void *x, const pt_affine *terms) {
    transform(tile, y, stride, x, terms, false);
}

void TILE_KERNEL(scaled_powers)(const pt_tile *tile, void *y, ptrdiff_t stride, const void *x, const pt_affine *terms) {
    transform(tile, y, stride, x, terms, true);
}

void TILE_KERNEL(gradient)(const pt_tile *tile, void *y, ptrdiff_t stride, const void *x, const pt_gradient *t) {
    for (size_t row = 0; row < tile->rows; row++) {
        const real *xs = (const real *)x + (ptrdiff_t)row * tile->stride;
        real *ys = (real *)y + (ptrdiff_t)row * stride;
        for (size_t i = 0; i < tile->count; i++) {
            real value = term_at(&t->grad, row, i, 1) * term_at(&t->weight, row, i, 1);
            if (t->center.at)
                value -= term_at(&t->offset, row, i, 0) + term_at(&t->slope, row, i, 0) * normal_at(t, row, i, xs[i]);
            ys[i] = value * term_at(&t->scale, row, i, 1);
        }
    }
}
