/* Complex arithmetic for one real type. Infinities and NaN come out as they do in PyTorch. */
#define number PT_REAL(pt_complex)

static inline number PT_REAL(pt_complex_make)(real re, real im) { return (number){re, im}; }
static inline number PT_REAL(pt_complex_conj)(number a) { return (number){a.re, -a.im}; }
static inline number PT_REAL(pt_complex_add)(number a, number b) { return (number){a.re + b.re, a.im + b.im}; }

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

static inline number PT_REAL(pt_complex_over)(real a, number b) { return PT_REAL(pt_complex_div)((number){a, 0}, b); }

#undef number
