/* The application's delegates. Their memory comes before the slots: an entry for each blob, then the states. */
#include "../method.h"

enum { ENTRY_BYTES = 16, MOST_ARGUMENTS = 1 << 16, MOST_STATE_BYTES = 1 << 30 };

typedef struct entry {
    const pt_delegate *delegate;
    uint32_t state, outputs;
} entry;

_Static_assert(sizeof(entry) <= ENTRY_BYTES && ENTRY_BYTES % PT_ALIGNMENT == 0, "states must stay aligned");

static entry *entry_of(const pt_method *m, uint32_t index) {
    return (entry *)(void *)(m->slots + (size_t)index * ENTRY_BYTES);
}

const uint8_t *pt_blob_option(const pt_blob *blob, const char *key, size_t *size) {
    for (uint32_t at = 0; at < blob->options.count; at++) {
        const uint32_t option = pt_item_table(blob->reader, blob->options, at);
        if (!pt_same_text(pt_field_string(blob->reader, option, FB_DELEGATE_OPTION_KEY), key)) continue;
        const pt_span value = pt_field_list(blob->reader, option, FB_DELEGATE_OPTION_VALUE, 1);
        *size = value.count;
        return blob->reader->bytes + value.at;
    }
    *size = 0;
    return NULL;
}

static bool find_blob(pt_method *m, uint32_t table, pt_blob *blob) {
    pt_reader *reader = &m->reader;
    const uint32_t reference = pt_field_table(reader, table, FB_DELEGATE_BLOB);
    const uint32_t index = pt_field_u32(reader, reference, FB_BLOB_REFERENCE_INDEX);
    *blob = (pt_blob){.reader = reader, .options = pt_field_list(reader, table, FB_DELEGATE_OPTIONS, 4)};
    if (!reference) return pt_damaged(m, "has a delegate with no data");
    if (pt_field_u8(reader, reference, FB_BLOB_REFERENCE_IN_SEGMENT)) {
        const pt_bytes segment = pt_program_segment(m, index);
        blob->data = segment.data;
        blob->size = segment.size;
    } else {
        const pt_span blobs = pt_field_list(reader, m->root, FB_PROGRAM_INLINE_BLOBS, 4);
        const pt_span data = pt_field_list(reader, pt_item_table(reader, blobs, index), FB_BYTES_DATA, 1);
        blob->data = reader->bytes + data.at;
        blob->size = data.count;
    }
    return pt_sound(m);
}

/* Count a blob's state, and set it up if the method has memory. */
static bool place_blob(pt_method *m, pt_tally *tally, uint32_t table, uint32_t index) {
    pt_context *ctx = &m->context;
    const char *backend = pt_field_string(&m->reader, table, FB_DELEGATE_BACKEND);
    const pt_delegate *delegate = m->config.delegates;
    while (delegate && !pt_same_text(delegate->backend, backend)) delegate = delegate->next;
    if (!delegate) return pt_refuse_backend(m, table);
    pt_blob blob;
    if (!find_blob(m, table, &blob)) return false;

    const pt_delegate_need need = delegate->measure(ctx, &blob);
    if (need.state_bytes > MOST_STATE_BYTES || tally->slot_bytes + need.state_bytes > MOST_STATE_BYTES ||
        need.outputs > MOST_ARGUMENTS)
        pt_method_refuse(m, PT_LIMIT, PT_TEXT("needs too much state, or has too many outputs"));
    if (pt_sound(m) && m->slots) {
        *entry_of(m, index) = (entry){delegate, (uint32_t)tally->slot_bytes, (uint32_t)need.outputs};
        delegate->initialize(ctx, &blob, m->slots + (size_t)tally->slot_bytes);
    }
    tally->slot_bytes += (need.state_bytes + PT_ALIGNMENT - 1) / PT_ALIGNMENT * PT_ALIGNMENT;
    if (pt_sound(m)) return true;
    ctx->error.op = backend;
    return false;
}

