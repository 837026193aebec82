/* Rounding decides the bin of a value near an edge, so each step is rounded to the input's dtype,
 * as in PyTorch. */
static inline real PT_REAL(rounded)(real value, unsigned dtype) {
    if (dtype == PT_REAL_DTYPE) return value;
    uint16_t half;
    real result;
    pt_convert(1, &half, dtype, 1, &value, PT_REAL_DTYPE, 1);
    pt_convert(1, &result, PT_REAL_DTYPE, 1, &half, dtype, 1);
    return result;
}

/* The least and greatest element. A NaN makes the first one NaN. */
static void PT_REAL(find_range)(const pt_tensor *self, double *ends) {
    real low = INFINITY, high = -INFINITY;
    bool nan = false;
    for (size_t i = pt_numel(self); i-- > 0;) {
        const real value = PT_REAL(pt_get)(self->data, self->dtype, i);
        low = value < low ? value : low;
        high = value > high ? value : high;
        nan |= isnan(value) != 0;
    }
    ends[0] = nan ? (real)NAN : low;
    ends[1] = high;
}

static void PT_REAL(count_bins)(const pt_tensor *self, const double *ends, int32_t bins,
                                int32_t *counts) {
    const unsigned dtype = self->dtype;
    const real low = (real)ends[0], high = (real)ends[1];
    const real width = PT_REAL(rounded)(high - low, dtype);
    const real scale = PT_REAL(rounded)((real)bins, dtype);
    for (size_t i = pt_numel(self); i-- > 0;) {
        const real value = PT_REAL(pt_get)(self->data, dtype, i);
        if (!(value >= low && value <= high)) continue;
        const real scaled = PT_REAL(rounded)(PT_REAL(rounded)(value - low, dtype) * scale, dtype);
        real bin = PT_REAL(rounded)(scaled / width, dtype);
        /* The formula may have overflowed, or the range rounded to a point. */
        if (!isfinite(bin) || !isfinite(width))
            bin = low == high ? (real)bins / 2
                              : (value / 2 - low / 2) / (high / 2 - low / 2) * (real)bins;
        counts[bin < (real)bins ? (int32_t)bin : bins - 1]++;
    }
}
