/* Reductions, softmax and normalization in float32. */
#include "../micro.h"

#include <math.h>

static inline void add_deviations(size_t count, float *totals, bool across, const float *x, const float *centers,
                                  bool squared) {
    float total = 0;
    for (size_t i = 0; i < count; i++) {
        const float deviation = centers ? x[i] - centers[across ? i : 0] : x[i];
        const float term = squared ? deviation * deviation : deviation;
        if (across) {
            totals[i] += term;
        } else {
            total += term;
        }
    }
    if (!across) *totals += total;
}

void pt_scalar_sum(size_t count, void *totals, bool across, const void *x, const void *centers) {
    add_deviations(count, totals, across, x, centers, false);
}

void pt_scalar_squares(size_t count, void *totals, bool across, const void *x, const void *centers) {
    add_deviations(count, totals, across, x, centers, true);
}

static inline void pick(size_t count, float *totals, bool across, const float *x, bool largest) {
    for (size_t i = 0; i < count; i++, totals += across)
        if ((largest ? x[i] > *totals : x[i] < *totals) || isnan(x[i])) *totals = x[i];
}

void pt_scalar_max(size_t count, void *totals, bool across, const void *x, const void *centers) {
    (void)centers;
    pick(count, totals, across, x, true);
}

void pt_scalar_min(size_t count, void *totals, bool across, const void *x, const void *centers) {
    (void)centers;
    pick(count, totals, across, x, false);
}

static inline float term_at(pt_term term, size_t i) { return ((const float *)term.at)[i * term.step]; }

void pt_scalar_affine(size_t count, float *y, const float *x, const pt_affine *terms) {
    const pt_affine t = *terms;
    for (size_t i = 0; i < count; i++) {
        float value = x[i];
        if (t.center.at) value -= term_at(t.center, i);
        if (t.scale.at) value *= term_at(t.scale, i);
        if (t.weight.at) value *= term_at(t.weight, i);
        if (t.bias.at) value += term_at(t.bias, i);
        y[i] = value;
    }
}

void pt_scalar_inverse_std(size_t count, float *y, const float *variances, const float *weights, float eps) {
    for (size_t i = 0; i < count; i++) y[i] = (weights ? weights[i] : 1) / sqrtf(variances[i] + eps);
}

void pt_scalar_scale_channels(const pt_channels *tile, float *y, const float *x) {
    for (size_t row = 0; row < tile->rows; row++) {
        size_t at = row * tile->row_stride;
        for (size_t c = 0; c < tile->channels; c++) {
            const float center = tile->centers[c], scale = tile->scales[c], bias = tile->biases[c];
            for (const size_t end = at + tile->plane; at < end; at++) y[at] = (x[at] - center) * scale + bias;
        }
    }
}

void pt_scalar_softmax(size_t rows, size_t length, float *y, const float *x, bool logarithm) {
    for (; rows; rows--, x += length, y += length) {
        float peak = x[0], sum = 0, excess = 0;
        for (size_t i = 1; i < length; i++) peak = x[i] > peak ? x[i] : peak;
        for (size_t i = 0; i < length; i++) {
            const float shifted = x[i] - peak, power = expf(shifted), added = power - excess, next = sum + added;
            excess = (next - sum) - added; /* Kahan's summation */
            sum = next;
            y[i] = logarithm ? shifted : power;
        }
        const float factor = logarithm ? 1 : 1 / sum, offset = logarithm ? logf(sum) : 0;
        for (size_t i = 0; i < length; i++) y[i] = y[i] * factor - offset;
    }
}
