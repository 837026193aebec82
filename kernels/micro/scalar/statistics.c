/* Reductions, softmax and normalization in float32. */
#include "../micro.h"

#include <math.h>

typedef float real;
#define TILE_KERNEL(name) pt_scalar_##name
#define EXP expf
#include "tiles.inc"

void pt_scalar_inverse_std(size_t count, float *y, const float *variances, const float *weights,
                           float eps) {
    for (size_t i = 0; i < count; i++)
        y[i] = (weights ? weights[i] : 1) / sqrtf(variances[i] + eps);
}

void pt_scalar_scale_channels(const pt_channels *tile, float *y, const float *x) {
    for (size_t row = 0; row < tile->rows; row++) {
        size_t at = row * tile->row_stride;
        for (size_t c = 0; c < tile->channels; c++) {
            const float center = tile->centers[c], scale = tile->scales[c], bias = tile->biases[c];
            for (const size_t end = at + tile->plane; at < end; at++)
                y[at] = (x[at] - center) * scale + bias;
        }
    }
}

void pt_scalar_softmax(size_t rows, size_t length, float *y, const float *x, bool logarithm) {
    for (; rows; rows--, x += length, y += length) {
        float peak = x[0], sum = 0, excess = 0;
        for (size_t i = 1; i < length; i++) peak = x[i] > peak ? x[i] : peak;
        for (size_t i = 0; i < length; i++) {
            const float shifted = x[i] - peak, power = expf(shifted);
            const float added = power - excess, next = sum + added;
            excess = (next - sum) - added; /* Kahan's summation */
            sum = next;
            y[i] = logarithm ? shifted : power;
        }
        const float factor = logarithm ? 1 : 1 / sum, offset = logarithm ? logf(sum) : 0;
        for (size_t i = 0; i < length; i++) y[i] = y[i] * factor - offset;
    }
}
