/* Elementwise operators that compute in int16, and round as TensorFlow Lite Micro does. Any of
 * their tensors may be int8 instead, so a change of width costs no call of its own. */
#include "../drivers/checks.h"
#include "../drivers/loop.h"
#include "drivers/int8_driver.h"
#include "drivers/logistic.h"

enum { CHUNK = PT_HAS_LARGE_STACK ? 1024 : 64 };

typedef void level_row(pt_context *ctx, size_t count, int16_t *out, const int16_t *const *in,
                       const void *data);

static int32_t level_of(pt_context *ctx, const pt_tensor *tensor, const int64_t *value) {
    return (pt_expect_levels(ctx, tensor) ? pt_int16_value : pt_int8_value)(ctx, value);
}

/* Some elements of a row as contiguous int16s, where they lie or else in `chunk`. */
static const int16_t *gather(pt_context *ctx, const void *row, bool is_int16, size_t step,
                             size_t first, size_t count, int16_t *chunk) {
    const int8_t *from = (const int8_t *)row + pt_bytes_of(first * step, is_int16);
    if (step == 1 && is_int16) return pt_int16s(from);
    if (step == 1)
        PT_MICRO_OF(ctx, widen)(count, chunk, from);
    else
        for (size_t i = 0; i < count; i++)
            chunk[i] = (int16_t)(is_int16 ? pt_int16s(from)[i * step] : from[i * step]);
    return chunk;
}

static void map_row(pt_context *ctx, const pt_loop *loop, const pt_tensor *const *tensors,
                    level_row *row, const void *data) {
    bool is_direct = true;
    for (int k = 0; k < loop->operands; k++)
        is_direct = is_direct && tensors[k]->dtype == PT_I16 && loop->step[k] == 1;
    const size_t most = is_direct ? loop->count : CHUNK;
    for (size_t done = 0; done < loop->count; done += most) {
        const size_t count = pt_min(loop->count - done, most);
        int16_t chunks[2][CHUNK];
        const int16_t *in[2] = {0};
        for (int k = 1; k < loop->operands; k++)
            in[k - 1] = gather(ctx, loop->at[k], tensors[k]->dtype == PT_I16, (size_t)loop->step[k],
                               done, count, chunks[k - 1]);
        if (tensors[0]->dtype == PT_I16) {
            row(ctx, count, (int16_t *)loop->at[0] + done, in, data);
        } else {
            row(ctx, count, chunks[0], in, data);
            PT_MICRO_OF(ctx, narrow)(count, (int8_t *)loop->at[0] + done, chunks[0]);
        }
    }
}

/* Shape the output and, if the call is ready, run. The caller has checked the dtypes. `y` may be
 * NULL. */
static void map_levels(pt_context *ctx, pt_tensor *out, const pt_tensor *x, const pt_tensor *y,
                       level_row *row, const void *data) {
    int32_t sizes[PT_MAX_RANK];
    int rank = 0;
    pt_broadcast(ctx, x, &rank, sizes);
    if (y) pt_broadcast(ctx, y, &rank, sizes);
    pt_output(ctx, out, out->dtype == PT_I8 ? PT_I8 : PT_I16, rank, sizes);
    if (!pt_ready(ctx)) return;
    const pt_tensor *const tensors[] = {out, x, y};
    pt_loop loop;
    for (bool more = pt_loop_rows(&loop, y ? 3 : 2, tensors); more; more = pt_loop_next(&loop))
        map_row(ctx, &loop, tensors, row, data);
}

static void add_row(pt_context *ctx, size_t count, int16_t *out, const int16_t *const *in,
                    const void *data) {
    PT_MICRO_OF(ctx, add_i16)(count, (int8_t *)out, (const int8_t *)in[0], (const int8_t *)in[1],
                              data);
}

/* A subtraction comes with a negative multiplier. */
void pt_op_int16_add(pt_context *ctx, const pt_int16_add_args *a) {
    pt_i8_addition sum;
    sum.a.zero_point = level_of(ctx, a->self, &a->self_zero_point);
    sum.a.scale = pt_read_scale(ctx, &a->self_multiplier, &a->self_shift);
    sum.b.zero_point = level_of(ctx, a->other, &a->other_zero_point);
    sum.b.scale = pt_scale_of(0, pt_bounded(ctx, &a->other_shift, &a->other_shift, -31, 31));
    sum.b.scale.multiplier =
        pt_bounded(ctx, &a->other_multiplier, &a->other_multiplier, -INT32_MAX, INT32_MAX);
    sum.scale = pt_read_scale(ctx, &a->output_multiplier, &a->output_shift);
    if (pt_expect_levels(ctx, a->out))
        pt_int16_range(ctx, &sum.range, &a->output_zero_point, &a->activation_min,
                       &a->activation_max);
    else
        pt_int8_range(ctx, &sum.range, &a->output_zero_point, &a->activation_min,
                      &a->activation_max);
    map_levels(ctx, a->out, a->self, a->other, add_row, &sum);
}

