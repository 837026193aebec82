/* Attention for many queries: all but its two products. It needs vec_exp_of_negative too. */

/* Add the terms, if there are any, and hide the lanes after the last key. */
VEC_INLINE void finish_scores(float *scores, const float *terms, size_t keys) {
    const size_t whole = keys / VEC_LANES * VEC_LANES;
    for (size_t key = 0; terms && key < whole; key += VEC_LANES)
        vec_store(scores + key, vec_add(vec_load(scores + key), vec_load(terms + key)));
    if (whole == keys) return;
    if (terms)
        vec_store(scores + whole,
                  vec_add(vec_load(scores + whole), vec_load_first(terms + whole, keys - whole)));
    vec_store(scores + keys, vec_splat(-INFINITY));
}

/* A NaN is passed over here, and spreads through the total. */
VEC_INLINE float raised_peak(float before, const float *scores, size_t keys) {
    vec peak = vec_splat(before);
    for (size_t key = 0; key < keys; key += VEC_LANES)
        peak = vec_at_least(peak, vec_load(scores + key));
    return vec_largest(peak);
}

VEC_INLINE float weigh_scores(float *scores, size_t keys, float peak) {
    vec total = vec_splat(0);
    for (size_t key = 0; key < keys; key += VEC_LANES) {
        const vec weight = vec_exp_of_negative(vec_sub(vec_load(scores + key), vec_splat(peak)));
        vec_store(scores + key, weight);
        total = vec_add(total, weight);
    }
    return vec_sum(total);
}

VEC_TARGET void VEC_KERNEL(scale_rows)(const pt_key_rows *rows, const float *factors,
                                       size_t factor_step, float *to, ptrdiff_t step) {
    const pt_key_rows r = *rows;
    const size_t whole = r.length / VEC_LANES * VEC_LANES, rest = r.length - whole;
    for (ptrdiff_t row = 0; (size_t)row < r.count; row++) {
        const vec factor = vec_splat(factors[(size_t)row * factor_step]);
        const float *x = r.data + row * r.step;
        float *y = to + row * step;
        for (size_t at = 0; at < whole; at += VEC_LANES)
            vec_store(y + at, vec_mul(vec_load(x + at), factor));
        if (rest)
            vec_store_first(y + whole, vec_mul(vec_load_first(x + whole, rest), factor), rest);
    }
}

/* The rows go through each step together, so that their latencies overlap. */
VEC_TARGET void VEC_KERNEL(weigh_strip)(const pt_query_strip *s) {
    const size_t count = s->count, keys = s->keys, pitch = s->pitch;
    float *const scores = s->scores;
    float peaks[PT_STRIP_QUERIES], totals[PT_STRIP_QUERIES], decays[PT_STRIP_QUERIES];
    for (size_t row = 0; row < count; row++)
        finish_scores(scores + row * pitch, s->terms[row], keys);
    for (size_t row = 0; row < count; row++)
        peaks[row] = raised_peak(s->peaks[row], scores + row * pitch, keys);
    for (size_t row = 0; row < count; row++)
        totals[row] = weigh_scores(scores + row * pitch, keys, peaks[row]);
    for (size_t row = 0; row < count; row += VEC_LANES) {
        const size_t lanes = pt_min(count - row, VEC_LANES);
        const vec peak = load_lanes(peaks + row, lanes);
        const vec decay = vec_exp_of_negative(vec_sub(load_lanes(s->peaks + row, lanes), peak));
        const vec total =
            vec_fma(load_lanes(s->totals + row, lanes), decay, load_lanes(totals + row, lanes));
        vec_store_first(s->peaks + row, peak, lanes);
        vec_store_first(s->totals + row, total, lanes);
        vec_store_first(decays + row, decay, lanes);
    }
    const pt_key_rows sums = {s->sums, (ptrdiff_t)s->width, count, s->width};
    if (s->width) VEC_KERNEL(scale_rows)(&sums, decays, 1, s->sums, sums.step);
}

VEC_TARGET void VEC_KERNEL(transpose_keys)(const pt_key_rows *rows, float *columns, size_t pitch) {
    for (size_t at = 0; at < rows->length; at++)
        vec_store(columns + at * pitch + rows->count / VEC_LANES * VEC_LANES, vec_splat(0));
    const pt_transposed_copy copy = {.to = columns,
                                     .from = rows->data,
                                     .to_pitch = (ptrdiff_t)pitch,
                                     .from_pitch = rows->step,
                                     .rows = rows->length,
                                     .columns = rows->count};
    VEC_KERNEL(transpose_words)(&copy);
}
