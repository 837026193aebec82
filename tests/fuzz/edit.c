#include "edit.h"

enum { CELL = 8, MOST_VALUE_BYTES = 512 };

bool open_editor(editor *e, bundle *b) {
    e->bundle = b;
    return pt_open(&e->method, &(pt_config){.program = b->parts[PROGRAM], .program_size = b->sizes[PROGRAM]}) &&
           e->method.values.count && b->sizes[PROGRAM] < MOST_PART_BYTES - MOST_VALUE_BYTES;
}

void poke(editor *e, uint32_t at, uint64_t value, size_t size) {
    if (at && at <= MOST_PART_BYTES - size) memcpy(e->bundle->parts[PROGRAM] + at, &value, size);
}

static uint32_t append(editor *e, uint32_t size) {
    const uint32_t at = (e->bundle->sizes[PROGRAM] + CELL - 1) / CELL * CELL;
    if (at + size > MOST_PART_BYTES) return 0;
    memset(e->bundle->parts[PROGRAM] + at, 0, size);
    e->method.reader.size = e->bundle->sizes[PROGRAM] = at + size;
    return at;
}

static uint32_t cell(uint32_t table, unsigned slot) { return table + CELL * (slot + 1); }

static void link_to(editor *e, uint32_t at, uint32_t target) { poke(e, at, target - at, 4); }

/* A table with a cell for each slot whose bit is set. */
static uint32_t new_table(editor *e, unsigned slots, unsigned present) {
    const uint32_t layout = append(e, 4 + 2 * slots), table = append(e, cell(0, slots));
    poke(e, layout, 4 + 2 * slots, 2);
    for (unsigned slot = 0; slot < slots; slot++)
        if (present >> slot & 1) poke(e, layout + 4 + 2 * slot, cell(0, slot), 2);
    poke(e, table, table - layout, 4);
    return table;
}

static uint32_t new_list(editor *e, const list *items, unsigned item_size) {
    const uint32_t start = append(e, CELL + items->count * item_size) + CELL;
    poke(e, start - 4, items->count, 4);
    for (uint32_t at = 0; at < items->count; at++)
        poke(e, start + at * item_size, (uint64_t)items->items[at], item_size);
    return start - 4;
}

/* Returns the table of its content. */
static uint32_t new_value(editor *e, uint32_t index, unsigned kind, unsigned slots, unsigned present) {
    const uint32_t value = new_table(e, 2, 3), content = new_table(e, slots, present);
    if (index < e->method.values.count) link_to(e, e->method.values.at + 4 * index, value);
    poke(e, cell(value, FB_VALUE_CONTENT_KIND), kind, 1);
    link_to(e, cell(value, FB_VALUE_CONTENT), content);
    return content;
}

list get_list(editor *e, uint32_t table, unsigned slot, unsigned item_size) {
    const pt_span span = pt_field_list(&e->method.reader, table, slot, item_size);
    list found = {span.count < MOST_ITEMS ? span.count : MOST_ITEMS, {0}};
    for (uint32_t at = 0; at < found.count; at++)
        memcpy(&found.items[at], e->method.reader.bytes + span.at + at * item_size, item_size);
    return found;
}

tensor get_tensor(editor *e, uint32_t table) {
    pt_reader *reader = &e->method.reader;
    const uint32_t allocation = pt_field_table(reader, table, FB_TENSOR_ALLOCATION);
    return (tensor){
        .dtype = pt_field_u8(reader, table, FB_TENSOR_DTYPE),
        .dynamism = pt_field_u8(reader, table, FB_TENSOR_DYNAMISM),
        .data_index = pt_field_u32(reader, table, FB_TENSOR_DATA_INDEX),
        .memory_id = pt_field_u32(reader, allocation, FB_ALLOCATION_MEMORY_ID),
        .offset = pt_field_u32(reader, allocation, FB_ALLOCATION_OFFSET_LOW),
        .sizes = get_list(e, table, FB_TENSOR_SIZES, 4),
        .order = get_list(e, table, FB_TENSOR_DIM_ORDER, 1),
    };
}

void put_number(editor *e, uint32_t index, unsigned kind, uint64_t bits) {
    poke(e, cell(new_value(e, index, kind, 1, 1), FB_INT_VALUE), bits, sizeof bits);
}

void put_list(editor *e, uint32_t index, unsigned kind, const list *items, unsigned item_size) {
    const uint32_t table = new_value(e, index, kind, 1, 1);
    link_to(e, cell(table, FB_INT_LIST_ITEMS), new_list(e, items, item_size));
}

void put_tensor(editor *e, uint32_t index, const tensor *t) {
    const unsigned absent = t->memory_id ? 0 : 1 << FB_TENSOR_ALLOCATION;
    const uint32_t table = new_value(e, index, FB_VALUE_KIND_TENSOR, FB_TENSOR_EXTRA, ~absent);
    poke(e, cell(table, FB_TENSOR_DTYPE), t->dtype, 1);
    poke(e, cell(table, FB_TENSOR_DYNAMISM), t->dynamism, 1);
    poke(e, cell(table, FB_TENSOR_DATA_INDEX), t->data_index, 4);
    link_to(e, cell(table, FB_TENSOR_SIZES), new_list(e, &t->sizes, 4));
    link_to(e, cell(table, FB_TENSOR_DIM_ORDER), new_list(e, &t->order, 1));
    if (absent) return;
    const uint32_t allocation = new_table(e, 2, 3);
    link_to(e, cell(table, FB_TENSOR_ALLOCATION), allocation);
    poke(e, cell(allocation, FB_ALLOCATION_MEMORY_ID), t->memory_id, 4);
    poke(e, cell(allocation, FB_ALLOCATION_OFFSET_LOW), t->offset, 4);
}

void place_apart(editor *e, tensor *t) {
    const pt_span sizes = e->method.buffer_sizes;
    if (sizes.count < 2) return;
    uint32_t bytes = (uint32_t)pt_dtype_size(t->dtype);
    for (uint32_t dim = 0; dim < t->sizes.count; dim++) bytes *= (uint32_t)t->sizes.items[dim];
    t->memory_id = 1;
    t->data_index = 0;
    t->offset = ((uint32_t)pt_item_u64(&e->method.reader, sizes, 1) / PT_ALIGNMENT + 2) * PT_ALIGNMENT;
    poke(e, sizes.at + 8, (uint64_t)t->offset + bytes, 8);
}
