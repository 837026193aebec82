/* Operators that pick elements by a mask or by counts. They go through their inputs in logical
 * order. */
#include "../drivers/checks.h"
#include "../drivers/convert.h"
#include "../drivers/copy.h"
#include "../drivers/views.h"
#include "drivers/offsets.h"

/* Broadcast both tensors into the views. */
static bool expand_both(pt_context *ctx, const pt_tensor *self, const pt_tensor *mask,
                        pt_tensor *self_view, pt_tensor *mask_view) {
    int32_t sizes[PT_MAX_RANK];
    pt_expect_dtype(ctx, mask, PT_BOOL);
    const int rank = pt_broadcast_all(ctx, 2, (const pt_tensor *[]){self, mask}, sizes);
    int64_t total = 1;
    for (int d = 0; d < rank; d++)
        total = total <= INT32_MAX || sizes[d] == 0 ? total * sizes[d] : total;
    pt_require(ctx, total <= INT32_MAX, mask, "broadcasts to too many elements");
    if (pt_failed(ctx)) return false;
    *self_view = *self;
    *mask_view = *mask;
    pt_expand(self_view, rank, sizes);
    pt_expand(mask_view, rank, sizes);
    return true;
}

static size_t count_true(const pt_tensor *mask, const pt_tensor *view) {
    return pt_numel(mask) ? pt_count_nonzero(mask) * (pt_numel(view) / pt_numel(mask)) : 0;
}

/* Pair the table's first `total` masked elements with those of the list. */
static void transfer_masked(pt_transfer *transfer, const pt_tensor *table, const pt_tensor *mask,
                            const pt_tensor *list, size_t total) {
    int32_t offsets[PT_BATCH_SIZE];
    size_t cursor = 0, count;
    for (size_t done = 0; (count = pt_find_nonzero(mask, &cursor, pt_batch(total - done), offsets));
         done += count) {
        pt_locate(table, 0, table->rank, count, offsets);
        pt_transfer_flat(transfer, table, count, offsets, list, done);
    }
}

void pt_op_masked_select(pt_context *ctx, const pt_masked_select_args *a) {
    pt_tensor self, mask;
    if (!expand_both(ctx, a->self, a->mask, &self, &mask)) return;
    const int32_t total = (int32_t)count_true(a->mask, &mask);
    pt_output(ctx, a->out, self.dtype, 1, &total);
    if (pt_ready(ctx)) transfer_masked(pt_take, &self, &mask, a->out, (size_t)total);
}

void pt_op_masked_scatter(pt_context *ctx, const pt_masked_scatter_args *a) {
    pt_tensor self, mask;
    if (!expand_both(ctx, a->self, a->mask, &self, &mask)) return;
    pt_expect_dtype(ctx, a->source, self.dtype);
    pt_output_like(ctx, a->out, &self);
    if (!pt_ready(ctx)) return;
    const size_t total = count_true(a->mask, &mask), given = pt_numel(a->source);
    if (!pt_require_value(ctx, given >= total, a->source, "has %f elements, but the mask needs %e",
                          total, given))
        return;
    pt_copy_unless_in_place(ctx, a->out, &self);
    transfer_masked(pt_scatter, a->out, &mask, a->source, total);
}

/* Write each position modulo `size`, and replace it with the quotient. Positions rise, so that
 * seldom changes. */
static void split_coordinate(int64_t *coordinates, ptrdiff_t step, int32_t *positions,
                             int32_t count, int32_t size) {
    int32_t quotient = 0, start = 0;
    for (int32_t i = 0; i < count; i++) {
        if (positions[i] - start >= size) {
            quotient = positions[i] / size;
            start = quotient * size;
        }
        coordinates[i * step] = positions[i] - start;
        positions[i] = quotient;
    }
}

/* Write the coordinates of a nonzero element to each row of `out`, while there are any. Returns how
 * many. */
static int32_t list_nonzero(const pt_tensor *self, const pt_tensor *out) {
    int32_t positions[PT_BATCH_SIZE], done = 0, count;
    size_t cursor = 0;
    while ((count = (int32_t)pt_find_nonzero(
                self, &cursor, pt_batch((size_t)(out->sizes[0] - done)), positions))) {
        int64_t *row = (int64_t *)out->data + (ptrdiff_t)done * out->strides[0];
        for (ptrdiff_t d = self->rank - 1; d >= 0; d--)
            split_coordinate(row + d * out->strides[1], out->strides[0], positions, count,
                             self->sizes[d]);
        done += count;
    }
    return done;
}

void pt_op_nonzero(pt_context *ctx, const pt_nonzero_args *a) {
    if (!pt_expect_kind(ctx, a->self, PT_ALL_DTYPES)) return;
    pt_output(ctx, a->out, PT_I64, 2,
              (int32_t[]){(int32_t)pt_count_nonzero(a->self), a->self->rank});
    if (pt_ready(ctx)) list_nonzero(a->self, a->out);
}

void pt_op_nonzero_static(pt_context *ctx, const pt_nonzero_static_args *a) {
    const int32_t size = pt_size(ctx, &a->size, a->size);
    pt_expect_kind(ctx, a->self, PT_ALL_DTYPES);
    pt_output(ctx, a->out, PT_I64, 2, (int32_t[]){size, a->self->rank});
    if (!pt_ready(ctx)) return;
    const int32_t found = list_nonzero(a->self, a->out);
    if (found == size || a->self->rank == 0) return;
    const pt_tensor rest = pt_narrowed(a->out, 0, found, size - found);
    pt_fill(ctx, &rest, &(pt_scalar){.i = a->fill_value, .kind = PT_INT});
}

/* Write each index i as often as repeats[i] says, `total` in all, in the dtype of `repeats`. */
static void write_repeats(void *out, int32_t total, const pt_tensor *repeats) {
    enum { FEW = 8 };
    const unsigned dtype = repeats->dtype;
    for (int32_t i = 0, at = 0, count = repeats->sizes[0]; i < count; i++) {
        int64_t left = pt_index_at(repeats->data, dtype, i);
        /* To write too many costs less than a branch on their number. Later items
         * overwrite them. */
        if (PT_HAS_LARGE_CODE && dtype == PT_I64 && (uint64_t)left <= FEW && total - at >= FEW) {
            for (int32_t k = 0; k < FEW; k++) ((int64_t *)out)[at + k] = i;
            at += (int32_t)left;
        } else {
            for (; left > 0 && at < total; left--) pt_set_index(out, dtype, at++, i);
        }
    }
}

void pt_op_repeat_interleave_tensor(pt_context *ctx, const pt_repeat_interleave_tensor_args *a) {
    const pt_tensor *repeats = a->repeats;
    const unsigned dtype = repeats->dtype;
    if (!pt_expect_rank(ctx, repeats, 1) || !pt_expect_index_dtype(ctx, repeats) ||
        !pt_expect_indices(ctx, repeats, 0, INT32_MAX))
        return;
    const int32_t count = repeats->sizes[0];
    int64_t sum = 0;
    for (int32_t i = 0; i < count; i++) sum += pt_index_at(repeats->data, dtype, i);
    const int32_t total = pt_size(ctx, repeats, sum);
    pt_require_value(ctx, a->output_size.kind == PT_NONE || a->output_size.i == total || count == 0,
                     &a->output_size, "is %f, but the repeats add up to %e", total,
                     a->output_size.i);
    pt_output(ctx, a->out, dtype, 1, &total);
    if (pt_ready(ctx)) write_repeats(a->out->data, total, repeats);
}
