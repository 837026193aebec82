/* The pixels that one point reads, all inside the image. */
typedef struct PT_REAL(taps) {
    size_t count, offsets[MAX_TAPS];
    real weights[MAX_TAPS];
    real bias; /* 0, or NaN */
} PT_REAL(taps);

/* Move a coordinate into the image, unless the padding is zeros. */
static inline real PT_REAL(pad)(const sampling *s, real x, real size) {
    if (s->padding == ZEROS) return x;
    if (s->padding == REFLECTION) {
        const real low = s->align_corners ? 0 : (real)-0.5,
                   period = 2 * (s->align_corners ? size - 1 : size);
        real phase = PT_MATH(fabs, x)(x - low);
        if (phase >= period) phase = PT_MATH(fmod, x)(phase, period);
        x = (phase < period - phase ? phase : period - phase) + low;
    }
    if (isnan(x)) return s->dims == 2 ? 0 : size - 1;
    return x < 0 ? 0 : x < size - 1 ? x : size - 1;
}

/* Keys's cubic with a = -0.75, for distances up to 1, and from 1 to 2. */
static real PT_REAL(cubic_near)(real x) { return (x - 1) * (((real)1.25 * x - 1) * x - 1); }
static real PT_REAL(cubic_far)(real x) { return (real)-0.75 * (x - 1) * (x - 2) * (x - 2); }

/* Multiply the taps by those along one more dimension, where the point lies at `unit`, from -1
 * to 1. */
static inline void PT_REAL(add_dimension)(const sampling *s, PT_REAL(taps) * taps, int dim,
                                          real unit) {
    const uint32_t pixels = (uint32_t)s->input->sizes[dim];
    const real size = (real)pixels,
               scaled = (unit + 1) * ((s->align_corners ? size - 1 : size) / 2);
    real x = s->align_corners ? scaled : scaled - (real)0.5;
    if (s->mode != BICUBIC) x = PT_REAL(pad)(s, x, size);

    const real low = s->mode == NEAREST ? PT_MATH(rint, x)(x) : PT_MATH(floor, x)(x);
    const real share = s->mode == NEAREST ? 0 : x - low;
    real places[4] = {low, low + 1}, weights[4] = {1 - share, share};
    size_t count = s->mode == NEAREST ? 1 : 2;
    if (s->mode == BICUBIC) {
        for (count = 0; count < 4; count++)
            places[count] = PT_REAL(pad)(s, low + ((real)count - 1), size);
        weights[0] = PT_REAL(cubic_far)(1 + share);
        weights[1] = PT_REAL(cubic_near)(share);
        weights[2] = PT_REAL(cubic_near)(1 - share);
        weights[3] = PT_REAL(cubic_far)(2 - share);
    }
    if (s->dims == 2 && isnan(share)) taps->bias = share;

    size_t kept = 0, offsets[4];
    for (size_t k = 0; k < count; k++) {
        if (!(places[k] >= 0 && places[k] < size)) continue;
        offsets[kept] = (uint32_t)places[k] * (size_t)s->input->strides[dim];
        weights[kept++] = weights[k];
    }
    for (size_t k = kept; k-- > 0;) /* backwards, so that the old taps are overwritten last */
        for (size_t old = 0; old < taps->count; old++) {
            taps->offsets[k * taps->count + old] = taps->offsets[old] + offsets[k];
            taps->weights[k * taps->count + old] = taps->weights[old] * weights[k];
        }
    taps->count *= kept;
}

/* One row of points, in every channel. The three are offsets into the input, the grid and the
 * output. */
static void PT_REAL(sample_row)(const sampling *s, size_t from, size_t point, size_t to) {
    const pt_tensor *input = s->input, *grid = s->grid, *out = s->out;
    const unsigned dtype = input->dtype;
    const int last = s->dims + 1;
    for (int32_t x = 0; x < out->sizes[last]; x++) {
        PT_REAL(taps) taps;
        taps.count = 1;
        taps.offsets[0] = from;
        taps.weights[0] = 1;
        taps.bias = 0;
        for (int k = 0; k < s->dims; k++) {
            const real unit =
                PT_REAL(pt_get)(grid->data, dtype, point + (size_t)k * (size_t)grid->strides[last]);
            PT_REAL(add_dimension)(s, &taps, last - k, unit);
        }
        for (size_t channel = 0; channel < (size_t)out->sizes[1]; channel++) {
            const size_t plane = channel * (size_t)input->strides[1];
            real sum = taps.bias;
            for (size_t k = 0; k < taps.count; k++)
                sum +=
                    taps.weights[k] * PT_REAL(pt_get)(input->data, dtype, plane + taps.offsets[k]);
            PT_REAL(pt_put)(out->data, dtype, to + channel * (size_t)out->strides[1], sum);
        }
        point += (size_t)grid->strides[last - 1];
        to += (size_t)out->strides[last];
    }
}
