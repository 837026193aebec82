/* Between the lines of tensors and the interleaved complex points that fourier_passes.inc transforms. */
#define parts PT_REAL(parts)
#define plan PT_REAL(plan)

/* Turn the transform of a halved signal into the first points + 1 entries of its spectrum, or back to twice that. */
static void PT_REAL(twist)(const plan *p, bool inverse) {
    const size_t points = p->g.points, lines = p->lines;
    const real factor = inverse ? 1 : (real)0.5;
    real *re = p->data.re, *im = p->data.im;
    for (size_t a = 0; a < lines && !inverse; a++) re[points * lines + a] = re[a], im[points * lines + a] = im[a];
    for (size_t k = 0; k <= points / 2; k++) {
        const real wr = inverse ? -p->twists.re[k] : p->twists.re[k], wi = p->twists.im[k];
        INDEPENDENT
        for (size_t line = 0; line < lines; line++) {
            const size_t a = k * lines + line, b = (points - k) * lines + line;
            const real even_r = re[a] + re[b], even_i = im[a] - im[b], odd_r = im[a] + im[b], odd_i = re[b] - re[a];
            const real turned_r = odd_r * wr - odd_i * wi, turned_i = odd_r * wi + odd_i * wr;
            re[b] = (even_r - turned_r) * factor;
            im[b] = (turned_i - even_i) * factor;
            re[a] = (even_r + turned_r) * factor;
            im[a] = (even_i + turned_i) * factor;
        }
    }
}

/* `step` is between elements, in reals. */
static void PT_REAL(read_line)(const plan *p, size_t line, const real *x, ptrdiff_t step, bool is_complex, bool half) {
    real *re = p->data.re + line, *im = p->data.im + line;
    const size_t length = p->g.length, lines = p->lines;
    const bool paired = !is_complex && is_halved(&p->g);
    const size_t count = half ? length / 2 + 1 : p->g.points;
    const ptrdiff_t other = paired ? step : 1, next = paired ? 2 * step : step;
    for (size_t k = 0; k < count; k++) {
        re[k * lines] = x[(ptrdiff_t)k * next];
        im[k * lines] = is_complex || paired ? x[(ptrdiff_t)k * next + other] : 0;
    }
    if (!half) return;

    /* The spectrum of a real signal mirrors its conjugate. */
    im[0] = 0;
    if (is_halved(&p->g)) im[p->g.points * lines] = 0;
    for (size_t k = count; k < p->g.points; k++)
        re[k * lines] = re[(length - k) * lines], im[k * lines] = -im[(length - k) * lines];
}

static void PT_REAL(write_signal)(const plan *p, size_t line, real *y, ptrdiff_t step, real scale) {
    const real *re = p->data.re + line, *im = p->data.im + line;
    const ptrdiff_t next = is_halved(&p->g) ? 2 * step : step;
    for (size_t k = 0; k < p->g.points; k++) {
        y[(ptrdiff_t)k * next] = re[k * p->lines] * scale;
        if (is_halved(&p->g)) y[(ptrdiff_t)k * next + step] = im[k * p->lines] * scale;
    }
}

static void PT_REAL(write_spectrum)(const plan *p, size_t line, real *y, ptrdiff_t step, real scale, size_t count) {
    const real *re = p->data.re + line, *im = p->data.im + line;
    const size_t lines = p->lines, length = p->g.length, held = count <= p->g.points ? count : p->g.points + 1;
    size_t k = 0;
    for (; k < held; k++)
        y[(ptrdiff_t)k * step] = re[k * lines] * scale, y[(ptrdiff_t)k * step + 1] = im[k * lines] * scale;
    for (; k < count; k++) {
        y[(ptrdiff_t)k * step] = re[(length - k) * lines] * scale;
        y[(ptrdiff_t)k * step + 1] = im[(length - k) * lines] * -scale;
    }
}

static void PT_REAL(transform_lines)(const pt_fourier_space *space, const pt_tensor *to, const pt_tensor *from, int dim,
                                     bool inverse, double scale) {
    const bool to_complex = pt_is(to->dtype, PT_COMPLEXES), from_complex = pt_is(from->dtype, PT_COMPLEXES);
    plan p = {.g = geometry_of((uint32_t)(to_complex ? from : to)->sizes[dim], to_complex != from_complex)};
    const size_t room = PT_REAL(make_plan)(&p, space), count = (size_t)to->sizes[dim];
    pt_loop loop;
    pt_loop_lanes(&loop, dim, 2, (const pt_tensor *[]){to, from});
    const ptrdiff_t to_step = loop.step[0] * (1 + to_complex), from_step = loop.step[1] * (1 + from_complex);
    for (size_t left = pt_numel(to) / count; left; left -= p.lines) {
        real *targets[MOST_LINES];
        p.lines = left < room ? left : room;
        for (size_t line = 0; line < p.lines; line++, pt_loop_next(&loop)) {
            targets[line] = loop.at[0];
            PT_REAL(read_line)(&p, line, loop.at[1], from_step, from_complex, !to_complex);
        }
        if (inverse && is_halved(&p.g)) PT_REAL(twist)(&p, true);
        if (inverse) PT_REAL(mirror)(&p);
        PT_REAL(transform)(&p);
        if (inverse) PT_REAL(mirror)(&p);
        if (!inverse && is_halved(&p.g)) PT_REAL(twist)(&p, false);
        for (size_t line = 0; line < p.lines; line++) {
            if (to_complex) {
                PT_REAL(write_spectrum)(&p, line, targets[line], to_step, (real)scale, count);
            } else {
                PT_REAL(write_signal)(&p, line, targets[line], to_step, (real)scale);
            }
        }
    }
}

#undef parts
#undef plan
