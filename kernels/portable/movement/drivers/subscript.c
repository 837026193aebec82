#include "subscript.h"

#include "../../drivers/checks.h"
#include "../../drivers/loop.h"
#include "../../drivers/views.h"
#include "offsets.h"

#include <string.h>

/* Slices shorter than this are not worth a call each. */
enum { LONG_ROW = 8 };

static bool has(uint32_t set, int member) { return (set >> member & 1) != 0; }
static bool is_none(const pt_tensor *index) { return index->dtype == PT_NO_DTYPE; }
static int span(const pt_tensor *index) { return pt_is_mask(index) ? index->rank : 1; }

/* The product of some sizes, or 2^31 if it is no less. */
static int64_t volume(const int32_t *sizes, int count) {
    const int64_t limit = (int64_t)INT32_MAX + 1;
    int64_t product = 1;
    for (int d = 0; d < count; d++)
        product = product * sizes[d] < limit ? product * sizes[d] : limit;
    return product;
}

/* Put the table's other dimensions around the indices' shape, which is at the start of `sizes`. */
static bool add_slices(pt_context *ctx, pt_subscript *plan, const pt_tensor *table,
                       const void *culprit) {
    plan->rank = plan->depth;
    for (int d = 0; d < table->rank; d++) plan->rank += !has(plan->indexed, d);
    if (!pt_require_value(ctx, plan->rank <= PT_MAX_RANK, culprit,
                          "would give %f dimensions, but the limit is %e", PT_MAX_RANK, plan->rank))
        return false;
    memmove(plan->sizes + plan->at, plan->sizes, (size_t)plan->depth * sizeof *plan->sizes);
    for (int d = 0, slice = 0; d < table->rank; d++) {
        if (has(plan->indexed, d)) continue;
        plan->sizes[slice < plan->at ? slice : slice + plan->depth] = table->sizes[d];
        slice++;
    }
    return pt_require(ctx, volume(plan->sizes, plan->rank) <= INT32_MAX, culprit,
                      "would select too many elements") &&
           !pt_failed(ctx);
}

static bool add_mask(pt_context *ctx, pt_subscript *plan, const pt_tensor *table, int dim,
                     int which) {
    const pt_tensor *mask = &plan->indices[which];
    if (!pt_expect_shape(ctx, mask, mask->rank, table->sizes + dim)) return false;
    const int32_t count = (int32_t)pt_count_nonzero(mask);
    plan->masks |= 1u << which;
    plan->singles |= (uint32_t)(count == 1) << which;
    if (plan->depth == 0) plan->sizes[plan->depth++] = 1;
    int32_t *last = &plan->sizes[plan->depth - 1];
    if (*last == 1) *last = count;
    return pt_require_value(ctx, count == 1 || count == *last, mask,
                            "has %f true places, which do not broadcast with %e", *last, count);
}

bool pt_subscript_list(pt_context *ctx, pt_subscript *plan, const pt_tensor *table,
                       const pt_tensors *indices) {
    *plan = (pt_subscript){.indices = indices->items};
    int groups = 0, dim = 0;
    for (int i = 0; (size_t)i < indices->count; i++, plan->count++) {
        const pt_tensor *index = &indices->items[i];
        if (!pt_require_value(ctx, i < table->rank && dim + span(index) <= table->rank, indices,
                              "are too many for %e dimensions", table->rank, 0))
            return false;
        if (!is_none(index)) {
            if (i == 0 || is_none(index - 1)) plan->at = groups++ ? 0 : dim;
            plan->indexed |= ((1u << span(index)) - 1) << dim;
            const bool fits = pt_is_mask(index)
                                  ? add_mask(ctx, plan, table, dim, i)
                                  : pt_expect_index_dtype(ctx, index) &&
                                        pt_broadcast(ctx, index, &plan->depth, plan->sizes);
            if (!fits) return false;
        }
        dim += span(index);
    }
    return pt_require(ctx, groups > 0, indices, "must hold a tensor") &&
           add_slices(ctx, plan, table, indices);
}

