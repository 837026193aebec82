/* The scale and zero point that cover a tensor's values, for dynamic quantization. NaN is passed
 * over. */
#include "../drivers/checks.h"
#include "../drivers/convert.h"
#include "../drivers/loop.h"
#include "drivers/affine.h"

#include <float.h>
#include <math.h>

enum { UNQUANTIZED = PT_HALVES | PT_SET(PT_F32), LANES = PT_HAS_LARGE_CODE ? 16 : 1 };

/* It always holds zero. */
typedef struct range {
    float low, high;
} range;

static float lower(float x, float bound) { return x < bound ? x : bound; }
static float higher(float x, float bound) { return x > bound ? x : bound; }

static range range_of(const void *data, unsigned dtype, size_t count, ptrdiff_t step) {
    float lows[LANES] = {0}, highs[LANES] = {0};
    for (size_t done = 0; done < count; done += PT_CHUNK_BYTES / 4) {
        pt_chunk chunk;
        size_t part = count - done < PT_CHUNK_BYTES / 4 ? count - done : PT_CHUNK_BYTES / 4;
        pt_convert(part, &chunk, PT_F32, 1,
                   (const char *)data + done * (size_t)step * pt_dtype_size(dtype), dtype, step);
        while (part % LANES) chunk.f32[part++] = 0;
        for (const float *x = chunk.f32; x < chunk.f32 + part; x += LANES)
            for (size_t lane = 0; lane < LANES; lane++) {
                lows[lane] = lower(x[lane], lows[lane]);
                highs[lane] = higher(x[lane], highs[lane]);
            }
    }
    range found = {0, 0};
    for (size_t lane = 0; lane < LANES; lane++)
        found = (range){lower(lows[lane], found.low), higher(highs[lane], found.high)};
    return found;
}

static bool prepare(pt_context *ctx, const pt_tensor *input, pt_tensor *scale, pt_tensor *zero,
                    int rank, const int32_t *sizes) {
    pt_expect_kind(ctx, input, UNQUANTIZED);
    pt_output(ctx, scale, PT_F64, rank, sizes);
    pt_output(ctx, zero, PT_I64, rank, sizes);
    return pt_ready(ctx);
}

void pt_op_quantized_choose_qparams_tensor(pt_context *ctx,
                                           const pt_quantized_choose_qparams_tensor_args *a) {
    pt_quantized_dtype(ctx, &a->dtype, PT_QUANTIZED_DTYPES, &a->quant_min, &a->quant_max);
    pt_require(ctx, a->quant_max > a->quant_min, &a->quant_max, "must be above quant_min");
    if (!prepare(ctx, a->input, a->scale_out, a->zero_point_out, 1, (int32_t[]){1})) return;

    const range values = range_of(a->input->data, a->input->dtype, pt_numel(a->input), 1);
    const float levels = (float)(a->quant_max - a->quant_min);
    const float scale = higher((values.high - values.low) / levels, (float)a->eps);
    const int64_t zero =
        a->quant_min + (int64_t)lower(higher(-rintf(values.low / scale), 0), levels);
    *(double *)a->scale_out->data = (double)scale;
    *(int64_t *)a->zero_point_out->data = zero < a->quant_max ? zero : a->quant_max;
}

void pt_op_quantized_choose_qparams_per_token_asymmetric(
    pt_context *ctx, const pt_quantized_choose_qparams_per_token_asymmetric_args *a) {
    const pt_tensor *input = a->input;
    const int last = input->rank - 1;
    if (!pt_require(ctx, last >= 0, input, "must have a dimension")) return;
    int32_t sizes[PT_MAX_RANK];
    for (int dim = 0; dim <= last; dim++) sizes[dim] = dim == last ? 1 : input->sizes[dim];
    if (!prepare(ctx, input, a->scale_out, a->zero_point_out, input->rank, sizes)) return;

    const pt_tensor *operands[] = {input, a->scale_out, a->zero_point_out};
    pt_loop loop;
    for (bool more = pt_loop_lanes(&loop, last, 3, operands); more; more = pt_loop_next(&loop)) {
        const range values = range_of(loop.at[0], input->dtype, loop.count, loop.step[0]);
        const float scale = higher((values.high - values.low) / 255, FLT_EPSILON);
        const float low = values.low / scale, high = values.high / scale;
        const float zero =
            (INT8_MIN + low) + (INT8_MAX + high) > 0 ? INT8_MIN - low : INT8_MAX - high;
        *(double *)loop.at[1] = (double)scale;
        *(int64_t *)loop.at[2] = (int32_t)rintf(lower(higher(zero, INT8_MIN), INT8_MAX));
    }
}
