/* The unboxer: from a call's value indices to the kernel's argument struct, by the operator's signature. */
#include "method.h"

#include <string.h>

enum { MOST_ITEMS = 1 << 16 };

typedef union field {
    const void *pointer;
    pt_ints ints;
    pt_doubles doubles;
    pt_tensors tensors;
    pt_scalar scalar; /* starts with its int64_t or double */
    pt_mask mask;
    bool boolean;
} field;

static void *take(pt_frame *frame, uint32_t bytes, uint32_t records) {
    void *start = frame->memory ? frame->memory + frame->bytes + frame->records * PT_TENSOR_BYTES : NULL;
    frame->bytes += bytes;
    frame->records += records;
    return start;
}

static bool is_none(pt_method *m, uint32_t index) {
    const pt_tensor *kept = pt_kept_tensor(m, index);
    if (kept && kept->data) return false;
    unsigned kind = FB_VALUE_KIND_NULL;
    if (index != UINT32_MAX) pt_value_table(m, index, &kind);
    return kind == FB_VALUE_KIND_NULL;
}

static bool decode_tensor(pt_method *m, pt_frame *frame, uint32_t index, bool written, pt_tensor *record) {
    pt_tensor unkept, *tensor = record ? record : &unkept;
    const bool view = written && frame->op->flags & PT_OP_VIEW;
    if (!(view ? pt_declared_tensor : pt_current_tensor)(m, index, tensor)) return false;
    if (frame->tally && written && (view || tensor->flags & PT_RESIZABLE || pt_is_unplanned(m, index)))
        pt_claim_slot(m, frame->tally, index);
    for (int dim = 0; dim < tensor->rank; dim++)
        if (tensor->sizes[dim] > frame->longest) frame->longest = tensor->sizes[dim];
    if (view) return m->used_slot = true;
    if (written && tensor->flags & PT_READ_ONLY)
        return pt_damaged(m, "is a constant, but would be written: if it is state, run `pteron optimize`");
    if (tensor->data) return true;
    m->used_slot = true;
    return !m->loaded ||
           pt_method_refuse(
               m, PT_BAD_INPUT,
               PT_TEXT("has no memory: see pt_set_input and pt_bind_output, or for state, run `pteron optimize`"));
}

/* The bits of (double)integer. On a core with no double, the cast would link 700 bytes into every image. */
static int64_t double_bits(int64_t integer) {
    enum { DROPPED = 11, HALF = 1 << (DROPPED - 1) };
    if (!integer) return 0;
    uint64_t digits = integer < 0 ? 0 - (uint64_t)integer : (uint64_t)integer;
    uint32_t exponent = 1023 + 62; /* one less, since the leading digit is added to it */
    for (; !(digits >> 56); digits <<= 8) exponent -= 8;
    for (; !(digits >> 63); digits <<= 1) exponent--;
    const uint32_t to_even = (digits % (1 << DROPPED) + (digits >> DROPPED & 1)) > HALF;
    return (int64_t)(((uint64_t)(exponent | (uint32_t)(integer < 0) << 11) << 52) + (digits >> DROPPED) + to_even);
}

static bool decode_number(pt_method *m, uint32_t index, char code, pt_scalar *number) {
    if (!pt_current_scalar(m, index, number)) return false;
    const char letter = (char)(code | 0x20);
    if (number->kind == PT_NONE) return code == letter || pt_damaged(m, "must not be None");
    if (letter == 's') return true;
    if (letter == 'f' && number->kind != PT_FLOAT) *number = (pt_scalar){.i = double_bits(number->i), .kind = PT_FLOAT};
    return letter == 'f' || number->kind != PT_FLOAT || pt_damaged(m, "must be an integer");
}

