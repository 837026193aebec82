/* The int8 micro-kernels in plain C, but for the product. */
#include "../int8/words.h"
#include "../micro.h"

#define INT8_KERNEL(name) pt_scalar_##name

/* With a right shift there is room for both roundings in one sum. A negative product rounds its
 * ties down. */
INT8_INLINE int32_t rescale_usual(int32_t x, int32_t multiplier, uint32_t right, int32_t addend) {
    const int64_t doubled = (int64_t)x * (int64_t)((uint32_t)multiplier << 1);
    const int32_t high = (int32_t)(doubled >> 32) + (int32_t)((uint32_t)doubled >> 31) + (x >> 31);
    const int32_t halves = high >> (right - 1);
    return (int32_t)((uint32_t)(halves - (halves >> 1)) + (uint32_t)addend);
}

INT8_INLINE void finish_usual(const pt_i8_sums *b, size_t channel, int32_t bias, int32_t multiplier,
                              int32_t shift, const pt_i8_range *range, bool clamps) {
    const int32_t *const sums = b->sums + channel;
    const size_t end = b->rows * b->sums_row;
    size_t from = 0, to = channel;
    (void)clamps;
    do {
        const int32_t sum = (int32_t)((uint32_t)sums[from] + (uint32_t)bias);
        const int32_t x = rescale_usual(sum, multiplier, (uint32_t)-shift, range->zero_point);
        b->out[to] = (int8_t)(x < range->low ? range->low : x > range->high ? range->high : x);
        to += b->out_row;
    } while ((from += b->sums_row) != end);
}

INT8_INLINE int32_t saturate(int32_t x) {
    return x < INT8_MIN ? INT8_MIN : x > INT8_MAX ? INT8_MAX : x;
}

INT8_INLINE void add_tap(uint32_t *totals, const int8_t *x, const int8_t *w) {
    PT_UNROLL(4)
    for (int k = 0; k < 4; k++) totals[k] += (uint32_t)(x[k] * w[k]);
}

typedef struct triple {
    int8_t left, middle, right;
} triple;

INT8_INLINE triple triple_of(const int8_t *from, size_t tap) {
    return (triple){from[tap * PT_SLICE], from[(tap + 1) * PT_SLICE], from[(tap + 2) * PT_SLICE]};
}

INT8_INLINE int32_t three_taps(const int8_t *at, triple w) {
    const triple x = triple_of(at, 0);
    return x.left * w.left + x.middle * w.middle + x.right * w.right;
}

static void sum_3x3(int32_t *sums, size_t rows, size_t columns, const pt_i8_band *band,
                    const int8_t *start, const int8_t *weights) {
    const triple top = triple_of(weights, 0), middle = triple_of(weights, 3),
                 bottom = triple_of(weights, 6);
    const size_t down = band->tap_row_step, along = band->column_step;
    for (size_t row = 0; row < rows; row++) {
        const int32_t *const end = sums + columns;
        for (const int8_t *at = start + row * band->row_step;; at += along) {
            *sums = three_taps(at, top) + three_taps(at + down, middle) +
                    three_taps(at + down + down, bottom);
            if (++sums == end) break;
        }
    }
}

#include "../int8/channels.inc"
#include "../int8/copy.inc"
#include "../int8/rows_words.inc"
