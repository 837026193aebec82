/* Faster forms of the float32 loops of a Fourier transform. Their scalar twins stay with the
 * driver, which also has them for float64: so the micro-kernel `fourier` gives NULL where an
 * instruction set has none. */
#ifndef PT_MICRO_FOURIER_H
#define PT_MICRO_FOURIER_H

#include <stddef.h>

enum { PT_FOURIER_RADIX = 31, PT_FOURIER_QUAD = 4 };

/* Complex numbers, as two arrays. */
typedef struct pt_points {
    float *re, *im;
} pt_points;

/* Split each of `done` interleaved transforms of length radix * rest into `radix`, for `lines`
 * interleaved lines. The radix is 2, 4, or odd and at most PT_FOURIER_RADIX. */
typedef struct pt_fourier_pass {
    pt_points to, from, roots;
    size_t radix, done, rest, lines;
} pt_fourier_pass;

typedef struct pt_fourier_kernels {
    void (*pass)(const pt_fourier_pass *pass);

    /* Between PT_FOURIER_QUAD rows of `count` (re, im) pairs, and points where pair k of row j is
     * at k * lines + j. `count` is at least 2. */
    void (*split)(pt_points to, size_t lines, void *const *rows, size_t count);
    void (*join)(void *const *rows, pt_points from, size_t lines, size_t count, float scale);
} pt_fourier_kernels;

typedef const pt_fourier_kernels *pt_fourier_lookup(void);

#endif
