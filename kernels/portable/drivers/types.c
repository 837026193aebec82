#include "types.h"

unsigned pt_compute_type(unsigned dtype) {
    return pt_is(dtype, PT_BOOLS | PT_INTEGERS) ? PT_I64 : pt_is(dtype, PT_HALVES) ? PT_F32 : dtype;
}

unsigned pt_real_type(unsigned dtype) {
    return dtype == PT_C64 ? PT_F32 : dtype == PT_C128 ? PT_F64 : dtype;
}

/* The kinds in the order of promotion: bool, integer, float, complex. */
static int level(unsigned dtype) {
    return pt_is(dtype, PT_COMPLEXES) ? 3 : pt_is(dtype, PT_FLOATS) ? 2 : pt_is(dtype, PT_INTEGERS);
}

unsigned pt_promote(unsigned a, unsigned b) {
    if (a == b) return a;
    const unsigned both = PT_SET(a) | PT_SET(b);
    if (both == (PT_SET(PT_F64) | PT_SET(PT_C64))) return PT_C128;
    if (both == (PT_SET(PT_U8) | PT_SET(PT_I8))) return PT_I16;
    if (both & PT_SET(PT_U16) && both & (PT_SET(PT_I8) | PT_SET(PT_I16))) return PT_I32;
    if (both == PT_HALVES) return PT_F32;
    if (level(a) != level(b)) return level(a) > level(b) ? a : b;
    return pt_dtype_size(a) > pt_dtype_size(b) ? a : b;
}

unsigned pt_result_type(size_t count, const pt_tensor *const *operands) {
    unsigned groups[] = {PT_NO_DTYPE, PT_NO_DTYPE, PT_NO_DTYPE}; /* with dimensions, 0-D, numbers */
    for (size_t at = 0; at < count; at++) {
        const pt_tensor *operand = operands[at];
        if (!operand) continue;
        const bool number = operand->flags & PT_NUMBER;
        const unsigned dtype = number && operand->dtype == PT_F64 ? PT_F32 : operand->dtype;
        unsigned *group = &groups[number ? 2 : !operand->rank];
        *group = *group == PT_NO_DTYPE ? dtype : pt_promote(*group, dtype);
    }
    unsigned result = groups[0];
    for (int at = 1; at < 3; at++) {
        const unsigned weaker = groups[at];
        if (result == PT_NO_DTYPE)
            result = weaker;
        else if (level(weaker) == 3 && level(result) == 2)
            result = pt_promote(result, PT_C64);
        else if (level(weaker) > level(result))
            result = weaker;
    }
    return result;
}

pt_tensor pt_number(const pt_scalar *number) {
    const pt_dtype dtype = number->kind == PT_FLOAT ? PT_F64
                           : number->kind == PT_INT ? PT_I64
                                                    : PT_BOOL;
    pt_tensor tensor;
    pt_tensor_init(&tensor, (void *)&number->i, dtype, 0, NULL);
    tensor.flags = PT_NUMBER | PT_READ_ONLY;
    return tensor;
}
