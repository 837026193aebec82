/* The Python face of a generated model. A module includes it after the model's header, so all of it is static.
 *
 * A model's memory is on MicroPython's heap, and the model object points to the start of each block, which is what
 * keeps a block from the garbage collector. Inputs and outputs are copied: the model never keeps a pointer into a
 * Python object, and no Python object points into the model. */
#include "py/binary.h"
#include "py/cstack.h"
#include "py/objarray.h"
#include "py/objtuple.h"
#include "py/runtime.h"

#include <string.h>

#if !MICROPY_PY_ARRAY || !MICROPY_PY_BUILTINS_FLOAT
#error "a Pteron module needs a MicroPython with the array module and with floats"
#endif

enum { STACK_BYTES = 640 * sizeof(void *) }; /* that a load or a run may take */

/* An input or an output. */
typedef struct end_info {
    pt_dtype dtype; /* PT_NO_DTYPE if it is no tensor */
    const char *dtype_name;
    char typecode;
    uint8_t rank;
    bool is_dynamic;  /* `shape` is the largest */
    bool is_supplied; /* the program plans no memory for it */
    int32_t shape[PT_MAX_RANK];
    float scale; /* 0 unless it is quantized */
    int32_t zero_point;
} end_info;

typedef struct end_list {
    const end_info *items;
    size_t count;
} end_list;

typedef struct method_info {
    const pt_config *config;
    size_t memory_bytes;
    end_list inputs, outputs;
} method_info;

typedef struct module_info {
    const method_info *methods;
    size_t method_count, main_method;
    bool has_static_state; /* its methods share static memory, so only the latest load can be used */
} module_info;

typedef struct loaded_method {
    const method_info *info;
    void *block;
    uint8_t **input_rooms; /* by position, for those that are supplied */
    uint8_t **output_rooms;
    pt_method state;
} loaded_method;

typedef struct python_object {
    mp_obj_base_t base;
    const module_info *info;
    unsigned load_number;
    loaded_method methods[];
} python_object;

static const mp_obj_type_t python_type;
static unsigned load_count;

#define RAISE(type, format, ...) mp_raise_msg_varg(&mp_type_##type, MP_ERROR_TEXT(format), __VA_ARGS__)

static void check(loaded_method *method, pt_status status) {
    if (status == PT_OK) return;
    char text[160];
    pt_explain(&method->state, text, sizeof text);
    if (status == PT_BAD_INPUT) RAISE(ValueError, "%s", text);
    RAISE(RuntimeError, "%s", text);
}

static void check_stack(void) {
#if MICROPY_STACK_CHECK
    if (mp_cstack_usage() + STACK_BYTES > MP_STATE_THREAD(stack_limit)) mp_raise_recursion_depth();
#endif
}

/* Buffers, which are row-major whatever the tensor's dim order. */

static size_t item_bytes(int typecode) { return mp_binary_get_size('@', (char)typecode, NULL); }

static size_t tensor_bytes(const end_info *end, const int32_t *shape) {
    size_t bytes = pt_dtype_size(end->dtype);
    for (int dim = 0; dim < end->rank; dim++) bytes *= (size_t)shape[dim];
    return bytes;
}

/* Plain bytes stand for any dtype. An array, or a view of one, must have the right one. */
static bool holds(mp_obj_t object, int typecode, const end_info *end) {
    if (typecode == end->typecode || typecode == BYTEARRAY_TYPECODE) return true;
    if (typecode == 'l')
        return (end->typecode == 'i' || end->typecode == 'q') && item_bytes('l') == item_bytes(end->typecode);
#if MICROPY_PY_BUILTINS_MEMORYVIEW
    if (mp_obj_is_type(object, &mp_type_memoryview)) return typecode == 'B';
#endif
    return mp_obj_is_type(object, &mp_type_bytes);
}

typedef enum side { SIDE_INPUT, SIDE_OUTPUT } side;