/* The items of a list of this kind. An empty list may be of any kind. */
static bool list_items(pt_method *m, uint32_t index, unsigned wanted, unsigned item_size, pt_span *items) {
    unsigned kind;
    const uint32_t table = pt_value_table(m, index, &kind);
    if (kind == FB_VALUE_KIND_OPTIONAL_TENSOR_LIST) kind = FB_VALUE_KIND_TENSOR_LIST;
    *items = pt_field_list(&m->reader, kind >= FB_VALUE_KIND_INT_LIST ? table : 0, FB_INT_LIST_ITEMS, item_size);
    if (kind < FB_VALUE_KIND_INT_LIST || (items->count && kind != wanted))
        return pt_damaged(m, "is not the kind of list that it must be");
    return items->count <= MOST_ITEMS || pt_method_fail(m, PT_LIMIT, PT_TEXT("has %f items, but the limit is %e"),
                                                        MOST_ITEMS, (ptrdiff_t)items->count);
}

static bool decode_tensors(pt_method *m, pt_frame *frame, uint32_t index, char code, pt_tensors *list) {
    pt_span items;
    if (!list_items(m, index, FB_VALUE_KIND_TENSOR_LIST, 4, &items)) return false;
    *list = (pt_tensors){take(frame, 0, items.count), items.count};
    for (uint32_t at = 0; at < items.count; at++) {
        pt_tensor *record = list->items ? &list->items[at] : NULL;
        const uint32_t item = pt_item_u32(&m->reader, items, at);
        if (code == 'l' && is_none(m, item)) {
            if (record) pt_tensor_init(record, NULL, PT_NO_DTYPE, 0, NULL);
        } else if (!decode_tensor(m, frame, item, code == 'W', record)) {
            return false;
        }
    }
    return true;
}

static bool decode_numbers(pt_method *m, pt_frame *frame, uint32_t index, bool doubles, pt_ints *list) {
    pt_span items;
    if (!list_items(m, index, doubles ? FB_VALUE_KIND_DOUBLE_LIST : FB_VALUE_KIND_INT_LIST, 8, &items)) return false;
    int64_t *numbers = take(frame, 8 * items.count, 0);
    *list = (pt_ints){numbers, items.count};
    for (uint32_t at = 0; at < items.count; at++) {
        const uint64_t item = pt_item_u64(&m->reader, items, at);
        pt_scalar number = {.i = (int64_t)item};
        if (!doubles && !decode_number(m, item >> 32 ? UINT32_MAX : (uint32_t)item, 'I', &number)) return false;
        if (numbers) memcpy(&numbers[at], &number.i, sizeof number.i);
    }
    return true;
}

static bool decode_mask(pt_method *m, uint32_t index, size_t outputs, pt_mask *mask) {
    pt_span items;
    if (!list_items(m, index, FB_VALUE_KIND_BOOL_LIST, 1, &items)) return false;
    if (items.count != outputs || outputs > sizeof mask->wanted)
        return pt_method_fail(m, PT_BAD_ARGUMENT, PT_TEXT("has %f items, but must have %e"), (ptrdiff_t)outputs,
                              (ptrdiff_t)items.count);
    for (uint32_t at = 0; at < items.count; at++) mask->wanted[at] = m->reader.bytes[items.at + at];
    return true;
}

static bool decode_field(pt_method *m, pt_frame *frame, uint32_t index, const char *codes, field *out) {
    const char code = *codes;
    if ((code == 't' || code == 'n' || code == 'd' || code == 'z') && is_none(m, index)) return true;
    switch (code) {
    case 'T':
    case 't':
    case 'O': {
        pt_tensor *record = take(frame, 0, 1);
        out->pointer = record;
        return decode_tensor(m, frame, index, code == 'O', record);
    }
    case 'L':
    case 'l':
    case 'W': return decode_tensors(m, frame, index, code, &out->tensors);
    case 'N':
    case 'n':
    case 'd': return decode_numbers(m, frame, index, code == 'd', &out->ints);
    case 'M': return decode_mask(m, index, strlen(codes + 1), &out->mask);
    case 'Z':
    case 'z': {
        unsigned kind;
        const uint32_t table = pt_value_table(m, index, &kind);
        if (kind != FB_VALUE_KIND_STRING) return pt_damaged(m, "must be a string");
        out->pointer = pt_field_string(&m->reader, table, FB_STRING_VALUE);
        return true;
    }
    case 'R':
        if (!decode_number(m, index, 's', &out->scalar)) return false;
        if (frame->tally) pt_claim_slot(m, frame->tally, index);
        out->pointer = take(frame, PT_FIELD_BYTES, 0);
        return true;
    default:
        if (!decode_number(m, index, code, &out->scalar)) return false;
        if (code == 'B') out->boolean = out->scalar.i != 0;
        return true;
    }
}

