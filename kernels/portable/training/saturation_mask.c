/* One bit for each element, in place of the whole input of a ReLU or a clamp. It is set where no
 * gradient passes.
 *
 * A mask of n bytes holds eight planes: element i, counted row-major, is bit i / n of byte i % n.
 * So neighbouring elements have the same bit of neighbouring bytes, and plain loops over them
 * become vector code.
 */
#include "../../micro/counts.h"
#include "../drivers/checks.h"
#include "../drivers/loop.h"

#include <string.h>

/* Where the next element's bit is. */
typedef struct cursor {
    uint8_t *bytes;
    size_t size, at;
    unsigned bit;
} cursor;

static int32_t mask_size(const pt_tensor *tensor) {
    return (int32_t)pt_divide_up(pt_numel(tensor), 8);
}

/* How many of the next `count` elements lie in this plane. */
static size_t in_plane(const cursor *c, size_t count) { return pt_min(c->size - c->at, count); }

static void advance(cursor *c, size_t count) {
    c->at += count;
    if (c->at == c->size) {
        c->at = 0;
        c->bit *= 2;
    }
}

static inline void mark(size_t count, uint8_t *restrict bytes, uint8_t bit, const float *restrict x,
                        ptrdiff_t step, float low, float high) {
    for (ptrdiff_t i = 0; (size_t)i < count; i++)
        bytes[i] |= ((x[i * step] <= low) | (x[i * step] >= high)) ? bit : 0;
}

/* A bound that is NaN is never reached. */
void pt_op_saturation_mask(pt_context *ctx, const pt_saturation_mask_args *a) {
    const int32_t size = mask_size(a->self);
    pt_expect_dtype(ctx, a->self, PT_F32);
    pt_output(ctx, a->out, PT_U8, 1, &size);
    if (!pt_ready(ctx) || size == 0) return;

    const float low = (float)a->low, high = (float)a->high;
    cursor c = {memset(a->out->data, 0, (size_t)size), (size_t)size, 0, 1};
    pt_loop loop;
    for (bool more = pt_loop_in_order(&loop, 1, &a->self); more; more = pt_loop_next(&loop))
        for (size_t done = 0, count; done < loop.count; done += count, advance(&c, count)) {
            const float *x = (const float *)loop.at[0] + (ptrdiff_t)done * loop.step[0];
            count = in_plane(&c, loop.count - done);
            if (PT_HAS_LARGE_CODE && loop.step[0] == 1)
                mark(count, c.bytes + c.at, (uint8_t)c.bit, x, 1, low, high);
            else
                mark(count, c.bytes + c.at, (uint8_t)c.bit, x, loop.step[0], low, high);
        }
}

PT_ALWAYS_INLINE int32_t level_at(const void *levels, ptrdiff_t at, bool is_int16) {
    return is_int16 ? ((const int16_t *)levels)[at] : ((const int8_t *)levels)[at];
}

/* The same for the result of an integer layer, whose clamp is its activation. */
void pt_op_int8_saturation_mask(pt_context *ctx, const pt_int8_saturation_mask_args *a) {
    const int32_t size = mask_size(a->self);
    const bool is_int16 = a->self->dtype == PT_I16;
    pt_require(ctx, is_int16 || a->self->dtype == PT_I8, a->self, "must be int8 or int16");
    const int32_t low = pt_bounded(ctx, &a->low, &a->low, INT32_MIN, INT32_MAX);
    const int32_t high = pt_bounded(ctx, &a->high, &a->high, INT32_MIN, INT32_MAX);
    pt_output(ctx, a->out, PT_U8, 1, &size);
    if (!pt_ready(ctx) || size == 0) return;

    cursor c = {memset(a->out->data, 0, (size_t)size), (size_t)size, 0, 1};
    pt_loop loop;
    for (bool more = pt_loop_in_order(&loop, 1, &a->self); more; more = pt_loop_next(&loop))
        for (size_t done = 0, count; done < loop.count; done += count, advance(&c, count)) {
            const void *levels = loop.at[0];
            const ptrdiff_t step = loop.step[0];
            count = in_plane(&c, loop.count - done);
            for (size_t i = 0; i < count; i++) {
                const int32_t level = level_at(levels, (ptrdiff_t)(done + i) * step, is_int16);
                if (level <= low || level >= high) c.bytes[c.at + i] |= (uint8_t)c.bit;
            }
        }
}

static inline void pass(size_t count, const uint8_t *restrict bytes, uint8_t bit, float *to,
                        ptrdiff_t to_step, const float *from, ptrdiff_t from_step) {
    for (ptrdiff_t i = 0; (size_t)i < count; i++) {
        const float gradient = from[i * from_step];
        to[i * to_step] = bytes[i] & bit ? 0 : gradient;
    }
}

static void pass_bf16(size_t count, const cursor *c, const pt_loop *loop, size_t done) {
    uint16_t *to = (uint16_t *)loop->at[0] + (ptrdiff_t)done * loop->step[0];
    const uint16_t *from = (const uint16_t *)loop->at[1] + (ptrdiff_t)done * loop->step[1];
    for (ptrdiff_t i = 0; (size_t)i < count; i++)
        to[i * loop->step[0]] = c->bytes[c->at + (size_t)i] & c->bit ? 0 : from[i * loop->step[1]];
}

void pt_op_masked_gradient(pt_context *ctx, const pt_masked_gradient_args *a) {
    const int32_t size = mask_size(a->grad_output);
    const bool is_bf16 = PT_WITH_HALF && a->grad_output->dtype == PT_BF16;
    if (!is_bf16) pt_expect_dtype(ctx, a->grad_output, PT_F32);
    pt_expect_tensor(ctx, a->mask, PT_U8, 1, &size);
    pt_output_like(ctx, a->out, a->grad_output);
    if (!pt_ready(ctx) || size == 0) return;

    const pt_tensor *const operands[] = {a->out, a->grad_output};
    cursor c = {a->mask->data, (size_t)size, 0, 1};
    pt_loop loop;
    for (bool more = pt_loop_in_order(&loop, 2, operands); more; more = pt_loop_next(&loop))
        for (size_t done = 0, count; done < loop.count; done += count, advance(&c, count)) {
            count = in_plane(&c, loop.count - done);
            if (is_bf16) {
                pass_bf16(count, &c, &loop, done);
                continue;
            }
            float *to = (float *)loop.at[0] + (ptrdiff_t)done * loop.step[0];
            const float *from = (const float *)loop.at[1] + (ptrdiff_t)done * loop.step[1];
            if (PT_HAS_LARGE_CODE && loop.step[0] == 1 && loop.step[1] == 1)
                pass(count, c.bytes + c.at, (uint8_t)c.bit, to, 1, from, 1);
            else
                pass(count, c.bytes + c.at, (uint8_t)c.bit, to, loop.step[0], from, loop.step[1]);
        }
}