bool pt_subscript_dim(pt_context *ctx, pt_subscript *plan, const pt_tensor *table, int dim,
                      const pt_tensor *index, int depth) {
    *plan =
        (pt_subscript){.indices = index, .count = 1, .first = dim, .at = dim, .indexed = 1u << dim};
    plan->depth = index->rank > depth ? index->rank : depth;
    memcpy(plan->sizes, index->sizes, sizeof plan->sizes);
    return pt_expect_index_dtype(ctx, index) && add_slices(ctx, plan, table, index);
}

int32_t pt_subscript_vector(pt_context *ctx, pt_subscript *plan, const pt_tensor *table,
                            const int64_t *dim, const pt_tensor *index) {
    const int d = pt_dim(ctx, dim, table->rank);
    pt_require(ctx, index->rank <= 1, index, "must be a vector");
    pt_require(ctx, table->rank > 0 || pt_numel(index) == 1, index, "must have one element");
    pt_subscript_dim(ctx, plan, table, d, index, 1);
    if (table->rank == 0) plan->rank = plan->depth = 0;
    return table->sizes[d];
}

bool pt_subscript_check(pt_context *ctx, const pt_subscript *plan, const pt_tensor *table) {
    /* PyTorch does not look at an index that selects nothing, unless no value could be right. */
    if (volume(plan->sizes + plan->at, plan->depth) == 0) return true;
    const bool used = volume(plan->sizes, plan->rank) > 0;
    for (int i = 0, dim = 0; i < plan->count; dim += span(&plan->indices[i++])) {
        const pt_tensor *index = &plan->indices[i];
        if (is_none(index) || has(plan->masks, i)) continue;
        const int32_t size = table->sizes[dim];
        if ((used || size == 0) && !pt_expect_indices(ctx, index, -size, size)) return false;
    }
    return true;
}

/* The offset of a position in the indices' shape, in a tensor whose last dimension lines up with
 * dimension `end - 1` of the result. */
static ptrdiff_t offset_at(const pt_subscript *plan, const pt_tensor *tensor, int end,
                           size_t position) {
    ptrdiff_t offset = 0;
    for (int d = plan->at + plan->depth - 1; position > 0; d--) {
        offset +=
            (ptrdiff_t)(position % (size_t)plan->sizes[d]) * pt_broadcast_stride(tensor, end, d);
        position /= (size_t)plan->sizes[d];
    }
    return offset;
}

/* How many positions the list and every index can cover at one step each: that of dimension
 * `*inner`, if any. */
static size_t row_length(const pt_subscript *plan, const pt_tensor *list, int *inner) {
    const int end = plan->at + plan->depth;
    int64_t length = 1;
    for (int d = end - 1; d >= plan->at; d--) {
        if (plan->sizes[d] == 1) continue;
        if (length == 1) *inner = d;
        bool even = pt_broadcast_stride(list, plan->rank, d) ==
                    pt_broadcast_stride(list, plan->rank, *inner) * length;
        for (const pt_tensor *index = plan->indices; index < plan->indices + plan->count; index++)
            if (!is_none(index) && !pt_is_mask(index))
                even &= pt_broadcast_stride(index, end, d) ==
                        pt_broadcast_stride(index, end, *inner) * length;
        if (!even || (plan->masks && length > 1)) break;
        length *= plan->sizes[d];
    }
    return (size_t)length;
}

static void add_mask_offsets(size_t count, int32_t *offsets, const pt_tensor *mask, bool single,
                             size_t *cursor, const pt_tensor *table, int dim) {
    int32_t found[PT_BATCH_SIZE];
    if (single) *cursor = 0;
    const size_t known = pt_find_nonzero(mask, cursor, single ? 1 : count, found);
    if (known == 0) return;
    pt_locate(table, dim, mask->rank, known, found);
    for (size_t i = 0; i < count; i++) offsets[i] += found[i < known ? i : 0];
}

