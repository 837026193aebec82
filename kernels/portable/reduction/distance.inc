/* The p-norm of each group of differences. */

/* The strip's |x - y|. */
static real *PT_REAL(read_lengths)(const pt_block *block, pt_chunk *chunk) {
    const pt_tensor *const *operands = block->groups->operands;
    pt_chunk spare[2];
    real *lengths = (real *)chunk;
    const real *x = pt_strip_read(block, X, &spare[0]), *y = pt_strip_read(block, Y, &spare[1]);
    for (size_t i = 0; i < block->tile.count; i++) lengths[i] = PT_MATH(fabs, *x)(x[i] - y[i]);
    if (!PT_WITH_COMPLEX || !(operands[X_IMAGINARY] || operands[Y_IMAGINARY])) return lengths;

    x = operands[X_IMAGINARY] ? pt_strip_read(block, X_IMAGINARY, &spare[0]) : NULL;
    y = operands[Y_IMAGINARY] ? pt_strip_read(block, Y_IMAGINARY, &spare[1]) : NULL;
    for (size_t i = 0; i < block->tile.count; i++)
        lengths[i] = PT_MATH(hypot, *lengths)(lengths[i], (x ? x[i] : 0) - (y ? y[i] : 0));
    return lengths;
}

static void PT_REAL(add_powers)(const pt_block *block, void *lanes, const void *data) {
    const norm *n = data;
    const real p = (real)n->p;
    pt_chunk chunk;
    real *terms = PT_REAL(read_lengths)(block, &chunk);
    if (p == 0) {
        const real for_nan = n->counts_nan ? 1 : NAN;
        for (size_t i = 0; i < block->tile.count; i++)
            terms[i] = terms[i] > 0 ? 1 : terms[i] == 0 ? 0 : for_nan;
    } else if (p != 1 && p != 2) {
        for (size_t i = 0; i < block->tile.count; i++) terms[i] = PT_MATH(pow, p)(terms[i], p);
    }
    pt_fold *add = p == 2 ? PT_TILES(block->groups, squares) : PT_TILES(block->groups, sum);
    add(&block->tile, lanes, terms, NULL);
}

/* The sum of |x - y| or of its square, for two rows. */
static inline real PT_REAL(add_row)(const real *x, const real *y, size_t count, bool squared) {
    real sums[4] = {0}, rest = 0;
    size_t i = 0;
    for (; i + 4 <= count; i += 4)
        for (size_t k = 0; k < 4; k++) {
            const real difference = x[i + k] - y[i + k];
            sums[k] += squared ? difference * difference : PT_MATH(fabs, rest)(difference);
        }
    for (; i < count; i++)
        rest += squared ? (x[i] - y[i]) * (x[i] - y[i]) : PT_MATH(fabs, rest)(x[i] - y[i]);
    return (sums[0] + sums[2]) + (sums[1] + sums[3]) + rest;
}

static inline void PT_REAL(add_rows)(const pt_block *block, real *restrict sums, bool squared) {
    const pt_groups *groups = block->groups;
    const real *x = (const real *)groups->operands[X]->data + pt_strip_offset(block, X);
    const real *y = (const real *)groups->operands[Y]->data + pt_strip_offset(block, Y);
    const uint32_t *strides = groups->axes[groups->lanes].strides;
    const ptrdiff_t x_step = (int32_t)strides[X], y_step = (int32_t)strides[Y];
    for (ptrdiff_t lane = 0; lane < (ptrdiff_t)block->width; lane++)
        sums[lane] = PT_REAL(add_row)(x + lane * x_step, y + lane * y_step, groups->size, squared);
}

static void PT_REAL(pick_lengths)(pt_block *block, const norm *n, pt_chunk *norms) {
    pt_fold *pick = n->p > 0 ? PT_TILES(block->groups, max) : PT_TILES(block->groups, min);
    pt_chunk chunk;
    for (size_t i = 0; i < block->width; i++) ((real *)norms)[i] = n->p > 0 ? 0 : INFINITY;
    for (bool more = pt_first_strip(block); more; more = pt_next_strip(block)) {
        real *lengths = PT_REAL(read_lengths)(block, &chunk);
        if (n->skips_nan)
            for (size_t i = 0; i < block->tile.count; i++)
                lengths[i] = isnan(lengths[i]) ? 0 : lengths[i];
        pick(&block->tile, pt_strip_lanes(block, norms), lengths, NULL);
    }
}

static void PT_REAL(norm_block)(pt_block *block, const void *data) {
    const norm *n = data;
    const real p = (real)n->p;
    pt_chunk chunk;
    real *norms = (real *)&chunk;
    if (isinf(p)) {
        PT_REAL(pick_lengths)(block, n, &chunk);
    } else {
        if (p == 1 && has_short_rows(block->groups)) {
            PT_REAL(add_rows)(block, norms, false);
        } else if (p == 2 && has_short_rows(block->groups)) {
            PT_REAL(add_rows)(block, norms, true);
        } else {
            pt_block_sum(block, &chunk, PT_TILES(block->groups, sum), PT_REAL(add_powers), n);
        }
        if (p == 2) {
            for (size_t i = 0; i < block->width; i++) norms[i] = PT_MATH(sqrt, p)(norms[i]);
        } else if (p != 0 && p != 1) {
            for (size_t i = 0; i < block->width; i++) norms[i] = PT_MATH(pow, p)(norms[i], 1 / p);
        }
    }
    pt_block_store(block, RESULT, norms, PT_REAL_DTYPE);
}
