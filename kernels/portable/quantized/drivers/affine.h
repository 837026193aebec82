/* Quantization with one scale, between float32 and integers of 8 or 16 bits, in any two layouts. It
 * is all that an int8 model needs at its ends, and links no general conversion. These only run. */
#ifndef PT_DRIVERS_AFFINE_H
#define PT_DRIVERS_AFFINE_H

#include "../../../micro/micro.h"
#include "../../drivers/types.h"

enum { PT_NARROW_INTEGERS = PT_SET(PT_U8) | PT_SET(PT_I8) | PT_SET(PT_I16) };
enum { PT_QUANTIZED_DTYPES = PT_NARROW_INTEGERS | PT_SET(PT_U16) | PT_SET(PT_I32) };

/* The largest int32 that a float holds. */
#define PT_LAST_INT32_FLOAT 2147483520

/* The argument `dtype` names one of a set of integer dtypes, which holds [quant_min, quant_max].
 * Returns it. */
unsigned pt_quantized_dtype(pt_context *ctx, const int64_t *dtype, unsigned set,
                            const int64_t *quant_min, const int64_t *quant_max);

/* The zero point and the bounds lie within 16 bits. */
void pt_quantize(pt_context *ctx, const pt_tensor *out, const pt_tensor *input, float inverse_scale,
                 int32_t zero, int32_t low, int32_t high);
void pt_dequantize(pt_context *ctx, const pt_tensor *out, const pt_tensor *input, float scale,
                   int32_t zero);

#endif
