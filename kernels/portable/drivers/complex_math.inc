/* Complex arithmetic for one real type. Infinities and NaN come out as they do in PyTorch. */
#define number PT_REAL(pt_complex)

static inline number PT_REAL(pt_complex_make)(real re, real im) { return (number){re, im}; }
static inline number PT_REAL(pt_complex_conj)(number a) { return (number){a.re, -a.im}; }
static inline number PT_REAL(pt_complex_add)(number a, number b) {
    return (number){a.re + b.re, a.im + b.im};
}

static inline number PT_REAL(pt_complex_mul)(number a, number b) {
    return (number){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

static inline number PT_REAL(pt_complex_scale)(number a, real factor) {
    return PT_REAL(pt_complex_mul)(a, (number){factor, 0});
}

/* Smith's method, which does not square the divisor and so does not overflow early. */
static inline number PT_REAL(pt_complex_div)(number a, number b) {
    const real re = PT_MATH(fabs, b.re)(b.re), im = PT_MATH(fabs, b.im)(b.im);
    if (re == 0 && im == 0) return (number){a.re / re, a.im / im};
    if (re >= im) {
        const real ratio = b.im / b.re, norm = b.re + b.im * ratio;
        return (number){(a.re + a.im * ratio) / norm, (a.im - a.re * ratio) / norm};
    }
    const real ratio = b.re / b.im, norm = b.im + b.re * ratio;
    return (number){(a.re * ratio + a.im) / norm, (a.im * ratio - a.re) / norm};
}

static inline number PT_REAL(pt_complex_over)(real a, number b) {
    return PT_REAL(pt_complex_div)((number){a, 0}, b);
}

/* In two factors, since a part can be finite where the modulus is not. */
static inline number PT_REAL(pt_complex_exp)(number a) {
    const real root = PT_MATH(exp, a.re)(a.re / 2);
    if (isinf(a.re) && a.re < 0) return (number){0, 0};
    return (number){root * PT_MATH(cos, a.im)(a.im) * root, root * PT_MATH(sin, a.im)(a.im) * root};
}

/* Near the unit circle, the modulus would round away what its logarithm is made of. */
static inline number PT_REAL(pt_complex_log)(number a) {
    const real modulus = PT_MATH(hypot, a.re)(a.re, a.im);
    const real angle = PT_MATH(atan2, a.re)(a.im, a.re);
    if (!(modulus > (real)0.75 && modulus < 2))
        return (number){PT_MATH(log, modulus)(modulus), angle};
    const bool flat = a.re * a.re > a.im * a.im;
    const real larger = flat ? a.re : a.im, smaller = flat ? a.im : a.re;
    return (number){PT_MATH(log1p, larger)((larger - 1) * (larger + 1) + smaller * smaller) / 2,
                    angle};
}

/* The larger part comes from a sum that cannot cancel, and the smaller from that one. */
static inline number PT_REAL(pt_complex_sqrt)(number a) {
    /* Scaling keeps the sum clear of overflow and underflow. */
    const real scale = PT_MATH(fabs, a.re)(a.re) + PT_MATH(fabs, a.im)(a.im) > 1 ? 2 : (real)0.5;
    const real re = a.re / (2 * scale * scale), im = a.im / (2 * scale * scale);
    const real larger =
        scale * PT_MATH(sqrt, re)(PT_MATH(fabs, re)(re) + PT_MATH(hypot, re)(re, im));
    const real smaller = larger == 0 ? a.im : a.im / (2 * larger);
    if (a.re >= 0) return (number){larger, smaller};
    return (number){PT_MATH(fabs, smaller)(smaller), PT_MATH(copysign, larger)(larger, a.im)};
}

/* Small whole powers are products, which are exact where they can be. */
static inline number PT_REAL(pt_complex_pow)(number a, real exponent) {
    const real size = PT_MATH(fabs, exponent)(exponent);
    if (size == 0) return (number){1, 0};
    if (size != 1 && size != 2 && size != 3) {
        const number log = PT_REAL(pt_complex_log)(a);
        return PT_REAL(pt_complex_exp)((number){log.re * exponent, log.im * exponent});
    }
    number product = a;
    for (int factors = 1; factors < (int)size; factors++)
        product = PT_REAL(pt_complex_mul)(product, a);
    return exponent < 0 ? PT_REAL(pt_complex_over)(1, product) : product;
}

#undef number
