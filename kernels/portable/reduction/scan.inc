/* The floating scans that must not drift. */

/* Add `x` to `sum`, and what the rounding loses to `error`. That is NaN once the sum is
 * not finite. */
static inline real PT_REAL(add_exactly)(real *sum, real *error, real x) {
    const real next = *sum + x, added = next - *sum;
    *error += (*sum - (next - added)) + (x - added);
    *sum = next;
    return next + (isnan(*error) ? 0 : *error);
}

/* Moving the error into the sum after each strip keeps the error small enough to be
 * summed plainly. */
static inline void PT_REAL(sum_run)(size_t count, real *y, const real *x, real *running_sum,
                                    real *running_error) {
    real sum = *running_sum, error = *running_error, last = 0;
    for (size_t i = 0; i < count; i++) y[i] = last = PT_REAL(add_exactly)(&sum, &error, x[i]);
    *running_error = error - (last - sum);
    *running_sum = last;
}

static void PT_REAL(sum)(const strip *s) {
    const real *x = s->x;
    real *y = s->y, *sums = s->first, *errors = s->second;
    if (s->step) {
        for (size_t i = 0; i < s->count; i++)
            PT_REAL(sum_run)(1, &y[i], &x[i], &sums[i], &errors[i]);
    } else {
        PT_REAL(sum_run)(s->count, y, x, sums, errors);
    }
}

/* The running numbers are the largest element, and the sum of exp(x - largest) over the others. */
static void PT_REAL(log_sum)(const strip *s) {
    for (size_t i = 0; i < s->count; i++) {
        const real x = ((const real *)s->x)[i];
        real *largest = (real *)s->first + i * s->step, *others = (real *)s->second + i * s->step;
        if (x > *largest) {
            *others = (*others + 1) * PT_MATH(exp, x)(*largest - x);
            *largest = x;
        } else if (!isinf(x)) {
            *others += PT_MATH(exp, x)(x - *largest);
        }
        ((real *)s->y)[i] = *largest + PT_MATH(log1p, x)(*others);
    }
}
