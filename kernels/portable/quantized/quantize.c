/* Between floats and integers: per tensor, per channel and per token. Each rounds as PyTorch's
 * decomposition does. */
#include "../drivers/checks.h"
#include "../drivers/convert.h"
#include "../drivers/map.h"
#include "../drivers/views.h"
#include "drivers/affine.h"

enum { UNQUANTIZED = PT_HALVES | PT_SET(PT_F32) };

/* The rows take values, scales and zero points. NaN gives the lower bound. */
#define BOUNDED(value) PT_MATH(fmin, x)(PT_MATH(fmax, x)(value, PT_PARAM(0)), PT_PARAM(1))
#define REAL_ROWS3(name, expression)                                                               \
    PT_ROW(name##_f32, float, float, 3, expression)                                                \
    PT_ROW(name##_f64, double, double, 3, expression)

/* A product that is a call's result cannot be fused with the sum that follows it. */
static float product_f32(float x, float y) { return x * y; }
static double product_f64(double x, double y) { return x * y; }
#define PRODUCT(x, y) _Generic((x), float: product_f32, double: product_f64)(x, y)

PT_ROW(by_inverse_f32, float, float, 3, BOUNDED(rintf(x *y) + z))
REAL_ROWS3(by_channel, BOUNDED(PT_MATH(rint, x)(x * (1 / y)) + z))
REAL_ROWS3(by_token, BOUNDED(PT_MATH(rint, x)(PRODUCT(x, 1 / y) + z)))
REAL_ROWS3(dequantize, (x - z) * y)

/* The arguments that every form has, with scales and zero points that broadcast to the input. */
typedef struct mapping {
    const pt_tensor *input;
    const int64_t *quant_min, *quant_max, *dtype;
    pt_tensor *out;
    pt_tensor scales, zeros;
} mapping;

#define MAPPING(a) {.input = a->input, &a->quant_min, &a->quant_max, &a->dtype, a->out}

static const pt_scalar no_zero_point = {.kind = PT_INT};

static bool prepare_quantize(pt_context *ctx, const mapping *m) {
    pt_expect_kind(ctx, m->input, UNQUANTIZED);
    const unsigned dtype =
        pt_quantized_dtype(ctx, m->dtype, PT_QUANTIZED_DTYPES, m->quant_min, m->quant_max);
    pt_output(ctx, m->out, dtype, m->input->rank, m->input->sizes);
    return pt_ready(ctx);
}

static bool prepare_dequantize(pt_context *ctx, const mapping *m, const pt_scalar *out_dtype,
                               const void *culprit) {
    pt_expect_dtype(
        ctx, m->input,
        pt_quantized_dtype(ctx, m->dtype, PT_QUANTIZED_DTYPES, m->quant_min, m->quant_max));
    const bool is_float =
        out_dtype->kind == PT_NONE || pt_names_dtype(out_dtype->i, PT_FLOATS & PT_BUILT_DTYPES);
    if (!pt_require(ctx, is_float, culprit, "must be a floating-point dtype")) return false;
    pt_output(ctx, m->out, pt_dtype_argument(ctx, out_dtype, PT_F32), m->input->rank,
              m->input->sizes);
    return pt_ready(ctx);
}

static void quantize(pt_context *ctx, const mapping *m, const pt_map_op *op) {
    const unsigned common = op->f64 && m->scales.dtype == PT_F64 ? PT_F64 : PT_F32;
    const int64_t most = common == PT_F32 ? PT_LAST_INT32_FLOAT : INT32_MAX;
    pt_params bounds = {0};
    pt_set_param(&bounds, 0, &(pt_scalar){.i = *m->quant_min, .kind = PT_INT});
    pt_set_param(&bounds, 1,
                 &(pt_scalar){.i = *m->quant_max < most ? *m->quant_max : most, .kind = PT_INT});
    pt_map_run(ctx, op, &bounds, common, m->out, 3,
               (const pt_tensor *[]){m->input, &m->scales, &m->zeros});
}

static void dequantize(pt_context *ctx, const mapping *m) {
    static const pt_map_op op = {PT_REAL_ROWS(dequantize)};
    const unsigned common = m->out->dtype == PT_F64 ? PT_F64 : PT_F32;
    pt_map_run(ctx, &op, NULL, common, m->out, 3,
               (const pt_tensor *[]){m->input, &m->scales, &m->zeros});
}

static bool is_narrow(const pt_tensor *real, const pt_tensor *integer, int64_t zero) {
    return real->dtype == PT_F32 && pt_is(integer->dtype, PT_NARROW_INTEGERS) &&
           zero >= INT16_MIN && zero <= INT16_MAX;
}

static void quantize_tensor(pt_context *ctx, mapping *m, double scale, int64_t zero) {
    static const pt_map_op op = {.f32 = by_inverse_f32};
    const pt_scalar inverse = {.f = 1 / scale, .kind = PT_FLOAT},
                    offset = {.i = zero, .kind = PT_INT};
    m->scales = pt_number(&inverse);
    m->zeros = pt_number(&offset);
    if (is_narrow(m->input, m->out, zero))
        pt_quantize(ctx, m->out, m->input, (float)inverse.f, (int32_t)zero, (int32_t)*m->quant_min,
                    (int32_t)*m->quant_max);
    else
        quantize(ctx, m, &op);
}

static void dequantize_tensor(pt_context *ctx, mapping *m, double scale, int64_t zero) {
    const pt_scalar factor = {.f = scale, .kind = PT_FLOAT}, offset = {.i = zero, .kind = PT_INT};
    m->scales = pt_number(&factor);
    m->zeros = pt_number(&offset);
    if (is_narrow(m->out, m->input, zero))
        pt_dequantize(ctx, m->out, m->input, (float)scale, (int32_t)zero);
    else
        dequantize(ctx, m);
}

static void expect_single(pt_context *ctx, const pt_tensor *scale, const pt_tensor *zero) {
    pt_expect_kind(ctx, scale, PT_FLOATS);
    pt_require(ctx, pt_numel(scale) == 1, scale, "must have one element");
    pt_expect_kind(ctx, zero, PT_INTEGERS);
    pt_require(ctx, pt_numel(zero) == 1, zero, "must have one element");
}

/* A vector with an item for each index of `dim`, as a view that broadcasts. */
static void along(pt_context *ctx, pt_tensor *view, const pt_tensor *vector, unsigned set,
                  const pt_tensor *input, int dim) {
    pt_expect_kind(ctx, vector, set);
    if (!pt_expect_shape(ctx, vector, 1, &input->sizes[dim])) return;
    *view = *vector;
    while (view->rank < input->rank - dim) pt_insert_dim(view, 1, 1, 0);
}

static void per_channel(pt_context *ctx, mapping *m, const pt_tensor *scales,
                        const pt_tensor *zeros, const int64_t *axis) {
    const int dim = pt_axis(ctx, m->input, axis);
    along(ctx, &m->scales, scales, PT_FLOATS, m->input, dim);
    m->zeros = pt_number(&no_zero_point);
    if (zeros) along(ctx, &m->zeros, zeros, PT_INTEGERS | PT_FLOATS, m->input, dim);
}

/* A tensor with an item for each row of the input. It may have a last dimension of 1. */
static void per_token(pt_context *ctx, pt_tensor *view, const pt_tensor *items, unsigned set,
                      const pt_tensor *input) {
    const int last = input->rank - 1;
    pt_expect_kind(ctx, items, set);
    if (!pt_require(ctx, last >= 0, input, "must have a dimension")) return;
    *view = *items;
    if (items->rank == last)
        pt_insert_dim(view, last, 1, 0);
    else if (pt_expect_rank(ctx, items, input->rank))
        pt_expect_size(ctx, items, last, 1);
    for (int dim = 0; dim < last; dim++) pt_expect_size(ctx, items, dim, input->sizes[dim]);
}

void pt_op_quantized_quantize_per_tensor(pt_context *ctx,
                                         const pt_quantized_quantize_per_tensor_args *a) {
    mapping m = MAPPING(a);
    if (prepare_quantize(ctx, &m)) quantize_tensor(ctx, &m, a->scale, a->zero_point);
}

void pt_op_quantized_dequantize_per_tensor(pt_context *ctx,
                                           const pt_quantized_dequantize_per_tensor_args *a) {
    mapping m = MAPPING(a);
    if (prepare_dequantize(ctx, &m, &a->out_dtype, &a->out_dtype))
        dequantize_tensor(ctx, &m, a->scale, a->zero_point);
}

void pt_op_quantized_quantize_per_tensor_tensor(
    pt_context *ctx, const pt_quantized_quantize_per_tensor_tensor_args *a) {
    mapping m = MAPPING(a);
    expect_single(ctx, a->scale, a->zero_point);
    if (prepare_quantize(ctx, &m))
        quantize_tensor(ctx, &m, pt_load_f64(a->scale, 0), pt_load_i64(a->zero_point, 0));
}

void pt_op_quantized_dequantize_per_tensor_tensor(
    pt_context *ctx, const pt_quantized_dequantize_per_tensor_tensor_args *a) {
    mapping m = MAPPING(a);
    expect_single(ctx, a->scale, a->zero_point);
    if (prepare_dequantize(ctx, &m, &a->out_dtype, &a->out_dtype))
        dequantize_tensor(ctx, &m, pt_load_f64(a->scale, 0), pt_load_i64(a->zero_point, 0));
}

void pt_op_quantized_quantize_per_channel(pt_context *ctx,
                                          const pt_quantized_quantize_per_channel_args *a) {
    static const pt_map_op op = {PT_REAL_ROWS(by_channel)};
    mapping m = MAPPING(a);
    per_channel(ctx, &m, a->scales, a->zero_points, &a->axis);
    if (prepare_quantize(ctx, &m)) quantize(ctx, &m, &op);
}

void pt_op_quantized_dequantize_per_channel(pt_context *ctx,
                                            const pt_quantized_dequantize_per_channel_args *a) {
    mapping m = MAPPING(a);
    per_channel(ctx, &m, a->scales, a->zero_points, &a->axis);
    if (prepare_dequantize(ctx, &m, &a->out_dtype, &a->out_dtype)) dequantize(ctx, &m);
}

void pt_op_quantized_quantize_per_token(pt_context *ctx,
                                        const pt_quantized_quantize_per_token_args *a) {
    static const pt_map_op op = {PT_REAL_ROWS(by_token)};
    mapping m = MAPPING(a);
    per_token(ctx, &m.scales, a->scales, PT_FLOATS, a->input);
    per_token(ctx, &m.zeros, a->zero_points, PT_INTEGERS | PT_FLOATS, a->input);
    if (prepare_quantize(ctx, &m)) quantize(ctx, &m, &op);
}

void pt_op_quantized_dequantize_per_token(pt_context *ctx,
                                          const pt_quantized_dequantize_per_token_args *a) {
    mapping m = MAPPING(a);
    per_token(ctx, &m.scales, a->scales, PT_FLOATS, a->input);
    per_token(ctx, &m.zeros, a->zero_points, PT_INTEGERS | PT_FLOATS, a->input);
    if (prepare_dequantize(ctx, &m, &(pt_scalar){.i = a->output_dtype, .kind = PT_INT},
                           &a->output_dtype))
        dequantize(ctx, &m);
}
