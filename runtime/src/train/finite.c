#include "finite.h"
#include "pteron/prelude.h"

#include <string.h>

bool pt_all_finite(size_t count, const float *values) {
    uint32_t carries = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        carries |= (bits & 0x7F800000) + 0x00800000; /* an exponent of all ones carries into the sign */
    }
    return !(carries >> 31);
}

/* The exponent within the top 16 bits of a number, or of each part of a complex one. Integers have none. */
static uint16_t exponent_mask(pt_dtype dtype) {
    switch (dtype) {
    case PT_F16: return 0x7C00;
    case PT_BF16:
    case PT_F32:
    case PT_C64: return 0x7F80;
    case PT_F64:
    case PT_C128: return 0x7FF0;
    default: return 0;
    }
}

bool pt_stays_finite(const pt_tensor *tensor, const uint8_t *before) {
    const uint8_t *now = tensor->data;
    const uint16_t mask = exponent_mask((pt_dtype)tensor->dtype);
    const size_t element = pt_dtype_size(tensor->dtype), size = pt_numel(tensor) * element;
    const size_t part = tensor->dtype == PT_C64 || tensor->dtype == PT_C128 ? element / 2 : element;
    for (size_t at = 0; mask && now && at < size; at += part) {
        uint16_t top;
        memcpy(&top, now + at + part - sizeof top, sizeof top);
        if ((top & mask) == mask && (!before || memcmp(now + at, before + at, part) != 0)) return false;
    }
    return true;
}
