/* log |gamma(x)| in one precision. */

static real PT_REAL(polynomial)(const real *coefficients, int count, real x) {
    real sum = 0;
    while (count > 0) sum = sum * x + coefficients[--count];
    return sum;
}

/* At 2 + t, for |t| up to a half. The coefficients are 1 less Euler's constant, then (-1)^k
 * (zeta(k) - 1) / k. */
static real PT_REAL(near_two)(real t) {
    static const real series[] = {(real)0.42278433509846713L,     (real)0.3224670334241132L,
                                  (real)-0.0673523010531981L,     (real)0.020580808427784546L,
                                  (real)-0.007385551028673986L,   (real)0.0028905103307415234L,
                                  (real)-0.001192753911703261L,   (real)0.0005096695247430425L,
                                  (real)-0.00022315475845357939L, (real)9.945751278180853e-05L,
                                  (real)-4.492623673813314e-05L,  (real)2.050721277567069e-05L,
                                  (real)-9.439488275268397e-06L,  (real)4.374866789907488e-06L,
                                  (real)-2.039215753801366e-06L,  (real)9.55141213040742e-07L,
                                  (real)-4.492469198764566e-07L,  (real)2.1207184805554665e-07L,
                                  (real)-1.0043224823968099e-07L, (real)4.7698101693639804e-08L,
                                  (real)-2.2711094608943164e-08L, (real)1.0838659214896955e-08L,
                                  (real)-5.183475041970047e-09L,  (real)2.4836745438024785e-09L,
                                  (real)-1.1921401405860912e-09L, (real)5.731367241678862e-10L};
    const int count = sizeof series / sizeof *series;
    return t * PT_REAL(polynomial)(series, PT_REAL_DTYPE == PT_F32 ? count / 2 : count, t);
}

/* Stirling's series, for x from 12 on. */
static real PT_REAL(stirling)(real x) {
    static const real series[] = {(real)1 / 12,    (real)-1 / 360, (real)1 / 1260,
                                  (real)-1 / 1680, (real)1 / 1188, (real)-691 / 360360};
    const real constant = (real)0.4189385332046727L; /* (log(2 pi) - 1) / 2 */
    const real inverse = 1 / x;
    const real correction =
        inverse * PT_REAL(polynomial)(series, sizeof series / sizeof *series, inverse * inverse);
    return (x - (real)0.5) * (PT_MATH(log, x)(x) - 1) + constant + correction;
}

/* For x from -1/2 on. A small one is brought near 2 by gamma(x + 1) = x gamma(x). */
static real PT_REAL(from_minus_half)(real x) {
    if (x >= 12) return PT_REAL(stirling)(x);
    const int nearest = (int)PT_MATH(rint, x)(x);
    const real t = x - (real)nearest;
    real result = PT_REAL(near_two)(t);
    if (nearest <= 1) result -= PT_MATH(log1p, t)(t);
    if (nearest == 0) result -= PT_MATH(log, t)(PT_MATH(fabs, t)(t));
    real product = 1;
    for (int k = 2; k < nearest; k++) product *= (real)k + t;
    return result + PT_MATH(log, t)(product);
}

static real PT_REAL(log_gamma)(real x) {
    if (!isfinite(x)) return PT_MATH(fabs, x)(x);
    if (x >= (real)-0.5) return PT_REAL(from_minus_half)(x);

    /* Euler's reflection: gamma(x) gamma(-x) = -pi / (x sin(pi x)). */
    const real pi = (real)3.141592653589793L;
    const real fraction = x - PT_MATH(rint, x)(x);
    if (fraction == 0) return (real)INFINITY;
    const real divisor = PT_MATH(fabs, x)(x * PT_MATH(sin, x)(pi * fraction));
    return PT_MATH(log, x)(pi / divisor) - PT_REAL(from_minus_half)(-x);
}
