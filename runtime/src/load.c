/* Laying a method out in the caller's memory: planned tensors, bookkeeping, then scratch to the end. */
#include "method.h"

#include <string.h>

_Static_assert(PT_TENSOR_BYTES_AT(PT_MAX_RANK) == PT_TENSOR_BYTES, "PT_TENSOR_BYTES_AT must follow pt_tensor");

/* With no `memory`, it only counts. `used` stops growing at a size that nothing can meet. */
typedef struct arena {
    uint8_t *memory;
    uint64_t used;
} arena;

static void *take(arena *from, uint64_t size) {
    const uint64_t beyond = (uint64_t)1 << 62;
    void *start = from->memory ? from->memory + (size_t)from->used : NULL;
    from->used =
        size < beyond - from->used ? from->used + ((size + PT_ALIGNMENT - 1) & ~(uint64_t)(PT_ALIGNMENT - 1)) : beyond;
    return start;
}

static const pt_buffer *callers_buffer(const pt_method *m, uint32_t id) {
    return id < m->config.buffer_count && m->config.buffers[id].data ? &m->config.buffers[id] : NULL;
}

static bool place_buffers(pt_method *m, arena *from) {
    for (uint32_t id = 1; id < m->buffer_sizes.count; id++) {
        const uint64_t size = pt_item_u64(&m->reader, m->buffer_sizes, id);
        const pt_buffer *given = callers_buffer(m, id);
        if (given && (given->size < size || (uintptr_t)given->data % PT_ALIGNMENT))
            return pt_method_fail(m, PT_NO_MEMORY, PT_TEXT("needs an aligned buffer of %e bytes, but got %f"),
                                  (ptrdiff_t)size, (ptrdiff_t)given->size);
        uint8_t *start = given ? given->data : take(from, size);
        if (m->buffers) m->buffers[id] = start;
    }
    return true;
}

static uint64_t frame_size(const pt_tally *tally) {
    return tally->frame_bytes + (uint64_t)tally->frame_records * PT_TENSOR_BYTES;
}

/* How many records pt_kept_tensor has. */
static uint32_t kept_tensors(const pt_method *m, const pt_tally *tally) {
    return PT_HAS_LARGE_CODE && tally->slots ? m->values.count : 0;
}

/* Returns where the kept arguments go. */
static uint8_t *place_bookkeeping(pt_method *m, const pt_tally *tally, arena *from) {
    uint32_t entries = tally->slots != 0;
    while (entries / 2 < tally->slots) entries *= 2;
    if (from->memory && entries) m->slot_mask = entries - 1;
    m->buffers = (uint8_t **)take(from, (uint64_t)m->buffer_sizes.count * PT_POINTER_BYTES);
    m->resolved = (const pt_operator **)take(from, (uint64_t)m->operators.count * PT_POINTER_BYTES);
    m->slot_table = take(from, (uint64_t)entries * sizeof(uint32_t));
    m->slots = take(from, tally->slot_bytes);
    m->frame = take(from, frame_size(tally));
    if (!m->config.keep_arguments) return NULL;
    const uint64_t call_bytes = (uint64_t)m->instructions.count * PT_KEPT_CALL_BYTES;
    m->kept = take(from, call_bytes + (uint64_t)kept_tensors(m, tally) * PT_TENSOR_BYTES);
    return take(from, tally->kept_bytes + tally->kept_records * PT_TENSOR_BYTES);
}

static void keep_arguments(pt_method *m, uint8_t *memory) {
    for (uint32_t index = 0; index < m->instructions.count; index++) {
        unsigned kind;
        const uint32_t table = pt_instruction(m, index, &kind);
        pt_frame frame = {.memory = memory};
        if (kind != FB_INSTRUCTION_KIND_KERNEL_CALL || !pt_decode_call(m, table, &frame) || m->used_slot) continue;
        m->kept[index] = (pt_kept_call){frame.op, memory};
        memory += frame.bytes + frame.records * PT_TENSOR_BYTES;
    }
}

/* `memory` is only borrowed, to decode calls in. */
static bool measure(pt_method *m, const pt_config *config, pt_tally *tally, pt_memory *need, void *memory,
                    size_t size) {
    arena count = {0};
    if (!pt_open(m, config) || !pt_scan(m, tally) || !place_buffers(m, &count)) return false;
    const uint64_t planned = count.used;
    place_bookkeeping(m, tally, &count);
    const uint64_t bookkeeping = count.used - planned;
    take(&count, memory && size >= frame_size(tally) ? pt_scan_scratch(m, memory) : pt_scan_scratch_on_stack(m));
    if (count.used > PTRDIFF_MAX / 4 * 3 || count.used >> 48)
        return pt_method_refuse(m, PT_LIMIT, PT_TEXT("needs more memory than can be addressed"));
    const size_t kept_records = m->config.keep_arguments ? (size_t)tally->kept_records + kept_tensors(m, tally) : 0;
    *need = (pt_memory){.total = (size_t)count.used,
                        .planned = (size_t)planned,
                        .scratch = (size_t)(count.used - planned - bookkeeping),
                        .bookkeeping = (size_t)bookkeeping,
                        .tensor_records = tally->frame_records + kept_records};
    return pt_sound(m);
}

