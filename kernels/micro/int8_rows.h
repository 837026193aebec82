/* The int8 micro-kernels that have no weights: conversions, products, pooling and tables. Their
 * rows are contiguous, and every instruction set gives the same bytes. */
#ifndef PT_MICRO_INT8_ROWS_H
#define PT_MICRO_INT8_ROWS_H

#include "int8.h"
#include "pteron/micro.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Adding this to a small float rounds it to an integer, and adds that integer to the bits. */
#define PT_ROUNDER 0x1.8p23f
#define PT_ROUNDER_BITS 0x4B400000

/* round(x * inverse_scale) + zero, with ties to even. The bounds come before `zero`, and are within
 * 2^22. */
typedef struct pt_rounding {
    float inverse_scale, low, high;
    int32_t zero;
} pt_rounding;

static inline pt_rounding pt_rounding_to(float inverse_scale, const pt_i8_range *range) {
    const int32_t zero = range->zero_point;
    return (pt_rounding){inverse_scale, (float)(range->low - zero), (float)(range->high - zero),
                         zero};
}

/* NaN gives the lower bound. */
static inline int32_t pt_quantized(float x, const pt_rounding *rounding) {
    const float scaled = x * rounding->inverse_scale;
    const float raised = scaled > rounding->low ? scaled : rounding->low;
    const float sum = (raised < rounding->high ? raised : rounding->high) + PT_ROUNDER;
    int32_t bits;
    memcpy(&bits, &sum, sizeof bits);
    return bits - (PT_ROUNDER_BITS - rounding->zero);
}

/* The results fit in an int8, and go `step` apart. */
typedef void pt_quantize_row(size_t count, int8_t *out, size_t step, const float *in,
                             const pt_rounding *rounding);

/* (x - zero) * scale. The 4-bit form reads `count` bytes, each with two numbers from 0 to 15, the
 * high one first. */
typedef void pt_dequantize_row(size_t count, float *out, const void *in, float zero, float scale);

static inline void pt_dequantize_pairs(size_t count, float *out, const uint8_t *in, float zero,
                                       float scale) {
    for (size_t i = 0; i < count; i++) {
        const int32_t pair = in[i];
        out[2 * i] = ((float)(pair >> 4) - zero) * scale;
        out[2 * i + 1] = ((float)(pair & 15) - zero) * scale;
    }
}

typedef struct pt_i8_factors {
    int32_t zero_points[2], out_zero_point;
    pt_scale scale;
} pt_i8_factors;

/* The product of the operands less their zero points, rescaled. `out` may be one of them. */
typedef void pt_mul_i8(size_t count, int8_t *out, const int8_t *x, const int8_t *y,
                       const pt_i8_factors *factors);

/* Pooling windows of channels that lie side by side. Each has fewer than 2^23 taps. */
typedef struct pt_i8_taps {
    size_t rows, columns, row_step, column_step;
} pt_i8_taps;

typedef void pt_window_sums(size_t count, int32_t *out, const int8_t *first,
                            const pt_i8_taps *taps);

/* A row of such windows. `window_maxima` gives each one's largest elements, held to [low, high]. */
typedef struct pt_i8_pooling {
    pt_i8_taps taps;
    size_t channels, pixels, pixel_step, out_pixel;
    int32_t low, high;
} pt_i8_pooling;

typedef void pt_window_maxima(int8_t *out, const int8_t *first, const pt_i8_pooling *maxima);

/* out[i] = middle[in[i]] */
typedef void pt_look_up(size_t count, int8_t *out, const int8_t *in, const int8_t *middle);

static inline void pt_look_up_bytes(size_t count, int8_t *out, const int8_t *in,
                                    const int8_t *middle) {
    for (; count >= 4; count -= 4, out += 4, in += 4) {
        const int8_t found[] = {middle[in[0]], middle[in[1]], middle[in[2]], middle[in[3]]};
        PT_UNROLL(4)
        for (int k = 0; k < 4; k++) out[k] = found[k];
    }
    for (size_t i = 0; i < count; i++) out[i] = middle[in[i]];
}

#define PT_INT8_ROW_KERNELS(X, isa)                                                                \
    X(isa, pt_look_up, look_up)                                                                    \
    X(isa, pt_mul_i8, mul_i8)                                                                      \
    X(isa, pt_window_sums, window_sums)                                                            \
    X(isa, pt_window_maxima, window_maxima)                                                        \
    X(isa, pt_quantize_row, quantize)                                                              \
    X(isa, pt_dequantize_row, dequantize)                                                          \
    X(isa, pt_dequantize_row, dequantize_4bit)

#endif