static uint8_t *checked_buffer(mp_obj_t object, side of, size_t position, const end_info *end, const int32_t *shape) {
    const char *subject = of == SIDE_INPUT ? "input" : "output";
    const int at = (int)position;
    mp_buffer_info_t buffer;
    if (mp_obj_is_str(object) || !mp_get_buffer(object, &buffer, of == SIDE_INPUT ? MP_BUFFER_READ : MP_BUFFER_WRITE))
        RAISE(TypeError, "%s %d must be a%s buffer, such as array('%c'), but is %s", subject, at,
              of == SIDE_INPUT ? "" : " writable", end->typecode, mp_obj_get_type_str(object));
    if (!holds(object, buffer.typecode, end))
        RAISE(TypeError, "%s %d is %s, so it needs array('%c') or plain bytes, but has typecode '%c'", subject, at,
              end->dtype_name, end->typecode, buffer.typecode);
    const size_t bytes = tensor_bytes(end, shape);
    if (buffer.len != bytes)
        RAISE(ValueError, "%s %d must have %d bytes (%d of %s), but has %d", subject, at, (int)bytes,
              (int)(bytes / pt_dtype_size(end->dtype)), end->dtype_name, (int)buffer.len);
    return buffer.buf;
}

/* Copy a buffer to an input, or an output to a buffer. The buffer need not be aligned. */
static void copy(side of, const pt_tensor *tensor, uint8_t *buffer) {
    pt_tensor row_major;
    pt_tensor_init(&row_major, buffer, (pt_dtype)tensor->dtype, tensor->rank, tensor->sizes);
    const size_t size = pt_dtype_size(tensor->dtype), count = pt_numel(tensor);
    const size_t run = pt_same_layout(tensor, &row_major) ? count : 1;
    for (size_t element = 0; element < count; element += run) {
        size_t offset = 0;
        for (int dim = 0; dim < tensor->rank; dim++)
            offset +=
                element / (size_t)row_major.strides[dim] % (size_t)tensor->sizes[dim] * (size_t)tensor->strides[dim];
        uint8_t *ours = (uint8_t *)tensor->data + offset * size, *theirs = buffer + element * size;
        memcpy(of == SIDE_INPUT ? ours : theirs, of == SIDE_INPUT ? theirs : ours, run * size);
    }
}

static mp_obj_t new_shape(int rank, const int32_t *sizes) {
    mp_obj_t items[PT_MAX_RANK];
    for (int dim = 0; dim < rank; dim++) items[dim] = mp_obj_new_int(sizes[dim]);
    return mp_obj_new_tuple((size_t)rank, items);
}

/* Inputs. */

static void read_shape(mp_obj_t object, size_t position, const end_info *end, int32_t *shape) {
    size_t rank;
    mp_obj_t *sizes;
    mp_obj_get_array(object, &rank, &sizes);
    if (rank != end->rank)
        RAISE(ValueError, "input %d must have %d dimensions, but has %d", (int)position, end->rank, (int)rank);
    for (int dim = 0; dim < end->rank; dim++) {
        const mp_int_t size = mp_obj_is_small_int(sizes[dim]) ? MP_OBJ_SMALL_INT_VALUE(sizes[dim]) : -1;
        const int most = (int)end->shape[dim], least = end->is_dynamic ? 0 : most;
        if (size < least || size > most)
            RAISE(ValueError, "dimension %d of input %d must be %s%d", dim, (int)position,
                  end->is_dynamic ? "from 0 to " : "", most);
        shape[dim] = (int32_t)size;
    }
}

/* `object` is a buffer, or a buffer and its shape. `tensor` starts as the input is at present. */
static void read_tensor(loaded_method *method, size_t position, mp_obj_t object, pt_tensor *tensor) {
    const end_info *end = &method->info->inputs.items[position];
    int32_t shape[PT_MAX_RANK];
    memcpy(shape, end->shape, sizeof shape);
    if (mp_obj_is_type(object, &mp_type_tuple)) {
        const mp_obj_tuple_t *pair = MP_OBJ_TO_PTR(object);
        if (pair->len == 2 && mp_obj_is_type(pair->items[1], &mp_type_tuple)) {
            read_shape(pair->items[1], position, end, shape);
            object = pair->items[0];
        }
    }
    uint8_t *buffer = checked_buffer(object, SIDE_INPUT, position, end, shape);
    const size_t booleans = end->dtype == PT_BOOL ? tensor_bytes(end, shape) : 0;
    for (size_t at = 0; at < booleans; at++)
        if (buffer[at] > 1) RAISE(ValueError, "input %d is bool, so each byte must be 0 or 1", (int)position);
    if (end->is_supplied) {
        memcpy(tensor->sizes, shape, end->rank * sizeof *shape);
        pt_restride(tensor);
        tensor->data = method->input_rooms[position];
        copy(SIDE_INPUT, tensor, buffer);
    } else {
        pt_tensor_init(tensor, buffer, end->dtype, end->rank, shape); /* which pt_set_input copies */
    }
}

