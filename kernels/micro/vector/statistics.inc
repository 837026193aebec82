/* Softmax, and batch normalization with known statistics. */
#include "parts.h"

VEC_TARGET void VEC_KERNEL(inverse_std)(size_t count, float *y, const float *variances,
                                        const float *weights, float eps) {
#if PT_HAS_LARGE_CODE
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
            store_part(y + i,
                       vec_fma(deviation, load_part(scales + i, part), load_part(biases + i, part)),
                       part);
        });
        return;
    }
    for (size_t c = 0; c < channels; c++, x += plane, y += plane) {
        const vec center = vec_splat(centers[c]), scale = vec_splat(scales[c]),
                  bias = vec_splat(biases[c]);
        EACH_PART(plane,
                  store_part(y + i, vec_fma(load_part(x + i, part) - center, scale, bias), part));
    }
}

VEC_TARGET void VEC_KERNEL(scale_channels)(const pt_channels *tile, float *y, const float *x) {
    for (size_t row = 0; row < tile->rows; row++)
        scale_row(tile, y + row * tile->row_stride, x + row * tile->row_stride);
}

/* The functions of softmax take a row as `whole` elements in full vectors, and a last part that is
 * not empty. */

/* A NaN is passed over here, and spreads through the sum. */
VEC_INLINE float peak_of(const float *x, size_t whole, size_t part) {
    vec peak = vec_at_least(vec_splat(-INFINITY),
                            pad_part(load_part(x + whole, part), part, -INFINITY)),
        other = peak;
    size_t i = 0;
    for (; i + 2 * (size_t)VEC_LANES <= whole; i += 2 * (size_t)VEC_LANES) {
        peak = vec_at_least(peak, vec_load(x + i));
        other = vec_at_least(other, vec_load(x + i + VEC_LANES));
    }
    if (i < whole) peak = vec_at_least(peak, vec_load(x + i));
    return vec_largest(vec_at_least(peak, other));
}

/* Returns the sum of exp(x - peak), and leaves its terms, or for a logarithm their exponents, in
 * `y` and `last`. */
VEC_INLINE float sum_powers(float *y, vec *last, const float *x, size_t whole, size_t part,
                            float peak, bool logarithm) {
    enum {
        STRETCH = 64 * VEC_LANES
    }; /* summing by stretches keeps the rounding error of a long row small */
    *last = pad_part(load_part(x + whole, part) - peak, part, -INFINITY);
    vec total = vec_exp(*last);
    if (!logarithm) *last = total;
    for (size_t i = 0; i < whole;) {
        vec sum = vec_splat(0);
        for (const size_t end = whole - i < STRETCH ? whole : i + STRETCH; i < end;
             i += VEC_LANES) {
            const vec shifted = vec_load(x + i) - peak, power = vec_exp(shifted);
            vec_store(y + i, logarithm ? shifted : power);
            sum += power;
        }
        total += sum;
    }
    return vec_sum(total);
}

/* Scale a row's terms by 1 / sum, or shift their exponents by -log(sum). `norm` is that factor or
 * that logarithm. */
VEC_INLINE void normalize_row(float *y, vec last, size_t whole, size_t part, float norm,
                              bool logarithm) {
    const vec factor = vec_splat(logarithm ? 1 : norm), offset = vec_splat(logarithm ? -norm : 0);
    for (size_t i = 0; i < whole; i += VEC_LANES)
        vec_store(y + i, vec_fma(vec_load(y + i), factor, offset));
    store_part(y + whole, vec_fma(last, factor, offset), part);
}

/* Short rows go through each step together, so that their latencies overlap and they share a
 * division. A load that follows a partial store to the same vector stalls, so last parts wait on
 * the stack, and rows finish backwards. */
VEC_TARGET void VEC_KERNEL(softmax)(size_t rows, size_t length, float *y, const float *x,
                                    bool logarithm) {
    const size_t most = length <= 512 ? VEC_LANES : 1;
    const size_t whole = (length - 1) / VEC_LANES * VEC_LANES, part = length - whole;
    while (rows) {
        const size_t batch = pt_min(rows, most);
        float numbers[VEC_LANES]; /* for each row: its peak, then its sum, then its norm */
        vec lasts[VEC_LANES];
        vec_store(numbers, vec_splat(1));
        for (size_t row = 0; row < batch; row++)
            numbers[row] = peak_of(x + row * length, whole, part);
        for (size_t row = 0; row < batch; row++)
            numbers[row] = sum_powers(y + row * length, &lasts[row], x + row * length, whole, part,
                                      numbers[row], logarithm);
        const vec sums = vec_load(numbers);
        vec_store(numbers, logarithm ? vec_log(sums) : vec_div(vec_splat(1), sums));
        for (size_t row = batch; row--;)
            normalize_row(y + row * length, lasts[row], whole, part, numbers[row], logarithm);
        x += batch * length;
        y += batch * length;
        rows -= batch;
    }
}
