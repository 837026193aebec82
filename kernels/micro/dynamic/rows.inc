/* What dynamic quantization does to rows of floats, on the vector layer. An instruction set first
 * defines how one step is quantized:
 *
 *     int32_t quantize_step(int8_t *levels, const float *x, pt_token_mapping, bool evens_first)
 *
 * It returns the sum of the levels.
 */

VEC_INLINE vec load_some(const float *from, size_t count) {
    return count == VEC_LANES ? vec_load(from) : vec_load_first(from, count);
}

VEC_TARGET pt_value_range VEC_KERNEL(dynamic_range)(const float *x, size_t count) {
    enum { CHAINS = VEC_LANES > 1 ? 2 : 1, TURN = CHAINS * VEC_LANES };
    vec lows[CHAINS], highs[CHAINS];
    for (size_t j = 0; j < CHAINS; j++) lows[j] = highs[j] = vec_splat(0);
    size_t at = 0;
    for (; at + TURN <= count; at += TURN) {
        PT_UNROLL(2)
        for (size_t j = 0; j < CHAINS; j++) {
            const vec next = vec_load(x + at + j * VEC_LANES);
            lows[j] = vec_at_most(lows[j], next);
            highs[j] = vec_at_least(highs[j], next);
        }
    }
    for (; at < count; at += VEC_LANES) {
        const vec next = load_some(x + at, pt_min(VEC_LANES, count - at));
        lows[0] = vec_at_most(lows[0], next);
        highs[0] = vec_at_least(highs[0], next);
    }
    const vec depths = vec_sub(vec_splat(0), vec_at_most(lows[0], lows[CHAINS - 1]));
    return (pt_value_range){-vec_largest(depths),
                            vec_largest(vec_at_least(highs[0], highs[CHAINS - 1]))};
}

VEC_TARGET void VEC_KERNEL(dynamic_quantize)(pt_step_levels *to, size_t stride, const float *x,
                                             size_t count, pt_token_mapping mapping,
                                             unsigned bits) {
    const int32_t middle = 1 << (bits - 1);
    for (size_t step = 0; step < count; step++) {
        pt_step_levels *next = to + step * stride;
        next->offset =
            -middle * quantize_step(next->levels, x + step * PT_STEP_TERMS, mapping, bits == 4);
    }
}

/* All rows of `count` columns, which fit in a vector. */
VEC_INLINE void finish_columns(const pt_dynamic_results *r, size_t column, const size_t count) {
    const vec sums = load_some(r->sums + column, count);
    const vec bias = r->bias ? load_some(r->bias + column, count) : vec_splat(0);
    for (size_t row = 0; row < r->rows; row++) {
        const size_t at = row * r->out_row + column;
        const vec totals = load_some(r->totals + row * PT_SLICE_COLUMNS + column, count);
        vec y = vec_fma_number(vec_fma_number(sums, -r->zero_points[row], totals), r->scales[row],
                               bias);
        if (r->residual) y = vec_add(y, load_some(r->residual + at, count));
        y = vec_at_most(vec_at_least(y, vec_splat(r->low)), vec_splat(r->high));
        if (count == VEC_LANES)
            vec_store(r->out + at, y);
        else
            vec_store_first(r->out + at, y, count);
    }
}

VEC_TARGET void VEC_KERNEL(dynamic_finish)(const pt_dynamic_results *results) {
    const pt_dynamic_results r = *results;
    size_t column = 0;
    for (; column + VEC_LANES <= r.columns; column += VEC_LANES)
        finish_columns(&r, column, VEC_LANES);
    if (column < r.columns) finish_columns(&r, column, r.columns - column);
}
