/* A method's values: decoded from the file on each use, with a slot laid over those that change. */
#include "method.h"

#include <string.h>

uint32_t pt_value_table(pt_method *m, uint32_t index, unsigned *kind) {
    const uint32_t table = pt_item_table(&m->reader, m->values, index);
    *kind = pt_field_u8(&m->reader, table, FB_VALUE_CONTENT_KIND);
    return pt_field_table(&m->reader, table, FB_VALUE_CONTENT);
}

static bool decode_shape(pt_method *m, uint32_t table, pt_tensor *tensor) {
    pt_reader *reader = &m->reader;
    const unsigned dtype = pt_field_u8(reader, table, FB_TENSOR_DTYPE);
    const pt_span sizes = pt_field_list(reader, table, FB_TENSOR_SIZES, 4);
    const pt_span order = pt_field_list(reader, table, FB_TENSOR_DIM_ORDER, 1);
    if (!pt_dtype_size(dtype))
        return pt_method_fail(m, PT_UNSUPPORTED, PT_TEXT("has the unsupported dtype %F (number %f)"), 0,
                              (ptrdiff_t)dtype);
    if (sizes.count > PT_MAX_RANK)
        return pt_method_fail(m, PT_LIMIT, PT_TEXT("has %f dimensions, but the limit is %e"), PT_MAX_RANK,
                              (ptrdiff_t)sizes.count);
    /* Nothing else reads these two, so the loader's look at them is enough. */
    if (!m->loaded &&
        (pt_field_u32(reader, table, FB_TENSOR_STORAGE_OFFSET) || pt_field_u8(reader, table, FB_TENSOR_LAYOUT)))
        return pt_method_refuse(m, PT_UNSUPPORTED, PT_TEXT("is sparse, or has a storage offset"));

    const int rank = (int)sizes.count;
    memcpy(tensor->sizes, reader->bytes + sizes.at, sizes.count * sizeof(int32_t));
    if (pt_checked_numel(rank, tensor->sizes) > PTRDIFF_MAX / pt_dtype_size(dtype))
        return pt_method_refuse(m, PT_LIMIT, PT_TEXT("has a negative size, or is too large"));
    pt_tensor_init(tensor, NULL, (pt_dtype)dtype, rank, tensor->sizes);

    uint32_t seen = 0;
    for (int at = 0; at < rank && order.count == sizes.count; at++) {
        tensor->order[at] = reader->bytes[order.at + (uint32_t)at];
        if (tensor->order[at] < rank) seen |= 1u << tensor->order[at];
    }
    if (seen != (1u << rank) - 1) return pt_damaged(m, "has a dim order that is no permutation");
    pt_restride(tensor);
    if (pt_field_u8(reader, table, FB_TENSOR_DYNAMISM)) tensor->flags = PT_RESIZABLE;
    return true;
}

static bool locate(pt_method *m, uint32_t table, pt_tensor *tensor) {
    pt_reader *reader = &m->reader;
    const uint32_t allocation = pt_field_table(reader, table, FB_TENSOR_ALLOCATION);
    const size_t size = pt_dtype_size(tensor->dtype);
    uint64_t address = 0;
    if (!tensor->capacity) {
        tensor->data = (void *)reader->bytes; /* any valid pointer */
    } else if (allocation) {
        const uint32_t id = pt_field_u32(reader, allocation, FB_ALLOCATION_MEMORY_ID);
        const uint64_t room = id ? pt_item_u64(reader, m->buffer_sizes, id) : 0;
        address = pt_field_u32(reader, allocation, FB_ALLOCATION_OFFSET_LOW) |
                  (uint64_t)pt_field_u32(reader, allocation, FB_ALLOCATION_OFFSET_HIGH) << 32;
        if (address > room || (uint64_t)tensor->capacity * size > room - address)
            return pt_damaged(m, "lies outside the planned memory");
        if (m->buffers) tensor->data = m->buffers[id] + (size_t)address;
    } else {
        tensor->data = (void *)pt_stored_data(m, table, tensor);
        address = (uintptr_t)tensor->data;
        if (tensor->data) tensor->flags |= PT_READ_ONLY;
    }
    const size_t alignment = tensor->dtype == PT_C64 || tensor->dtype == PT_C128 ? size / 2 : size;
    return (size_t)address & (alignment - 1) ? pt_damaged(m, "is not aligned for its dtype") : pt_sound(m);
}

