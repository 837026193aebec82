/* Just enough of MicroPython's C interface to run a generated module. Every object is a pointer, and none is freed. */
#pragma once
#include "qstrs.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define MICROPY_PY_ARRAY 1
#define MICROPY_PY_BUILTINS_FLOAT 1
#define BYTEARRAY_TYPECODE 1

typedef void *mp_obj_t;
typedef intptr_t mp_int_t;
typedef float mp_float_t;
typedef struct {
    mp_obj_t key, value;
} mp_rom_map_elem_t;
typedef struct {
    const mp_rom_map_elem_t *table;
    size_t count;
} mp_map_t, mp_obj_dict_t;
typedef struct {
    const char *name;
    const mp_obj_dict_t *locals_dict;
} mp_obj_type_t;
typedef struct {
    const mp_obj_type_t *type;
} mp_obj_base_t;
typedef struct {
    mp_obj_base_t base;
    mp_obj_dict_t *globals;
} mp_obj_module_t;
typedef struct {
    mp_obj_base_t base;
    size_t typecode, free, len;
    void *items;
} mp_obj_array_t; /* a str too */
typedef struct {
    mp_obj_base_t base;
    size_t len;
    mp_obj_t items[16];
} mp_obj_tuple_t; /* a list, a dict */
typedef struct {
    mp_obj_base_t base;
    double value;
} mock_number;
typedef struct {
    void *buf;
    size_t len;
    int typecode;
} mp_buffer_info_t;
typedef union {
    mp_obj_t u_obj, u_rom_obj;
} mp_arg_val_t;
typedef struct {
    int name, flags;
    mp_arg_val_t initial;
} mp_arg_t;
enum { MP_BUFFER_READ, MP_BUFFER_WRITE, MP_ARG_OBJ, MP_ARG_KW_ONLY };

extern const mp_obj_type_t mp_type_module, mp_type_array, mp_type_bytes, mp_type_str, mp_type_tuple, mock_type_number,
    mp_type_TypeError, mp_type_ValueError, mp_type_RuntimeError;
extern const mp_obj_base_t mock_none;

#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define MP_ALIGN(pointer, to) (void *)(((uintptr_t)(pointer) + (to) - 1) / (to) * (to))
#define MP_ARRAY_SIZE(array) (sizeof(array) / sizeof *(array))
#define MP_DEFINE_CONST_DICT(name, table) const mp_obj_dict_t name = {table, MP_ARRAY_SIZE(table)}
#define MP_DEFINE_CONST_FUN_OBJ_0(name, function) mp_obj_t (*const name)(void) = function
#define MP_DEFINE_CONST_FUN_OBJ_1(name, function) mp_obj_t (*const name)(mp_obj_t) = function
#define MP_DEFINE_CONST_FUN_OBJ_KW(name, least, function)                                                              \
    mp_obj_t (*const name)(size_t, const mp_obj_t *, mp_map_t *) = function
#define MP_DEFINE_CONST_OBJ_TYPE(name, qstr, flags, slot, value) const mp_obj_type_t name = {#qstr, .slot = value}
#define MP_ERROR_TEXT(text) text
#define MP_OBJ_FROM_PTR(pointer) (pointer)
#define MP_OBJ_TO_PTR(object) (object)
#define MP_OBJ_NEW_QSTR(qstr) mp_obj_new_str(&#qstr[8], sizeof #qstr - 9)
#define MP_OBJ_SMALL_INT_VALUE mp_obj_get_int
#define MP_REGISTER_MODULE(name, module) extern const mp_obj_module_t module
#define MP_ROM_NONE mp_const_none
#define MP_ROM_PTR(pointer) ((mp_obj_t)(pointer))
#define MP_ROM_QSTR(qstr) ((mp_obj_t)(qstr))

#define m_new(type, count) ((type *)calloc(count, sizeof(type)))
#define m_new0 m_new
#define m_new_obj_var0(type, field, item, count) calloc(1, sizeof(type) + (count) * sizeof(item))
#define mp_binary_get_size(order, code, align)                                                                         \
    (size_t)(strchr("qld", code) ? 8 : strchr("if", code) ? 4 : strchr("hH", code) ? 2 : 1)
#define mp_const_none ((mp_obj_t) & mock_none)
#define mp_obj_dict_store(dict, key, value) (mp_obj_list_append(dict, key), mp_obj_list_append(dict, value))
#define mp_obj_get_float(object) ((mp_float_t)((mock_number *)(object))->value)
#define mp_obj_get_int(object) ((mp_int_t)((mock_number *)(object))->value)
#define mp_obj_get_type_str(object) (((mp_obj_base_t *)(object))->type->name)
#define mp_obj_is_small_int(object) mp_obj_is_type(object, &mock_type_number)
#define mp_obj_is_str(object) mp_obj_is_type(object, &mp_type_str)
#define mp_obj_is_type(object, kind) (((mp_obj_base_t *)(object))->type == (kind))
#define mp_obj_malloc(type, kind) memcpy(m_new(type, 1), &(mp_obj_base_t){kind}, sizeof(mp_obj_base_t))
#define mp_obj_new_bool mp_obj_new_float
#define mp_obj_new_dict(count) mp_obj_new_tuple(0, NULL)
#define mp_obj_new_int mp_obj_new_float
#define mp_obj_new_int_from_ll mp_obj_new_float
#define mp_obj_new_list mp_obj_new_tuple
#define mp_obj_str_get_str(object) ((const char *)((mp_obj_array_t *)(object))->items)
#define mp_raise_msg mp_raise_msg_varg

_Noreturn void mp_raise_msg_varg(const mp_obj_type_t *type, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
bool mp_get_buffer(mp_obj_t object, mp_buffer_info_t *buffer, int use);
mp_obj_t mp_obj_new_float(double value);
mp_obj_t mp_obj_new_str(const char *text, size_t length);
mp_obj_t mp_obj_new_tuple(size_t count, const mp_obj_t *items);
void mp_obj_get_array(mp_obj_t object, size_t *count, mp_obj_t **items);
void mp_obj_list_append(mp_obj_t list, mp_obj_t item);
void mp_arg_parse_all(size_t count, const mp_obj_t *positional, mp_map_t *keywords, size_t allowed_count,
                      const mp_arg_t *allowed, mp_arg_val_t *values);
