/* Tensors that count: ranges, frequencies, and the indices of a triangle. */
#include "../drivers/checks.h"
#include "../drivers/convert.h"
#include "../drivers/indices.h"
#include "drivers/generate.h"

#include <math.h>

typedef struct integer_range {
    uint64_t next, step;
} integer_range;

typedef struct real_range {
    double start, step;
    int32_t index;
} real_range;

static void integers(size_t count, void *values, void *state) {
    integer_range range = *(integer_range *)state;
    for (size_t i = 0; i < count; i++, range.next += range.step)
        ((int64_t *)values)[i] = (int64_t)range.next;
    *(integer_range *)state = range;
}

/* PyTorch counts in double even for float32, so that no value drifts and a range through 0 meets
 * it. */
#define REAL_SEQUENCE(name, Type, Wide)                                                            \
    static void name(size_t count, void *values, void *state) {                                    \
        const real_range range = *(real_range *)state;                                             \
        for (int32_t i = 0; i < (int32_t)count; i++)                                               \
            ((Type *)values)[i] =                                                                  \
                (Type)((Wide)range.start + (Wide)range.step * (Wide)(range.index + i));            \
        ((real_range *)state)->index += (int32_t)count;                                            \
    }

REAL_SEQUENCE(floats, float, double)
REAL_SEQUENCE(doubles, double, double)
REAL_SEQUENCE(exact_floats, float, float)

/* Whether float holds the start and every multiple of the step, so that counting in it rounds only
 * once. */
static bool counts_in_float(const real_range *range, int32_t size) {
    int exponent;
    return fabs(frexp(range->step, &exponent)) == PT_DOUBLE(0.5) && exponent > -64 &&
           exponent < 64 && size <= 1 << 24 && fabs(range->start) < PT_DOUBLE(0x1p64) &&
           (double)(float)range->start == range->start;
}

static void expect_bound(pt_context *ctx, const pt_scalar *bound, bool integer) {
    const bool valid = bound->kind != PT_FLOAT ||
                       (integer ? bound->f >= -PT_DOUBLE(0x1p63) && bound->f < PT_DOUBLE(0x1p63)
                                : isfinite(bound->f));
    pt_require(ctx, valid, bound, "is out of range");
}

static int64_t truncated(const pt_scalar *number) {
    return number->kind == PT_FLOAT ? (int64_t)number->f : number->i;
}

/* The next two give -1 where the step leads away from the end. */
static int64_t integer_count(int64_t start, int64_t end, int64_t step) {
    if (start == end) return 0;
    if ((end > start) != (step > 0)) return -1;
    const uint64_t span =
        step > 0 ? (uint64_t)end - (uint64_t)start : (uint64_t)start - (uint64_t)end;
    const uint64_t steps = (span - 1) / (step > 0 ? (uint64_t)step : 0 - (uint64_t)step);
    return steps < INT32_MAX ? (int64_t)steps + 1 : INT64_MAX;
}

static int64_t real_count(double start, double end, double step) {
    if (step > 0 ? end < start : end > start) return -1;
    const double count = ceil((end - start) / step);
    return count <= INT32_MAX ? (int64_t)count : INT64_MAX;
}

/* Count in the cheapest type that is exact. A loop on doubles becomes vector code, unlike one on
 * int64. */
static void fill_range(const pt_tensor *out, int32_t size, const pt_scalar *start,
                       const pt_scalar *step, bool whole) {
    real_range real = {pt_to_double(start), pt_to_double(step), 0};
    const bool exact_in_double =
        PT_HAS_LARGE_CODE && fabs(real.start) + fabs(real.step) * size < PT_DOUBLE(0x1p53);
    if (pt_is(out->dtype, PT_INTEGERS) || (whole && !exact_in_double)) {
        integer_range range = {(uint64_t)truncated(start), (uint64_t)truncated(step)};
        pt_generate(out, integers, PT_I64, &range);
    } else if (PT_HAS_LARGE_CODE && out->dtype == PT_F32 && counts_in_float(&real, size)) {
        pt_generate(out, exact_floats, PT_F32, &real);
    } else {
        pt_generate(out, out->dtype == PT_F64 ? doubles : floats, pt_compute_type(out->dtype),
                    &real);
    }
}

/* Integer dtypes truncate the start and the step. Only int64 does so before it counts
 * the elements. */
