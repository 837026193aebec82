/* The int16 micro-kernels. Every instruction set gives the same bytes for any arguments.
 *
 * Those of layers take the arguments of their int8 twins, so that one driver serves both. The
 * pointers and steps of activations then count bytes, and a range fits the width of the output.
 */
#ifndef PT_MICRO_INT16_H
#define PT_MICRO_INT16_H

#include "int8.h"
#include "int8_rows.h"

/* The elements at an even address that a driver has found. */
static inline const int16_t *pt_int16s(const void *bytes) { return bytes; }

static inline int32_t pt_clamped(int32_t x, int32_t low, int32_t high) {
    const int32_t raised = x > low ? x : low;
    return raised < high ? raised : high;
}

/* Add the zero point, which wraps, and clamp. */
static inline int32_t pt_fit(int32_t x, const pt_i8_range *range) {
    return pt_clamped((int32_t)((uint32_t)x + (uint32_t)range->zero_point), range->low,
                      range->high);
}

/* A layer rounds once, with ties up. It shifts its sum left, keeps the high word of the product
 * with the multiplier, and shifts that right by at least 1. The left shift saturates, and most
 * layers have none. */
enum { PT_LEAST_SHIFT = -31, PT_MOST_SHIFT = 8 };

static inline pt_scale pt_layer_scale(int32_t multiplier, int32_t shift) {
    const int32_t bits = pt_clamped(shift, PT_LEAST_SHIFT, PT_MOST_SHIFT) + 2,
                  left = bits > 0 ? bits : 0;
    return (pt_scale){multiplier, (uint32_t)left, (uint32_t)(left - bits + 1)};
}

/* As pt_multiply_i8, but `a` has rows of int16 that are `row_bytes` apart, and no layout has an
 * input offset. */
typedef bool pt_multiply_i16(const pt_i8_product *product, size_t row_bytes);

/* A pixel of a depthwise band has so many channels. */
enum { PT_INT16_SLICE = PT_SLICE / 2 };

/* In place of PT_ADD_HEADROOM. If the multiplier of the second operand is negative, that operand is
 * subtracted. */
enum { PT_INT16_HEADROOM = 15 };

/* In the rows below, `out` may be an input. */

typedef struct pt_i16_rescaling {
    int32_t zero_point;
    pt_scale scale;
    pt_i8_range range;
} pt_i16_rescaling;

typedef void pt_rescale_i16(size_t count, int16_t *out, const int16_t *in,
                            const pt_i16_rescaling *rescaling);

/* The product of the operands less their zero points. It wraps at 32 bits unless it is first
 * divided by 4. */
typedef struct pt_i16_factors {
    int32_t zero_points[2];
    bool is_quartered;
    pt_scale scale;
    pt_i8_range range;
} pt_i16_factors;

typedef void pt_mul_i16(size_t count, int16_t *out, const int16_t *x, const int16_t *y,
                        const pt_i16_factors *factors);

/* The low `bits` of x, at most 14, say how far to go from middle[x >> bits] to the next entry. Ties
 * round up. */
typedef void pt_interpolate(size_t count, int16_t *out, const int16_t *in, const int16_t *middle,
                            unsigned bits);

/* Copies that keep each value. */
typedef void pt_widen(size_t count, int16_t *out, const int8_t *in);
typedef void pt_narrow(size_t count, int8_t *out, const int16_t *in);

/* The sums, which wrap, or the largest elements of `count` pooling windows that lie side by side.
 */
typedef void pt_window_sums_i16(size_t count, int32_t *out, const int16_t *first,
                                const pt_i8_taps *taps);
typedef void pt_window_maxima_i16(size_t count, int16_t *out, const int16_t *first,
                                  const pt_i8_pooling *pooling);

#define PT_INT16_KERNELS(X, isa)                                                                   \
    X(isa, pt_fill_i8, fill_i16)                                                                   \
    X(isa, pt_multiply_i16, multiply_i16)                                                          \
    X(isa, pt_requantize, requantize_i16)                                                          \
    X(isa, pt_requantize, requantize_i16_to_i8)                                                    \
    X(isa, pt_depthwise_i8, depthwise_i16)                                                         \
    X(isa, pt_depthwise_i8, depthwise_i16_to_i8)                                                   \
    X(isa, pt_add_i8, add_i16)                                                                     \
    X(isa, pt_mul_i16, mul_i16)                                                                    \
    X(isa, pt_rescale_i16, rescale_i16)                                                            \
    X(isa, pt_interpolate, interpolate)                                                            \
    X(isa, pt_widen, widen)                                                                        \
    X(isa, pt_narrow, narrow)                                                                      \
    X(isa, pt_window_sums_i16, window_sums_i16)                                                    \
    X(isa, pt_window_maxima_i16, window_maxima_i16)

#endif
