/* Reductions, softmax and normalization in float32. */
#include "math.h"

/* Run a statement for each `part` of a row, which starts at `i` and is VEC_LANES long but for the last. */
#define EACH_PART(count, ...)                                                                                          \
    do {                                                                                                               \
        size_t i = 0;                                                                                                  \
        for (const size_t part = VEC_LANES; i + part <= (count); i += part) __VA_ARGS__;                               \
        const size_t part = (count) - i;                                                                               \
        if (part) __VA_ARGS__;                                                                                         \
    } while (0)

VEC_INLINE bool is_whole(size_t part) { return __builtin_constant_p(part) && part == VEC_LANES; }
VEC_INLINE vec load_part(const float *from, size_t part) {
    return is_whole(part) ? vec_load(from) : vec_load_first(from, part);
}

VEC_INLINE void store_part(float *to, vec x, size_t part) {
    if (is_whole(part)) {
        vec_store(to, x);
    } else {
        vec_store_first(to, x, part);
    }
}

/* `x` in the first lanes, and `filler` in the rest. */
VEC_INLINE vec pad_part(vec x, size_t part, float filler) {
    static const float lanes[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return is_whole(part) ? x : vec_select((float)(int)part > vec_load(lanes), x, vec_splat(filler));
}

enum { CHAINS = PT_HOSTED ? 4 : 1, ROUND = CHAINS * VEC_LANES }; /* independent totals hide the latency of a step */

VEC_INLINE vec add_deviation(vec total, vec deviation, bool squared) {
    return squared ? vec_fma(deviation, deviation, total) : vec_add(total, deviation);
}

VEC_INLINE float sum_deviations(size_t count, const float *x, float center, bool squared) {
    vec sums[CHAINS] = {0};
    for (; count >= ROUND; count -= ROUND, x += ROUND) {
#pragma GCC unroll 4
        for (size_t k = 0; k < CHAINS; k++)
            sums[k] = add_deviation(sums[k], vec_load(x + k * VEC_LANES) - center, squared);
    }
    vec sum = sums[0];
#pragma GCC unroll 4
    for (size_t k = 1; k < CHAINS; k++) sum += sums[k];
    EACH_PART(count, sum = add_deviation(sum, pad_part(load_part(x + i, part) - center, part, 0), squared));
    return vec_sum(sum);
}

VEC_INLINE void add_deviations(size_t count, float *totals, bool across, const float *x, const float *centers,
                               bool squared) {
    if (across) {
        EACH_PART(count, {
            const vec deviation = load_part(x + i, part) - (centers ? load_part(centers + i, part) : vec_splat(0));
            store_part(totals + i, add_deviation(load_part(totals + i, part), deviation, squared), part);
        });
    } else {
        *totals += sum_deviations(count, x, centers ? *centers : 0, squared);
    }
}

VEC_TARGET void VEC_KERNEL(sum)(size_t count, void *totals, bool across, const void *x, const void *centers) {
    add_deviations(count, totals, across, x, centers, false);
}

VEC_TARGET void VEC_KERNEL(squares)(size_t count, void *totals, bool across, const void *x, const void *centers) {
    add_deviations(count, totals, across, x, centers, true);
}

/* A comparison that holds sets all bits, which is a NaN. */
VEC_INLINE vec better(vec best, vec x, bool largest) {
    return (vec)((vec_bits)(largest ? vec_at_least(best, x) : vec_at_most(best, x)) | (x != x));
}

VEC_INLINE float best_of(size_t count, const float *x, float start, bool largest) {
    vec bests[CHAINS];
#pragma GCC unroll 4
    for (size_t k = 0; k < CHAINS; k++) bests[k] = vec_splat(start);
    for (; count >= ROUND; count -= ROUND, x += ROUND) {
#pragma GCC unroll 4
        for (size_t k = 0; k < CHAINS; k++) bests[k] = better(bests[k], vec_load(x + k * VEC_LANES), largest);
    }
    vec best = bests[0];
#pragma GCC unroll 4
    for (size_t k = 1; k < CHAINS; k++) best = better(best, bests[k], largest);
    EACH_PART(count, best = better(best, pad_part(load_part(x + i, part), part, start), largest));
    return vec_any(best != best) ? NAN : largest ? vec_largest(best) : -vec_largest(-best);
}

VEC_INLINE void pick(size_t count, float *totals, bool across, const float *x, bool largest) {
    if (across) {
        EACH_PART(count,
                  store_part(totals + i, better(load_part(totals + i, part), load_part(x + i, part), largest), part));
    } else {
        *totals = best_of(count, x, *totals, largest);
    }
}

VEC_TARGET void VEC_KERNEL(max)(size_t count, void *totals, bool across, const void *x, const void *centers) {
    (void)centers;
    pick(count, totals, across, x, true);
}

VEC_TARGET void VEC_KERNEL(min)(size_t count, void *totals, bool across, const void *x, const void *centers) {
    (void)centers;
    pick(count, totals, across, x, false);
}

/* A term that is ready for a loop: it is loaded if `varying`, else it is `fixed`. */
typedef struct vec_term {
    const float *varying;
    vec fixed;
} vec_term;

VEC_INLINE vec_term ready_term(pt_term term, float neutral) {
    return (vec_term){term.step ? term.at : NULL, vec_splat(term.at ? *(const float *)term.at : neutral)};
}

VEC_INLINE vec term_part(vec_term term, size_t i, size_t part) {
    return term.varying ? load_part(term.varying + i, part) : term.fixed;
}

VEC_TARGET void VEC_KERNEL(affine)(size_t count, float *y, const float *x, const pt_affine *terms) {
    const vec_term center = ready_term(terms->center, 0), scale = ready_term(terms->scale, 1);
    const vec_term weight = ready_term(terms->weight, 1), bias = ready_term(terms->bias, -0.0f);
    EACH_PART(count, {
        const vec normal = (load_part(x + i, part) - term_part(center, i, part)) * term_part(scale, i, part);
        store_part(y + i, vec_fma(normal, term_part(weight, i, part), term_part(bias, i, part)), part);
    });
}

VEC_TARGET void VEC_KERNEL(inverse_std)(size_t count, float *y, const float *variances, const float *weights,
                                        float eps) {
#if PT_HOSTED
    EACH_PART(count, {
        const vec weight = weights ? load_part(weights + i, part) : vec_splat(1);
        store_part(y + i, weight / vec_sqrt(load_part(variances + i, part) + eps), part);
    });
#else
    pt_scalar_inverse_std(count, y, variances, weights, eps);
#endif
}

VEC_INLINE void scale_row(const pt_channels *tile, float *y, const float *x) {
    const float *centers = tile->centers, *scales = tile->scales, *biases = tile->biases;
    const size_t channels = tile->channels, plane = tile->plane;
    if (plane == 1) {
        EACH_PART(channels, {
            const vec deviation = load_part(x + i, part) - load_part(centers + i, part);
            store_part(y + i, vec_fma(deviation, load_part(scales + i, part), load_part(biases + i, part)), part);
        });
        return;
    }
    for (size_t c = 0; c < channels; c++, x += plane, y += plane) {
        const vec center = vec_splat(centers[c]), scale = vec_splat(scales[c]), bias = vec_splat(biases[c]);
        EACH_PART(plane, store_part(y + i, vec_fma(load_part(x + i, part) - center, scale, bias), part));
    }
}

VEC_TARGET void VEC_KERNEL(scale_channels)(const pt_channels *tile, float *y, const float *x) {
    for (size_t row = 0; row < tile->rows; row++)
        scale_row(tile, y + row * tile->row_stride, x + row * tile->row_stride);
}

/* Returns the sum of exp(x - peak), and leaves in `y` its terms, or for a logarithm their exponents. */
VEC_INLINE float sum_powers(size_t length, float *y, const float *x, float peak, bool logarithm) {
    enum { STRETCH = 64 * VEC_LANES }; /* summing by stretches keeps the rounding error of a long row small */
    vec total = vec_splat(0);
    for (size_t done = 0; done < length; done += STRETCH) {
        const size_t count = length - done < STRETCH ? length - done : STRETCH;
        vec sum = vec_splat(0);
        EACH_PART(count, {
            const vec shifted = pad_part(load_part(x + done + i, part) - peak, part, -INFINITY),
                      power = vec_exp(shifted);
            store_part(y + done + i, logarithm ? shifted : power, part);
            sum += power;
        });
        total += sum;
    }
    return vec_sum(total);
}

VEC_TARGET void VEC_KERNEL(softmax)(size_t rows, size_t length, float *y, const float *x, bool logarithm) {
    for (; rows; rows--, x += length, y += length) {
        const float sum = sum_powers(length, y, x, best_of(length, x, -INFINITY, true), logarithm);
        const vec factor = vec_splat(logarithm ? 1 : 1 / sum),
                  offset = logarithm ? vec_log(vec_splat(sum)) : vec_splat(0);
        EACH_PART(length, store_part(y + i, vec_fma(load_part(y + i, part), factor, -offset), part));
    }
}
