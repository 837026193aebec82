/* The loader's passes over a method. They serve both to count memory and to fill it. */
#include "method.h"

/* The most arguments that pt_measure decodes to learn a kernel's scratch. It holds them on the stack. */
enum { QUERY_BYTES = 1024, QUERY_RECORDS = 16 };

/* For a call that cannot be prepared before it runs, such as one whose sizes are computed. */
enum { GUESSED_SCRATCH = 16384, GUESSED_SCRATCH_PER_INDEX = 192 };

static bool check_operators(pt_method *m) {
    ptrdiff_t missing = 0;
    for (uint32_t index = 0; index < m->operators.count; index++) {
        const pt_operator *op = pt_find_operator(m, index);
        if (m->resolved) m->resolved[index] = op;
        missing += !op;
        const unsigned rank = op ? op->flags >> PT_OP_RANK_SHIFT : 0;
        if (rank && rank != PT_MAX_RANK)
            return pt_method_refuse(m, PT_UNSUPPORTED,
                                    PT_TEXT("has an operator that is built with another PT_MAX_RANK"));
    }
    return !missing ||
           pt_method_fail(m, PT_MISSING_OPERATOR, PT_TEXT("needs operators that the table lacks (%f)"), 0, missing);
}

bool pt_refuse_backend(pt_method *m, uint32_t table) {
    const char *name = m->context.error.name = pt_field_string(&m->reader, table, FB_DELEGATE_BACKEND);
    if (PT_WITH_MESSAGES && pt_same_text(name, "XnnpackBackend"))
        return pt_method_refuse(m, PT_UNSUPPORTED, PT_TEXT("needs the delegate %n: convert it with `pteron optimize`"));
    return pt_method_refuse(m, PT_UNSUPPORTED, PT_TEXT("needs the delegate %n: export it with no partitioner"));
}

static bool check_delegates(pt_method *m, pt_tally *tally) {
    if (m->config.delegates) return m->config.delegates->scan(m, tally);
    const pt_span delegates = pt_field_list(&m->reader, m->plan, FB_METHOD_DELEGATES, 4);
    return !delegates.count || pt_refuse_backend(m, pt_item_table(&m->reader, delegates, 0));
}

/* Check a value that a caller or a move uses, and claim its slot if it needs one. */
static bool check_value(pt_method *m, pt_tally *tally, uint32_t index, bool set) {
    pt_value value;
    if (!pt_current_value(m, index, &value)) return false;
    if (value.kind == PT_TENSOR ? value.tensor.flags & PT_RESIZABLE || pt_is_unplanned(m, index)
                                : set && value.kind != PT_STRING)
        pt_claim_slot(m, tally, index);
    return true;
}

static bool check_ends(pt_method *m, pt_tally *tally, bool inputs) {
    const pt_span list = inputs ? m->inputs : m->outputs;
    for (uint32_t at = 0; at < list.count; at++) {
        if (check_value(m, tally, pt_item_u32(&m->reader, list, at), inputs)) continue;
        m->context.error.subject = inputs ? PT_TEXT("input") : PT_TEXT("output");
        m->context.error.position = (int32_t)at;
        return false;
    }
    return true;
}

static bool check_instruction(pt_method *m, pt_tally *tally, uint32_t index) {
    pt_reader *reader = &m->reader;
    unsigned kind;
    const uint32_t table = pt_instruction(m, index, &kind);
    pt_frame frame = {.tally = tally};
    switch (kind) {
    case FB_INSTRUCTION_KIND_KERNEL_CALL:
        if (!pt_decode_call(m, table, &frame)) return false;
        if (frame.bytes > tally->frame_bytes) tally->frame_bytes = frame.bytes;
        if (frame.records > tally->frame_records) tally->frame_records = frame.records;
        tally->kept_bytes += frame.bytes;
        tally->kept_records += frame.records;
        return (uint32_t)tally->kept_bytes / PT_FIELD_BYTES + (uint32_t)tally->kept_records <= PT_MOST_ARGUMENTS ||
               pt_method_refuse(m, PT_LIMIT, PT_TEXT("passes the limit on arguments"));
    case FB_INSTRUCTION_KIND_MOVE:
        return check_value(m, tally, pt_field_u32(reader, table, FB_MOVE_SOURCE), false) &&
               check_value(m, tally, pt_field_u32(reader, table, FB_MOVE_TARGET), true);
    case FB_INSTRUCTION_KIND_JUMP_FALSE:
        if (pt_field_u32(reader, table, FB_JUMP_FALSE_DESTINATION) > m->instructions.count)
            return pt_damaged(m, "jumps out of the method");
        return check_value(m, tally, pt_field_u32(reader, table, FB_JUMP_FALSE_CONDITION), false);
    case FB_INSTRUCTION_KIND_FREE: return true;
    default:
        return (kind == FB_INSTRUCTION_KIND_DELEGATE_CALL && m->config.delegates) ||
               pt_damaged(m, "is of no known kind");
    }
}

bool pt_scan(pt_method *m, pt_tally *tally) {
    *tally = (pt_tally){0};
    if (!check_delegates(m, tally) || !check_operators(m) || !check_ends(m, tally, true)) return false;
    for (uint32_t index = 0; index < m->instructions.count; index++) {
        if (check_instruction(m, tally, index) && pt_sound(m)) continue;
        m->context.error.instruction = (int32_t)index;
        return false;
    }
    return check_ends(m, tally, false) && pt_sound(m);
}

uint64_t pt_scan_scratch(pt_method *m, uint8_t *memory) {
    pt_context *ctx = &m->context;
    uint64_t most = 0;
    ctx->preparing = true;
    for (uint32_t index = 0; index < m->instructions.count; index++) {
        unsigned kind;
        const uint32_t table = pt_instruction(m, index, &kind);
        pt_frame frame = {0};
        if (kind != FB_INSTRUCTION_KIND_KERNEL_CALL || !pt_decode_call(m, table, &frame) ||
            !(frame.op->flags & PT_OP_SCRATCH))
            continue;
        frame.memory = memory;
        ctx->scratch_used = 0;
        const bool prepared = frame.bytes <= QUERY_BYTES && frame.records <= QUERY_RECORDS &&
                              pt_decode_call(m, table, &frame) && pt_call(ctx, frame.op, memory) == PT_OK;
        const uint64_t guess = prepared ? 0 : GUESSED_SCRATCH + (uint64_t)frame.longest * GUESSED_SCRATCH_PER_INDEX;
        if (guess > most) most = guess;
        if (ctx->scratch_used > most) most = ctx->scratch_used;
        pt_clear_error(ctx);
    }
    ctx->preparing = false;
    return most;
}

PT_NOINLINE uint64_t pt_scan_scratch_on_stack(pt_method *m) {
    _Alignas(PT_ALIGNMENT) uint8_t memory[QUERY_BYTES + QUERY_RECORDS * PT_TENSOR_BYTES];
    return pt_scan_scratch(m, memory);
}