bool pt_declared_tensor(pt_method *m, uint32_t index, pt_tensor *tensor) {
    pt_tensor *kept = pt_kept_tensor(m, index);
    if (kept && kept->data) {
        *tensor = *kept;
        return true;
    }
    unsigned kind;
    const uint32_t table = pt_value_table(m, index, &kind);
    if (kind != FB_VALUE_KIND_TENSOR) return pt_damaged(m, "must be a tensor");
    if (!decode_shape(m, table, tensor) || !locate(m, table, tensor)) return false;
    if (kept) *kept = *tensor;
    return true;
}

bool pt_is_unplanned(pt_method *m, uint32_t index) {
    pt_reader *reader = &m->reader;
    unsigned kind;
    const uint32_t table = pt_value_table(m, index, &kind);
    return !pt_field_table(reader, table, FB_TENSOR_ALLOCATION) && !pt_field_u32(reader, table, FB_TENSOR_DATA_INDEX) &&
           !pt_field_u8(reader, pt_field_table(reader, table, FB_TENSOR_EXTRA), FB_TENSOR_EXTRA_EXTERNAL);
}

bool pt_current_tensor(pt_method *m, uint32_t index, pt_tensor *tensor) {
    if (!pt_declared_tensor(m, index, tensor)) return false;
    const pt_slot *slot = pt_find_slot(m, index);
    if (slot) {
        m->used_slot = true;
        tensor->data = slot->data;
        tensor->capacity = slot->capacity;
        tensor->flags = slot->flags;
        memcpy(tensor->sizes, slot->sizes, tensor->rank * sizeof(int32_t));
        pt_restride(tensor);
    }
    return true;
}

bool pt_declared_scalar(pt_method *m, uint32_t index, pt_scalar *scalar) {
    unsigned kind;
    const uint32_t table = pt_value_table(m, index, &kind);
    *scalar = (pt_scalar){.kind = PT_NONE};
    if (kind == FB_VALUE_KIND_BOOL) {
        scalar->kind = PT_BOOLEAN;
        scalar->i = pt_field_u8(&m->reader, table, FB_BOOL_VALUE) != 0;
    } else if (kind == FB_VALUE_KIND_INT || kind == FB_VALUE_KIND_DOUBLE) {
        scalar->kind = kind == FB_VALUE_KIND_INT ? PT_INT : PT_FLOAT;
        scalar->i = (int64_t)pt_field_u64(&m->reader, table, FB_INT_VALUE); /* or the bits of the double */
    } else if (kind != FB_VALUE_KIND_NULL) {
        return pt_damaged(m, "must be a number");
    }
    return pt_sound(m);
}

bool pt_current_scalar(pt_method *m, uint32_t index, pt_scalar *scalar) {
    if (!pt_declared_scalar(m, index, scalar)) return false;
    pt_slot *slot = pt_find_slot(m, index);
    if (slot) {
        m->used_slot = slot->read = true;
        scalar->kind = slot->kind;
        scalar->i = slot->bits;
    }
    return true;
}

bool pt_current_value(pt_method *m, uint32_t index, pt_value *value) {
    unsigned kind;
    const uint32_t table = pt_value_table(m, index, &kind);
    value->kind = PT_NONE;
    if (kind == FB_VALUE_KIND_TENSOR) {
        value->kind = PT_TENSOR;
        return pt_current_tensor(m, index, &value->tensor);
    }
    if (kind == FB_VALUE_KIND_STRING) {
        value->kind = PT_STRING;
        value->string = pt_field_string(&m->reader, table, FB_STRING_VALUE);
        return pt_sound(m);
    }
    if (!pt_current_scalar(m, index, &value->scalar)) return false;
    value->kind = (pt_kind)value->scalar.kind;
    return true;
}
