/* The kernels on a pt_tile, for the type `real`. TILE_KERNEL(name) names each, and EXP is libm's
 * function. */

/* Each kernel gets its own copy of the loops, which keeps libm's exp out of an image that does not
 * need it. */
typedef enum { DEVIATION, SQUARE, POWER, WEIGHTED, BY_NORMAL } summand;

/* A term along one row or column. One that is left out repeats a constant, so that loops need not
 * ask. */
typedef struct cursor {
    const real *at;
    ptrdiff_t step;
} cursor;

static const real zero = 0, minus_zero = -0.0f, one = 1;

static inline cursor cursor_on(const pt_term *term, size_t line, bool column,
                               const real *constant) {
    const ptrdiff_t step = (ptrdiff_t)term->step;
    if (!term->at) return (cursor){constant, 0};
    return (cursor){(const real *)term->at + (ptrdiff_t)line * (column ? step : term->stride),
                    column ? term->stride : step};
}

PT_ALWAYS_INLINE real item(cursor c, size_t k) { return c.at[(ptrdiff_t)k * c.step]; }

/* The sum of a row or column. It is a sum of sums of a few elements, so that rounding errors stay
 * small. */
PT_ALWAYS_INLINE real sum_line(summand kind, size_t length, cursor x, real center,
                               const pt_gradient *t, size_t line, bool column) {
    const cursor grad = kind >= WEIGHTED ? cursor_on(&t->grad, line, column, &one) : x;
    const cursor weight = kind >= WEIGHTED ? cursor_on(&t->weight, line, column, &one) : x;
    const cursor centers = kind == BY_NORMAL ? cursor_on(&t->center, line, column, &zero) : x;
    const cursor scale = kind == BY_NORMAL ? cursor_on(&t->scale, line, column, &one) : x;
    real sum = 0;
    for (size_t k = 0; k < length;) {
        real part = 0;
        for (const size_t end = length - k < 32 ? length : k + 32; k < end; k++) {
            const real value =
                kind >= WEIGHTED ? item(grad, k) * item(weight, k) : item(x, k) - center;
            if (kind == BY_NORMAL) {
                part += value * ((item(x, k) - item(centers, k)) * item(scale, k));
            } else {
                part += kind == POWER ? EXP(value) : kind == SQUARE ? value * value : value;
            }
        }
        sum += part;
    }
    return sum;
}

PT_ALWAYS_INLINE void add_up(summand kind, const pt_tile *tile, real *totals, const real *x,
                             const real *centers, const pt_gradient *t) {
    const size_t lines = tile->across ? tile->count : tile->rows;
    const size_t length = tile->across ? tile->rows : tile->count;
    const bool across = tile->across, own_totals = across || tile->row_totals;
    const ptrdiff_t step = across ? tile->stride : 1;
    real sum = 0;
    for (size_t line = 0; line < lines; line++) {
        const real *first = x + (ptrdiff_t)line * (across ? 1 : tile->stride);
        const real center = centers ? centers[own_totals ? line : 0] : 0;
        *(own_totals ? &totals[line] : &sum) +=
            sum_line(kind, length, (cursor){first, step}, center, t, line, across);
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

void TILE_KERNEL(gradient_sum)(const pt_tile *tile, void *totals, const void *x,
                               const pt_gradient *terms) {
    if (terms->center.at) {
        add_up(BY_NORMAL, tile, totals, x, NULL, terms);
    } else {
        add_up(WEIGHTED, tile, totals, x, NULL, terms);
    }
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

PT_ALWAYS_INLINE void transform(const pt_tile *tile, real *y, ptrdiff_t stride, const real *x,
                                const pt_affine *t, bool power) {
    for (size_t row = 0; row < tile->rows; row++) {
        const real *xs = x + (ptrdiff_t)row * tile->stride;
        real *ys = y + (ptrdiff_t)row * stride;
        const cursor center = cursor_on(&t->center, row, false, &zero);
        const cursor scale = cursor_on(&t->scale, row, false, &one);
        const cursor weight = cursor_on(&t->weight, row, false, &one);
        const cursor bias = cursor_on(&t->bias, row, false, &minus_zero);
        for (size_t i = 0; i < tile->count; i++) {
            const real deviation = xs[i] - item(center, i);
            ys[i] = power ? EXP(deviation) * item(scale, i)
                          : deviation * item(scale, i) * item(weight, i) + item(bias, i);
        }
    }
}

void TILE_KERNEL(affine)(const pt_tile *tile, void *y, ptrdiff_t stride, const void *x,
                         const pt_affine *terms) {
    transform(tile, y, stride, x, terms, false);
}

void TILE_KERNEL(scaled_powers)(const pt_tile *tile, void *y, ptrdiff_t stride, const void *x,
                                const pt_affine *terms) {
    transform(tile, y, stride, x, terms, true);
}

void TILE_KERNEL(gradient)(const pt_tile *tile, void *y, ptrdiff_t stride, const void *x,
                           const pt_gradient *t) {
    for (size_t row = 0; row < tile->rows; row++) {
        const real *xs = (const real *)x + (ptrdiff_t)row * tile->stride;
        real *ys = (real *)y + (ptrdiff_t)row * stride;
        const cursor grad = cursor_on(&t->grad, row, false, &one);
        const cursor weight = cursor_on(&t->weight, row, false, &one);
        const cursor center = cursor_on(&t->center, row, false, &zero);
        const cursor scale = cursor_on(&t->scale, row, false, &one);
        const cursor offset = cursor_on(&t->offset, row, false, &zero);
        const cursor slope = cursor_on(&t->slope, row, false, &zero);
        const bool drifts = t->center.at;
        for (size_t i = 0; i < tile->count; i++) {
            real value = grad.at[i] * item(weight, i);
            if (drifts)
                value -=
                    item(offset, i) + item(slope, i) * ((xs[i] - item(center, i)) * item(scale, i));
            ys[i] = value * item(scale, i);
        }
    }
}