static void set_input(loaded_method *method, size_t position, mp_obj_t object) {
    pt_value value;
    check(method, pt_get_input(&method->state, position, &value));
    switch (value.kind) {
    case PT_TENSOR: read_tensor(method, position, object, &value.tensor); break;
    case PT_STRING: value.string = mp_obj_str_get_str(object); break;
    case PT_BOOLEAN: value.scalar.i = mp_obj_get_int(object) != 0; break;
    case PT_INT: value.scalar.i = mp_obj_get_int(object); break;
    case PT_FLOAT: {
        /* Where Python's floats have 32 bits, 0.1 must still stand for the 0.1 that the model was exported with. */
        const mp_float_t number = mp_obj_get_float(object);
        if (number != (mp_float_t)value.scalar.f) value.scalar.f = (double)number;
        break;
    }
    case PT_NONE:
        if (object != mp_const_none) RAISE(TypeError, "input %d must be None", (int)position);
    }
    check(method, pt_set_input(&method->state, position, &value));
}

/* Outputs. */

static mp_obj_t new_array(const end_info *end, const pt_tensor *tensor) {
    const size_t bytes = tensor_bytes(end, tensor->sizes);
    uint8_t *items = m_new(uint8_t, bytes);
    copy(SIDE_OUTPUT, tensor, items);
    mp_obj_array_t *array = mp_obj_malloc(mp_obj_array_t, &mp_type_array);
    array->typecode = (uint8_t)end->typecode;
    array->free = 0;
    array->len = bytes / item_bytes(end->typecode);
    array->items = items;
    if (!end->is_dynamic) return MP_OBJ_FROM_PTR(array);
    const mp_obj_t pair[] = {MP_OBJ_FROM_PTR(array), new_shape(tensor->rank, tensor->sizes)};
    return mp_obj_new_tuple(2, pair);
}

static mp_obj_t new_output(loaded_method *method, size_t position) {
    pt_value value;
    check(method, pt_get_output(&method->state, position, &value));
    switch (value.kind) {
    case PT_TENSOR: return new_array(&method->info->outputs.items[position], &value.tensor);
    case PT_STRING: return mp_obj_new_str(value.string, strlen(value.string));
    case PT_BOOLEAN: return mp_obj_new_bool(value.scalar.i != 0);
    case PT_INT: return mp_obj_new_int_from_ll(value.scalar.i);
    case PT_FLOAT: return mp_obj_new_float((mp_float_t)value.scalar.f);
    default: return mp_const_none;
    }
}

static mp_obj_t new_outputs(loaded_method *method) {
    const mp_obj_t outputs = mp_obj_new_list(0, NULL);
    for (size_t at = 0; at < method->info->outputs.count; at++) mp_obj_list_append(outputs, new_output(method, at));
    return outputs;
}

/* Where `out` wants an output to go, or NULL for nowhere. */
static uint8_t *destination(const loaded_method *method, mp_obj_t out, size_t position) {
    const end_list *outputs = &method->info->outputs;
    size_t count;
    mp_obj_t *buffers;
    mp_obj_get_array(out, &count, &buffers);
    if (count != outputs->count)
        RAISE(ValueError, "out must have a buffer or None for each of %d outputs, but has %d", (int)outputs->count,
              (int)count);
    const end_info *end = &outputs->items[position];
    if (buffers[position] == mp_const_none) return NULL;
    if (end->dtype == PT_NO_DTYPE || end->is_dynamic)
        RAISE(ValueError, "output %d is no tensor of a fixed shape, so it cannot go to out", (int)position);
    return checked_buffer(buffers[position], SIDE_OUTPUT, position, end, end->shape);
}