static void mul_row(pt_context *ctx, size_t count, int16_t *out, const int16_t *const *in,
                    const void *data) {
    PT_MICRO_OF(ctx, mul_i16)(count, out, in[0], in[1], data);
}

void pt_op_int16_mul(pt_context *ctx, const pt_int16_mul_args *a) {
    pt_i16_factors factors = {.is_quartered = a->quartered};
    factors.zero_points[0] = level_of(ctx, a->self, &a->self_zero_point);
    factors.zero_points[1] = level_of(ctx, a->other, &a->other_zero_point);
    factors.scale = pt_read_scale(ctx, &a->multiplier, &a->shift);
    pt_listed_range(ctx, &factors.range, &a->output, pt_expect_levels(ctx, a->out));
    map_levels(ctx, a->out, a->self, a->other, mul_row, &factors);
}

static void rescale_row(pt_context *ctx, size_t count, int16_t *out, const int16_t *const *in,
                        const void *data) {
    PT_MICRO_OF(ctx, rescale_i16)(count, out, in[0], data);
}

void pt_op_int16_requantize(pt_context *ctx, const pt_int16_requantize_args *a) {
    pt_i16_rescaling rescaling = {.zero_point = level_of(ctx, a->input, &a->zero_point)};
    rescaling.scale = pt_read_scale(ctx, &a->multiplier, &a->shift);
    pt_listed_range(ctx, &rescaling.range, &a->output, pt_expect_levels(ctx, a->out));
    map_levels(ctx, a->out, a->input, NULL, rescale_row, &rescaling);
}

typedef struct table {
    const int16_t *middle;
    unsigned bits; /* of a level, that lie between two entries */
    bool gives_int8;
} table;

static void table_row(pt_context *ctx, size_t count, int16_t *out, const int16_t *const *in,
                      const void *data) {
    static const pt_i16_rescaling high_byte = {.scale = {1 << 30, 1, 8},
                                               .range = {0, INT8_MIN, INT8_MAX}};
    const table *t = data;
    PT_MICRO_OF(ctx, interpolate)(count, out, in[0], t->middle, t->bits);
    if (t->gives_int8) PT_MICRO_OF(ctx, rescale_i16)(count, out, out, &high_byte);
}

/* The entries are evenly spaced from the input's lowest level to one past its highest. For an int8
 * result, they are in 256ths of its levels. */
void pt_op_int16_table(pt_context *ctx, const pt_int16_table_args *a) {
    const int32_t levels = pt_expect_levels(ctx, a->input) ? 1 << 16 : 1 << 8;
    table t = {.gives_int8 = !pt_expect_levels(ctx, a->out)};
    const int32_t spans =
        a->table->dtype == PT_I16 && a->table->rank == 1 ? a->table->sizes[0] - 1 : 0;
    while (t.bits < 8 && levels >> t.bits > spans) t.bits++;
    pt_require(ctx, levels >> t.bits == spans && spans >= 256, a->table,
               "must be 2^k + 1 int16s, from 257 to one more than the input has levels");
    if (pt_ready(ctx)) t.middle = (const int16_t *)a->table->data + spans / 2;
    map_levels(ctx, a->out, a->input, NULL, table_row, &t);
}

static void logistic_row(pt_context *ctx, size_t count, int16_t *out, const int16_t *const *in,
                         const void *data) {
    const pt_logistic f = *(const pt_logistic *)data;
    (void)ctx;
    for (size_t i = 0; i < count; i++) out[i] = pt_logistic_of(&f, in[0][i]);
}

void pt_op_int16_logistic(pt_context *ctx, const pt_int16_logistic_args *a) {
    pt_logistic f = {.table = a->table->data, .is_tanh = a->is_tanh};
    pt_expect_dtype(ctx, a->input, PT_I16);
    pt_expect_tensor(ctx, a->table, PT_I16, 1, (const int32_t[]){PT_LOGISTIC_ENTRIES});
    f.multiplier = pt_bounded(ctx, &a->multiplier, &a->multiplier, 0, INT16_MAX);
    f.shift = (unsigned)pt_bounded(ctx, &a->shift, &a->shift, 0, 31);
    pt_require(ctx, a->out->dtype != PT_I8, a->out, "must be int16");
    map_levels(ctx, a->out, a->input, NULL, logistic_row, &f);
}