pt_status pt_measure(pt_method *method, const pt_config *config, pt_memory *need) {
    pt_tally tally;
    measure(method, config, &tally, need, NULL, 0);
    return method->context.error.status;
}

static bool is_same_method(const pt_config *a, const pt_config *b) {
    return a->program == b->program && a->data == b->data && a->method == b->method && a->operators == b->operators;
}

static bool load(pt_method *m, const pt_config *config, uint8_t *memory, size_t size) {
    const bool aligned = (uintptr_t)memory % PT_ALIGNMENT == 0;
    pt_tally tally;
    pt_memory need = {0};
    if (!measure(m, config, &tally, &need, aligned ? memory : NULL, size)) return false;
    if (!memory || size < need.total)
        return pt_method_fail(m, PT_NO_MEMORY, PT_TEXT("needs %e bytes of memory, but got %f"), (ptrdiff_t)need.total,
                              memory ? (ptrdiff_t)size : 0);
    if (!aligned) return pt_method_fail(m, PT_BAD_INPUT, PT_TEXT("needs memory aligned to %e bytes"), PT_ALIGNMENT, 0);

    arena planned = {memory, 0}, rest = {memory, need.planned};
    memset(memory + need.planned, 0, need.bookkeeping);
    uint8_t *kept = place_bookkeeping(m, &tally, &rest);
    place_buffers(m, &planned);
    if (config->decoded && !is_same_method(config, config->decoded->config)) m->config.decoded = NULL;
    m->planned = memory;
    m->planned_size = need.planned;
    m->extra_scratch = size - need.total;
    m->context.scratch = memory + (size_t)rest.used;
    m->context.scratch_size = size - (size_t)rest.used;
    if (pt_scan(m, &tally) && kept) keep_arguments(m, kept);
    return pt_sound(m);
}

pt_status pt_load(pt_method *method, const pt_config *config, void *memory, size_t size) {
    method->loaded = load(method, config, memory, size) ? PT_MAX_RANK : 0;
    if (pt_reset(method) != PT_OK) method->loaded = 0;
    return method->context.error.status;
}

/* The file does not mark all state, so the first pass zeroes everything. In a buffer of the caller's,
 * that is only this method's tensors. The second pass copies first values in. */
static void restore_tensors(pt_method *m, bool first_values) {
    pt_reader *reader = &m->reader;
    for (uint32_t index = 0; index < m->values.count && pt_sound(m); index++) {
        unsigned kind;
        const uint32_t table = pt_value_table(m, index, &kind);
        const uint32_t allocation =
            kind == FB_VALUE_KIND_TENSOR ? pt_field_table(reader, table, FB_TENSOR_ALLOCATION) : 0;
        if (!allocation ||
            (!first_values && !callers_buffer(m, pt_field_u32(reader, allocation, FB_ALLOCATION_MEMORY_ID))))
            continue;
        pt_tensor tensor;
        if (!pt_declared_tensor(m, index, &tensor)) { /* pt_scan has passed all that is used: this is a placeholder */
            reader->damaged = false;
            pt_clear_error(&m->context);
        } else if (tensor.capacity) {
            const size_t size = tensor.capacity * pt_dtype_size(tensor.dtype);
            const void *stored = first_values ? pt_stored_data(m, table, &tensor) : NULL;
            if (stored) memcpy(tensor.data, stored, size);
            if (!first_values) memset(tensor.data, 0, size);
        }
    }
}

/* The system gives a page only once it is written, and a plan for dynamic shapes has room that most inputs never reach.
 * So the Python package leaves alone what is zero already. That reads memory which C does not count as initialized. */
static void clear(uint8_t *memory, size_t size) {
#ifdef PT_SPARES_PAGES
    enum { BLOCK = 4096, WORTHWHILE = 16 << 20 };
    for (; size > WORTHWHILE; memory += BLOCK, size -= BLOCK)
        if (memory[0] || memcmp(memory, memory + 1, BLOCK - 1) != 0) memset(memory, 0, BLOCK);
#endif
    memset(memory, 0, size);
}

pt_status pt_reset(pt_method *method) {
    if (pt_begin(method)) {
        clear(method->planned, method->planned_size);
        restore_tensors(method, false);
        restore_tensors(method, true);
        pt_restore_slots(method);
        method->next = 0;
        method->running = false;
    }
    return method->context.error.status;
}

/* The plain name, for other languages and for dlsym. */
#ifndef PT_IN_FOLDER
#undef pt_load
pt_status pt_load(pt_method *method, const pt_config *config, void *memory, size_t size) {
    return PT_LINK_NAME(pt_load, PT_MAX_RANK)(method, config, memory, size);
}
#endif
