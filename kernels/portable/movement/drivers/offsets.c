#include "offsets.h"

#include "../../drivers/convert.h"
#include "../../drivers/views.h"

void pt_add_offsets(size_t count, int32_t *offsets, const void *indices, unsigned dtype,
                    ptrdiff_t step, const pt_tensor *table, int dim) {
    const int32_t size = table->sizes[dim], stride = table->strides[dim];
    for (size_t i = 0; i < count; i++)
        offsets[i] +=
            pt_wrap_index(pt_index_at(indices, dtype, (ptrdiff_t)i * step), size) * stride;
}

/* How many elements at the inner end of these dimensions lie one `step` apart. */
static int32_t even_run(const pt_tensor *view, int first, int rank, int32_t *step) {
    int32_t run = 1;
    *step = 1;
    for (int d = first + rank - 1; d >= first; d--) {
        if (view->sizes[d] == 1) continue;
        if (run == 1) *step = view->strides[d];
        if (view->strides[d] != (int64_t)*step * run) break;
        run *= view->sizes[d];
    }
    return run;
}

void pt_locate(const pt_tensor *view, int first, int rank, size_t count, int32_t *positions) {
    int32_t step;
    const int32_t run = even_run(view, first, rank, &step);
    for (size_t i = 0; i < count; i++)
        positions[i] = positions[i] < run ? positions[i] * step
                                          : pt_offset_of(view, first, rank, positions[i]);
}

static inline bool is_nonzero(const void *data, unsigned dtype, ptrdiff_t offset) {
    if (dtype == PT_BOOL) return ((const uint8_t *)data)[offset] != 0;
    if (dtype == PT_F32) return ((const float *)data)[offset] != 0;
    uint8_t flag;
    pt_convert(1, &flag, PT_BOOL, 1, (const char *)data + offset * (ptrdiff_t)pt_dtype_size(dtype),
               dtype, 1);
    return flag != 0;
}

static inline size_t count_as(const void *data, unsigned dtype, size_t count) {
    uint32_t found = 0;
    for (size_t i = 0; i < count; i++) found += is_nonzero(data, dtype, (ptrdiff_t)i);
    return found;
}

size_t pt_count_nonzero(const pt_tensor *tensor) {
    const size_t count = pt_numel(tensor);
    if (tensor->dtype == PT_BOOL) return count_as(tensor->data, PT_BOOL, count);
    if (tensor->dtype == PT_F32) return count_as(tensor->data, PT_F32, count);
    return count_as(tensor->data, tensor->dtype, count);
}

size_t pt_find_nonzero(const pt_tensor *view, size_t *cursor, size_t limit, int32_t *positions) {
    const size_t total = pt_numel(view);
    if (*cursor >= total) return 0;
    const void *data = view->data;
    const unsigned dtype = view->dtype;
    int32_t step;
    const size_t run = (size_t)even_run(view, 0, view->rank, &step);
    size_t at = *cursor, found = 0;
    while (at < total && found < limit) {
        const size_t end = at - at % run + run;
        for (ptrdiff_t offset = pt_offset_of(view, 0, view->rank, (int32_t)at);
             at < end && found < limit; at++) {
            /* Store it either way, since a branch on the data would be mispredicted. */
            positions[found] = (int32_t)at;
            found += is_nonzero(data, dtype, offset);
            if (at + 1 < end) offset += step;
        }
    }
    *cursor = at;
    return found;
}

void pt_transfer_flat(pt_transfer *transfer, const pt_tensor *table, size_t count,
                      const int32_t *offsets, const pt_tensor *list, size_t start) {
    pt_pairs pairs = {
        .count = pt_is_contiguous(list) ? count : 1,
        .table = table->data,
        .list_step = 1,
        .table_dtype = table->dtype,
        .list_dtype = list->dtype,
    };
    for (size_t i = 0; i < count; i += pairs.count) {
        pairs.list = pt_at(list, pt_offset_of(list, 0, list->rank, (int32_t)(start + i)));
        pairs.offsets = offsets + i;
        transfer(&pairs);
    }
}
