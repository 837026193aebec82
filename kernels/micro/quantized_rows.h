/* The light micro-kernels of quantized tensors. Rows are contiguous, and every table gives the same bytes. */
#ifndef PT_QUANTIZED_ROWS_H
#define PT_QUANTIZED_ROWS_H

#include "int8.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* round(x * inverse_scale) + zero, with ties to even. The bounds come before `zero`, and are within 2^22. */
typedef struct pt_rounding {
    float inverse_scale, low, high;
    int32_t zero;
} pt_rounding;

static inline pt_rounding pt_rounding_to(float inverse_scale, const pt_i8_range *range) {
    const int32_t zero = range->zero_point;
    return (pt_rounding){inverse_scale, (float)(range->low - zero), (float)(range->high - zero), zero};
}

/* NaN gives the lower bound. */
static inline int32_t pt_quantized(float x, const pt_rounding *rounding) {
    const float scaled = x * rounding->inverse_scale;
    const float raised = scaled > rounding->low ? scaled : rounding->low;
    const float sum = (raised < rounding->high ? raised : rounding->high) + 0x1.8p23f; /* rounds into the low bits */
    int32_t bits;
    memcpy(&bits, &sum, sizeof bits);
    return bits - (0x4B400000 - rounding->zero);
}

/* The low byte of each result, which suits int8 and uint8. */
typedef void pt_quantize_row(size_t count, uint8_t *out, const float *in, const pt_rounding *rounding);

/* (x - zero) * scale. The 4-bit form reads `count` bytes, each with two numbers from 0 to 15, the high one first. */
typedef void pt_dequantize_row(size_t count, float *out, const void *in, float zero, float scale);

typedef struct pt_i8_factors {
    int32_t zero_points[2], out_zero_point;
    pt_scale scale;
} pt_i8_factors;

/* The product of the operands less their zero points, rescaled. `out` may be one of them. */
typedef void pt_mul_i8(size_t count, int8_t *out, const int8_t *x, const int8_t *y, const pt_i8_factors *factors);

/* Pooling windows that start `lane_step` apart. Each has fewer than 2^23 taps. */
typedef struct pt_i8_taps {
    size_t rows, columns, row_step, column_step, lane_step;
} pt_i8_taps;

typedef void pt_window_sums(size_t count, int32_t *out, const int8_t *first, const pt_i8_taps *taps);

/* Each window's largest element, held to [low, high]. */
typedef void pt_window_maxima(size_t count, int8_t *out, const int8_t *first, const pt_i8_taps *taps, int8_t low,
                              int8_t high);

#define PT_QUANTIZED_ROWS(X, isa)                                                                                      \
    X(isa, pt_mul_i8, mul_i8)                                                                                          \
    X(isa, pt_window_sums, window_sums)                                                                                \
    X(isa, pt_window_maxima, window_maxima)                                                                            \
    X(isa, pt_quantize_row, quantize)                                                                                  \
    X(isa, pt_dequantize_row, dequantize)                                                                              \
    X(isa, pt_dequantize_row, dequantize_4bit)

#endif
