/* Random tensors. The generator is SplitMix64: its state is a counter, so every seed is as good as
 * any other. Elements take their draws in logical order, so a seed gives the same tensor in any dim
 * order. */
#include "../drivers/checks.h"
#include "../drivers/convert.h"
#include "../drivers/copy.h"
#include "../drivers/map.h"
#include "../drivers/outputs.h"
#include "../drivers/views.h"
#include "drivers/generate.h"

static uint64_t draw(uint64_t *counter) {
    uint64_t bits = *counter += UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
    return bits ^ bits >> 31;
}

typedef struct source {
    uint64_t *counter;
    int digits;     /* of the output's significand, so that a uniform value cannot round up to 1 */
    float variance; /* of a normal value */
} source;

static double unit_f64(uint64_t *counter) {
    return (double)(int64_t)(draw(counter) >> 11) * PT_DOUBLE(0x1p-53);
}

static void uniform_f32(size_t count, void *values, void *state) {
    const source *from = state;
    const uint32_t kept = UINT32_MAX << (24 - from->digits);
    for (size_t i = 0; i < count; i++)
        ((float *)values)[i] = (float)((uint32_t)(draw(from->counter) >> 40) & kept) * 0x1p-24f;
}

static void uniform_f64(size_t count, void *values, void *state) {
    const source *from = state;
    for (size_t i = 0; i < count; i++) ((double *)values)[i] = unit_f64(from->counter);
}

/* For |angle| <= pi / 2. Unlike libm it has no branches, which random angles would mislead. */
static float sine_of(float angle) {
    float series = 1;
    for (int k = 11; k > 1; k -= 2)
        series = 1 - series * (angle * angle * (1 / (float)(k * (k - 1))));
    return series * angle;
}

/* The Box-Muller transform. Half a turn of the angle gives every sine, or cosine. */
static void normal_f32(size_t count, void *values, void *state) {
    const source *from = state;
    for (size_t i = 0; i < count; i++) {
        const uint64_t bits = draw(from->counter);
        const float tail = ((float)(uint32_t)(bits >> 32) + 0.5f) * 0x1p-32f;
        const float angle = (float)(uint32_t)bits * 0x1p-32f;
        ((float *)values)[i] =
            sqrtf(-2 * from->variance * logf(tail)) * sine_of(3.14159265f * (0.5f - angle));
    }
}

static void normal_f64(size_t count, void *values, void *state) {
    const source *from = state;
    for (size_t i = 0; i < count; i++) {
        const double radius = sqrt(-2 * (double)from->variance * log(1 - unit_f64(from->counter)));
        ((double *)values)[i] =
            radius * cos(PT_DOUBLE(3.141592653589793) * unit_f64(from->counter));
    }
}

static void sample(pt_context *ctx, pt_tensor *out, const pt_ints *size, pt_sequence *f32,
                   pt_sequence *f64) {
    if (pt_output_sized(ctx, out, PT_F32, size)) pt_expect_kind(ctx, out, PT_FLOATS | PT_COMPLEXES);
    if (!pt_ready(ctx)) return;
    const int parts = pt_is(out->dtype, PT_COMPLEXES) ? 2 : 1;
    const bool wide = pt_real_type(out->dtype) == PT_F64;
    source from = {
        .counter = &ctx->random,
        .digits = out->dtype == PT_BF16  ? 8
                  : out->dtype == PT_F16 ? 11
                                         : 24,
        .variance = 1 / (float)parts,
    };
    for (int part = 0; part < parts; part++) {
        pt_tensor view = *out;
        if (parts == 2) pt_complex_part(&view, part);
        pt_generate(&view, wide ? f64 : f32, wide ? PT_F64 : PT_F32, &from);
    }
}

void pt_op_rand(pt_context *ctx, const pt_rand_args *a) {
    sample(ctx, a->out, &a->size, uniform_f32, PT_IF_F64(uniform_f64));
}

