/* The rows of quantized_rows.h, as plain loops that the compiler vectorizes for each instruction set. */

VEC_TARGET void VEC_KERNEL(quantize)(size_t count, uint8_t *restrict out, const float *restrict in,
                                     const pt_rounding *rounding) {
    const pt_rounding local = *rounding;
    for (size_t i = 0; i < count; i++) out[i] = (uint8_t)pt_quantized(in[i], &local);
}

VEC_TARGET void VEC_KERNEL(dequantize)(size_t count, float *restrict out, const void *restrict in, float zero,
                                       float scale) {
    for (size_t i = 0; i < count; i++) out[i] = ((float)((const int8_t *)in)[i] - zero) * scale;
}

VEC_TARGET void VEC_KERNEL(dequantize_4bit)(size_t count, float *restrict out, const void *restrict in, float zero,
                                            float scale) {
    for (size_t i = 0; i < count; i++) {
        const int32_t pair = ((const uint8_t *)in)[i];
        out[2 * i] = ((float)(pair >> 4) - zero) * scale;
        out[2 * i + 1] = ((float)(pair & 15) - zero) * scale;
    }
}
