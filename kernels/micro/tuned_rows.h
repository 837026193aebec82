/* Rows, mostly of float32, that an instruction set may have a faster form of. The micro-kernel
 * `tuned_row` finds one, or gives NULL. So the scalar twin stays with its operator, and a firmware
 * image links it only with that operator. Unlike other micro-kernels, these may call libm for a
 * rare element. */
#ifndef PT_TUNED_ROWS_H
#define PT_TUNED_ROWS_H

/* clang-format off */
#define PT_TUNED_ROWS(X) \
    X(ABS, abs) X(ACOS, acos) X(ACOSH, acosh) X(ASIN, asin) X(ASINH, asinh) X(ATAN, atan) X(ATAN2, atan2) \
    X(ATANH, atanh) X(CEIL, ceil) X(COS, cos) X(COSH, cosh) X(DIV, div) X(DIV_FLOOR, div_floor) \
    X(DIV_TRUNC, div_trunc) X(ELU, elu) X(EQ, eq) X(ERF, erf) X(ERFC, erfc) X(EXP, exp) X(EXP2, exp2) \
    X(EXPM1, expm1) X(FLOOR, floor) X(FMOD, fmod) X(GE, ge) X(GELU, gelu) X(GELU_TANH, gelu_tanh) X(GLU, glu) \
    X(GT, gt) X(LE, le) X(LEAKY_RELU, leaky_relu) X(LOG, log) X(LOG10, log10) X(LOG1P, log1p) X(LOG2, log2) \
    X(LOGIT, logit) X(LT, lt) X(MAXIMUM, maximum) X(MINIMUM, minimum) X(NE, ne) X(NEG, neg) \
    X(RECIPROCAL, reciprocal) X(REMAINDER, remainder) X(ROUND, round) X(RSQRT, rsqrt) X(SIGMOID, sigmoid) \
    X(SIN, sin) X(SINH, sinh) X(SQRT, sqrt) X(SQUARE, square) X(TAN, tan) X(TANH, tanh) X(TRUNC, trunc) \
    X(HARDSWISH, hardswish) X(POW, pow) X(SILU, silu) X(WHERE, where) \
    X(GELU_BACKWARD, gelu_backward) X(GELU_TANH_BACKWARD, gelu_tanh_backward) \
    X(SILU_BACKWARD, silu_backward) \
    /* on int32 */ X(SHIFT_LEFT, shift_left) X(SHIFT_RIGHT, shift_right)
/* clang-format on */

#define PT_TUNED_ENUMERATOR(NAME, name) PT_ROW_##NAME,
typedef enum pt_tuned_row { PT_ROW_NONE, PT_TUNED_ROWS(PT_TUNED_ENUMERATOR) } pt_tuned_row;

#endif
