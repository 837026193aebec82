/* Between the lines of tensors and the interleaved complex points that fourier_passes.inc
 * transforms. */
#define parts PT_REAL(parts)
#define plan PT_REAL(plan)

/* Turn the transform of a halved signal into the first points + 1 entries of its spectrum, or back
 * to twice that. */
static void PT_REAL(untangle)(const plan *p, bool inverse) {
    const size_t points = p->g.points, lines = PT_REAL(line_count)(p);
    const real factor = inverse ? 1 : (real)0.5;
    real *re = p->data.re, *im = p->data.im;
    for (size_t a = 0; a < lines && !inverse; a++)
        PT_REAL(set)((parts){re, im}, points * lines + a, re[a], im[a]);
    for (size_t k = 0; k <= points / 2; k++) {
        const real wr = inverse ? -p->twiddles.re[k] : p->twiddles.re[k], wi = p->twiddles.im[k];
        PT_INDEPENDENT
        for (size_t line = 0; line < lines; line++) {
            const size_t a = k * lines + line, b = (points - k) * lines + line;
            const real even_r = re[a] + re[b], even_i = im[a] - im[b];
            const real odd_r = im[a] + im[b], odd_i = re[b] - re[a];
            const real rotated_r = odd_r * wr - odd_i * wi, rotated_i = odd_r * wi + odd_i * wr;
            PT_REAL(set)((parts){re, im}, b, (even_r - rotated_r) * factor,
                         (rotated_i - even_i) * factor);
            PT_REAL(set)((parts){re, im}, a, (even_r + rotated_r) * factor,
                         (even_i + rotated_i) * factor);
        }
    }
}

/* Move `count` points of each line between `data` and a tensor. */
static void PT_REAL(read_points)(const plan *p, const side *from, size_t count) {
    const size_t lines = PT_REAL(line_count)(p);
    size_t line = 0;
    for (; is_quad(p->tuned, from, lines - line, count); line += PT_FOURIER_QUAD)
        p->tuned->split(as_points(p->data.re + line, p->data.im + line), lines, from->lines + line,
                        count);
    for (; line < lines; line++) {
        const parts points = PT_REAL(offset)(p->data, line);
        const real *x = from->lines[line];
        const ptrdiff_t next = from->next, other = from->other;
        const bool has_pairs = from->has_pairs;
        ptrdiff_t at = 0;
        for (size_t k = 0; k < count; k++, at += next)
            PT_REAL(set)(points, k * lines, x[at], has_pairs ? x[at + other] : 0);
    }
}

static void PT_REAL(write_points)(const plan *p, const side *to, size_t count, real scale) {
    const size_t lines = PT_REAL(line_count)(p);
    size_t line = 0;
    for (; is_quad(p->tuned, to, lines - line, count); line += PT_FOURIER_QUAD)
        p->tuned->join(to->lines + line, as_points(p->data.re + line, p->data.im + line), lines,
                       count, (float)scale);
    for (; line < lines; line++) {
        const parts points = PT_REAL(offset)(p->data, line);
        real *y = to->lines[line];
        const ptrdiff_t next = to->next, other = to->other;
        const bool has_pairs = to->has_pairs;
        ptrdiff_t at = 0;
        for (size_t k = 0; k < count; k++, at += next) {
            y[at] = points.re[k * lines] * scale;
            if (has_pairs) y[at + other] = points.im[k * lines] * scale;
        }
    }
}

/* The spectrum of a real signal mirrors its conjugate, so only its first half is read. */
static void PT_REAL(read_half)(const plan *p, const side *from) {
    const size_t length = p->g.length, lines = PT_REAL(line_count)(p);
    PT_REAL(read_points)(p, from, length / 2 + 1);
    for (size_t line = 0; line < lines; line++) {
        real *re = p->data.re + line, *im = p->data.im + line;
        im[0] = 0;
        if (is_halved(&p->g)) im[p->g.points * lines] = 0;
        for (size_t k = length / 2 + 1; k < p->g.points; k++)
            PT_REAL(set)((parts){re, im}, k * lines, re[(length - k) * lines],
                         -im[(length - k) * lines]);
    }
}

static void PT_REAL(write_spectrum)(const plan *p, const side *to, size_t count, real scale) {
    const size_t lines = PT_REAL(line_count)(p), length = p->g.length,
                 held = pt_min(count, (size_t)p->g.points + 1);
    PT_REAL(write_points)(p, to, held, scale);
    for (size_t line = 0; line < lines; line++) {
        real *y = to->lines[line];
        for (size_t k = held; k < count; k++) {
            y[(ptrdiff_t)k * to->next] = p->data.re[(length - k) * lines + line] * scale;
            y[(ptrdiff_t)k * to->next + 1] = p->data.im[(length - k) * lines + line] * -scale;
        }
    }
}

static void PT_REAL(transform_points)(plan *p, bool inverse) {
    if (inverse && is_halved(&p->g)) PT_REAL(untangle)(p, true);
    if (inverse) PT_REAL(swap_parts)(p);
    PT_REAL(transform)(p);
    if (inverse) PT_REAL(swap_parts)(p);
    if (!inverse && is_halved(&p->g)) PT_REAL(untangle)(p, false);
}

static void PT_REAL(transform_lines)(const pt_fourier_space *space, const pt_tensor *to,
                                     const pt_tensor *from, int dim, bool inverse, double scale) {
    const bool to_complex = pt_is(to->dtype, PT_COMPLEXES),
               from_complex = pt_is(from->dtype, PT_COMPLEXES);
    plan p = {.g = geometry_of((uint32_t)(to_complex ? from : to)->sizes[dim],
                               to_complex != from_complex),
              .tuned = space->tuned};
    const size_t room = PT_REAL(make_plan)(&p, space), count = (size_t)to->sizes[dim];
    pt_loop loop;
    pt_loop_lanes(&loop, dim, 2, (const pt_tensor *[]){to, from});
    side target = side_of(&p.g, to_complex, loop.step[0]),
         source = side_of(&p.g, from_complex, loop.step[1]);
    for (size_t left = pt_numel(to) / count; left; left -= p.lines) {
        p.lines = pt_min(left, room);
        for (size_t line = 0; line < p.lines; line++, pt_loop_next(&loop)) {
            target.lines[line] = loop.at[0];
            source.lines[line] = loop.at[1];
        }
        if (to_complex) {
            PT_REAL(read_points)(&p, &source, p.g.points);
        } else {
            PT_REAL(read_half)(&p, &source);
        }
        PT_REAL(transform_points)(&p, inverse);
        if (to_complex) {
            PT_REAL(write_spectrum)(&p, &target, count, (real)scale);
        } else {
            PT_REAL(write_points)(&p, &target, p.g.points, (real)scale);
        }
    }
}

#undef parts
#undef plan
