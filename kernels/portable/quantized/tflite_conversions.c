/* The two forms of TensorFlow Lite Micro's QUANTIZE that no other operator rounds alike. */
#include "../drivers/checks.h"
#include "../drivers/loop.h"
#include "drivers/int8_driver.h"

static bool has_levels(unsigned dtype) {
    return dtype == PT_I8 || dtype == PT_I16 || dtype == PT_I32;
}

static int32_t highest(unsigned dtype) {
    return dtype == PT_I8 ? INT8_MAX : dtype == PT_I16 ? INT16_MAX : INT32_MAX;
}

static int32_t read_level(pt_context *ctx, const int64_t *level, unsigned dtype) {
    return pt_bounded(ctx, level, level, -highest(dtype) - 1, highest(dtype));
}

static int32_t load(const void *row, unsigned dtype, size_t at) {
    if (dtype == PT_I8) return ((const int8_t *)row)[at];
    return dtype == PT_I16 ? ((const int16_t *)row)[at] : ((const int32_t *)row)[at];
}

static void store(void *row, unsigned dtype, size_t at, int32_t level) {
    if (dtype == PT_I8)
        ((int8_t *)row)[at] = (int8_t)level;
    else if (dtype == PT_I16)
        ((int16_t *)row)[at] = (int16_t)level;
    else
        ((int32_t *)row)[at] = level;
}

/* Either tensor may be int8, int16 or int32. Differences and sums wrap. */
void pt_op_int32_requantize(pt_context *ctx, const pt_int32_requantize_args *a) {
    const unsigned from = a->input->dtype,
                   to = a->out->dtype == PT_NO_DTYPE ? PT_I32 : a->out->dtype;
    pt_require(ctx, has_levels(from), a->input, "must be int8, int16 or int32");
    pt_require(ctx, has_levels(to), a->out, "must be int8, int16 or int32");
    const int32_t zero_point = read_level(ctx, &a->zero_point, from);
    const pt_scale scale = pt_read_scale(ctx, &a->multiplier, &a->shift);
    const pt_i8_range range = {read_level(ctx, &a->output_zero_point, to), -highest(to) - 1,
                               highest(to)};
    pt_output(ctx, a->out, to, a->input->rank, a->input->sizes);
    if (!pt_ready(ctx)) return;
    pt_loop loop;
    for (bool more = pt_loop_rows(&loop, 2, (const pt_tensor *[]){a->out, a->input}); more;
         more = pt_loop_next(&loop)) {
        for (size_t i = 0; i < loop.count; i++) {
            const uint32_t level = (uint32_t)load(loop.at[1], from, i * (size_t)loop.step[1]);
            const int32_t scaled = pt_rescale((int32_t)(level - (uint32_t)zero_point), scale);
            store(loop.at[0], to, i, pt_fit(scaled, &range));
        }
    }
}

/* Ties round away from zero, and NaN gives `low`. */
PT_ALWAYS_INLINE int32_t nearest_within(float x, float low, float high) {
    const float below_half = 0x1.fffffep-2f; /* a whole half would round the float before 0.5 up */
    const float raised = x > low ? x : low, held = raised < high ? raised : high;
    return (int32_t)(held + (held < 0 ? -below_half : below_half));
}

/* The other quantize operators multiply by the inverse of the scale, and round ties to even. */
void pt_op_quantize_by_division(pt_context *ctx, const pt_quantize_by_division_args *a) {
    pt_expect_dtype(ctx, a->input, PT_F32);
    const unsigned dtype = pt_expect_levels(ctx, a->out) ? PT_I16 : PT_I8;
    const int32_t zero_point = read_level(ctx, &a->zero_point, dtype);
    pt_output(ctx, a->out, dtype, a->input->rank, a->input->sizes);
    if (!pt_ready(ctx)) return;
    const float scale = (float)a->scale;
    const float low = (float)(-highest(dtype) - 1 - zero_point),
                high = (float)(highest(dtype) - zero_point);
    pt_loop loop;
    for (bool more = pt_loop_rows(&loop, 2, (const pt_tensor *[]){a->out, a->input}); more;
         more = pt_loop_next(&loop)) {
        const float *x = loop.at[1];
        void *const out = loop.at[0];
        const size_t count = loop.count, step = (size_t)loop.step[1];
        for (size_t i = 0; i < count; i++)
            store(out, dtype, i, nearest_within(x[i * step] / scale, low, high) + zero_point);
    }
}
