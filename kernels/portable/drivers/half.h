/* float16 and bfloat16, as their bits. Narrowing rounds to nearest even, and keeps NaN. */
#ifndef PT_DRIVERS_HALF_H
#define PT_DRIVERS_HALF_H

#include <stdint.h>

typedef union pt_float_bits {
    float value;
    uint32_t bits;
} pt_float_bits;

static inline float pt_from_bf16(uint16_t half) {
    return (pt_float_bits){.bits = (uint32_t)half << 16}.value;
}

static inline uint16_t pt_to_bf16(float value) {
    const uint32_t bits = (pt_float_bits){value}.bits;
    return (uint16_t)((bits & 0x7FFFFFFF) > 0x7F800000 ? 0x7FC0
                                                       : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
}

static inline float pt_from_f16(uint16_t half) {
    const uint32_t magnitude = half & 0x7FFFu;
    pt_float_bits wide = {.bits =
                              (magnitude << 13) + (magnitude >= 0x7C00 ? 224u << 23 : 112u << 23)};
    if (magnitude < 0x400) wide.value = (float)magnitude * 0x1p-24f;
    wide.bits |= (uint32_t)(half & 0x8000) << 16;
    return wide.value;
}

static inline uint16_t pt_to_f16(float value) {
    pt_float_bits wide = {value};
    const uint32_t sign = wide.bits >> 16 & 0x8000;
    wide.bits &= 0x7FFFFFFF;
    if (wide.bits >= 0x47800000)
        return (uint16_t)(sign | (wide.bits > 0x7F800000 ? 0x7E00 : 0x7C00));
    if (wide.bits >= 0x38800000)
        return (uint16_t)(sign | (wide.bits - (112u << 23) + 0xFFF + (wide.bits >> 13 & 1)) >> 13);
    wide.value += 0.5f; /* whose last bit is worth 2^-24, as a subnormal float16's is */
    return (uint16_t)(sign | (wide.bits & 0x7FF));
}

#endif