static void arange(pt_context *ctx, pt_tensor *out, const pt_scalar *start, const pt_scalar *end,
                   const pt_scalar *step) {
    const bool whole = start->kind != PT_FLOAT && end->kind != PT_FLOAT && step->kind != PT_FLOAT;
    const unsigned dtype = pt_out_dtype(out, whole ? PT_I64 : PT_F32);
    const bool integer = pt_is(dtype, PT_INTEGERS);
    pt_require(ctx, integer || pt_is(dtype, PT_FLOATS & PT_BUILT_DTYPES), out,
               "must hold integers or real numbers");
    expect_bound(ctx, start, integer);
    expect_bound(ctx, end, integer);
    expect_bound(ctx, step, integer);
    if (pt_failed(ctx)) return;
    const bool moves = dtype == PT_I64 ? truncated(step) != 0 : pt_to_double(step) != 0;
    if (!pt_require(ctx, moves, step, "must not be zero")) return;

    int64_t count =
        whole ? 0 : real_count(pt_to_double(start), pt_to_double(end), pt_to_double(step));
    if (whole || (dtype == PT_I64 && count >= 0))
        count = integer_count(truncated(start), truncated(end), truncated(step));
    pt_require(ctx, count >= 0, end, "lies on the wrong side of start for this step");
    const int32_t size = pt_size(ctx, end, count);
    pt_output(ctx, out, dtype, 1, &size);
    if (pt_ready(ctx)) fill_range(out, size, start, step, whole);
}

void pt_op_arange(pt_context *ctx, const pt_arange_args *a) {
    static const pt_scalar zero = {.i = 0, .kind = PT_INT}, one = {.i = 1, .kind = PT_INT};
    arange(ctx, a->out, &zero, &a->end, &one);
}

void pt_op_arange_start(pt_context *ctx, const pt_arange_start_args *a) {
    arange(ctx, a->out, &a->start, &a->end, &a->step);
}

/* The bins of a transform of `n` points that are `d` apart. Those of a two-sided one turn negative
 * halfway. */
static void frequencies(pt_context *ctx, pt_tensor *out, const int64_t *n, double d,
                        bool is_one_sided) {
    const unsigned dtype = pt_out_dtype(out, PT_F32);
    pt_require(ctx, pt_is(dtype, PT_FLOATS & PT_BUILT_DTYPES), out, "must hold real numbers");
    const int32_t points = pt_size(ctx, n, *n);
    const int32_t size = is_one_sided ? points / 2 + 1 : points;
    pt_output(ctx, out, dtype, 1, &size);
    if (!pt_ready(ctx)) return;

    const int32_t negative = is_one_sided ? 0 : points / 2;
    const double step = 1 / (points * d);
    for (int32_t bin = 0; bin < size; bin++)
        pt_store_f64(out, bin, (bin < size - negative ? bin : bin - points) * step);
}

void pt_op_fft_fftfreq(pt_context *ctx, const pt_fft_fftfreq_args *a) {
    frequencies(ctx, a->out, &a->n, a->d, false);
}

void pt_op_fft_rfftfreq(pt_context *ctx, const pt_fft_rfftfreq_args *a) {
    frequencies(ctx, a->out, &a->n, a->d, true);
}

static int64_t clamp(int64_t value, int64_t low, int64_t high) {
    return value < low ? low : value > high ? high : value;
}

/* The sum of min(k, columns) for k from 1 to `last`. */
static int64_t staircase(int64_t last, int64_t columns) {
    const int64_t rising = clamp(last, 0, columns);
    return last > 0 ? rising * (rising + 1) / 2 + (last - rising) * columns : 0;
}

static void triangle(pt_context *ctx, pt_tensor *out, const int64_t *row, const int64_t *col,
                     int64_t offset, bool lower) {
    const unsigned dtype = pt_out_dtype(out, PT_I64);
    pt_require(ctx, dtype == PT_I32 || dtype == PT_I64, out, "must be int32 or int64");
    const int64_t rows = pt_size(ctx, row, *row), columns = pt_size(ctx, col, *col);
    /* In row r, the columns before r + edge are in the lower triangle and the others in
     * the upper. */
    const int64_t edge = clamp(offset, -rows, columns) + lower;
    const int64_t below = staircase(rows + edge - 1, columns) - staircase(edge - 1, columns);
    const int32_t sizes[] = {2, pt_size(ctx, row, lower ? below : rows * columns - below)};
    pt_output(ctx, out, dtype, 2, sizes);
    if (!pt_ready(ctx)) return;
    const ptrdiff_t down = out->strides[0], across = out->strides[1], end = sizes[1] * across;
    ptrdiff_t at = 0;
    for (int32_t r = lower ? (int32_t)clamp(1 - edge, 0, rows) : 0; at < end; r++) {
        const int32_t split = (int32_t)clamp(r + edge, 0, columns),
                      stop = lower ? split : (int32_t)columns;
        for (int32_t c = lower ? 0 : split; c < stop; c++, at += across) {
            pt_set_index(out->data, dtype, at, r);
            pt_set_index(out->data, dtype, at + down, c);
        }
    }
}

void pt_op_tril_indices(pt_context *ctx, const pt_tril_indices_args *a) {
    triangle(ctx, a->out, &a->row, &a->col, a->offset, true);
}

void pt_op_triu_indices(pt_context *ctx, const pt_triu_indices_args *a) {
    triangle(ctx, a->out, &a->row, &a->col, a->offset, false);
}
