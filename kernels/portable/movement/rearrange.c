/* Operators that reorder or repeat a tensor's elements, as a few block copies. */
#include "../../micro/counts.h"
#include "../drivers/checks.h"
#include "../drivers/copy.h"
#include "../drivers/outputs.h"
#include "../drivers/views.h"

void pt_op_flip(pt_context *ctx, const pt_flip_args *a) {
    pt_tensor view = *a->self;
    const uint32_t dims = pt_dim_set(ctx, &a->dims, view.rank);
    for (int d = 0; d < view.rank; d++)
        if (dims >> d & 1) pt_slice(&view, d, view.sizes[d] - 1, view.sizes[d], -1);
    pt_output_copy(ctx, a->out, &view);
}

/* (total + shift) modulo size. */
static int32_t add_shift(int32_t total, int64_t shift, int32_t size) {
    return (int32_t)((shift % size + size + total) % size);
}

/* Each shifted dimension is cut into an end that wraps around, and the rest. A block is the set of
 * dimensions in which it takes the end. */
static void roll_blocks(pt_context *ctx, const pt_tensor *out, const pt_tensor *self,
                        const int32_t *shifts) {
    uint32_t rolled = 0, block = 0;
    for (int d = 0; d < self->rank; d++) rolled |= (uint32_t)(shifts[d] != 0) << d;
    do {
        pt_tensor to = *out, from = *self;
        for (int d = 0; d < self->rank; d++) {
            const bool wraps = block >> d & 1;
            const int32_t rest = self->sizes[d] - shifts[d], count = wraps ? shifts[d] : rest;
            pt_slice(&to, d, wraps ? 0 : shifts[d], count, 1);
            pt_slice(&from, d, wraps ? rest : 0, count, 1);
        }
        pt_copy(ctx, &to, &from);
        block = (block - rolled) & rolled; /* the next subset of `rolled` */
    } while (block);
}

void pt_op_roll(pt_context *ctx, const pt_roll_args *a) {
    const pt_tensor *self = a->self;
    pt_require(ctx, a->shifts.count == (a->dims.count ? a->dims.count : 1), &a->shifts,
               "must have one item for each of dims");
    if (!pt_output_like(ctx, a->out, self) || pt_numel(self) == 0) return;
    pt_require(ctx, self->rank > 0 || a->dims.count == 0, &a->dims,
               "is out of range for a 0-D tensor");
    int32_t shifts[PT_MAX_RANK] = {0};
    for (size_t i = 0; i < a->dims.count; i++) {
        const int dim = pt_dim(ctx, &a->dims.items[i], self->rank);
        shifts[dim] = add_shift(shifts[dim], a->shifts.items[i], self->sizes[dim]);
    }
    if (!pt_ready(ctx)) return;
    if (a->dims.count == 0) {
        pt_copy_flat(a->out, self,
                     (size_t)add_shift(0, a->shifts.items[0], (int32_t)pt_numel(self)));
    } else {
        roll_blocks(ctx, a->out, self, shifts);
    }
}

void pt_op_repeat(pt_context *ctx, const pt_repeat_args *a) {
    int32_t sizes[PT_MAX_RANK];
    const int rank = pt_sizes(ctx, &a->repeats, sizes), added = rank - a->self->rank;
    if (!pt_require(ctx, added >= 0, &a->repeats, "has fewer items than self has dimensions"))
        return;
    for (int d = added; d < rank; d++)
        sizes[d] = pt_size(ctx, &a->repeats, (int64_t)sizes[d] * a->self->sizes[d - added]);
    pt_output(ctx, a->out, a->self->dtype, rank, sizes);
    if (!pt_ready(ctx) || pt_numel(a->out) == 0) return;

    /* Broadcasting repeats the dimensions of size 1. The corner that this fills then doubles along
     * each other one. */
    pt_tensor done = *a->out;
    for (int d = added; d < rank; d++)
        if (a->self->sizes[d - added] > 1) done.sizes[d] = a->self->sizes[d - added];
    pt_copy(ctx, &done, a->self);
    for (int i = rank - 1; i >= 0; i--) {
        const int d = a->out->order[i];
        for (int32_t size = done.sizes[d]; size < sizes[d]; size = done.sizes[d]) {
            done.sizes[d] = pt_min_i32(sizes[d] - size, size);
            const pt_tensor next = pt_narrowed(&done, d, size, done.sizes[d]);
            pt_copy(ctx, &next, &done);
            done.sizes[d] += size;
        }
    }
}

