/* Input pixels for each output pixel. */
static real PT_REAL(ratio)(const axis *along) {
    if (along->align_corners)
        return along->outputs > 1 ? (real)(along->size - 1) / (real)(along->outputs - 1) : 0;
    if (along->factor > 0)
        return (real)(along->factor > PT_DOUBLE(0x1p-31) ? 1 / along->factor : PT_DOUBLE(0x1p31));
    return (real)along->size / (real)along->outputs;
}

/* Round down, into [0, last]. */
static int32_t PT_REAL(whole)(real x, int32_t last) {
    return x >= (real)last ? last : x > 0 ? (int32_t)x : 0;
}

/* Where an output lies in the input. PyTorch rounds this once, which shows in float32. */
static real PT_REAL(source)(const axis *along, real ratio, int32_t output) {
    if (along->align_corners) return ratio * (real)output;
    const real center = (real)output + (real)0.5, scaled = ratio * center;
    const real source = PT_REAL_DTYPE == PT_F32 ? (real)fmaf((float)ratio, (float)center, -0.5f)
                                                : scaled - (real)0.5;
    return source > 0 ? source : 0;
}

/* The offsets of an output's two neighbours, and the share of the second. */
typedef struct PT_REAL(pair) {
    size_t low, high;
    real share;
} PT_REAL(pair);

static PT_REAL(pair) PT_REAL(pair_at)(const axis *along, real ratio, int32_t output) {
    if (along->size == along->outputs)
        return (PT_REAL(pair)){(size_t)output * along->from, (size_t)output * along->from, 0};
    const real source = PT_REAL(source)(along, ratio, output);
    const int32_t low = PT_REAL(whole)(source, along->size - 1),
                  high = pt_min_i32(low + 1, along->size - 1);
    const real share = source - (real)low;
    return (PT_REAL(pair)){(size_t)low * along->from, (size_t)high * along->from,
                           share < 1 ? share : 1};
}

static inline real PT_REAL(blend)(const void *image, unsigned dtype, size_t row, PT_REAL(pair) x) {
    return (1 - x.share) * PT_REAL(pt_get)(image, dtype, row + x.low) +
           x.share * PT_REAL(pt_get)(image, dtype, row + x.high);
}

/* Some columns of one plane with a single lane. Each input row is blended across once, for all the
 * output rows that it has a part in. */
static void PT_REAL(bilinear_rows)(const resizing *r, const PT_REAL(pair) * columns, size_t count,
                                   size_t from, size_t to) {
    const void *image = r->input->data;
    void *out = r->out->data;
    const unsigned dtype = r->input->dtype;
    const size_t step = r->x.to;
    const real ratio = PT_REAL(ratio)(&r->y);
    real blended[2][COLUMNS];
    size_t held[2] = {SIZE_MAX, SIZE_MAX};
    for (int32_t y = 0; y < r->y.outputs; y++, to += r->y.to) {
        const PT_REAL(pair) rows = PT_REAL(pair_at)(&r->y, ratio, y);
        const int low = held[1] == rows.low, high = rows.high == rows.low ? low : !low;
        for (int k = 0; k < 2; k++) {
            const size_t row = k ? rows.high : rows.low;
            const int slot = k ? high : low;
            if (held[slot] == row) continue;
            held[slot] = row;
            for (size_t i = 0; i < count; i++)
                blended[slot][i] = PT_REAL(blend)(image, dtype, from + row, columns[i]);
        }
        for (size_t i = 0; i < count; i++)
            PT_REAL(pt_put)(out, dtype, to + i * step,
                            (1 - rows.share) * blended[low][i] + rows.share * blended[high][i]);
    }
}

/* The same with many lanes, which make the inner loop. */
static void PT_REAL(bilinear_lanes)(const resizing *r, const PT_REAL(pair) * columns, size_t count,
                                    size_t from, size_t to) {
    const void *image = r->input->data;
    void *out = r->out->data;
    const unsigned dtype = r->input->dtype;
    const size_t step = r->x.to, lanes = r->lanes;
    const real ratio = PT_REAL(ratio)(&r->y);
    for (int32_t y = 0; y < r->y.outputs; y++, to += r->y.to) {
        const PT_REAL(pair) rows = PT_REAL(pair_at)(&r->y, ratio, y);
        for (size_t i = 0; i < count; i++) {
            const PT_REAL(pair) column = columns[i];
            for (size_t lane = 0; lane < lanes; lane++) {
                const real low = PT_REAL(blend)(image, dtype, from + rows.low + lane, column);
                const real high = PT_REAL(blend)(image, dtype, from + rows.high + lane, column);
                PT_REAL(pt_put)(out, dtype, to + i * step + lane,
                                (1 - rows.share) * low + rows.share * high);
            }
        }
    }
}