static void write_outputs(loaded_method *method, mp_obj_t out) {
    for (size_t at = 0; at < method->info->outputs.count; at++) {
        pt_value value;
        check(method, pt_get_output(&method->state, at, &value));
        uint8_t *buffer = destination(method, out, at);
        if (buffer) copy(SIDE_OUTPUT, &value.tensor, buffer);
    }
}

/* The model object. */

static void load_method(loaded_method *method) {
    const method_info *info = method->info;
    check(method, pt_load(&method->state, info->config, MP_ALIGN(method->block, PT_ALIGNMENT), info->memory_bytes));
    for (size_t at = 0; at < info->outputs.count; at++) {
        const end_info *end = &info->outputs.items[at];
        if (end->is_supplied)
            check(method, pt_bind_output(&method->state, at, method->output_rooms[at], tensor_bytes(end, end->shape)));
    }
}

static python_object *usable(mp_obj_t self) {
    if (!mp_obj_is_type(self, &python_type))
        mp_raise_msg(&mp_type_TypeError, MP_ERROR_TEXT("only load() makes a model"));
    python_object *model = MP_OBJ_TO_PTR(self);
    if (model->info->has_static_state && model->load_number != load_count)
        mp_raise_msg(&mp_type_RuntimeError, MP_ERROR_TEXT("a later load() has taken this model's shared state"));
    check_stack();
    return model;
}

static loaded_method *find_method(mp_obj_t self, mp_obj_t name) {
    python_object *model = usable(self);
    if (name == mp_const_none) return &model->methods[model->info->main_method];
    const char *text = mp_obj_str_get_str(name);
    for (size_t at = 0; at < model->info->method_count; at++)
        if (!strcmp(model->info->methods[at].config->method, text)) return &model->methods[at];
    RAISE(ValueError, "the model has no method '%s'", text);
}

