/* Elementwise operators on int8, which round as CMSIS-NN does. */
#include "../drivers/checks.h"
#include "../drivers/loop.h"
#include "../drivers/map.h"
#include "drivers/int8_driver.h"

enum { CHUNK = PT_HAS_LARGE_STACK ? 1024 : 64 };

typedef void pair_row(pt_context *ctx, size_t count, int8_t *out, const int8_t *x, const int8_t *y,
                      const void *data);

typedef struct pair_op {
    pair_row *row;
    const void *data;
    bool inverts; /* the bits of the second operand, which negates it about the inverse of its zero
                     point */
} pair_op;

static bool prepare_pair(pt_context *ctx, pt_tensor *out, const pt_tensor *x, const pt_tensor *y,
                         unsigned dtype) {
    int32_t sizes[PT_MAX_RANK];
    int rank = 0;
    pt_expect_dtype(ctx, x, dtype);
    pt_expect_dtype(ctx, y, dtype);
    pt_broadcast(ctx, x, &rank, sizes);
    pt_broadcast(ctx, y, &rank, sizes);
    pt_output(ctx, out, dtype, rank, sizes);
    return pt_ready(ctx);
}

/* Operands that are not contiguous along a row are gathered a chunk at a time. */
static void map_pair(pt_context *ctx, const pair_op *op, pt_tensor *out, const pt_tensor *x,
                     const pt_tensor *y) {
    if (!prepare_pair(ctx, out, x, y, PT_I8)) return;
    pt_loop loop;
    for (bool more = pt_loop_rows(&loop, 3, (const pt_tensor *[]){out, x, y}); more;
         more = pt_loop_next(&loop)) {
        const bool direct[] = {loop.step[1] == 1, loop.step[2] == 1 && !op->inverts};
        const size_t most = direct[0] && direct[1] ? loop.count : CHUNK;
        for (size_t done = 0; done < loop.count; done += most) {
            const size_t count = loop.count - done < most ? loop.count - done : most;
            int8_t chunks[2][CHUNK];
            const int8_t *rows[2];
            for (int k = 0; k < 2; k++) {
                const size_t step = (size_t)loop.step[k + 1];
                const int8_t *from = (const int8_t *)loop.at[k + 1] + done * step;
                for (size_t i = 0; !direct[k] && i < count; i++)
                    chunks[k][i] = (int8_t)(from[i * step] ^ -(k && op->inverts));
                rows[k] = direct[k] ? from : chunks[k];
            }
            op->row(ctx, count, (int8_t *)loop.at[0] + done, rows[0], rows[1], op->data);
        }
    }
}

static void add_row(pt_context *ctx, size_t count, int8_t *out, const int8_t *x, const int8_t *y,
                    const void *data) {
    PT_MICRO_OF(ctx, add_i8)(count, out, x, y, data);
}

/* A subtraction comes with a negative multiplier. */
void pt_op_cortex_m_quantized_add(pt_context *ctx, const pt_cortex_m_quantized_add_args *a) {
    const bool subtracts = a->other_multiplier < 0;
    const uint32_t other_multiplier =
        subtracts ? 0 - (uint32_t)a->other_multiplier : (uint32_t)a->other_multiplier;
    pt_i8_addition sum = {.a = {pt_int8_value(ctx, &a->self_zero_point),
                                pt_scale_of((int32_t)a->self_multiplier, (int32_t)a->self_shift)},
                          .b = {pt_int8_value(ctx, &a->other_zero_point),
                                pt_scale_of((int32_t)other_multiplier, (int32_t)a->other_shift)},
                          .scale =
                              pt_scale_of((int32_t)a->output_multiplier, (int32_t)a->output_shift)};
    if (subtracts) sum.b.zero_point = ~sum.b.zero_point;
    pt_int8_range(ctx, &sum.range, &a->output_zero_point, &a->activation_min, &a->activation_max);
    map_pair(ctx, &(pair_op){add_row, &sum, subtracts}, a->out, a->self, a->other);
}

