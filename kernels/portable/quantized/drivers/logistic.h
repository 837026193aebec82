/* The sigmoid and tanh of an int16, as TensorFlow Lite Micro interpolates them. */
#ifndef PT_DRIVERS_LOGISTIC_H
#define PT_DRIVERS_LOGISTIC_H

#include "pteron/kernel.h"

enum { PT_LOGISTIC_ENTRIES = 256 };

/* Entry i of the table is about 2^16 * (sigmoid(i / 24) - 1/2). The multiplier has 15 bits at most.
 * With the shift, it turns an input into 12288ths. */
typedef struct pt_logistic {
    const int16_t *table;
    int32_t multiplier;
    unsigned shift;
    bool is_tanh;
} pt_logistic;

/* The result has 15 bits of fraction. Both functions are odd about their middle, and tanh(x) is
 * 2 * sigmoid(2 * x) - 1. */
PT_ALWAYS_INLINE int16_t pt_logistic_of(const pt_logistic *f, int16_t x) {
    const unsigned place_bits = f->is_tanh ? 8 : 9, surplus = f->is_tanh ? 8 : 10;
    const int32_t middle = f->is_tanh ? 0 : 1 << 14;
    const int32_t place = (x * f->multiplier + (int32_t)((1u << f->shift) >> 1)) >> f->shift;
    const int32_t distance = place < 0 ? -place : place, index = distance >> place_bits;
    int32_t rise = INT16_MAX - middle;
    if (index < PT_LOGISTIC_ENTRIES - 1) {
        const int32_t below = f->table[index], slope = f->table[index + 1] - below;
        const int32_t line = below * (1 << place_bits) + slope * (distance - (index << place_bits));
        rise = (line + (1 << (surplus - 1))) >> surplus;
    }
    return (int16_t)(place < 0 ? middle - rise : middle + rise);
}

#endif