/* The table offsets of `count` slices, from `position` on along dimension `inner`. Each mask has a
 * cursor. */
static void find_offsets(const pt_subscript *plan, const pt_tensor *table, size_t position,
                         int inner, size_t *cursors, size_t count, int32_t *offsets) {
    const int end = plan->at + plan->depth;
    memset(offsets, 0, count * sizeof *offsets);
    for (int i = 0, dim = plan->first; i < plan->count; dim += span(&plan->indices[i++])) {
        const pt_tensor *index = &plan->indices[i];
        if (has(plan->masks, i)) {
            add_mask_offsets(count, offsets, index, has(plan->singles, i), &cursors[i], table, dim);
        } else if (!is_none(index)) {
            const void *first = pt_at(index, offset_at(plan, index, end, position));
            pt_add_offsets(count, offsets, first, index->dtype,
                           pt_broadcast_stride(index, end, inner), table, dim);
        }
    }
}

/* Do the transfer for each element of the slices that a batch of offsets names. */
static void transfer_slices(pt_transfer *transfer, const pt_pairs *batch, const pt_tensor *table,
                            const pt_tensor *list) {
    const ptrdiff_t size = (ptrdiff_t)pt_dtype_size(table->dtype);
    const ptrdiff_t item = (ptrdiff_t)pt_dtype_size(list->dtype);
    pt_loop loop;
    for (bool more = pt_loop_rows(&loop, 2, (const pt_tensor *[]){table, list}); more;
         more = pt_loop_next(&loop)) {
        const bool along_slice =
            loop.count >= LONG_ROW && (loop.step[0] == 1 || batch->count < LONG_ROW);
        pt_pairs pairs = *batch;
        if (along_slice)
            pairs = (pt_pairs){
                .count = loop.count,
                .table_step = loop.step[0],
                .list_step = loop.step[1],
                .table_dtype = table->dtype,
                .list_dtype = list->dtype,
            };
        for (ptrdiff_t i = 0; i < (ptrdiff_t)(along_slice ? batch->count : loop.count); i++) {
            pairs.table =
                (char *)loop.at[0] + (along_slice ? batch->offsets[i] : i * loop.step[0]) * size;
            pairs.list =
                (char *)loop.at[1] + i * (along_slice ? batch->list_step : loop.step[1]) * item;
            transfer(&pairs);
        }
    }
}

void pt_subscript_run(const pt_subscript *plan, pt_transfer *transfer, const pt_tensor *table,
                      const pt_tensor *list) {
    if (volume(plan->sizes, plan->rank) == 0) return;
    pt_tensor table_slice = *table, list_slice = *list;
    for (int d = table->rank - 1; d >= 0; d--)
        if (has(plan->indexed, d)) pt_select(&table_slice, d, 0);
    pt_expand(&list_slice, plan->rank, plan->sizes);
    for (int d = 0; d < plan->depth; d++) pt_select(&list_slice, plan->at, 0);

    int inner = -PT_MAX_RANK - 1; /* so far out that every stride along it is 0 */
    const size_t row = row_length(plan, list, &inner);
    const size_t total = (size_t)volume(plan->sizes + plan->at, plan->depth);
    size_t cursors[PT_MAX_RANK];
    int32_t offsets[PT_BATCH_SIZE];
    pt_pairs batch = {
        .offsets = offsets,
        .list_step = pt_broadcast_stride(list, plan->rank, inner),
        .table_dtype = table->dtype,
        .list_dtype = list->dtype,
    };
    for (size_t position = 0; position < total; position += batch.count) {
        if (position % row == 0) memset(cursors, 0, sizeof cursors);
        batch.count = pt_batch(row - position % row);
        find_offsets(plan, table, position, inner, cursors, batch.count, offsets);
        list_slice.data = pt_at(list, offset_at(plan, list, plan->rank, position));
        transfer_slices(transfer, &batch, &table_slice, &list_slice);
    }
}