/* The exporter's hardswish moves a zero point out of the int8s. */
static int32_t wide_zero_point(pt_context *ctx, const int64_t *zero) {
    return pt_bounded(ctx, zero, zero, INT16_MIN, INT16_MAX);
}

static void mul_row(pt_context *ctx, size_t count, int8_t *out, const int8_t *x, const int8_t *y,
                    const void *data) {
    PT_MICRO_OF(ctx, mul_i8)(count, out, x, y, data);
}

void pt_op_cortex_m_quantized_mul(pt_context *ctx, const pt_cortex_m_quantized_mul_args *a) {
    const pt_i8_factors factors = {
        {wide_zero_point(ctx, &a->self_zero_point), wide_zero_point(ctx, &a->other_zero_point)},
        pt_int8_value(ctx, &a->output_zero_point),
        pt_scale_of((int32_t)a->output_multiplier, (int32_t)a->output_shift)};
    map_pair(ctx, &(pair_op){.row = mul_row, .data = &factors}, a->out, a->self, a->other);
}

static void min_row(pt_context *ctx, size_t count, int8_t *out, const int8_t *x, const int8_t *y,
                    const void *data) {
    (void)ctx;
    (void)data;
    for (size_t i = 0; i < count; i++) out[i] = x[i] < y[i] ? x[i] : y[i];
}

static void max_row(pt_context *ctx, size_t count, int8_t *out, const int8_t *x, const int8_t *y,
                    const void *data) {
    (void)ctx;
    (void)data;
    for (size_t i = 0; i < count; i++) out[i] = x[i] > y[i] ? x[i] : y[i];
}

void pt_op_cortex_m_minimum(pt_context *ctx, const pt_cortex_m_minimum_args *a) {
    map_pair(ctx, &(pair_op){.row = min_row}, a->out, a->self, a->other);
}

void pt_op_cortex_m_maximum(pt_context *ctx, const pt_cortex_m_maximum_args *a) {
    map_pair(ctx, &(pair_op){.row = max_row}, a->out, a->self, a->other);
}

static void look_up_row(pt_context *ctx, size_t count, int8_t *out, const int8_t *x,
                        const int8_t *y, const void *data) {
    (void)y;
    PT_MICRO_OF(ctx, look_up)(count, out, x, (const int8_t *)data + 128);
}

void pt_op_cortex_m_quantized_activation(pt_context *ctx,
                                         const pt_cortex_m_quantized_activation_args *a) {
    pt_expect_tensor(ctx, a->lut, PT_I8, 1, (int32_t[]){256});
    map_pair(ctx, &(pair_op){.row = look_up_row, .data = a->lut->data}, a->out, a->input, a->input);
}

/* The parameters are the zero points, and then as floats the scale and the largest result. */
static void div_row(size_t count, void *out, const void *const *in, pt_params *p) {
    const float zeros[] = {(float)p->i64[0], (float)p->i64[1], (float)p->i64[2]}, scale = p->f32[0],
                most = p->f32[1];
    for (size_t i = 0; i < count; i++) {
        const float x = ((const float *)in[0])[i] - zeros[0],
                    y = ((const float *)in[1])[i] - zeros[1];
        ((float *)out)[i] =
            fminf(fmaxf(roundf((y == 0 ? 0 : x / y) * scale) + zeros[2], -most - 1), most);
    }
}

void pt_op_cortex_m_quantized_div(pt_context *ctx, const pt_cortex_m_quantized_div_args *a) {
    static const pt_map_op op = {.f32 = div_row};
    const unsigned dtype = a->self->dtype == PT_I16 ? PT_I16 : PT_I8;
    pt_params params = {.i64 = {a->self_zero_point, a->other_zero_point, a->output_zero_point},
                        .f32 = {(float)a->output_scale, dtype == PT_I16 ? INT16_MAX : INT8_MAX}};
    if (prepare_pair(ctx, a->out, a->self, a->other, dtype))
        pt_map_run(ctx, &op, &params, PT_F32, a->out, 2, (const pt_tensor *[]){a->self, a->other});
}
