/* Winograd's transforms, a vector of channels at a time. The points are 0, 1, -1 and infinity for a
 * tile of 2, and 0, a, -a, b, -b and infinity for a tile of 4, with a * a = 1 / 2 and b * b = 2,
 * which errs less than 1 and 2 do.
 *
 * An instruction set supplies vec_magnitude(x), and vec_count_below(a, b): in how many lanes a < b.
 */
#include <float.h>

#define POINT_A 0.70710678f
#define POINT_B 1.41421356f

/* The error of a tile's sums is a few times 2^-24 of its mass, which is the sum of its products'
 * magnitudes. */
#define NOISE 0x1p-18f /* of the mass: a smaller sum could be zero, or have the other sign */
#define FAINT 0x1p-8f  /* of the mass: a smaller sum has fewer than about 16 right bits */
#define MOST_GAIN 8    /* from a product to a sum */

enum { MOST_POINTS = 6, MOST_TILE = 4 };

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
        const vec zero = vec_sub(d[2], d[0]), plus = vec_add(d[2], d[1]),
                  minus = vec_sub(d[2], d[1]);
        d[3] = vec_sub(d[3], d[1]);
        d[0] = zero;
        d[1] = plus;
        d[2] = minus;
        return;
    }
    const vec even_a = vec_fma_number(d[2], -2.0f, d[4]), odd_a = vec_fma_number(d[1], -2.0f, d[3]);
    const vec even_b = vec_fma_number(d[2], -0.5f, d[4]), odd_b = vec_fma_number(d[1], -0.5f, d[3]);
    d[0] = vec_fma_number(d[2], -2.5f, vec_add(d[0], d[4]));
    d[5] = vec_fma_number(d[3], -2.5f, vec_add(d[1], d[5]));
    d[1] = vec_fma_number(odd_a, POINT_A, even_a);
    d[2] = vec_fma_number(odd_a, -POINT_A, even_a);
    d[3] = vec_fma_number(odd_b, POINT_B, even_b);
    d[4] = vec_fma_number(odd_b, -POINT_B, even_b);
}

/* From the products at the points to `tile` outputs, in place. */
VEC_INLINE void from_points(const int tile, vec *m) {
    const vec even_a = vec_add(m[1], m[2]), odd_a = vec_sub(m[1], m[2]);
    if (tile == 2) {
        m[0] = vec_add(m[0], even_a);
        m[1] = vec_add(odd_a, m[3]);
        return;
    }
    const vec even_b = vec_add(m[3], m[4]), odd_b = vec_sub(m[3], m[4]);
    m[0] = vec_add(vec_add(m[0], even_a), even_b);
    m[1] = vec_fma_number(odd_a, POINT_A, vec_mul(odd_b, vec_splat(POINT_B)));
    m[2] = vec_fma_number(even_a, 0.5f, vec_add(even_b, even_b));
    m[3] = vec_fma_number(odd_a, POINT_A / 2, vec_fma_number(odd_b, 2 * POINT_B, m[5]));
}

