/* The kernels on a pt_tile. */
#include "parts.h"

/* Independent totals hide the latency of a step. */
enum { CHAINS = PT_HAS_LARGE_CODE ? 4 : 1, ROUND = CHAINS * VEC_LANES };

/* A term that is left out becomes a constant, so that loops need not ask. */
VEC_INLINE pt_term or_constant(pt_term term, const float *constant) {
    return term.at ? term : (pt_term){constant, 0, 0};
}
static const float term_zero = 0, term_minus_zero = -0.0f, term_one = 1;

VEC_INLINE vec term_part(pt_term term, size_t row, size_t i, size_t part) {
    const float *at = (const float *)term.at + (ptrdiff_t)row * term.stride;
    return term.step ? load_part(at + i, part) : vec_splat(*at);
}

typedef enum fold_kind {
    DEVIATIONS,
    SQUARES,
    POWERS,
    GRADIENTS,
    GRADIENTS_BY_NORMALS,
    LARGEST,
    SMALLEST
} fold_kind;

/* What a fold reads. */
typedef struct fold_source {
    const float *x;
    ptrdiff_t stride;
    pt_gradient terms;
} fold_source;

VEC_INLINE float identity_of(fold_kind kind) {
    return kind == LARGEST ? -INFINITY : kind == SMALLEST ? INFINITY : 0;
}

/* A comparison that holds sets all bits, which is a NaN. */
VEC_INLINE vec combine(fold_kind kind, vec total, vec x) {
    if (kind < LARGEST) return total + x;
    return (vec)((vec_bits)(kind == LARGEST ? vec_at_least(total, x) : vec_at_most(total, x)) |
                 vec_is_nan(x));
}

VEC_INLINE float combine_lanes(fold_kind kind, vec x) {
    if (kind < LARGEST) return vec_sum(x);
    return vec_any(vec_is_nan(x)) ? NAN : kind == LARGEST ? vec_largest(x) : -vec_largest(-x);
}

VEC_INLINE vec normal_part(const fold_source *s, size_t row, size_t i, size_t part) {
    const vec x = load_part(s->x + (ptrdiff_t)row * s->stride + i, part);
    return (x - term_part(s->terms.center, row, i, part)) * term_part(s->terms.scale, row, i, part);
}

VEC_INLINE vec weighted_part(const fold_source *s, size_t row, size_t i, size_t part) {
    const float *grad = (const float *)s->terms.grad.at + (ptrdiff_t)row * s->terms.grad.stride;
    return load_part(grad + i, part) * term_part(s->terms.weight, row, i, part);
}

VEC_INLINE vec folded_part(fold_kind kind, const fold_source *s, vec center, size_t row, size_t i,
                           size_t part) {
    if (kind == GRADIENTS) return weighted_part(s, row, i, part);
    if (kind == GRADIENTS_BY_NORMALS)
        return weighted_part(s, row, i, part) * normal_part(s, row, i, part);
    const vec x = load_part(s->x + (ptrdiff_t)row * s->stride + i, part);
    if (kind >= LARGEST) return x;
    if (kind == POWERS) return vec_exp(x - center);
    if (kind == SQUARES) return (x - center) * (x - center);
    return x - center;
}

/* One row, folded into a vector. */
VEC_INLINE vec fold_row(fold_kind kind, const fold_source *s, vec center, size_t row,
                        size_t count) {
    vec total = vec_splat(identity_of(kind));
    size_t done = 0;
    if (CHAINS > 1 && count >= (size_t)2 * ROUND) {
        vec chains[CHAINS];
        PT_UNROLL(4)
        for (size_t k = 0; k < CHAINS; k++) chains[k] = total;
        for (; done + ROUND <= count; done += ROUND) {
            PT_UNROLL(4)
            for (size_t k = 0; k < CHAINS; k++)
                chains[k] =
                    combine(kind, chains[k],
                            folded_part(kind, s, center, row, done + k * VEC_LANES, VEC_LANES));
        }
        PT_UNROLL(4)
        for (size_t k = 0; k < CHAINS; k++) total = combine(kind, total, chains[k]);
    }
    EACH_PART(count - done, {
        const vec x = folded_part(kind, s, center, row, done + i, part);
        total = combine(kind, total, pad_part(x, part, identity_of(kind)));
    });
    return total;
}

VEC_INLINE void fold_into(fold_kind kind, float *total, vec lanes) {
    const float x = combine_lanes(kind, lanes);
    if (kind < LARGEST) {
        *total += x;
    } else {
        *total = (kind == LARGEST ? x > *total : x < *total) || x != x ? x : *total;
    }
}

