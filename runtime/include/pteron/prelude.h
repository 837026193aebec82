/* Keeps the library right, small and fast under the flags of the project that it is built in. Every C file of the
 * library includes it, mostly through another header. An application must not, since it changes how the rest of a
 * file is compiled. A compiler that is not GCC or Clang sees only plain C11 here. */
#ifndef PTERON_PRELUDE_H
#define PTERON_PRELUDE_H

#include "pteron/config.h"

/* Kernels rely on NaN, on infinities, on the sign of zero and on the order of sums. */
#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__) || defined(_M_FP_FAST) ||        \
    defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || defined(__NO_SIGNED_ZEROS__)
#error                                                                                                                 \
    "Pteron gives wrong answers with -Ofast, -ffast-math or a part of it: build its files without, or add -fno-fast-math"
#endif

/* Clang has no macro that tells of -fassociative-math. */
#if defined(__clang__) && __clang_major__ >= 13
#pragma clang fp reassociate(off)
#endif

/* When Clang 19 vectorizes a comparison of floats for Helium, it gets NaN wrong. Its pragma against vectorizing
 * holds for one loop, so each loop gets one. */
#if defined(__clang__) && defined(__ARM_FEATURE_MVE) && (__ARM_FEATURE_MVE & 2)
#pragma clang diagnostic ignored "-Wkeyword-macro"
#define for PT_PRAGMA(clang loop vectorize(disable)) for
#endif

/* A debug build must fit the same microcontroller, and GCC can optimize a file whatever its flags say. */
#if PT_GNU_C && !defined(__clang__) && !defined(__OPTIMIZE__) && !PT_HOSTED && !PT_DEBUG_LIBRARY
#pragma GCC optimize("Os,inline")
#undef PT_ALWAYS_INLINE
#define PT_ALWAYS_INLINE PT_FORCE_INLINE
#endif

/* With -ffreestanding or -fno-builtin, even the copy of one word would be a call, as would these instructions. */
#if PT_GNU_C && !(PT_HOSTED && __STDC_HOSTED__)
#include <math.h>
#include <string.h>

#undef memcpy /* a C library may have macros of its own for these three */
#undef memmove
#undef memset
#define memcpy(...) __builtin_memcpy(__VA_ARGS__)
#define memmove(...) __builtin_memmove(__VA_ARGS__)
#define memset(...) __builtin_memset(__VA_ARGS__)
#define copysignf(x, sign) __builtin_copysignf(x, sign)
#define fabs(x) __builtin_fabs(x)
#define fabsf(x) __builtin_fabsf(x)
#define fmaf(a, b, c) __builtin_fmaf(a, b, c)
#define fmaxf(a, b) __builtin_fmaxf(a, b)
#define fminf(a, b) __builtin_fminf(a, b)
#define rintf(x) __builtin_rintf(x)
#define roundf(x) __builtin_roundf(x)
#define sqrtf(x) __builtin_sqrtf(x)
#endif

/* A double constant. With -fsingle-precision-constant, one with no suffix is rounded to a float. */
#define PT_DOUBLE(number) ((double)number##L)

#endif
