/* Python's % and // on floats. Both start from fmod, which is exact. */

static real PT_REAL(modulo)(real x, real y) {
    const real rest = PT_MATH(fmod, x)(x, y);
    return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
}

static real PT_REAL(floored_quotient)(real x, real y) {
    if (y == 0) return x / y;
    const real rest = PT_MATH(fmod, x)(x, y);
    const real quotient =
        PT_MATH(rint, x)((x - rest) / y) - (real)(rest != 0 && (rest < 0) != (y < 0));
    return quotient == 0 ? PT_MATH(copysign, x)(0, x / y) : quotient;
}

PT_ROW(PT_REAL(remainder), real, real, 2, PT_REAL(modulo)(x, y))
PT_ROW(PT_REAL(div_floor), real, real, 2, PT_REAL(floored_quotient)(x, y))