static void PT_REAL(bilinear)(const resizing *r) {
    const real ratio = PT_REAL(ratio)(&r->x);
    PT_REAL(pair) columns[COLUMNS];
    for (int32_t x = 0, count; x < r->x.outputs; x += count) {
        count = pt_min_i32(COLUMNS, r->x.outputs - x);
        for (int32_t i = 0; i < count; i++) columns[i] = PT_REAL(pair_at)(&r->x, ratio, x + i);
        for (size_t plane = 0; plane < r->planes; plane++) {
            const size_t from = plane_offset(r, r->input, plane),
                         to = plane_offset(r, r->out, plane) + (size_t)x * r->x.to;
            (r->lanes == 1 ? PT_REAL(bilinear_rows)
                           : PT_REAL(bilinear_lanes))(r, columns, (size_t)count, from, to);
        }
    }
}

/* A triangle over `count` inputs from `first` on, whose peak lies `peak` inputs after the first.
 * Weights are worked out as they are needed, so a filter may have any width. */
typedef struct PT_REAL(filter) {
    int32_t first, count;
    real peak, slope, total;
} PT_REAL(filter);

static inline real PT_REAL(weight)(const PT_REAL(filter) * filter, int32_t k) {
    const real weight = 1 - PT_MATH(fabs, filter->peak)(((real)k - filter->peak) * filter->slope);
    return weight > 0 ? weight : 0;
}

static PT_REAL(filter) PT_REAL(filter_at)(const axis *along, real ratio, int32_t output) {
    PT_REAL(filter) filter = {output, 1, 0, 1, 1};
    if (along->size == along->outputs) return filter;
    if (!along->antialias) {
        const real source = PT_REAL(source)(along, ratio, output);
        filter.first = PT_REAL(whole)(source, along->size - 1);
        filter.count = pt_min_i32(2, along->size - filter.first);
        filter.peak = filter.count == 2 ? source - (real)filter.first : 0;
        return filter;
    }
    const real support = ratio > 1 ? ratio : 1, center = ratio * ((real)output + (real)0.5);
    filter.first = PT_REAL(whole)(center - support + (real)0.5, along->size);
    filter.count = PT_REAL(whole)(center + support + (real)0.5, along->size) - filter.first;
    filter.peak = center - (real)filter.first - (real)0.5;
    filter.slope = 1 / support;
    real total = 0;
    for (int32_t k = 0; k < filter.count; k++) total += PT_REAL(weight)(&filter, k);
    if (total > 0) filter.total = total;
    return filter;
}

static inline real PT_REAL(filtered)(const resizing *r, const real *image,
                                     const PT_REAL(filter) * down, const PT_REAL(filter) * across) {
    real sum = 0;
    for (int32_t j = 0; j < down->count; j++) {
        const size_t row =
            (size_t)(down->first + j) * r->y.from + (size_t)across->first * r->x.from;
        real row_sum = 0;
        for (int32_t k = 0; k < across->count; k++)
            row_sum += image[row + (size_t)k * r->x.from] * PT_REAL(weight)(across, k);
        sum += row_sum * PT_REAL(weight)(down, j);
    }
    return sum / (down->total * across->total);
}

static void PT_REAL(antialiased)(const resizing *r) {
    const real y_ratio = PT_REAL(ratio)(&r->y), x_ratio = PT_REAL(ratio)(&r->x);
    PT_REAL(filter) columns[COLUMNS];
    for (int32_t x = 0, count; x < r->x.outputs; x += count) {
        count = pt_min_i32(COLUMNS, r->x.outputs - x);
        for (int32_t i = 0; i < count; i++) columns[i] = PT_REAL(filter_at)(&r->x, x_ratio, x + i);
        for (size_t plane = 0; plane < r->planes; plane++) {
            const real *image = (const real *)r->input->data + plane_offset(r, r->input, plane);
            real *out = (real *)r->out->data + plane_offset(r, r->out, plane);
            for (int32_t y = 0; y < r->y.outputs; y++) {
                const PT_REAL(filter) down = PT_REAL(filter_at)(&r->y, y_ratio, y);
                for (int32_t i = 0; i < count; i++)
                    for (size_t lane = 0; lane < r->lanes; lane++)
                        out[(size_t)y * r->y.to + (size_t)(x + i) * r->x.to + lane] =
                            PT_REAL(filtered)(r, image + lane, &down, &columns[i]);
            }
        }
    }
}
