/* Softmax, and batch normalization with known statistics. */
#include "parts.h"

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

/* Short rows go through each step together, so that their latencies overlap and they share a division. */
VEC_TARGET void VEC_KERNEL(softmax)(size_t rows, size_t length, float *y, const float *x, bool logarithm) {
    const size_t most = length <= 512 ? VEC_LANES : 1;
    while (rows) {
        const size_t batch = rows < most ? rows : most;
        float numbers[VEC_LANES];
        vec_store(numbers, vec_splat(-INFINITY));
        VEC_KERNEL(max)(&(pt_tile){batch, length, (ptrdiff_t)length, .row_totals = true}, numbers, x, NULL);
        for (size_t row = 0; row < batch; row++)
            numbers[row] = sum_powers(length, y + row * length, x + row * length, numbers[row], logarithm);
        if (logarithm) {
            vec_store(numbers, vec_log(vec_load(numbers)));
        } else {
            vec_store(numbers, vec_div(vec_splat(1), vec_load(numbers)));
        }
        for (size_t row = 0; row < batch; row++, y += length) {
            const vec factor = vec_splat(logarithm ? 1 : numbers[row]),
                      offset = vec_splat(logarithm ? -numbers[row] : 0);
            EACH_PART(length, store_part(y + i, vec_fma(load_part(y + i, part), factor, offset), part));
        }
        x += batch * length;
        rows -= batch;
    }
}
