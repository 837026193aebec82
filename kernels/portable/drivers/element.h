/* One element of a float tensor, for templates (see each_real.h) that gather from scattered places.
 * In its own type, an element is a plain load or store; only 16-bit floats are converted. */
#ifndef PT_DRIVERS_ELEMENT_H
#define PT_DRIVERS_ELEMENT_H

#include "convert.h"

static inline float pt_get_f32(const void *data, unsigned dtype, size_t offset) {
    if (!PT_WITH_HALF || dtype == PT_F32) return ((const float *)data)[offset];
    float value;
    pt_convert(1, &value, PT_F32, 1, (const uint16_t *)data + offset, dtype, 1);
    return value;
}

static inline void pt_put_f32(void *data, unsigned dtype, size_t offset, float value) {
    if (!PT_WITH_HALF || dtype == PT_F32) {
        ((float *)data)[offset] = value;
    } else {
        const float copy = value; /* so that `value` can stay in a register */
        pt_convert(1, (uint16_t *)data + offset, dtype, 1, &copy, PT_F32, 1);
    }
}

static inline double pt_get_f64(const void *data, unsigned dtype, size_t offset) {
    (void)dtype;
    return ((const double *)data)[offset];
}

static inline void pt_put_f64(void *data, unsigned dtype, size_t offset, double value) {
    (void)dtype;
    ((double *)data)[offset] = value;
}

#endif
