#include "affine.h"

#include "../../drivers/loop.h"

unsigned pt_quantized_dtype(pt_context *ctx, const int64_t *dtype, unsigned set,
                            const int64_t *quant_min, const int64_t *quant_max) {
    if (!pt_require(ctx, pt_names_dtype(*dtype, set), dtype,
                    "is not a dtype that this operator quantizes to"))
        return PT_I8;
    const unsigned type = (unsigned)*dtype;
    const bool is_unsigned = pt_is(type, PT_UNSIGNED);
    const int32_t most = INT32_MAX >> (32 - 8 * pt_dtype_size(type) - is_unsigned);
    const int32_t least = is_unsigned ? 0 : -most - 1;
    pt_require_value(ctx, *quant_min >= least && *quant_min <= most, quant_min,
                     "is out of range for %E", type, 0);
    pt_require_value(ctx, *quant_max >= *quant_min && *quant_max <= most, quant_max,
                     "must be from quant_min to %e", most, 0);
    return type;
}

void pt_quantize(pt_context *ctx, const pt_tensor *out, const pt_tensor *input, float inverse_scale,
                 int32_t zero, int32_t low, int32_t high) {
    const pt_rounding rounding = {inverse_scale, (float)(low - zero), (float)(high - zero), zero};
    pt_loop loop; /* in the input's order, which makes its rows contiguous */
    for (bool more = pt_loop_rows(&loop, 2, (const pt_tensor *[]){input, out}); more;
         more = pt_loop_next(&loop)) {
        const float *from = loop.at[0];
        const size_t count = loop.count, step = (size_t)loop.step[1];
        if (out->dtype == PT_U8) {
            for (size_t i = 0; i < count; i++)
                ((uint8_t *)loop.at[1])[i * step] = (uint8_t)pt_quantized(from[i], &rounding);
        } else if (out->dtype == PT_I16) {
            for (size_t i = 0; i < count; i++)
                ((int16_t *)loop.at[1])[i * step] = (int16_t)pt_quantized(from[i], &rounding);
        } else {
            PT_MICRO_OF(ctx, quantize)(count, loop.at[1], step, from, &rounding);
        }
    }
}

void pt_dequantize(pt_context *ctx, const pt_tensor *out, const pt_tensor *input, float scale,
                   int32_t zero) {
    const unsigned dtype = input->dtype;
    pt_loop loop;
    for (bool more = pt_loop_rows(&loop, 2, (const pt_tensor *[]){out, input}); more;
         more = pt_loop_next(&loop)) {
        float *to = loop.at[0];
        const void *from = loop.at[1];
        if (dtype == PT_I8 && loop.step[1] == 1) {
            PT_MICRO_OF(ctx, dequantize)(loop.count, to, from, (float)zero, scale);
            continue;
        }
        for (size_t i = 0, at = 0; i < loop.count; i++, at += (size_t)loop.step[1]) {
            const int32_t x = dtype == PT_I8   ? ((const int8_t *)from)[at]
                              : dtype == PT_U8 ? ((const uint8_t *)from)[at]
                                               : ((const int16_t *)from)[at];
            to[i] = (float)(x - zero) * scale;
        }
    }
}
