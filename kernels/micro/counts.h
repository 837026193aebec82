/* Arithmetic on sizes and counts. None of it is wider than a pointer, since on a microcontroller a
 * 64-bit division is a large routine of the compiler's library. */
#ifndef PT_COUNTS_H
#define PT_COUNTS_H

#include "pteron/prelude.h"

#include <stddef.h>
#include <stdint.h>

enum { PT_CACHE_LINE_BYTES = 64, PT_CACHE_LINE_FLOATS = PT_CACHE_LINE_BYTES / sizeof(float) };

static inline size_t pt_min(size_t a, size_t b) { return a < b ? a : b; }
static inline size_t pt_max(size_t a, size_t b) { return a > b ? a : b; }
static inline size_t pt_divide_up(size_t a, size_t b) { return (a + b - 1) / b; }
static inline size_t pt_round_up(size_t a, size_t power_of_two) {
    return (a + power_of_two - 1) & ~(power_of_two - 1);
}

static inline int32_t pt_min_i32(int32_t a, int32_t b) { return a < b ? a : b; }

/* Both must be positive, and their sum may overflow. The divisor is often a stride of 1, which
 * needs no division. */
static inline int32_t pt_divide_up_i32(int32_t a, int32_t b) {
    return b == 1 ? a : (a - 1) / b + 1;
}

#endif
