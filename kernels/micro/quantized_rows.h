/* The light micro-kernels of quantized tensors. Rows are contiguous, and every table gives the same bytes. */
#ifndef PT_QUANTIZED_ROWS_H
#define PT_QUANTIZED_ROWS_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* round(x * inverse_scale) + zero, with ties to even. The bounds come before `zero`, and are within 2^22. */
typedef struct pt_rounding {
    float inverse_scale, low, high;
    int32_t zero;
} pt_rounding;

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

#define PT_QUANTIZED_ROWS(X, isa)                                                                                      \
    X(isa, pt_quantize_row, quantize)                                                                                  \
    X(isa, pt_dequantize_row, dequantize)                                                                              \
    X(isa, pt_dequantize_row, dequantize_4bit)

#endif
