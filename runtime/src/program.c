/* The parts of a .pte and a .ptd that lie outside a method: headers, segments and stored tensors. */
#include "method.h"

#include <string.h>

/* Both kinds of file start with the root's offset, an identifier, and a header. */
enum { IDENTIFIER = 4, HEADER = 8, PTE_TABLES_SIZE = 16, PTE_SEGMENT_BASE = 24, PTD_SEGMENT_BASE = 32, SMALLEST = 16 };

typedef pt_bytes bytes;

static pt_reader reader_of(const void *data, size_t size) {
    return (pt_reader){data, size < INT32_MAX ? (uint32_t)size : INT32_MAX, false};
}

static bool starts_with(const void *data, size_t size, size_t at, const char *mark) {
    return data && size >= SMALLEST && memcmp((const char *)data + at, mark, 4) == 0;
}

static bool is_aligned(const void *data) { return (uintptr_t)data % PT_ALIGNMENT == 0; }

/* Segments have one layout in both kinds of file. `data` is NULL if the segment leaves the file. */
static bytes segment_in(bytes file, uint64_t base, pt_reader *reader, uint32_t table) {
    const uint64_t offset = pt_field_u64(reader, table, FB_SEGMENT_OFFSET);
    const uint64_t size = pt_field_u64(reader, table, FB_SEGMENT_SIZE);
    if (!size) return (bytes){file.data, 0};
    if (base > file.size || offset > file.size - base || size > file.size - base - offset) return (bytes){NULL, 0};
    return (bytes){file.data + (size_t)(base + offset), (size_t)size};
}

static pt_span segments(pt_method *m) { return pt_field_list(&m->reader, m->root, FB_PROGRAM_SEGMENTS, 4); }

pt_bytes pt_program_segment(pt_method *m, uint32_t index) {
    const bytes file = {m->config.program, m->config.program_size};
    return segment_in(file, m->segment_base, &m->reader, pt_item_table(&m->reader, segments(m), index));
}

/* The exporter writes 0. An optimized program has "PT" in the upper half, and Pteron's version in the lower. */
static bool check_version(pt_method *m, uint32_t field) {
    const bool optimized = field >> 16 == 0x5054;
    const uint32_t version = optimized ? field & 0xFFFF : field, known = optimized ? 2 : 0;
    return version <= known ||
           pt_method_fail(m, PT_UNSUPPORTED,
                          PT_TEXT("has format version %f, but the newest known is %e: update Pteron"), (ptrdiff_t)known,
                          (ptrdiff_t)version);
}

static bool open_program(pt_method *m) {
    const void *data = m->config.program;
    const size_t size = m->config.program_size;
    if (!starts_with(data, size, IDENTIFIER, "ET12"))
        return pt_damaged(m, "is not an ExecuTorch program: `pteron inspect` says what it is");
    if (!is_aligned(data) || !is_aligned(m->config.data))
        return pt_method_fail(m, PT_BAD_FILE, PT_TEXT("must be aligned to %e bytes, as must its data"), PT_ALIGNMENT,
                              0);
    m->reader = reader_of(data, size);
    bool whole = true;
    if (starts_with(data, size, HEADER, "eh00")) {
        const uint64_t base = pt_read_u64(&m->reader, PTE_SEGMENT_BASE);
        whole = pt_read_u64(&m->reader, PTE_TABLES_SIZE) <= size;
        m->segment_base = base <= size ? (size_t)base : SIZE_MAX;
    }
    m->root = pt_read_u32(&m->reader, 0);
    if (!check_version(m, pt_field_u32(&m->reader, m->root, FB_PROGRAM_VERSION))) return false;
    for (uint32_t index = 0; whole && index < segments(m).count; index++) whole = pt_program_segment(m, index).data;
    return whole || pt_damaged(m, "is cut short");
}

uint32_t pt_find_plan(pt_method *m, const char *prefix) {
    const pt_span methods = pt_field_list(&m->reader, m->root, FB_PROGRAM_METHODS, 4);
    for (uint32_t index = 0; index < methods.count; index++) {
        const uint32_t plan = pt_item_table(&m->reader, methods, index);
        const char *name = pt_field_string(&m->reader, plan, FB_METHOD_NAME);
        if (pt_same_text(pt_after(name, prefix), m->config.method)) return plan;
    }
    return 0;
}