VEC_INLINE void transform_input(const int tile, const pt_winograd_tile *t, size_t channel,
                                size_t count, const bool is_whole) {
    const int points = tile + 2;
    const ptrdiff_t line = t->line, pixel = t->pixel, step = t->point;
    vec rows[MOST_POINTS][MOST_POINTS];
    UNROLLED for (int y = 0; y < points; y++) {
        const bool has_row = is_whole || (t->rows >> y & 1);
        ptrdiff_t at = t->corner + y * line + (ptrdiff_t)channel;
        UNROLLED for (int x = 0; x < points; x++, at += pixel) {
            PT_OPAQUE(at);
            rows[y][x] = is_whole || (has_row && (t->columns >> x & 1))
                             ? load_channels(t->in + at, count)
                             : vec_splat(0);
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

VEC_INLINE void transform_inputs(const int tile, const pt_winograd_tile *t) {
    const unsigned all = (1u << (tile + 2)) - 1;
    size_t channel = 0;
    if (VEC_LANES > 1 && (t->rows & t->columns) == all) {
        for (; channel + VEC_LANES <= t->channels; channel += VEC_LANES)
            transform_input(tile, t, channel, VEC_LANES, true);
    }
    for (; channel + VEC_LANES <= t->channels; channel += VEC_LANES)
        transform_input(tile, t, channel, VEC_LANES, false);
    if (VEC_LANES > 1 && channel < t->channels)
        transform_input(tile, t, channel, (t->channels - channel) % VEC_LANES, false);
}

VEC_TARGET void VEC_KERNEL(winograd_input)(const pt_winograd_tile *tile) {
    if (tile->size == 2)
        transform_inputs(2, tile);
    else
        transform_inputs(4, tile);
}

/* For each size of tile and each point, the factors of a line of three taps. */
static const float tap_factors[2][MOST_POINTS][3] = {
    {{-1, 0, 0}, {0.5f, 0.5f, 0.5f}, {0.5f, -0.5f, 0.5f}, {0, 0, 1}},
    {{1, 0, 0},
     {-2.0f / 3, -2 * POINT_A / 3, -1.0f / 3},
     {-2.0f / 3, 2 * POINT_A / 3, -1.0f / 3},
     {1.0f / 6, POINT_B / 6, 1.0f / 3},
     {1.0f / 6, -POINT_B / 6, 1.0f / 3},
     {0, 0, 1}}};

VEC_INLINE vec value_of_line(const float *factors, vec first, vec second, vec third) {
    const vec sum = vec_fma_number(second, factors[1], vec_mul(first, vec_splat(factors[0])));
    return vec_fma_number(third, factors[2], sum);
}

VEC_INLINE void transform_kernels(const int tile, const pt_winograd_kernels *k, const float *across,
                                  size_t at, size_t count) {
    const float (*const down)[3] = tap_factors[tile / 4];
    vec rows[3];
    UNROLLED for (size_t y = 0; y < 3; y++) {
        const float *const taps = k->weight + 3 * y * k->tap + at;
        rows[y] =
            value_of_line(across, load_channels(taps, count), load_channels(taps + k->tap, count),
                          load_channels(taps + 2 * k->tap, count));
    }
    float *const to = k->out + at;
    store_channels(to, vec_mul(rows[0], vec_splat(down[0][0])), count);
    UNROLLED for (size_t y = 1; y <= (size_t)tile; y++)
        store_channels(to + y * k->point, value_of_line(down[y], rows[0], rows[1], rows[2]), count);
    store_channels(to + ((size_t)tile + 1) * k->point, rows[2], count);
}

VEC_INLINE void transform_weights(const int tile, const pt_winograd_kernels *kernels) {
    const pt_winograd_kernels k = *kernels; /* copies, which no store can change */
    const float *const factors = tap_factors[tile / 4][k.column];
    const float across[] = {factors[0], factors[1], factors[2]};
    size_t at = 0;
    for (; at + VEC_LANES <= k.count; at += VEC_LANES)
        transform_kernels(tile, &k, across, at, VEC_LANES);
    if (VEC_LANES > 1 && at < k.count)
        transform_kernels(tile, &k, across, at, (k.count - at) % VEC_LANES);
}

VEC_TARGET void VEC_KERNEL(winograd_weights)(const pt_winograd_kernels *kernels) {
    if (kernels->size == 2)
        transform_weights(2, kernels);
    else
        transform_weights(4, kernels);
}

/* How a tile's sums compare with their masses, over the channels so far. */
typedef struct tally {
    vec mass;
    unsigned live;                        /* channels with any mass */
    unsigned faint[MOST_TILE][MOST_TILE]; /* for each pixel, channels whose sum is faint */
    unsigned noise[MOST_TILE]; /* for each row, a bit for each pixel with a sum that may be noise */
} tally;

VEC_INLINE void sum_vector(const int tile, const pt_winograd_tile *t, size_t channel, size_t count,
                           tally *seen) {
    const int points = tile + 2;
    const ptrdiff_t step = t->point;
    const float *from = t->in + channel;
    vec columns[MOST_POINTS][MOST_POINTS];
    vec mass = vec_splat(0);
    UNROLLED for (int x = 0; x < points; x++) {
        vec column_mass = vec_splat(0);
        UNROLLED for (int y = 0; y < points; y++) {
            columns[x][y] = load_channels(from, count);
            column_mass = vec_add(column_mass, vec_magnitude(columns[x][y]));
            if (x + y < 2 * points - 2) from += step;
            PT_OPAQUE(from);
        }
        mass = vec_add(mass, column_mass);
        from_points(tile, columns[x]);
    }
    seen->mass = vec_add(seen->mass, mass);
    seen->live += vec_count_below(vec_splat(0), mass);

    const vec faint = vec_mul(mass, vec_splat(FAINT));
    const vec noise = vec_mul(mass, vec_splat(NOISE));
    float *to = t->out + channel;
    UNROLLED for (int y = 0; y < tile; y++) {
        vec row[MOST_POINTS];
        UNROLLED for (int x = 0; x < points; x++) row[x] = columns[x][y];
        from_points(tile, row);
        UNROLLED for (int x = 0; x < tile; x++, to += step) {
            PT_OPAQUE(to);
            store_channels(to, row[x], count);
            const vec size = vec_magnitude(row[x]);
            seen->faint[y][x] += vec_count_below(size, faint);
            if (vec_count_below(size, noise) > 0) seen->noise[y] |= 1u << x;
        }
    }
}

/* A sum is faint by chance now and then. Most channels of a pixel are faint only if something else
 * in the tile is much larger than all that the pixel's own window holds. */
VEC_INLINE unsigned doubtful_rows(const int tile, const pt_winograd_tile *t, const tally *seen) {
    const bool is_finite = vec_sum(seen->mass) < FLT_MAX / MOST_GAIN;
    if (!is_finite) return t->rows;
    unsigned rows = 0;
    UNROLLED for (int y = 0; y < tile; y++) {
        unsigned pixels = seen->noise[y];
        UNROLLED for (int x = 0; x < tile; x++) {
            if (seen->faint[y][x] > seen->live / 2) pixels |= 1u << x;
        }
        if (pixels & t->columns) rows |= 1u << y;
    }
    return rows & t->rows;
}

VEC_INLINE unsigned sum_tile(const int tile, const pt_winograd_tile *t) {
    tally seen = {.mass = vec_splat(0)};
    size_t channel = 0;
    for (; channel + VEC_LANES <= t->channels; channel += VEC_LANES)
        sum_vector(tile, t, channel, VEC_LANES, &seen);
    if (VEC_LANES > 1 && channel < t->channels)
        sum_vector(tile, t, channel, (t->channels - channel) % VEC_LANES, &seen);
    return doubtful_rows(tile, t, &seen);
}

VEC_TARGET unsigned VEC_KERNEL(winograd_sums)(const pt_winograd_tile *tile) {
    return tile->size == 2 ? sum_tile(2, tile) : sum_tile(4, tile);
}

VEC_INLINE void output_vector(const pt_winograd_tile *tile, size_t channel, size_t count) {
    const pt_winograd_tile t = *tile; /* a copy, which no store can change */
    const vec bias = t.bias ? load_channels(t.bias + channel, count) : vec_splat(0);
    const vec low = vec_splat(t.low);
    const vec high = vec_splat(t.high);
    for (ptrdiff_t y = 0; t.rows >> y; y++) {
        if (!(t.rows >> y & 1)) continue;
        ptrdiff_t from = y * (ptrdiff_t)t.size * t.point + (ptrdiff_t)channel;
        ptrdiff_t to = t.corner + y * t.line + (ptrdiff_t)channel;
        for (unsigned left = t.columns; left; left >>= 1) {
            vec sum = vec_add(load_channels(t.in + from, count), bias);
            if (t.residual) sum = vec_add(sum, load_channels(t.residual + to, count));
            store_channels(t.out + to, vec_at_most(vec_at_least(sum, low), high), count);
            from += t.point;
            to += t.pixel;
        }
    }
}

VEC_TARGET void VEC_KERNEL(winograd_output)(const pt_winograd_tile *tile) {
    size_t channel = 0;
    for (; channel + VEC_LANES <= tile->channels; channel += VEC_LANES)
        output_vector(tile, channel, VEC_LANES);
    if (VEC_LANES > 1 && channel < tile->channels)
        output_vector(tile, channel, (tile->channels - channel) % VEC_LANES);
}
