/* Layer and RMS normalization of int8 rows, in integers alone. docs/design/int8-kernels.md has the
 * arithmetic. */
#include "../drivers/checks.h"
#include "../drivers/loop.h"
#include "drivers/int8_driver.h"

enum {
    LONGEST_ROW = 1 << 15, /* whose squares sum to less than 2^31 */
    VARIANCE_BITS = 8,     /* the fraction bits of the variance and of `epsilon` */
    NORMAL_BITS = 22,      /* those of a normalized element */
    RESULT_BITS = 8,       /* those of the bias, and of a result before it is rounded */
    LEAST_EXPONENT = -15   /* of the root of 1, if a root has 16 bits */
};

typedef struct norm {
    const int32_t *weight, *bias;
    uint64_t epsilon;
    int32_t zero_point;
    bool centered;
    pt_i8_range range;
} norm;

/* A normalized element is level * slope - intercept. Either may wrap, since the difference is
 * small. */
typedef struct line {
    uint32_t slope, intercept;
} line;

/* Rounded down. */
static uint32_t square_root(uint32_t x) {
    uint32_t root = 0;
    for (uint32_t bit = 1u << 15; bit; bit >>= 1)
        if ((root | bit) * (root | bit) <= x) root |= bit;
    return root;
}

/* With n elements, that is (n * level - sum) / sqrt(n * squares - sum^2 + epsilon). */
static line normalizing(const norm *n, const int8_t *x, size_t count, size_t step) {
    int32_t sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        const int32_t level = x[i * step] - n->zero_point;
        sum += level;
        squares += level * level;
    }
    if (!n->centered) sum = 0;
    const int64_t spread = (int64_t)count * squares - (int64_t)sum * sum;
    uint64_t variance = ((uint64_t)spread << VARIANCE_BITS) + n->epsilon;
    int exponent = 0; /* of the root, once the variance has 31 or 32 bits */
    for (; variance >> 32; exponent++) variance >>= 2;
    for (; !(variance >> 30); exponent--) variance <<= 2;

    const int raised = NORMAL_BITS + VARIANCE_BITS / 2 - 32 - LEAST_EXPONENT,
              lowered = exponent - LEAST_EXPONENT;
    const int64_t inverse = (int64_t)(UINT32_MAX / square_root((uint32_t)variance)) << raised;
    const uint32_t slope = (uint32_t)((int64_t)count * inverse >> lowered);
    return (line){slope, (uint32_t)(sum * inverse >> lowered) + (uint32_t)n->zero_point * slope};
}

PT_ALWAYS_INLINE void normalize(const norm *n, int8_t *out, size_t out_step, const int8_t *x,
                                size_t step, size_t count) {
    const line normal = normalizing(n, x, count, step);
    const int32_t *const weight = n->weight, *const bias = n->bias, low = n->range.low,
                         high = n->range.high;
    const uint32_t offset =
        ((uint32_t)n->range.zero_point << RESULT_BITS) + (1u << (RESULT_BITS - 1));
    for (size_t i = 0; i < count; i++) {
        const int32_t z = (int32_t)((uint32_t)x[i * step] * normal.slope - normal.intercept);
        const uint32_t scaled = (uint32_t)((int64_t)z * weight[i] >> 32);
        const int32_t level = (int32_t)(scaled + (uint32_t)bias[i] + offset) >> RESULT_BITS;
        out[i * out_step] = (int8_t)(level < low ? low : level > high ? high : level);
    }
}

void pt_op_int8_norm(pt_context *ctx, const pt_int8_norm_args *a) {
    const pt_tensor *input = a->input;
    pt_expect_dtype(ctx, input, PT_I8);
    if (!pt_require(ctx, input->rank >= 1, input, "must have at least 1 dimension")) return;
    const int32_t *length = &input->sizes[input->rank - 1];
    pt_require(ctx, *length <= LONGEST_ROW, input, "has rows of more than 32768");
    pt_expect_tensor(ctx, a->weight, PT_I32, 1, length);
    pt_expect_tensor(ctx, a->bias, PT_I32, 1, length);
    pt_require(ctx, a->epsilon >= 1 && a->epsilon < INT64_C(1) << 60, &a->epsilon,
               "must be from 1 to 2^60 - 1");
    norm n = {.weight = a->weight->data,
              .bias = a->bias->data,
              .epsilon = (uint64_t)a->epsilon,
              .zero_point = pt_int8_value(ctx, &a->zero_point),
              .centered = a->centered};
    pt_int8_listed_range(ctx, &n.range, &a->output);
    pt_output_like(ctx, a->out, input);
    if (!pt_ready(ctx)) return;

    pt_loop loop;
    for (bool more = pt_loop_lanes(&loop, input->rank - 1, 2, (const pt_tensor *[]){a->out, input});
         more; more = pt_loop_next(&loop)) {
        if (loop.step[0] == 1 && loop.step[1] == 1) /* compiled apart, it needs fewer registers */
            normalize(&n, loop.at[0], 1, loop.at[1], 1, loop.count);
        else
            normalize(&n, loop.at[0], (size_t)loop.step[0], loop.at[1], (size_t)loop.step[1],
                      loop.count);
    }
}