static bool find_method(pt_method *m) {
    m->plan = pt_find_plan(m, "");
    if (m->plan) return true;
    m->context.error.name = m->config.method;
    return pt_method_refuse(m, PT_NOT_FOUND, PT_TEXT("has no method named %n"));
}

bool pt_open(pt_method *m, const pt_config *config) {
    const pt_config kept = *config; /* it may be the method's own */
    *m = (pt_method){.config = kept, .complex_cast = -1};
    m->context = (pt_context){.micro = kept.micro, .threads = kept.threads, .user = kept.user, .random = kept.seed};
    if (!kept.method) m->config.method = "forward";
    pt_clear_error(&m->context);
    if (!open_program(m) || !find_method(m)) return false;

    pt_reader *reader = &m->reader;
    m->values = pt_field_list(reader, m->plan, FB_METHOD_VALUES, 4);
    m->inputs = pt_field_list(reader, m->plan, FB_METHOD_INPUTS, 4);
    m->outputs = pt_field_list(reader, m->plan, FB_METHOD_OUTPUTS, 4);
    m->operators = pt_field_list(reader, m->plan, FB_METHOD_OPERATORS, 4);
    m->buffer_sizes = pt_field_list(reader, m->plan, FB_METHOD_BUFFER_SIZES, 8);
    const pt_span chains = pt_field_list(reader, m->plan, FB_METHOD_CHAINS, 4);
    if (chains.count > 1) return pt_method_refuse(m, PT_UNSUPPORTED, PT_TEXT("has more than one instruction chain"));
    if (chains.count)
        m->instructions = pt_field_list(reader, pt_item_table(reader, chains, 0), FB_CHAIN_INSTRUCTIONS, 4);
    return pt_sound(m);
}

const pt_operator *pt_find_operator(pt_method *m, uint32_t index) {
    const uint32_t entry = pt_item_table(&m->reader, m->operators, index);
    const char *name = pt_field_string(&m->reader, entry, FB_OPERATOR_NAME);
    const char *overload = pt_field_string(&m->reader, entry, FB_OPERATOR_OVERLOAD);
    for (const pt_operator_table *table = m->config.operators; table; table = table->next) {
        for (size_t at = 0; at < table->count; at++) {
            const pt_operator *op = table->operators[at];
            const char *rest = pt_after(op->name, name);
            if (rest && pt_same_text(pt_after(rest, *overload ? "." : ""), overload)) return op;
        }
    }
    return NULL;
}

/* From an item's offset to the end of its segment. */
static bytes segment_item(pt_method *m, uint32_t items, uint32_t index) {
    const bytes segment = pt_program_segment(m, pt_field_u32(&m->reader, items, FB_SEGMENT_ITEMS_SEGMENT));
    const uint64_t offset =
        pt_item_u64(&m->reader, pt_field_list(&m->reader, items, FB_SEGMENT_ITEMS_OFFSETS, 8), index);
    if (!segment.data || offset > segment.size) return (bytes){NULL, 0};
    return (bytes){segment.data + (size_t)offset, segment.size - (size_t)offset};
}

static bytes constant(pt_method *m, uint32_t index) {
    pt_reader *reader = &m->reader;
    const uint32_t items = pt_field_table(reader, m->root, FB_PROGRAM_CONSTANTS);
    if (pt_field_list(reader, items, FB_SEGMENT_ITEMS_OFFSETS, 8).count) return segment_item(m, items, index);
    const pt_span inline_constants = pt_field_list(reader, m->root, FB_PROGRAM_INLINE_CONSTANTS, 4);
    const pt_span data = pt_field_list(reader, pt_item_table(reader, inline_constants, index), FB_BYTES_DATA, 1);
    return (bytes){reader->bytes + data.at, data.count};
}

