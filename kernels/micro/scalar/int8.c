/* The int8 micro-kernels in plain C, but for the product. */
#include "../int8/words.h"
#include "../micro.h"

#define INT8_KERNEL(name) pt_scalar_##name

static void finish(const pt_i8_sums *block, const pt_i8_scaling *scaling, size_t channel) {
    const pt_scale scale = pt_scale_of(scaling->multipliers[channel], scaling->shifts[channel]);
    const uint32_t bias = (uint32_t)scaling->bias[channel];
    const pt_i8_range range = scaling->range;
    const pt_i8_sums b = *block;
    for (size_t row = 0; row < b.rows; row++) {
        const int32_t scaled = pt_rescale((int32_t)((uint32_t)b.sums[row * b.sums_row] + bias), scale);
        const int32_t moved = (int32_t)((uint32_t)scaled + (uint32_t)range.zero_point);
        b.out[row * b.out_row] = (int8_t)(moved < range.low ? range.low : moved > range.high ? range.high : moved);
    }
}

INT8_INLINE int32_t three_taps(const int8_t *at, int32_t first, int32_t second, int32_t third) {
    return at[0] * first + at[PT_SLICE] * second + at[PT_SLICE + PT_SLICE] * third;
}

static void sum_3x3(int32_t *sums, size_t count, const pt_i8_band *band, const int8_t *at, const int8_t *weights) {
    const int8_t (*const w)[3][PT_SLICE] = (const int8_t (*)[3][PT_SLICE])weights;
    const int32_t a = *w[0][0], b = *w[0][1], c = *w[0][2], d = *w[1][0], e = *w[1][1], f = *w[1][2];
    const int32_t g = *w[2][0], h = *w[2][1], i = *w[2][2];
    const size_t down = band->tap_row_step, along = band->column_step;
    for (const int32_t *const last = sums + count - 1;; sums++, at += along) {
        *sums = three_taps(at, a, b, c) + three_taps(at + down, d, e, f) + three_taps(at + down + down, g, h, i);
        if (sums == last) return;
    }
}

#include "../int8/channels.inc"
#include "../int8/gather.inc"
