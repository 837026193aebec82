/* Winograd's transforms, a vector of channels at a time. The points are 0, 1, -1 and infinity for a tile of 2, and
 * 0, a, -a, b, -b and infinity for a tile of 4, with a * a = 1 / 2 and b * b = 2, which errs less than 1 and 2 do. */

#define POINT_A 0.70710678f
#define POINT_B 1.41421356f

enum { MOST_POINTS = 6 };

VEC_INLINE vec load_channels(const float *from, size_t count) {
    return count == VEC_LANES ? vec_load(from) : vec_load_first(from, count);
}

VEC_INLINE void store_channels(float *to, vec x, size_t count) {
    if (count == VEC_LANES)
        vec_store(to, x);
    else
        vec_store_first(to, x, count);
}

/* From tile + 2 inputs to the values at the points, in place. */
VEC_INLINE void to_points(const int tile, vec *d) {
    if (tile == 2) {
        const vec zero = vec_sub(d[2], d[0]), plus = vec_add(d[2], d[1]), minus = vec_sub(d[2], d[1]);
        d[3] = vec_sub(d[3], d[1]), d[0] = zero, d[1] = plus, d[2] = minus;
        return;
    }
    const vec even_a = vec_fma_number(d[2], -2.0f, d[4]), odd_a = vec_fma_number(d[1], -2.0f, d[3]);
    const vec even_b = vec_fma_number(d[2], -0.5f, d[4]), odd_b = vec_fma_number(d[1], -0.5f, d[3]);
    d[0] = vec_fma_number(d[2], -2.5f, vec_add(d[0], d[4]));
    d[5] = vec_fma_number(d[3], -2.5f, vec_add(d[1], d[5]));
    d[1] = vec_fma_number(odd_a, POINT_A, even_a), d[2] = vec_fma_number(odd_a, -POINT_A, even_a);
    d[3] = vec_fma_number(odd_b, POINT_B, even_b), d[4] = vec_fma_number(odd_b, -POINT_B, even_b);
}

/* From the products at the points to `tile` outputs, in place. */
VEC_INLINE void from_points(const int tile, vec *m) {
    const vec even_a = vec_add(m[1], m[2]), odd_a = vec_sub(m[1], m[2]);
    if (tile == 2) {
        m[0] = vec_add(m[0], even_a), m[1] = vec_add(odd_a, m[3]);
        return;
    }
    const vec even_b = vec_add(m[3], m[4]), odd_b = vec_sub(m[3], m[4]);
    m[0] = vec_add(vec_add(m[0], even_a), even_b);
    m[1] = vec_fma_number(odd_a, POINT_A, vec_mul(odd_b, vec_splat(POINT_B)));
    m[2] = vec_fma_number(even_a, 0.5f, vec_add(even_b, even_b));
    m[3] = vec_fma_number(odd_a, POINT_A / 2, vec_fma_number(odd_b, 2 * POINT_B, m[5]));
}

VEC_INLINE void transform_input(const int tile, const pt_winograd_tile *t, size_t channel, size_t count,
                                const bool is_whole) {
    const int points = tile + 2;
    const ptrdiff_t line = t->line, pixel = t->pixel, step = t->point;
    vec rows[MOST_POINTS][MOST_POINTS];
    UNROLLED for (int y = 0; y < points; y++) {
        const bool has_row = is_whole || (t->rows >> y & 1);
        ptrdiff_t at = t->corner + y * line + (ptrdiff_t)channel;
        UNROLLED for (int x = 0; x < points; x++, at += pixel) {
            PT_OPAQUE(at);
            rows[y][x] =
                is_whole || (has_row && (t->columns >> x & 1)) ? load_channels(t->in + at, count) : vec_splat(0);
        }
        to_points(tile, rows[y]);
    }
    float *to = t->out + channel;
    UNROLLED for (int x = 0; x < points; x++) {
        vec column[MOST_POINTS];
        UNROLLED for (int y = 0; y < points; y++) column[y] = rows[y][x];
        to_points(tile, column);
        UNROLLED for (int y = 0; y < points; y++) {
            store_channels(to, column[y], count);
            if (x + y < 2 * points - 2) to += step;
            PT_OPAQUE(to);
        }
    }
}