static bool check_call(pt_method *m, pt_tally *tally, uint32_t table, uint32_t blobs, uint32_t *arguments) {
    const uint32_t which = pt_field_u32(&m->reader, table, FB_DELEGATE_CALL_DELEGATE);
    const pt_span args = pt_field_list(&m->reader, table, FB_DELEGATE_CALL_ARGS, 4);
    if (which >= blobs || args.count > MOST_ARGUMENTS) return pt_damaged(m, "is no sound call of a delegate");
    *arguments += args.count;
    if (*arguments > PT_MOST_ARGUMENTS) return pt_method_refuse(m, PT_LIMIT, PT_TEXT("passes the limit on arguments"));
    const uint32_t outputs = m->slots ? entry_of(m, which)->outputs : 0;
    if (outputs > args.count) return pt_damaged(m, "has fewer arguments than its delegate has outputs");
    for (uint32_t at = 0; at < args.count; at++) {
        const uint32_t index = pt_item_u32(&m->reader, args, at);
        pt_tensor tensor;
        if (!pt_declared_tensor(m, index, &tensor)) return false;
        if (tensor.flags & PT_RESIZABLE || pt_is_unplanned(m, index)) pt_claim_slot(m, tally, index);
    }
    if (args.count > tally->frame_records) tally->frame_records = args.count;
    return true;
}

bool pt_scan_delegates(pt_method *m, pt_tally *tally) {
    const pt_span blobs = pt_field_list(&m->reader, m->plan, FB_METHOD_DELEGATES, 4);
    tally->slot_bytes = (uint64_t)blobs.count * ENTRY_BYTES;
    for (uint32_t index = 0; index < blobs.count; index++)
        if (!place_blob(m, tally, pt_item_table(&m->reader, blobs, index), index)) return false;
    for (uint32_t index = 0, arguments = 0; index < m->instructions.count; index++) {
        unsigned kind;
        const uint32_t table = pt_instruction(m, index, &kind);
        if (kind != FB_INSTRUCTION_KIND_DELEGATE_CALL || check_call(m, tally, table, blobs.count, &arguments)) continue;
        m->context.error.instruction = (int32_t)index;
        return false;
    }
    return pt_sound(m);
}

static bool decode_argument(pt_method *m, uint32_t index, bool written, pt_tensor *tensor) {
    if (!pt_current_tensor(m, index, tensor)) return false;
    if (written && tensor->flags & PT_READ_ONLY) return pt_damaged(m, "is a constant, but would be written");
    return tensor->data ||
           pt_method_refuse(m, PT_BAD_INPUT, PT_TEXT("has no memory: see pt_set_input and pt_bind_output"));
}

bool pt_call_delegate(pt_method *m, uint32_t table) {
    pt_context *ctx = &m->context;
    const entry *blob = entry_of(m, pt_field_u32(&m->reader, table, FB_DELEGATE_CALL_DELEGATE));
    const pt_span args = pt_field_list(&m->reader, table, FB_DELEGATE_CALL_ARGS, 4);
    const uint32_t inputs = args.count - blob->outputs;
    pt_tensor *tensors = (pt_tensor *)(void *)m->frame;
    for (uint32_t at = 0; at < args.count && !pt_failed(ctx); at++)
        if (!decode_argument(m, pt_item_u32(&m->reader, args, at), at >= inputs, &tensors[at]))
            ctx->culprit = &tensors[at];
    ctx->scratch_used = 0;
    if (!pt_failed(ctx))
        blob->delegate->execute(ctx, m->slots + blob->state, (pt_tensors){tensors, inputs},
                                (pt_tensors){tensors + inputs, blob->outputs});
    if (pt_failed(ctx)) {
        const size_t position = ((uintptr_t)ctx->culprit - (uintptr_t)tensors) / sizeof(pt_tensor);
        ctx->error.op = blob->delegate->backend;
        ctx->error.position = position < args.count ? (int32_t)position : -1;
        return false;
    }
    for (uint32_t at = inputs; at < args.count; at++) {
        pt_slot *slot = pt_find_slot(m, pt_item_u32(&m->reader, args, at));
        if (slot) pt_keep_tensor(slot, &tensors[at]);
    }
    return true;
}
