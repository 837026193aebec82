/* Compile float code twice, for float and for double:
 *
 *     #define PT_TEMPLATE "../softmax.inc"    (the path is from this folder)
 *     #include "drivers/each_real.h"
 *     PT_FOR_REAL(softmax_lane, dtype)(...);
 *
 * In the template, `real` is the type, PT_REAL_DTYPE its pt_dtype, and PT_REAL(name) is name_f32 or
 * name_f64. 16-bit floats run as float.
 */
#include "types.h"

#ifndef PT_FOR_REAL
#define PT_FOR_REAL(name, dtype)                                                                   \
    (PT_WITH_F64 && pt_real_type(dtype) == PT_F64 ? name##_f64 : name##_f32)
#endif

#define real float
#define PT_REAL_DTYPE PT_F32
#define PT_REAL(name) name##_f32
#include PT_TEMPLATE
#undef real
#undef PT_REAL_DTYPE
#undef PT_REAL

#define real double
#define PT_REAL_DTYPE PT_F64
#define PT_REAL(name) name##_f64
#include PT_TEMPLATE
#undef real
#undef PT_REAL_DTYPE
#undef PT_REAL

#undef PT_TEMPLATE