VEC_INLINE void transform_output(const int tile, const pt_winograd_tile *t, size_t channel, size_t count,
                                 const bool is_whole) {
    const int points = tile + 2;
    const ptrdiff_t line = t->line, pixel = t->pixel, step = t->point;
    const float *from = t->in + channel, *residual = t->residual;
    vec columns[MOST_POINTS][MOST_POINTS];
    UNROLLED for (int x = 0; x < points; x++) {
        UNROLLED for (int y = 0; y < points; y++) {
            columns[x][y] = load_channels(from, count);
            if (x + y < 2 * points - 2) from += step;
            PT_OPAQUE(from);
        }
        from_points(tile, columns[x]);
    }
    const vec bias = t->bias ? load_channels(t->bias + channel, count) : vec_splat(0);
    const vec low = vec_splat(t->low), high = vec_splat(t->high);
    float *const out = t->out;
    UNROLLED for (int y = 0; y < tile; y++) {
        if (!is_whole && !(t->rows >> y & 1)) break;
        vec row[MOST_POINTS];
        UNROLLED for (int x = 0; x < points; x++) row[x] = columns[x][y];
        from_points(tile, row);
        ptrdiff_t at = t->corner + y * line + (ptrdiff_t)channel;
        UNROLLED for (int x = 0; x < tile; x++, at += pixel) {
            if (!is_whole && !(t->columns >> x & 1)) break;
            PT_OPAQUE(at);
            vec sum = vec_add(row[x], bias);
            if (residual) sum = vec_add(sum, load_channels(residual + at, count));
            store_channels(out + at, vec_at_most(vec_at_least(sum, low), high), count);
        }
    }
}

VEC_INLINE void transform_vector(const bool is_input, const int tile, const pt_winograd_tile *t, size_t channel,
                                 size_t count, const bool is_whole) {
    if (is_input)
        transform_input(tile, t, channel, count, is_whole);
    else
        transform_output(tile, t, channel, count, is_whole);
}

VEC_INLINE void transform(const bool is_input, const int tile, const pt_winograd_tile *t) {
    const unsigned all = (1u << (is_input ? tile + 2 : tile)) - 1;
    size_t channel = 0;
    if (VEC_LANES > 1 && (t->rows & t->columns) == all) {
        for (; channel + VEC_LANES <= t->channels; channel += VEC_LANES)
            transform_vector(is_input, tile, t, channel, VEC_LANES, true);
    }
    for (; channel + VEC_LANES <= t->channels; channel += VEC_LANES)
        transform_vector(is_input, tile, t, channel, VEC_LANES, false);
    if (VEC_LANES > 1 && channel < t->channels)
        transform_vector(is_input, tile, t, channel, (t->channels - channel) % VEC_LANES, false);
}

VEC_TARGET void VEC_KERNEL(winograd_input)(const pt_winograd_tile *tile) {
    if (tile->size == 2)
        transform(true, 2, tile);
    else
        transform(true, 4, tile);
}

VEC_TARGET void VEC_KERNEL(winograd_output)(const pt_winograd_tile *tile) {
    if (tile->size == 2)
        transform(false, 2, tile);
    else
        transform(false, 4, tile);
}

VEC_TARGET bool VEC_KERNEL(within)(size_t count, const float *numbers, float limit) {
    enum { CHAINS = 8 };
    const float scale = 0x1p127f / limit * 2; /* so that a larger number overflows */
    vec sums[CHAINS];
    UNROLLED for (int i = 0; i < CHAINS; i++) sums[i] = vec_splat(0);
    size_t at = 0;
    while (at + (size_t)CHAINS * VEC_LANES <= count) {
        UNROLLED for (int i = 0; i < CHAINS; i++, at += VEC_LANES) sums[i] =
            vec_fma_number(vec_mul(vec_load(numbers + at), vec_splat(scale)), 0, sums[i]);
    }
    float sum = 0;
    UNROLLED for (int i = 0; i < CHAINS; i++) sum += vec_sum(sums[i]);
    for (; at < count; at++) sum += numbers[at] * scale * 0;
    return sum == 0;
}
