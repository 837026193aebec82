/* x to the power y, as 2^(y * log2(x)). That product needs more digits than a float has, so it is a
 * double. */
#ifndef PT_VECTOR_POWER_H
#define PT_VECTOR_POWER_H

#include "math.h"

/* Two registers, and so never an argument or a result. */
typedef double vec_doubles __attribute__((vector_size(2 * sizeof(vec))));

/* libm takes the lanes whose base or result is not a normal number. */
VEC_INLINE vec vec_pow(vec x, vec y) {
    enum { ROOT_OF_HALF = 0x3F3504F3, FRACTION_BITS = 23 };
    const vec size = vec_abs(x);
    const vec_bits exponent = ((vec_bits)size - ROOT_OF_HALF) >> FRACTION_BITS;
    const vec near_one = (vec)((vec_unsigned)size - ((vec_unsigned)exponent << FRACTION_BITS));

    /* log(m) = 2 * atanh((m - 1) / (m + 1)) */
    const vec_doubles m = __builtin_convertvector(near_one, vec_doubles);
    const vec_doubles s = (m - 1) / (m + 1), square = s * s;
    vec_doubles series = square * (PT_DOUBLE(1.0) / 13) + PT_DOUBLE(1.0) / 11;
    PT_UNROLL(5)
    for (int k = 9; k > 0; k -= 2) series = series * square + PT_DOUBLE(1.0) / k;
    /* By way of floats: at -O0, GCC 12 crashes on converting 16 integers straight to doubles. */
    const vec whole = __builtin_convertvector(exponent, vec);
    const vec_doubles logarithm =
        series * s * PT_DOUBLE(2.8853900817779268) + __builtin_convertvector(whole, vec_doubles);
    const vec_doubles product = logarithm * __builtin_convertvector(y, vec_doubles);

    const vec rough = __builtin_convertvector(product, vec), shifted = rough + VEC_ROUNDER;
    const vec_doubles rest =
        (product - __builtin_convertvector(shifted - VEC_ROUNDER, vec_doubles)) *
        PT_DOUBLE(0.6931471805599453);
    series = rest * (PT_DOUBLE(1.0) / 9) + 1;
    PT_UNROLL(8)
    for (int k = 8; k > 0; k--) series = series * (rest * (PT_DOUBLE(1.0) / k)) + 1;
    const vec fraction = __builtin_convertvector(series, vec);

    const vec_bits is_odd = vec_rint(y * 0.5f) != y * 0.5f;
    const vec_unsigned sign = (vec_unsigned)((vec_bits)x & is_odd & INT32_MIN);
    vec result =
        (vec)(((vec_unsigned)fraction + (vec_rounded_bits(shifted) << FRACTION_BITS)) | sign);
    const vec_bits is_real = (x > 0.0f) | (vec_rint(y) == y);
    const vec_bits hard =
        ~(is_real & (size >= 0x1p-126f) & (size < INFINITY) & (vec_abs(rough) < 125.0f));
    if (!vec_any(hard)) return result;
    for (int lane = 0; lane < VEC_LANES; lane++)
        if (hard[lane]) result[lane] = powf(x[lane], y[lane]);
    return result;
}

#endif
