/* libFuzzer's mutator. Most changes keep the file well formed, so that they get as far as a kernel's checks. */
#include "edit.h"

#include <math.h>

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);

#define ANY(array) (array)[below(sizeof(array) / sizeof *(array))]

static uint64_t state;

static uint32_t below(size_t count) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    return count ? (uint32_t)(state >> 33) % (uint32_t)count : 0;
}

static bool one_in(size_t count) { return !below(count); }

static uint64_t integer_like(uint64_t old) {
    static const unsigned edges[] = {7, 8, 15, 16, 24, 29, 30, 31, 31, 31, 32, 32, 62, 63, 63};
    switch (below(5)) {
    case 0: return old + below(5) - 2;
    case 1: return (uint64_t)below(8) - 2;
    case 2: return below(70);
    default: return (((uint64_t)1 << ANY(edges)) + below(4) - 2) * (one_in(3) ? UINT64_MAX : 1);
    }
}

static double any_real(void) {
    static const double edges[] = {0, 1, 0.5, 2, 1e-9, 1e-40, 1e-310, 0x1p31, 0x1p63, 3e38, 1e308, INFINITY, NAN};
    return (one_in(4) ? below(1000) / 100.0 : ANY(edges)) * (one_in(3) ? -1 : 1);
}

static uint64_t any_double_bits(void) {
    const double real = any_real();
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

static uint8_t any_dtype(void) { return ANY(((uint8_t[]){0, 1, 2, 3, 4, 4, 5, 6, 6, 7, 9, 10, 11, 15})); }

static int64_t size_like(int64_t old) { return one_in(5) ? 0 : (int64_t)(integer_like((uint64_t)old) & INT32_MAX); }

static void change_length(list *items, int64_t extra) {
    if (one_in(2) && items->count) {
        items->count = one_in(4) ? 0 : items->count - 1;
        return;
    }
    for (int more = one_in(8) ? (int)below(16) : 1; more && items->count < MOST_ITEMS; more--)
        items->items[items->count++] = extra;
}

static void swap_two(list *items) {
    const uint32_t a = below(items->count), b = below(items->count);
    const int64_t kept = items->items[a];
    items->items[a] = items->items[b];
    items->items[b] = kept;
}

static bool find_tensor(editor *e, uint32_t index, tensor *found) {
    unsigned kind;
    const uint32_t table = pt_value_table(&e->method, index, &kind);
    if (kind == FB_VALUE_KIND_TENSOR) *found = get_tensor(e, table);
    return kind == FB_VALUE_KIND_TENSOR;
}

static tensor any_tensor(editor *e) {
    tensor found = {0};
    for (int tries = 0; tries < 16 && !find_tensor(e, below(e->method.values.count), &found);) tries++;
    return found;
}

static void change_tensor(editor *e, uint32_t index, tensor t) {
    const tensor other = any_tensor(e);
    int64_t *size = &t.sizes.items[below(t.sizes.count)];
    bool apart = !one_in(4);
    switch (below(10)) {
    case 0: t.dtype = any_dtype(); break;
    case 1: *size = size_like(*size); break;
    case 2: /* empty, but with huge other sizes */
        for (uint32_t dim = 0; dim < t.sizes.count; dim++)
            if (one_in(2)) t.sizes.items[dim] = INT32_MAX - below(2);
        *size = 0;
        break;
    case 3:
        change_length(&t.sizes, 1);
        for (t.order.count = 0; t.order.count < t.sizes.count; t.order.count++)
            t.order.items[t.order.count] = t.order.count;
        break;
    case 4: swap_two(&t.order), apart = false; break;
    case 5: t.dynamism = !t.dynamism, apart = false; break;
    case 6: t.sizes = other.sizes, t.order = other.order; break;
    case 7: t.memory_id = below(2), t.data_index = below(4), apart = false; break;
    default: /* over another tensor */
        t.memory_id = other.memory_id, t.data_index = other.data_index;
        t.offset = other.offset + (one_in(2) ? 0 : 8 * (below(7) - 3));
        apart = false;
    }
    if (apart) place_apart(e, &t);
    put_tensor(e, index, &t);
}

static void change_value(editor *e, uint32_t index) {
    unsigned kind;
    const uint32_t table = pt_value_table(&e->method, index, &kind), count = e->method.values.count;
    if (kind == FB_VALUE_KIND_TENSOR && !one_in(30)) {
        change_tensor(e, index, get_tensor(e, table));
    } else if (kind >= FB_VALUE_KIND_INT_LIST && !one_in(30)) {
        const unsigned size = kind == FB_VALUE_KIND_BOOL_LIST ? 1 : kind >= FB_VALUE_KIND_TENSOR_LIST ? 4 : 8;
        list items = get_list(e, table, FB_INT_LIST_ITEMS, size);
        int64_t *item = &items.items[below(items.count)];
        const uint64_t other = size == 1                           ? !*item
                               : kind == FB_VALUE_KIND_DOUBLE_LIST ? any_double_bits()
                                                                   : below(count);
        if (one_in(2))
            change_length(&items, *item);
        else
            *item = one_in(10) ? -1 : (int64_t)other;
        put_list(e, index, kind, &items, size);
    } else {
        if (kind == FB_VALUE_KIND_NULL || kind > FB_VALUE_KIND_DOUBLE || one_in(10))
            kind = FB_VALUE_KIND_NULL + below(4);
        const uint64_t old = kind == FB_VALUE_KIND_INT ? pt_field_u64(&e->method.reader, table, FB_INT_VALUE) : 0;
        put_number(e, index, kind,
                   kind == FB_VALUE_KIND_DOUBLE ? any_double_bits()
                   : kind == FB_VALUE_KIND_BOOL ? below(2)
                                                : integer_like(old));
    }
}

/* Change one size, or one dtype, in all the tensors that have it, so that they still agree. */
static void change_alike(editor *e) {
    const tensor model = any_tensor(e);
    const int64_t old = model.sizes.items[below(model.sizes.count)], size = size_like(old);
    const uint8_t dtype = one_in(4) ? any_dtype() : model.dtype;
    const bool with_numbers = one_in(2);
    for (uint32_t index = 0; index < e->method.values.count && index < 64; index++) {
        unsigned kind;
        const uint32_t table = pt_value_table(&e->method, index, &kind);
        if (with_numbers && kind == FB_VALUE_KIND_INT &&
            pt_field_u64(&e->method.reader, table, FB_INT_VALUE) == (uint64_t)old)
            put_number(e, index, kind, (uint64_t)size);
        tensor t;
        if (!find_tensor(e, index, &t)) continue;
        bool changed = dtype != model.dtype && t.dtype == model.dtype;
        if (changed) t.dtype = dtype;
        for (uint32_t dim = 0; dtype == model.dtype && dim < t.sizes.count; dim++)
            if (t.sizes.items[dim] == old) t.sizes.items[dim] = size, changed = true;
        if (!changed) continue;
        if (size > old || dtype != model.dtype) place_apart(e, &t);
        put_tensor(e, index, &t);
    }
}

/* Point an argument, an input or an output at another value, or repeat an instruction in another's place. */
static void change_reference(editor *e) {
    pt_method *m = &e->method;
    unsigned kind;
    const uint32_t index = below(m->instructions.count), table = pt_instruction(m, index, &kind);
    const pt_span args = pt_field_list(&m->reader, table, FB_KERNEL_CALL_ARGS, 4);
    const pt_span span = !one_in(4) ? args : one_in(2) ? m->inputs : m->outputs;
    if (one_in(8)) {
        const uint32_t at = m->instructions.at + 4 * below(m->instructions.count);
        poke(e, at, pt_item_table(&m->reader, m->instructions, index) - at, 4);
    } else if (kind > FB_INSTRUCTION_KIND_DELEGATE_CALL) {
        poke(e, table + 4 + 4 * below(2), below(one_in(2) ? m->values.count : m->instructions.count + 1), 4);
    } else if (span.count) {
        const uint32_t sibling = pt_item_u32(&m->reader, span, below(span.count));
        poke(e, span.at + 4 * below(span.count), one_in(2) ? sibling : below(m->values.count), 4);
    }
}

static void change_bytes(bundle *b, int part) {
    const size_t width = ANY(((size_t[]){1, 2, 4, 4, 8, 8})), size = b->sizes[part];
    if (size < width) return;
    uint8_t *at = b->parts[part] + below(part == DAMAGE && one_in(2) ? 64 / width : size / width) * width;
    uint64_t bits = 0;
    memcpy(&bits, at, width);
    const float real = (float)any_real();
    bits = width == 8 && one_in(4) ? any_double_bits() : integer_like(bits);
    if (width == 4 && one_in(3)) memcpy(&bits, &real, sizeof real);
    if (one_in(30))
        b->sizes[part] = below(size);
    else if (one_in(8))
        LLVMFuzzerMutate(b->parts[part], size, size);
    else
        memcpy(at, &bits, width);
}

static void change(bundle *b) {
    editor e;
    const uint32_t choice = below(20);
    if (choice < 1)
        ((uint8_t *)&b->settings)[below(sizeof b->settings)] = (uint8_t)below(256);
    else if (choice < 4)
        change_bytes(b, b->sizes[DATA] ? DATA : b->sizes[DAMAGE] && !one_in(3) ? DAMAGE : INPUTS);
    else if (choice < 6 || !open_editor(&e, b))
        change_bytes(b, PROGRAM);
    else if (choice < 8)
        change_reference(&e);
    else if (choice < 11)
        change_alike(&e);
    else
        change_value(&e, below(e.method.values.count));
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed) {
    static bundle b;
    state = seed;
    if (!unpack(&b, bytes, size)) return LLVMFuzzerMutate(bytes, size, room);
    do change(&b);
    while (one_in(4));
    const size_t packed = pack(&b, bytes, room);
    return packed ? packed : size;
}
