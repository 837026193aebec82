/* The functions of mock.h, and a main that prints the result of each call in calls.inc, as Python would. */
#include "mock.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#define TYPE(called) const mp_obj_type_t mp_type_##called = {.name = #called}
TYPE(module);
TYPE(array);
TYPE(bytes);
TYPE(str);
TYPE(tuple);
TYPE(TypeError);
TYPE(ValueError);
TYPE(RuntimeError);
const mp_obj_type_t mock_type_number = {.name = "int"};
const mp_obj_base_t mock_none = {&(const mp_obj_type_t){.name = "NoneType"}};

static jmp_buf handler;

void mp_raise_msg_varg(const mp_obj_type_t *type, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    printf("%s: ", type->name);
    vprintf(format, arguments);
    va_end(arguments);
    longjmp(handler, 1);
}

bool mp_get_buffer(mp_obj_t object, mp_buffer_info_t *buffer, int use) {
    if (!mp_obj_is_type(object, &mp_type_array) && !(mp_obj_is_type(object, &mp_type_bytes) && use == MP_BUFFER_READ))
        return false;
    const mp_obj_array_t *array = object;
    const int code = (int)array->typecode;
    *buffer = (mp_buffer_info_t){array->items, array->len * mp_binary_get_size('@', code, NULL), code};
    return true;
}

static mp_obj_t new_buffer(const mp_obj_type_t *type, char code, const void *items, size_t count) {
    const size_t bytes = count * mp_binary_get_size('@', code, NULL);
    mp_obj_array_t *array = m_new(mp_obj_array_t, 1);
    *array = (mp_obj_array_t){{type}, (size_t)code, 0, count, memcpy(calloc(1, bytes + 1), items, bytes)};
    return array;
}

mp_obj_t mp_obj_new_str(const char *text, size_t length) { return new_buffer(&mp_type_str, 'B', text, length); }

mp_obj_t mp_obj_new_float(double value) {
    mock_number *number = mp_obj_malloc(mock_number, &mock_type_number);
    number->value = value;
    return number;
}

mp_obj_t mp_obj_new_tuple(size_t count, const mp_obj_t *items) {
    const mp_obj_t tuple = mp_obj_malloc(mp_obj_tuple_t, &mp_type_tuple);
    for (size_t at = 0; at < count; at++) mp_obj_list_append(tuple, items[at]);
    return tuple;
}

void mp_obj_list_append(mp_obj_t list, mp_obj_t item) {
    mp_obj_tuple_t *tuple = list;
    tuple->items[tuple->len++] = item;
}

void mp_obj_get_array(mp_obj_t object, size_t *count, mp_obj_t **items) {
    *count = ((mp_obj_tuple_t *)object)->len;
    *items = ((mp_obj_tuple_t *)object)->items;
}

static mp_obj_t find(const mp_map_t *map, intptr_t name, mp_obj_t otherwise) {
    for (size_t at = 0; at < map->count; at++)
        if (map->table[at].key == MP_ROM_QSTR(name)) return map->table[at].value;
    return otherwise;
}

void mp_arg_parse_all(size_t count, const mp_obj_t *positional, mp_map_t *keywords, size_t allowed_count,
                      const mp_arg_t *allowed, mp_arg_val_t *values) {
    for (size_t at = 0; at < allowed_count; at++)
        values[at].u_obj = at < count ? positional[at] : find(keywords, allowed[at].name, allowed[at].initial.u_obj);
}

static mp_obj_t load(const mp_obj_module_t *module) {
    return (*(mp_obj_t(**)(void))find(module->globals, MP_QSTR_load, NULL))();
}

/* `arguments` is a tuple that starts with the model. */
static mp_obj_t call(int name, mp_obj_t arguments, int keyword, mp_obj_t value) {
    const mp_obj_tuple_t *given = arguments;
    const mp_obj_t function = find(((mp_obj_base_t *)given->items[0])->type->locals_dict, name, NULL);
    if (name == MP_QSTR_reset) return (*(mp_obj_t(**)(mp_obj_t))function)(given->items[0]);
    mp_map_t keywords = {&(mp_rom_map_elem_t){MP_ROM_QSTR((intptr_t)keyword), value}, 1};
    return (*(mp_obj_t(**)(size_t, const mp_obj_t *, mp_map_t *))function)(given->len, given->items, &keywords);
}

static void print(mp_obj_t object) {
    const mp_obj_array_t *array = object;
    const mp_obj_tuple_t *tuple = object;
    if (mp_obj_is_str(object)) {
        printf("'%s'", mp_obj_str_get_str(object));
    } else if (mp_obj_is_small_int(object)) {
        printf("%g", ((mock_number *)object)->value);
    } else if (mp_obj_is_type(object, &mp_type_array)) {
        printf("%c[", (char)array->typecode);
        for (size_t at = 0; at < array->len; at++)
            printf(at ? " %g" : "%g",
                   array->typecode == 'f' ? ((float *)array->items)[at] : ((int8_t *)array->items)[at]);
        printf("]");
    } else if (mp_obj_is_type(object, &mp_type_tuple)) {
        printf("(");
        for (size_t at = 0; at < tuple->len; at++) {
            printf("%s", at ? " " : "");
            print(tuple->items[at]);
        }
        printf(")");
    } else {
        printf("None");
    }
}

#define COUNT(type, ...) (sizeof((type[]){__VA_ARGS__}) / sizeof(type))
#define BUFFER(kind, code, type, ...) new_buffer(&kind, code, (type[]){__VA_ARGS__}, COUNT(type, __VA_ARGS__))
#define FLOATS(...) BUFFER(mp_type_array, 'f', float, __VA_ARGS__)
#define UINT8S(...) BUFFER(mp_type_array, 'B', uint8_t, __VA_ARGS__)
#define BYTES(...) BUFFER(mp_type_bytes, 'B', uint8_t, __VA_ARGS__)
#define TUPLE(...) mp_obj_new_tuple(COUNT(mp_obj_t, __VA_ARGS__), (mp_obj_t[]){__VA_ARGS__})
#define SHAPE(rows, columns) TUPLE(mp_obj_new_int(rows), mp_obj_new_int(columns))
#define TEXT(text) mp_obj_new_str(text, strlen(text))
#define CALL(name, ...) call(MP_QSTR_##name, TUPLE(__VA_ARGS__), -1, NULL)
#define RUN_WITH(keyword, value, ...) call(MP_QSTR_run, TUPLE(__VA_ARGS__), MP_QSTR_##keyword, value)
#define SHOW(expression)                                                                                               \
    if (!setjmp(handler)) print(expression);                                                                           \
    puts("");

extern const mp_obj_module_t pteron_module_counter, pteron_module_mirror;

int main(void) {
    static mp_obj_t counter, other, mirror, out;
    counter = load(&pteron_module_counter);
    other = load(&pteron_module_counter);
    mirror = load(&pteron_module_mirror);
    out = FLOATS(0, 0);
#include "calls.inc"
    return 0;
}