static bool layout_matches(pt_reader *reader, uint32_t layout, const pt_tensor *tensor) {
    const pt_span sizes = pt_field_list(reader, layout, FB_DATA_LAYOUT_SIZES, 4);
    const pt_span order = pt_field_list(reader, layout, FB_DATA_LAYOUT_DIM_ORDER, 1);
    return pt_field_u8(reader, layout, FB_DATA_LAYOUT_DTYPE) == tensor->dtype && sizes.count == tensor->rank &&
           order.count == tensor->rank &&
           memcmp(reader->bytes + sizes.at, tensor->sizes, sizes.count * sizeof(int32_t)) == 0 &&
           memcmp(reader->bytes + order.at, tensor->order, order.count) == 0;
}

static bytes external(pt_method *m, const char *name, const pt_tensor *tensor) {
    const bytes file = {m->config.data, m->config.data_size};
    pt_reader reader = reader_of(file.data, file.size);
    const char *problem = PT_TEXT("needs %n from a .ptd file, which was not given or does not have it");
    pt_status status = PT_NOT_FOUND;
    if (starts_with(file.data, file.size, IDENTIFIER, "FT01") && starts_with(file.data, file.size, HEADER, "FH01")) {
        const uint32_t root = pt_read_u32(&reader, 0);
        const pt_span entries = pt_field_list(&reader, root, FB_DATA_FILE_ENTRIES, 4);
        for (uint32_t index = 0; index < entries.count; index++) {
            const uint32_t entry = pt_item_table(&reader, entries, index);
            if (!pt_same_text(pt_field_string(&reader, entry, FB_DATA_ENTRY_NAME), name)) continue;
            const uint32_t segment = pt_item_table(&reader, pt_field_list(&reader, root, FB_DATA_FILE_SEGMENTS, 4),
                                                   pt_field_u32(&reader, entry, FB_DATA_ENTRY_SEGMENT));
            const bytes found = segment_in(file, pt_read_u64(&reader, PTD_SEGMENT_BASE), &reader, segment);
            if (layout_matches(&reader, pt_field_table(&reader, entry, FB_DATA_ENTRY_LAYOUT), tensor) && found.data &&
                !reader.damaged)
                return found;
            problem = PT_TEXT("needs %n, which in the .ptd file is cut short or has another dtype or shape");
            status = PT_BAD_FILE;
        }
    }
    m->context.error.name = name;
    pt_method_refuse(m, status, problem);
    return (bytes){NULL, 0};
}

/* A program that was optimized in memory leaves constants in the original, which it is given as its data. */
enum { BORROWED = 2 };
static bytes borrowed(const pt_method *m, uint64_t offset) {
    const size_t size = m->config.data_size;
    if (!m->config.data || offset > size || offset % PT_ALIGNMENT) return (bytes){NULL, 0};
    return (bytes){(const uint8_t *)m->config.data + (size_t)offset, size - (size_t)offset};
}

const void *pt_stored_data(pt_method *m, uint32_t table, const pt_tensor *tensor) {
    pt_reader *reader = &m->reader;
    const uint32_t index = pt_field_u32(reader, table, FB_TENSOR_DATA_INDEX);
    const uint32_t extra = pt_field_table(reader, table, FB_TENSOR_EXTRA);
    bytes stored;
    const unsigned location = pt_field_u8(reader, extra, FB_TENSOR_EXTRA_EXTERNAL);
    if (PT_HAS_LARGE_CODE && location == BORROWED) {
        stored = borrowed(m, pt_field_u64(reader, extra, FB_TENSOR_EXTRA_INITIAL_STATE));
    } else if (location) {
        stored = external(m, pt_field_string(reader, extra, FB_TENSOR_EXTRA_NAME), tensor);
    } else if (!index) {
        return NULL;
    } else if (pt_field_table(reader, table, FB_TENSOR_ALLOCATION)) {
        const pt_span states = pt_field_list(reader, m->root, FB_PROGRAM_INITIAL_STATES, 4);
        const uint32_t which = pt_field_u32(reader, extra, FB_TENSOR_EXTRA_INITIAL_STATE);
        stored = segment_item(m, pt_item_table(reader, states, which), index);
    } else {
        stored = constant(m, index);
    }
    if (stored.size / pt_dtype_size(tensor->dtype) < tensor->capacity)
        pt_damaged(m, "has less data than its shape needs");
    return pt_sound(m) ? stored.data : NULL;
}
