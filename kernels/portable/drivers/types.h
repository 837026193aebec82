/* Kinds of dtype, PyTorch's promotion rules, and the five types that arithmetic is done in. */
#ifndef PT_DRIVERS_TYPES_H
#define PT_DRIVERS_TYPES_H

#include "pteron/operators.h"
#include "pteron/prelude.h"

typedef struct pt_c64 {
    float re, im;
} pt_c64;

typedef struct pt_c128 {
    double re, im;
} pt_c128;

/* Sets of dtypes. */
#define PT_SET(dtype) (1u << (dtype))
enum {
    PT_BOOLS = PT_SET(PT_BOOL),
    PT_UNSIGNED = PT_SET(PT_U8) | PT_SET(PT_U16),
    PT_INTEGERS = PT_UNSIGNED | PT_SET(PT_I8) | PT_SET(PT_I16) | PT_SET(PT_I32) | PT_SET(PT_I64),
    PT_HALVES = PT_SET(PT_F16) | PT_SET(PT_BF16),
    PT_FLOATS = PT_HALVES | PT_SET(PT_F32) | PT_SET(PT_F64),
    PT_COMPLEXES = PT_SET(PT_C64) | PT_SET(PT_C128),
    PT_CONDITIONS = PT_BOOLS | PT_SET(PT_U8),
    PT_REALS = PT_BOOLS | PT_INTEGERS | PT_FLOATS,
    PT_ALL_DTYPES = PT_REALS | PT_COMPLEXES,
    PT_BUILT_DTYPES = PT_ALL_DTYPES & ~(PT_WITH_F32 ? 0 : PT_FLOATS | PT_COMPLEXES) &
        ~(PT_WITH_HALF ? 0 : PT_HALVES) & ~(PT_WITH_COMPLEX ? 0 : PT_COMPLEXES) &
        ~(PT_WITH_F64 ? 0 : PT_SET(PT_F64) | PT_SET(PT_C128))
};

static inline bool pt_is(unsigned dtype, unsigned set) { return (PT_SET(dtype) & set) != 0; }

/* Whether a number from a program is a dtype of the set. */
static inline bool pt_names_dtype(int64_t number, unsigned set) {
    return number >= 0 && number <= PT_U16 && pt_is((unsigned)number, set);
}

/* A function, or NULL in a build without its type, so that the linker drops it. */
#define PT_IF_F64(function) (PT_WITH_F64 ? (function) : NULL)
#define PT_IF_C64(function) (PT_WITH_COMPLEX ? (function) : NULL)
#define PT_IF_C128(function) (PT_WITH_COMPLEX && PT_WITH_F64 ? (function) : NULL)

/* The libm function for the type of `x`: PT_MATH(pow, x)(x, y). */
#define PT_MATH(name, x) _Generic((x), float: name##f, double: (name))

/* PT_I64 for bool and integers, PT_F32 for 16-bit floats, else the dtype itself. */
unsigned pt_compute_type(unsigned dtype);

/* The dtype of a complex number's parts; any other dtype is its own. */
unsigned pt_real_type(unsigned dtype);

unsigned pt_promote(unsigned a, unsigned b);

/* The common dtype of operands; NULL ones are skipped. Tensors of rank 1 or more outrank 0-D
 * tensors, which outrank numbers, unless those are of a higher kind. */
unsigned pt_result_type(size_t count, const pt_tensor *const *operands);

/* A 0-D tensor that reads the number where it lies, so that a Scalar overload can share the tensor
 * code. */
pt_tensor pt_number(const pt_scalar *number);

/* What names an operand in an error: the argument behind a pt_number, or else the tensor. */
static inline const void *pt_culprit(const pt_tensor *operand) {
    return operand->flags & PT_NUMBER ? operand->data : operand;
}

/* Integer arithmetic that wraps. */
static inline int64_t pt_wrapping_neg(int64_t a) { return (int64_t)(0 - (uint64_t)a); }
static inline int64_t pt_wrapping_mul(int64_t a, int64_t b) {
    return (int64_t)((uint64_t)a * (uint64_t)b);
}

static inline double pt_to_double(const pt_scalar *number) {
    return number->kind == PT_FLOAT ? number->f : (double)number->i;
}

#endif