/* model.run(*inputs, method=None, out=None) */
static mp_obj_t python_run(size_t count, const mp_obj_t *arguments, mp_map_t *keywords) {
    enum { ARG_method, ARG_out };
    static const mp_arg_t allowed[] = {
        [ARG_method] = {MP_QSTR_method, MP_ARG_KW_ONLY | MP_ARG_OBJ, {.u_rom_obj = MP_ROM_NONE}},
        [ARG_out] = {MP_QSTR_out, MP_ARG_KW_ONLY | MP_ARG_OBJ, {.u_rom_obj = MP_ROM_NONE}},
    };
    mp_arg_val_t options[MP_ARRAY_SIZE(allowed)];
    mp_arg_parse_all(0, NULL, keywords, MP_ARRAY_SIZE(allowed), allowed, options);
    loaded_method *method = find_method(arguments[0], options[ARG_method].u_obj);
    const method_info *info = method->info;
    const mp_obj_t out = options[ARG_out].u_obj;
    if (count - 1 != info->inputs.count)
        RAISE(TypeError, "%s takes %d input(s), but got %d", info->config->method, (int)info->inputs.count,
              (int)count - 1);

    /* Every argument is checked before the run, which may change the model's state. */
    for (size_t at = 0; out != mp_const_none && at < info->outputs.count; at++) destination(method, out, at);
    for (size_t at = 0; at < info->inputs.count; at++) set_input(method, at, arguments[1 + at]);
    check(method, pt_run(&method->state));
    if (out == mp_const_none) return new_outputs(method);
    write_outputs(method, out);
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_KW(python_run_function, 1, python_run);

static mp_obj_t python_reset(mp_obj_t self) {
    python_object *model = usable(self);
    for (size_t at = 0; at < model->info->method_count; at++) load_method(&model->methods[at]);
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_1(python_reset_function, python_reset);

static mp_obj_t describe(const end_info *end) {
    if (end->dtype == PT_NO_DTYPE) return mp_const_none;
    const mp_obj_t facts = mp_obj_new_dict(0);
    mp_obj_dict_store(facts, MP_OBJ_NEW_QSTR(MP_QSTR_dtype), mp_obj_new_str(end->dtype_name, strlen(end->dtype_name)));
    mp_obj_dict_store(facts, MP_OBJ_NEW_QSTR(MP_QSTR_typecode), mp_obj_new_str(&end->typecode, 1));
    mp_obj_dict_store(facts, MP_OBJ_NEW_QSTR(MP_QSTR_shape), new_shape(end->rank, end->shape));
    mp_obj_dict_store(facts, MP_OBJ_NEW_QSTR(MP_QSTR_dynamic), mp_obj_new_bool(end->is_dynamic));
    if (end->scale != 0) {
        mp_obj_dict_store(facts, MP_OBJ_NEW_QSTR(MP_QSTR_scale), mp_obj_new_float((mp_float_t)end->scale));
        mp_obj_dict_store(facts, MP_OBJ_NEW_QSTR(MP_QSTR_zero_point), mp_obj_new_int(end->zero_point));
    }
    return facts;
}

/* model.inputs(method=None) and model.outputs(method=None) */
static mp_obj_t describe_all(side of, size_t count, const mp_obj_t *arguments, mp_map_t *keywords) {
    static const mp_arg_t allowed = {MP_QSTR_method, MP_ARG_OBJ, {.u_rom_obj = MP_ROM_NONE}};
    mp_arg_val_t name;
    mp_arg_parse_all(count - 1, arguments + 1, keywords, 1, &allowed, &name);
    const method_info *info = find_method(arguments[0], name.u_obj)->info;
    const end_list *ends = of == SIDE_INPUT ? &info->inputs : &info->outputs;
    const mp_obj_t list = mp_obj_new_list(0, NULL);
    for (size_t at = 0; at < ends->count; at++) mp_obj_list_append(list, describe(&ends->items[at]));
    return list;
}

static mp_obj_t python_inputs(size_t count, const mp_obj_t *arguments, mp_map_t *keywords) {
    return describe_all(SIDE_INPUT, count, arguments, keywords);
}
static MP_DEFINE_CONST_FUN_OBJ_KW(python_inputs_function, 1, python_inputs);

static mp_obj_t python_outputs(size_t count, const mp_obj_t *arguments, mp_map_t *keywords) {
    return describe_all(SIDE_OUTPUT, count, arguments, keywords);
}
static MP_DEFINE_CONST_FUN_OBJ_KW(python_outputs_function, 1, python_outputs);

static const mp_rom_map_elem_t python_locals_table[] = {
    {MP_ROM_QSTR(MP_QSTR_run), MP_ROM_PTR(&python_run_function)},
    {MP_ROM_QSTR(MP_QSTR_reset), MP_ROM_PTR(&python_reset_function)},
    {MP_ROM_QSTR(MP_QSTR_inputs), MP_ROM_PTR(&python_inputs_function)},
    {MP_ROM_QSTR(MP_QSTR_outputs), MP_ROM_PTR(&python_outputs_function)},
};
static MP_DEFINE_CONST_DICT(python_locals, python_locals_table);
static MP_DEFINE_CONST_OBJ_TYPE(python_type, MP_QSTR_Model, MP_TYPE_FLAG_NONE, locals_dict, &python_locals);

/* Loading. */

/* A block for each of the ends that is supplied. The heap's blocks are aligned for any dtype. */
static uint8_t **new_rooms(const end_list *ends) {
    uint8_t **rooms = m_new0(uint8_t *, ends->count);
    for (size_t at = 0; at < ends->count; at++) {
        const end_info *end = &ends->items[at];
        if (end->is_supplied) rooms[at] = m_new0(uint8_t, MAX(tensor_bytes(end, end->shape), 1));
    }
    return rooms;
}

static void allocate(loaded_method *method, const method_info *info) {
    method->info = info;
    method->block = m_new(uint8_t, info->memory_bytes + PT_ALIGNMENT - 1);
    method->input_rooms = new_rooms(&info->inputs);
    method->output_rooms = new_rooms(&info->outputs);
}

/* All memory is taken first, so that a MemoryError leaves an earlier model with its static state. */
static mp_obj_t load_model(const module_info *info) {
    check_stack();
    python_object *model = m_new_obj_var0(python_object, methods, loaded_method, info->method_count);
    model->base.type = &python_type;
    model->info = info;
    for (size_t at = 0; at < info->method_count; at++) allocate(&model->methods[at], &info->methods[at]);
    model->load_number = ++load_count;
    for (size_t at = 0; at < info->method_count; at++) load_method(&model->methods[at]);
    return MP_OBJ_FROM_PTR(model);
}
