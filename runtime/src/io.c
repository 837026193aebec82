/* A method's inputs and outputs. */
#include "method.h"

#include <string.h>

/* Find and decode an input or an output. Returns its value index. */
static uint32_t begin(pt_method *m, const pt_span *list, size_t at, pt_value *value) {
    if (!pt_begin(m)) return 0;
    if (at >= list->count)
        return pt_method_fail(m, PT_BAD_INPUT, PT_TEXT("does not exist: there are %e"), (ptrdiff_t)list->count, 0);
    const uint32_t index = pt_item_u32(&m->reader, *list, (uint32_t)at);
    pt_slot *slot = pt_find_slot(m, index);
    const bool read = slot && slot->read; /* a look by the caller is no use by the program */
    pt_current_value(m, index, value);
    if (slot) slot->read = read;
    return index;
}

static pt_status end(pt_method *m, const pt_span *list, size_t at) {
    pt_error *error = &m->context.error;
    if (error->status != PT_OK && m->loaded) {
        error->subject = list == &m->inputs ? PT_TEXT("input") : PT_TEXT("output");
        error->position = (int32_t)at;
    }
    return error->status;
}

pt_status pt_get_input(pt_method *method, size_t index, pt_value *value) {
    begin(method, &method->inputs, index, value);
    return end(method, &method->inputs, index);
}

pt_status pt_get_output(pt_method *method, size_t index, pt_value *value) {
    begin(method, &method->outputs, index, value);
    return end(method, &method->outputs, index);
}

void *pt_input_data(pt_method *method, size_t index) {
    pt_value value = {.kind = PT_NONE};
    const bool found = pt_get_input(method, index, &value) == PT_OK && value.kind == PT_TENSOR;
    return found && !(value.tensor.flags & PT_READ_ONLY) ? value.tensor.data : NULL;
}

const void *pt_output_data(pt_method *method, size_t index) {
    pt_value value = {.kind = PT_NONE};
    return pt_get_output(method, index, &value) == PT_OK && value.kind == PT_TENSOR ? value.tensor.data : NULL;
}

static bool bad_input(pt_method *m, const char *text, ptrdiff_t expected, ptrdiff_t found) {
    return pt_method_fail(m, PT_BAD_INPUT, text, expected, found);
}

static bool set_tensor(pt_method *m, uint32_t index, const pt_tensor *given) {
    pt_tensor input;
    if (!pt_declared_tensor(m, index, &input)) return false;
    if (given->dtype != input.dtype) return bad_input(m, PT_TEXT("is %F, but must be %E"), input.dtype, given->dtype);
    if (given->rank != input.rank)
        return bad_input(m, PT_TEXT("has %f dimensions, but must have %e"), input.rank, given->rank);
    for (int dim = 0; dim < input.rank; dim++) {
        const int32_t size = given->sizes[dim], bound = input.sizes[dim];
        const bool dynamic = input.flags & PT_RESIZABLE;
        input.sizes[dim] = size;
        if (dynamic ? size >= 0 && size <= bound : size == bound) continue;
        m->context.error.dimension = dim;
        return bad_input(m,
                         dynamic ? PT_TEXT("has size %f in dimension %d, but may have at most %e")
                                 : PT_TEXT("has size %f in dimension %d, but must have %e"),
                         bound, size);
    }
    pt_restride(&input);
    const size_t count = pt_numel(&input);
    if (input.flags & PT_READ_ONLY) return pt_damaged(m, "is a constant");
    if (count && !given->data) return bad_input(m, PT_TEXT("has no data"), 0, 0);
    if (input.data) {
        pt_tensor_copy(&input, given);
    } else {
        if (count && !pt_same_layout(&input, given))
            return bad_input(m, PT_TEXT("is used where it lies, so it must be in the program's dim order"), 0, 0);
        input.data = count ? given->data : m->frame;
        input.capacity = (uint32_t)count;
        input.flags |= given->flags & PT_READ_ONLY;
    }
    pt_slot *slot = pt_find_slot(m, index);
    if (slot) pt_keep_tensor(slot, &input);
    return true;
}

