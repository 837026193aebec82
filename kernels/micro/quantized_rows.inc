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

VEC_TARGET void VEC_KERNEL(mul_i8)(size_t count, int8_t *out, const int8_t *x, const int8_t *y,
                                   const pt_i8_factors *factors) {
    const pt_i8_factors f = *factors;
    const int32_t low = INT8_MIN - f.out_zero_point, high = INT8_MAX - f.out_zero_point;
    for (size_t i = 0; i < count; i++) {
        const int32_t product = pt_rescale((x[i] - f.zero_points[0]) * (y[i] - f.zero_points[1]), f.scale);
        const int32_t raised = product < low ? low : product;
        out[i] = (int8_t)((raised > high ? high : raised) + f.out_zero_point);
    }
}

/* Windows that lie side by side are pooled in blocks, whose results stay in registers. */
#if defined(VEC_LANES) && PT_HOSTED
#define EACH_OF_BLOCK(i, width) _Pragma("GCC unroll 1") for (size_t i = 0; i < (width); i++)
enum { WIDE_BLOCK = 32, NARROW_BLOCK = 8 };
#else
#define EACH_OF_BLOCK(i, width) _Pragma("GCC unroll 4") for (size_t i = 0; i < (width); i++)
enum { WIDE_BLOCK = 4, NARROW_BLOCK = 1 };
#endif

#define POOL_BLOCKS(width, Result, start, combine, finish)                                                             \
    for (; count >= (width) && ((width) == 1 || t.lane_step == 1);                                                     \
         count -= (width), out += (width), first += (width) * t.lane_step) {                                           \
        Result results[width];                                                                                         \
        EACH_OF_BLOCK(i, width) results[i] = (start);                                                                  \
        for (size_t row = 0; row < t.rows; row++)                                                                      \
            for (size_t left = t.columns, at = row * t.row_step; left; left--, at += t.column_step)                    \
                EACH_OF_BLOCK(i, width) results[i] = combine(results[i], (first + at)[i]);                             \
        EACH_OF_BLOCK(i, width) out[i] = finish;                                                                       \
    }
#define POOL(...)                                                                                                      \
    POOL_BLOCKS(WIDE_BLOCK, __VA_ARGS__)                                                                               \
    if (NARROW_BLOCK > 1) POOL_BLOCKS(NARROW_BLOCK, __VA_ARGS__)                                                       \
    POOL_BLOCKS(1, __VA_ARGS__)

#define SUM_OF(a, b) ((a) + (b))
#define LARGER_OF(a, b) ((a) > (b) ? (a) : (b))

VEC_TARGET void VEC_KERNEL(window_sums)(size_t count, int32_t *restrict out, const int8_t *restrict first,
                                        const pt_i8_taps *taps) {
    const pt_i8_taps t = *taps;
    POOL(int32_t, 0, SUM_OF, results[i])
}

VEC_TARGET void VEC_KERNEL(window_maxima)(size_t count, int8_t *restrict out, const int8_t *restrict first,
                                          const pt_i8_taps *taps, int8_t low, int8_t high) {
    const pt_i8_taps t = *taps;
    POOL(int8_t, low, LARGER_OF, results[i] < high ? results[i] : high)
}
