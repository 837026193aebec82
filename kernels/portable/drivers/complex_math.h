/* Complex arithmetic, and row functions on complex numbers. */
#ifndef PT_DRIVERS_COMPLEX_MATH_H
#define PT_DRIVERS_COMPLEX_MATH_H

#include "map.h"

typedef pt_c64 pt_complex_f32;
typedef pt_c128 pt_complex_f64;

#define PT_TEMPLATE "complex_math.inc"
#include "each_real.h"

/* The function for the type of `x`: PT_COMPLEX(mul, x)(x, y). */
#define PT_COMPLEX(name, x)                                                                        \
    _Generic((x), pt_c64: pt_complex_##name##_f32, pt_c128: pt_complex_##name##_f64)

/* Define name_c64 and name_c128, and name them in a pt_map_op. */
#define PT_COMPLEX_ROWS(name, operands, expression)                                                \
    PT_ROW(name##_c64, pt_c64, pt_c64, operands, expression)                                       \
    PT_ROW(name##_c128, pt_c128, pt_c128, operands, expression)
#define PT_COMPLEX_TESTS(name, operands, test)                                                     \
    PT_ROW(name##_c64, pt_c64, bool, operands, test)                                               \
    PT_ROW(name##_c128, pt_c128, bool, operands, test)
#define PT_COMPLEX_SLOTS(name) .c64 = PT_IF_C64(name##_c64), .c128 = PT_IF_C128(name##_c128)

#endif