/* In a call that is one argument short, the return value, which repeats the output, must not pass for an argument. */
static uint32_t given_arguments(pt_method *m, pt_span args, const char *codes, uint32_t count) {
    if (args.count != count || count < 2 || codes[count - 1] != 'O') return args.count;
    const bool repeats = pt_item_u32(&m->reader, args, count - 1) == pt_item_u32(&m->reader, args, count - 2);
    return count - repeats;
}

bool pt_decode_call(pt_method *m, uint32_t call, pt_frame *frame) {
    const uint32_t which = pt_field_u32(&m->reader, call, FB_KERNEL_CALL_OPERATOR);
    frame->op = m->resolved && which < m->operators.count ? m->resolved[which] : pt_find_operator(m, which);
    if (!frame->op) return pt_damaged(m, "names no operator");
    frame->args = pt_field_list(&m->reader, call, FB_KERNEL_CALL_ARGS, 4);
    const char *codes = frame->op->signature;
    const uint32_t count = (uint32_t)strlen(codes);
    frame->bytes = count * PT_FIELD_BYTES;
    frame->records = 0;
    frame->longest = 0;
    m->used_slot = false;

    int position = -1;
    const uint32_t given = m->loaded ? count : given_arguments(m, frame->args, codes, count);
    if (given - count > 1) /* the return value may follow the arguments */
        pt_method_fail(m, PT_BAD_FILE, PT_TEXT("has %f arguments, but takes %e: if it is old, run `pteron optimize`"),
                       (ptrdiff_t)count, (ptrdiff_t)given);
    uint32_t unwanted = 0; /* bit 0 is the next argument */
    for (size_t end = 0; pt_sound(m) && codes[++position];) {
        field value;
        value.ints = (pt_ints){NULL, 0}; /* with the next line, zero for any member, at less than a memset's cost */
        value.scalar.i = 0, value.scalar.kind = PT_NONE;
        if (!(unwanted & 1))
            decode_field(m, frame, pt_item_u32(&m->reader, frame->args, (uint32_t)position), codes + position, &value);
        unwanted >>= 1;
        for (unsigned at = 0; codes[position] == 'M' && at < sizeof value.mask.wanted; at++)
            unwanted |= (uint32_t)!value.mask.wanted[at] << at;
        const size_t start = pt_next_field(&end, codes[position]);
        if (frame->memory) memcpy(frame->memory + start, &value, end - start);
    }
    if (pt_sound(m)) return true;
    pt_blame(&m->context, frame->op, position);
    return false;
}

static void keep_tensor(pt_method *m, uint32_t index, const pt_tensor *tensor) {
    pt_slot *slot = pt_find_slot(m, index);
    if (slot) pt_keep_tensor(slot, tensor);
}

void pt_keep_results(pt_method *m, const pt_frame *frame) {
    size_t end = 0;
    for (uint32_t position = 0; frame->op->signature[position]; position++) {
        const char code = frame->op->signature[position];
        const size_t start = pt_next_field(&end, code);
        if (code != 'O' && code != 'R' && code != 'W') continue;
        const uint32_t index = pt_item_u32(&m->reader, frame->args, position);
        field value;
        memcpy(&value, frame->memory + start, end - start);
        pt_span items;
        if (code == 'R') pt_keep_scalar(pt_find_slot(m, index), value.pointer);
        if (code == 'O' && value.pointer) keep_tensor(m, index, value.pointer);
        if (code == 'W' && list_items(m, index, FB_VALUE_KIND_TENSOR_LIST, 4, &items))
            for (uint32_t at = 0; at < items.count; at++)
                keep_tensor(m, pt_item_u32(&m->reader, items, at), &value.tensors.items[at]);
    }
}