void pt_op_randn(pt_context *ctx, const pt_randn_args *a) {
    sample(ctx, a->out, &a->size, normal_f32, PT_IF_F64(normal_f64));
}

/* The top of a 96-bit product, which is biased by less than 2^-32. */
static int32_t draw_below(uint64_t *counter, uint32_t bound) {
    const uint64_t bits = draw(counter);
    return (int32_t)(((bits >> 32) * bound + ((bits & UINT32_MAX) * bound >> 32)) >> 32);
}

static int32_t longest_permutation(unsigned dtype) {
    switch (dtype) {
    case PT_U8: return 1 << 8;
    case PT_I8: return 1 << 7;
    case PT_U16: return 1 << 16;
    case PT_I16: return 1 << 15;
    case PT_F16: return (1 << 11) + 1;
    case PT_F32: return (1 << 24) + 1;
    default: return INT32_MAX;
    }
}

void pt_op_randperm(pt_context *ctx, const pt_randperm_args *a) {
    pt_tensor *out = a->out;
    const unsigned dtype = pt_out_dtype(out, PT_I64);
    const int32_t count = pt_size(ctx, &a->n, a->n);
    pt_require_value(ctx, count <= longest_permutation(dtype), &a->n, "is more than %E can count",
                     dtype, 0);
    if (pt_output(ctx, out, dtype, 1, &count)) pt_expect_kind(ctx, out, PT_INTEGERS | PT_FLOATS);
    if (!pt_ready(ctx)) return;
    /* Each number takes a random place among the earlier ones, and sends what was there to
     * the end. */
    for (int32_t i = 0; i < count; i++) {
        const int32_t place = draw_below(&ctx->random, (uint32_t)i + 1);
        if (dtype == PT_I64) {
            int64_t *items = out->data;
            items[i] = items[place];
            items[place] = i;
        } else {
            pt_store_i64(out, i, pt_load_i64(out, place));
            pt_store_i64(out, place, i);
        }
    }
}

typedef struct bernoulli {
    uint64_t *counter;
    uint64_t threshold; /* 63 random bits come up false below it */
} bernoulli;

static void draw_bernoulli(size_t count, void *values, void *state) {
    const bernoulli from = *(const bernoulli *)state;
    uint64_t counter = *from.counter;
    for (size_t i = 0; i < count; i++) ((bool *)values)[i] = draw(&counter) >> 1 >= from.threshold;
    *from.counter = counter;
}

PT_REAL_ROWS2(dropout, x * y * PT_PARAM(0))

void pt_op_native_dropout(pt_context *ctx, const pt_native_dropout_args *a) {
    static const pt_map_op op = {PT_REAL_ROWS(dropout)};
    static const pt_scalar all = {.i = 1, .kind = PT_BOOLEAN};
    const pt_tensor *input = a->input;
    const bool drops = (a->train.kind == PT_NONE || a->train.i) && pt_numel(input) > 0;
    if (drops) {
        pt_expect_kind(ctx, input, PT_FLOATS);
        pt_require(ctx, a->p >= 0 && a->p <= 1, &a->p, "must lie in [0, 1]");
    }
    pt_output_like(ctx, a->out0, input);
    pt_output(ctx, a->out1, PT_BOOL, input->rank, input->sizes);
    if (!pt_ready(ctx)) return;
    if (!drops) {
        pt_copy(ctx, a->out0, input);
        pt_fill(ctx, a->out1, &all);
        return;
    }
    pt_generate(a->out1, draw_bernoulli, PT_BOOL,
                &(bernoulli){&ctx->random, (uint64_t)(a->p * PT_DOUBLE(0x1p63))});
    pt_params params = {0};
    pt_set_param(&params, 0, &(pt_scalar){.f = a->p < 1 ? 1 / (1 - a->p) : 0, .kind = PT_FLOAT});
    pt_map_run(ctx, &op, &params, input->dtype, a->out0, 2, (const pt_tensor *[]){input, a->out1});
}