/* In `count` rows from `first`, keep this many columns and clear the others. */
static void keep_columns(pt_context *ctx, const pt_tril_args *a, int32_t first, int32_t count,
                         int32_t kept) {
    const int down = a->self->rank - 2, across = down + 1;
    pt_tensor to = pt_narrowed(a->out, down, first, count);
    pt_tensor from = pt_narrowed(a->self, down, first, count);
    to.sizes[across] = from.sizes[across] = kept;
    pt_copy(ctx, &to, &from);
    pt_slice(&to, across, kept, a->self->sizes[across] - kept, 1);
    pt_zero(ctx, &to);
}

void pt_op_tril(pt_context *ctx, const pt_tril_args *a) {
    const pt_tensor *self = a->self;
    pt_require(ctx, self->rank >= 2, self, "must have at least 2 dimensions");
    pt_output_like(ctx, a->out, self);
    if (!pt_ready(ctx) || pt_numel(self) == 0) return;
    const int32_t rows = self->sizes[self->rank - 2], columns = self->sizes[self->rank - 1];
    int32_t row = a->diagonal >= 0 ? 0 : a->diagonal < -rows ? rows : (int32_t)-a->diagonal;
    keep_columns(ctx, a, 0, row, 0);
    for (; row < rows && a->diagonal < columns - 1 - row; row++)
        keep_columns(ctx, a, row, 1, (int32_t)(row + a->diagonal + 1));
    keep_columns(ctx, a, row, rows - row, columns);
}

/* Pixel (y * factor + i, x * factor + j) of channel c in the wide tensor is pixel (y, x) of channel
 * (c * factor + i) * factor + j in the deep one. */
static void move_pixels(pt_context *ctx, pt_tensor *out, const pt_tensor *self,
                        const int64_t *argument, bool widen) {
    enum { MOST_FACTOR = 46340 }; /* whose square fits an int32_t */
    pt_require(ctx, self->rank >= 3, self, "must have at least 3 dimensions");
    pt_require_value(ctx, *argument > 0 && *argument <= MOST_FACTOR, argument,
                     "must lie in [1, %e]", MOST_FACTOR, 0);
    if (pt_failed(ctx)) return;
    const int channel = self->rank - 3;
    const int32_t factor = (int32_t)*argument, area = factor * factor;
    pt_tensor deep = *self;
    for (int d = channel; d < self->rank; d++) {
        const int32_t size = self->sizes[d], scale = d == channel ? area : factor;
        const bool grows = widen != (d == channel);
        pt_require_value(ctx, grows || size % scale == 0, self,
                         "has a size of %f, which %e must divide", scale, size);
        deep.sizes[d] = grows ? pt_size(ctx, argument, (int64_t)size * scale) : size / scale;
    }
    pt_output_like(ctx, out, &deep);
    if (!pt_ready(ctx) || pt_numel(self) == 0) return;
    for (int32_t k = 0; k < area; k++) {
        pt_tensor wide = widen ? *out : *self;
        deep = widen ? *self : *out;
        pt_slice(&deep, channel, k, wide.sizes[channel], area);
        pt_slice(&wide, channel + 1, k / factor, deep.sizes[channel + 1], factor);
        pt_slice(&wide, channel + 2, k % factor, deep.sizes[channel + 2], factor);
        pt_copy(ctx, widen ? &wide : &deep, widen ? &deep : &wide);
    }
}

void pt_op_pixel_shuffle(pt_context *ctx, const pt_pixel_shuffle_args *a) {
    move_pixels(ctx, a->out, a->self, &a->upscale_factor, true);
}

void pt_op_pixel_unshuffle(pt_context *ctx, const pt_pixel_unshuffle_args *a) {
    move_pixels(ctx, a->out, a->self, &a->downscale_factor, false);
}