/* The exporter folds most numbers and all strings into the program, and then never reads the input. */
static bool set_constant(pt_method *m, uint32_t index, const pt_value *input, const pt_value *given) {
    pt_slot *slot = pt_find_slot(m, index);
    const pt_scalar scalar = {.i = given->scalar.i, .kind = (uint8_t)given->kind};
    if (input->kind == PT_STRING ? pt_same_text(given->string, input->string) : scalar.i == input->scalar.i)
        return true;
    if (!slot || !slot->read) return bad_input(m, PT_TEXT("must have the value that it had at export"), 0, 0);
    pt_keep_scalar(slot, &scalar);
    return true;
}

pt_status pt_set_input(pt_method *method, size_t index, const pt_value *value) {
    pt_value input = {.kind = PT_NONE};
    const uint32_t at = begin(method, &method->inputs, index, &input);
    if (pt_failed(&method->context) || input.kind != value->kind)
        bad_input(method, PT_TEXT("is %K, but must be %J"), input.kind, value->kind);
    else if (input.kind == PT_TENSOR)
        set_tensor(method, at, &value->tensor);
    else if (input.kind != PT_NONE)
        set_constant(method, at, &input, value);
    return end(method, &method->inputs, index);
}

static bool bind_output(pt_method *m, uint32_t index, void *data, size_t size) {
    pt_tensor output;
    if (!pt_declared_tensor(m, index, &output)) return false;
    if (!pt_is_unplanned(m, index)) return bad_input(m, PT_TEXT("has planned memory"), 0, 0);
    const size_t element = pt_dtype_size(output.dtype), needed = output.capacity * element;
    if (!data || size < needed || (uintptr_t)data % (element < 8 ? element : 8))
        return pt_method_fail(m, PT_NO_MEMORY, PT_TEXT("needs %e aligned bytes, but got %f"), (ptrdiff_t)needed,
                              (ptrdiff_t)size);
    pt_slot *slot = pt_find_slot(m, index);
    output.data = data;
    slot->borrowed = false;
    pt_keep_tensor(slot, &output);
    return true;
}

pt_status pt_bind_output(pt_method *method, size_t index, void *data, size_t size) {
    pt_value output = {.kind = PT_NONE};
    const uint32_t at = begin(method, &method->outputs, index, &output);
    if (pt_failed(&method->context) || output.kind != PT_TENSOR)
        bad_input(method, PT_TEXT("is not a tensor"), 0, 0);
    else
        bind_output(method, at, data, size);
    return end(method, &method->outputs, index);
}

pt_status pt_get_argument(pt_method *method, uint32_t instruction, size_t position, size_t item, pt_value *value) {
    pt_reader *reader = &method->reader;
    value->kind = PT_NONE;
    if (!pt_begin(method)) return method->context.error.status;
    unsigned kind = FB_INSTRUCTION_KIND_MISSING;
    const uint32_t call = instruction < method->instructions.count ? pt_instruction(method, instruction, &kind) : 0;
    const pt_span args =
        pt_field_list(reader, kind == FB_INSTRUCTION_KIND_KERNEL_CALL ? call : 0, FB_KERNEL_CALL_ARGS, 4);
    if (position >= args.count) return PT_OK;
    uint32_t index = pt_item_u32(reader, args, (uint32_t)position);
    const uint32_t table = pt_value_table(method, index, &kind);
    if (kind >= FB_VALUE_KIND_TENSOR_LIST) {
        const pt_span items = pt_field_list(reader, table, FB_TENSOR_LIST_ITEMS, 4);
        index = item < items.count ? pt_item_u32(reader, items, (uint32_t)item) : UINT32_MAX;
    } else if (item || kind >= FB_VALUE_KIND_INT_LIST) {
        index = UINT32_MAX;
    }
    if (index != UINT32_MAX) pt_current_value(method, index, value);
    return method->context.error.status;
}
