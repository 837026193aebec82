/* Running instructions. */
#include "method.h"

#include <string.h>

enum { DEFAULT_MAX_REPEATS = 1 << 22 };

static bool call_kernel(pt_method *m, uint32_t table) {
    pt_frame frame = {.memory = m->frame};
    if (!pt_decode_call(m, table, &frame) || pt_call(&m->context, frame.op, frame.memory) != PT_OK) return false;
    if (m->used_slot) pt_keep_results(m, &frame);
    return true;
}

/* The frame has room for these records and arguments, since the loader sized it to decode the same call. */
static bool call_decoded(pt_method *m, const pt_decoded_call *call) {
    pt_tensor *record = (pt_tensor *)(void *)m->frame;
    uint8_t *const args = m->frame + call->planned_count * PT_TENSOR_BYTES;
    memcpy(args, call->args, call->args_size);
    for (const pt_planned_argument *x = call->planned; x < call->planned + call->planned_count; x++, record++) {
        *record = *x->tensor;
        record->data = m->buffers[x->memory_id] + x->offset;
        *(pt_tensor **)(void *)(args + x->field) = record;
    }
    return pt_call(&m->context, call->op, args) == PT_OK;
}

/* A target with memory of its own gets a copy, so that static views of it see the value. */
static bool move_tensor(pt_method *m, pt_slot *slot, pt_tensor *target, const pt_tensor *source) {
    const bool borrow = slot && (slot->borrowed || !target->data);
    if (borrow) target->capacity = source->capacity;
    if (!pt_output(&m->context, target, source->dtype, source->rank, source->sizes)) return false;
    if (!source->data || (borrow ? !pt_same_layout(target, source) : target->flags & PT_READ_ONLY))
        return pt_damaged(m, "moves a tensor to where it cannot go");
    if (borrow) {
        slot->borrowed = true;
        target->data = source->data;
        target->flags = (target->flags & PT_RESIZABLE) | (source->flags & PT_READ_ONLY);
    } else {
        pt_tensor_copy(target, source);
    }
    if (slot) pt_keep_tensor(slot, target);
    return true;
}

static PT_NOINLINE bool move(pt_method *m, uint32_t table) {
    const uint32_t index = pt_field_u32(&m->reader, table, FB_MOVE_TARGET);
    pt_slot *slot = pt_find_slot(m, index);
    pt_value source, target;
    if (!pt_current_value(m, pt_field_u32(&m->reader, table, FB_MOVE_SOURCE), &source) ||
        !pt_current_value(m, index, &target))
        return false;
    if (source.kind == PT_TENSOR && target.kind == PT_TENSOR)
        return move_tensor(m, slot, &target.tensor, &source.tensor);
    if (source.kind >= PT_TENSOR || target.kind >= PT_TENSOR) return pt_damaged(m, "moves between kinds of value");
    pt_keep_scalar(slot, &source.scalar);
    return true;
}

/* A tensor is true if all its elements are. */
static PT_NOINLINE bool jump_if_false(pt_method *m, uint32_t table) {
    pt_value condition;
    if (!pt_current_value(m, pt_field_u32(&m->reader, table, FB_JUMP_FALSE_CONDITION), &condition)) return false;
    const pt_tensor *tensor = &condition.tensor;
    if (condition.kind == PT_TENSOR && tensor->dtype == PT_BOOL && tensor->data) {
        size_t count = pt_numel(tensor);
        while (count && ((const uint8_t *)tensor->data)[count - 1]) count--;
        if (!count) return true;
    } else if (condition.kind != PT_BOOLEAN && condition.kind != PT_INT) {
        return pt_damaged(m, "has a condition that is no bool");
    } else if (condition.scalar.i) {
        return true;
    }
    const uint32_t destination = pt_field_u32(&m->reader, table, FB_JUMP_FALSE_DESTINATION);
    const uint32_t limit = m->config.max_repeats ? m->config.max_repeats : DEFAULT_MAX_REPEATS;
    const uint32_t repeats = destination < m->next ? m->next - destination : 0;
    if (repeats > limit - m->repeats)
        return pt_method_fail(m, PT_LIMIT, PT_TEXT("loops past the limit of %e repeated instructions"),
                              (ptrdiff_t)limit, 0);
    m->repeats += repeats;
    m->next = destination;
    return true;
}

static bool execute(pt_method *m, uint32_t index) {
    if (m->kept && m->kept[index].op) return pt_call(&m->context, m->kept[index].op, m->kept[index].args) == PT_OK;
    const pt_decoded *const decoded = m->config.decoded;
    if (decoded && index < decoded->count && decoded->calls[index]) return call_decoded(m, decoded->calls[index]);
    unsigned kind;
    const uint32_t table = pt_instruction(m, index, &kind);
    switch (kind) {
    case FB_INSTRUCTION_KIND_KERNEL_CALL: return call_kernel(m, table);
    case FB_INSTRUCTION_KIND_DELEGATE_CALL: return m->config.delegates->call(m, table);
    case FB_INSTRUCTION_KIND_MOVE: return move(m, table);
    case FB_INSTRUCTION_KIND_JUMP_FALSE: return jump_if_false(m, table);
    default: return pt_sound(m);
    }
}

/* Loop counters are only zeroed by the end of their loop. */
void pt_abandon(pt_method *method) {
    if (pt_begin(method)) pt_restore_slots(method);
    method->next = 0;
    method->running = false;
}

pt_status pt_step(pt_method *method) {
    pt_context *ctx = &method->context;
    if (!pt_begin(method)) return ctx->error.status;
    if (!method->running) {
        method->running = true;
        method->repeats = 0;
        method->complex_cast = -1;
    }
    const uint32_t index = method->next++;
    ctx->dropped_imaginary = false;
    if (index < method->instructions.count && !execute(method, index)) {
        pt_error error = ctx->error;
        error.instruction = (int32_t)index;
        pt_abandon(method);
        ctx->error = error;
    }
    if (ctx->dropped_imaginary && method->complex_cast < 0) method->complex_cast = (int32_t)index;
    if (!pt_failed(ctx) && method->next < method->instructions.count) return PT_MORE;
    method->next = 0;
    method->running = false;
    return ctx->error.status;
}

pt_status pt_run(pt_method *method) {
    pt_status status = PT_MORE;
    while (status == PT_MORE) status = pt_step(method);
    return status;
}
