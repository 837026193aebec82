/* The sum of two quantized tensors, worked out in float32. */
#include "../drivers/checks.h"
#include "../drivers/map.h"
#include "drivers/affine.h"

typedef struct affine_sum {
    pt_params base; /* first, so that the row finds the rest */
    float zeros[3], scales[2], inverse_scale, low, high;
} affine_sum;

static void add_row(size_t count, void *out, const void *const *in, pt_params *params) {
    const affine_sum p = *(const affine_sum *)params;
    for (size_t i = 0; i < count; i++) {
        const float x = (((const float *)in[0])[i] - p.zeros[0]) * p.scales[0];
        const float y = (((const float *)in[1])[i] - p.zeros[1]) * p.scales[1];
        ((float *)out)[i] =
            fminf(fmaxf(rintf((x + y) * p.inverse_scale) + p.zeros[2], p.low), p.high);
    }
}

void pt_op_quantized_add(pt_context *ctx, const pt_quantized_add_args *a) {
    static const pt_map_op op = {.f32 = add_row};
    const unsigned dtypes = PT_QUANTIZED_DTYPES;
    if (!pt_expect_kind(ctx, a->a, dtypes)) return;
    pt_expect_dtype(ctx, a->b, a->a->dtype);
    pt_quantized_dtype(ctx, &(int64_t){a->a->dtype}, dtypes, &a->out_quant_min, &a->out_quant_max);
    int32_t sizes[PT_MAX_RANK];
    int rank = 0;
    pt_broadcast(ctx, a->a, &rank, sizes);
    pt_broadcast(ctx, a->b, &rank, sizes);
    pt_output(ctx, a->out, a->a->dtype, rank, sizes);
    if (!pt_ready(ctx)) return;

    affine_sum sum = {
        .zeros = {(float)a->a_zero_point, (float)a->b_zero_point, (float)a->out_zero_point},
        .scales = {(float)a->a_scale, (float)a->b_scale},
        .inverse_scale = (float)(1 / a->out_scale),
        .low = (float)a->out_quant_min,
        .high = fminf((float)a->out_quant_max, PT_LAST_INT32_FLOAT)};
    pt_map_run(ctx, &op, &sum.base, PT_F32, a->out, 2, (const pt_tensor *[]){a->a, a->b});
}
