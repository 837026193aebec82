/* Operators whose places come from a mask or from counts. They go through their inputs in logical order. */
#include "../drivers/checks.h"
#include "../drivers/convert.h"
#include "../drivers/copy.h"
#include "../drivers/places.h"
#include "../drivers/transfer.h"
#include "../drivers/views.h"

/* Broadcast both tensors into the views. */
static bool expand_both(pt_context *ctx, const pt_tensor *self, const pt_tensor *mask, pt_tensor *self_view,
                        pt_tensor *mask_view) {
    int rank = 0;
    int32_t sizes[PT_MAX_RANK];
    pt_expect_dtype(ctx, mask, PT_BOOL);
    pt_broadcast(ctx, self, &rank, sizes);
    pt_broadcast(ctx, mask, &rank, sizes);
    int64_t total = 1;
    for (int d = 0; d < rank; d++) total = total <= INT32_MAX || sizes[d] == 0 ? total * sizes[d] : total;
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
static void transfer_masked(pt_transfer *transfer, const pt_tensor *table, const pt_tensor *mask, const pt_tensor *list,
                            size_t total) {
    int32_t places[PT_BATCH_SIZE];
    size_t cursor = 0, count;
    for (size_t done = 0; (count = pt_find_nonzero(mask, &cursor, pt_batch(total - done), places)); done += count) {
        pt_locate(table, 0, table->rank, count, places);
        pt_transfer_flat(transfer, table, count, places, list, done);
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
    if (!pt_require_value(ctx, given >= total, a->source, "has %f elements, but the mask needs %e", total, given))
        return;
    if (a->out->data != self.data) pt_copy(ctx, a->out, &self);
    transfer_masked(pt_place, a->out, &mask, a->source, total);
}

/* Write the coordinates of a nonzero element to each row of `out`, while there are any. Returns how many. */
static int32_t list_nonzero(const pt_tensor *self, const pt_tensor *out) {
    int32_t positions[PT_BATCH_SIZE], done = 0, count;
    size_t cursor = 0;
    while ((count = (int32_t)pt_find_nonzero(self, &cursor, pt_batch((size_t)(out->sizes[0] - done)), positions))) {
        const ptrdiff_t step = out->strides[0];
        for (int d = self->rank - 1; d >= 0; d--) {
            int64_t *column = (int64_t *)out->data + done * step + (ptrdiff_t)d * out->strides[1];
            /* Positions rise, so the quotient seldom changes. */
            const int32_t size = self->sizes[d];
            int32_t quotient = 0, start = 0;
            for (int32_t i = 0; i < count; i++) {
                if (positions[i] - start >= size) {
                    quotient = positions[i] / size;
                    start = quotient * size;
                }
                column[i * step] = positions[i] - start;
                positions[i] = quotient;
            }
        }
        done += count;
    }
    return done;
}

void pt_op_nonzero(pt_context *ctx, const pt_nonzero_args *a) {
    if (!pt_expect_kind(ctx, a->self, PT_ALL_DTYPES)) return;
    pt_output(ctx, a->out, PT_I64, 2, (int32_t[]){(int32_t)pt_count_nonzero(a->self), a->self->rank});
    if (pt_ready(ctx)) list_nonzero(a->self, a->out);
}

void pt_op_nonzero_static(pt_context *ctx, const pt_nonzero_static_args *a) {
    const int32_t size = pt_size(ctx, &a->size, a->size);
    pt_expect_kind(ctx, a->self, PT_ALL_DTYPES);
    pt_output(ctx, a->out, PT_I64, 2, (int32_t[]){size, a->self->rank});
    if (!pt_ready(ctx)) return;
    const int32_t found = list_nonzero(a->self, a->out);
    if (found == size || a->self->rank == 0) return;
    pt_tensor rest = *a->out;
    pt_slice(&rest, 0, found, size - found, 1);
    pt_fill(ctx, &rest, &(pt_scalar){.i = a->fill_value, .kind = PT_INT});
}

void pt_op_repeat_interleave_tensor(pt_context *ctx, const pt_repeat_interleave_tensor_args *a) {
    enum { FEW = 8 };
    const pt_tensor *repeats = a->repeats;
    const unsigned dtype = repeats->dtype;
    if (!pt_expect_rank(ctx, repeats, 1) || !pt_expect_index_dtype(ctx, repeats)) return;
    if (!pt_expect_indices(ctx, repeats, 0, INT32_MAX)) return;
    const int32_t count = repeats->sizes[0];
    int64_t sum = 0;
    for (int32_t i = 0; i < count; i++) sum += pt_index_at(repeats->data, dtype, i);
    const int32_t total = pt_size(ctx, repeats, sum);
    pt_require_value(ctx, a->output_size.kind == PT_NONE || a->output_size.i == total || count == 0, &a->output_size,
                     "is %f, but the repeats add up to %e", total, a->output_size.i);
    pt_output(ctx, a->out, dtype, 1, &total);
    if (!pt_ready(ctx)) return;
    for (int32_t i = 0, at = 0; i < count; i++) {
        int64_t left = pt_index_at(repeats->data, dtype, i);
        /* To write too many costs less than a branch on their number. Later items overwrite them. */
        if (PT_HAS_LARGE_CODE && dtype == PT_I64 && (uint64_t)left <= FEW && total - at >= FEW) {
            for (int32_t k = 0; k < FEW; k++) ((int64_t *)a->out->data)[at + k] = i;
            at += (int32_t)left;
            continue;
        }
        for (; left > 0 && at < total; left--, at++) {
            if (dtype == PT_I64)
                ((int64_t *)a->out->data)[at] = i;
            else
                ((int32_t *)a->out->data)[at] = i;
        }
    }
}
