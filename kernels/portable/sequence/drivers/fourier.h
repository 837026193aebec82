/* The discrete Fourier transform along one dimension, in O(n log n) at any length. */
#ifndef PT_DRIVERS_FOURIER_H
#define PT_DRIVERS_FOURIER_H

#include "../../../micro/micro.h"
#include "../../drivers/types.h"

typedef struct pt_fourier_space {
    void *memory;
    size_t size;                     /* in bytes */
    const pt_fourier_kernels *tuned; /* or NULL */
} pt_fourier_space;

/* The complex numbers of scratch that a transform needs, and the most that any up to that length
 * does. */
uint64_t pt_fourier_need(uint32_t length, bool real_signal);
uint64_t pt_fourier_bound(uint32_t length);

/* Take that much scratch and what is left over, so call this after any other pt_scratch. */
void pt_fourier_reserve(pt_context *ctx, pt_fourier_space *space, uint64_t need, unsigned dtype);

/* Transform and scale each line along `dim`. One of `from` and `to` may be real: the spectrum then
 * needs only length / 2 + 1 entries. If both are complex they may be one tensor. Neither
 * is empty. */
void pt_fourier(const pt_fourier_space *space, const pt_tensor *to, const pt_tensor *from, int dim,
                bool inverse, double scale);

#endif