VEC_INLINE void fold_tile(fold_kind kind, const pt_tile *tile, float *totals, const fold_source *s,
                          const float *centers) {
    const size_t rows = tile->rows, count = tile->count;
    if (tile->across) {
        EACH_PART(count, {
            const vec center = centers ? load_part(centers + i, part) : vec_splat(0);
            vec total = vec_splat(identity_of(kind));
            for (size_t row = 0; row < rows; row++)
                total = combine(kind, total, folded_part(kind, s, center, row, i, part));
            store_part(totals + i, combine(kind, load_part(totals + i, part), total), part);
        });
        return;
    }
    const bool row_totals = tile->row_totals;
    vec shared = vec_splat(identity_of(kind));
    for (size_t row = 0; row < rows; row++) {
        const vec lanes =
            fold_row(kind, s, vec_splat(centers ? centers[row * row_totals] : 0), row, count);
        if (row_totals) {
            fold_into(kind, &totals[row], lanes);
        } else {
            shared = combine(kind, shared, lanes);
        }
    }
    if (!row_totals) fold_into(kind, totals, shared);
}

#define VECTOR_FOLD(name, kind)                                                                    \
    VEC_TARGET void VEC_KERNEL(name)(const pt_tile *tile, void *totals, const void *x,             \
                                     const void *centers) {                                        \
        fold_tile(kind, tile, totals, &(const fold_source){.x = x, .stride = tile->stride},        \
                  centers);                                                                        \
    }
VECTOR_FOLD(sum, DEVIATIONS)
VECTOR_FOLD(squares, SQUARES)
VECTOR_FOLD(powers, POWERS)
VECTOR_FOLD(max, LARGEST)
VECTOR_FOLD(min, SMALLEST)

VEC_INLINE fold_source gradient_source(const pt_tile *tile, const float *x,
                                       const pt_gradient *terms) {
    fold_source s = {x, tile->stride, *terms};
    s.terms.weight = or_constant(terms->weight, &term_one);
    return s;
}

VEC_TARGET void VEC_KERNEL(gradient_sum)(const pt_tile *tile, void *totals, const void *x,
                                         const pt_gradient *terms) {
    const fold_source s = gradient_source(tile, x, terms);
    if (terms->center.at) {
        fold_tile(GRADIENTS_BY_NORMALS, tile, totals, &s, NULL);
    } else {
        fold_tile(GRADIENTS, tile, totals, &s, NULL);
    }
}

VEC_TARGET void VEC_KERNEL(gradient)(const pt_tile *tile, void *y, ptrdiff_t stride, const void *x,
                                     const pt_gradient *terms) {
    const fold_source s = gradient_source(tile, x, terms);
    const size_t rows = tile->rows, count = tile->count;
    for (size_t row = 0; row < rows; row++) {
        EACH_PART(count, {
            vec value = weighted_part(&s, row, i, part);
            if (s.terms.center.at)
                value -=
                    vec_fma(term_part(s.terms.slope, row, i, part), normal_part(&s, row, i, part),
                            term_part(s.terms.offset, row, i, part));
            store_part((float *)y + (ptrdiff_t)row * stride + i,
                       value * term_part(s.terms.scale, row, i, part), part);
        });
    }
}

VEC_INLINE void transform_tile(pt_tile tile, float *y, ptrdiff_t stride, const float *x,
                               const pt_affine *terms, bool power) {
    const pt_term center = or_constant(terms->center, &term_zero);
    const pt_term scale = or_constant(terms->scale, &term_one);
    const pt_term weight = or_constant(terms->weight, &term_one);
    const pt_term bias = or_constant(terms->bias, &term_minus_zero);
    for (size_t row = 0; row < tile.rows; row++) {
        EACH_PART(tile.count, {
            vec value = load_part(x + (ptrdiff_t)row * tile.stride + i, part) -
                        term_part(center, row, i, part);
            if (power) value = vec_exp(value);
            value *= term_part(scale, row, i, part);
            if (!power)
                value =
                    vec_fma(value, term_part(weight, row, i, part), term_part(bias, row, i, part));
            store_part(y + (ptrdiff_t)row * stride + i, value, part);
        });
    }
}

VEC_TARGET void VEC_KERNEL(affine)(const pt_tile *tile, void *y, ptrdiff_t stride, const void *x,
                                   const pt_affine *terms) {
    transform_tile(*tile, y, stride, x, terms, false);
}

VEC_TARGET void VEC_KERNEL(scaled_powers)(const pt_tile *tile, void *y, ptrdiff_t stride,
                                          const void *x, const pt_affine *terms) {
    transform_tile(*tile, y, stride, x, terms, true);
}
