/* The int16 micro-kernels for the Cortex-M DSP extension, but for the product. */
#include "../micro.h"

#ifdef PT_HAS_DSP
#define INT16_KERNEL(name) pt_dsp_##name
#define INT16_TARGET
#define INT16_INLINE PT_ALWAYS_INLINE
#define MOST_COLUMNS 1

/* The shift leaves its rounding bit in the carry. */
#define FINISH_COLUMN(clamp_and_store, ...)                                                        \
    __asm__ volatile(                                                                              \
        "1: ldr %[x], [%[sums], %[at]]\n"                                                          \
        "add %[x], %[bias]\n"                                                                      \
        "smmul %[x], %[x], %[multiplier]\n"                                                        \
        "asrs %[x], %[x], %[right]\n"                                                              \
        "adc %[x], %[x], %[zero_point]\n" clamp_and_store " %[x], [%[out]]\n"                      \
        "add %[out], %[out_row]\n"                                                                 \
        "adds %[at], %[sums_row]\n"                                                                \
        "bne 1b"                                                                                   \
        : [x] "=&r"(x), [out] "+&r"(out), [at] "+&r"(at)                                           \
        : [sums] "h"(end), [bias] "h"(bias), [multiplier] "h"(multiplier), [right] "h"(right),     \
          [out_row] "r"(b->out_row), [sums_row] "r"(b->sums_row * sizeof(int32_t)),                \
          [zero_point] "r"(s->range.zero_point), __VA_ARGS__                                       \
        : "cc", "memory")
#define CLAMP                                                                                      \
    "cmp %[x], %[low]\nit lt\nmovlt %[x], %[low]\ncmp %[x], %[high]\nit gt\nmovgt %[x], %[high]\n"
#define BOUNDS [low] "r"(s->range.low), [high] "r"(s->range.high)

#define OWN_FINISH_USUAL
INT16_INLINE void finish_usual(const pt_i8_sums *b, const pt_i8_scaling *s, size_t column,
                               size_t count, const bool is_int16) {
    const size_t sums = b->rows * b->sums_row;
    const pt_scale scale = pt_layer_scale(s->multipliers[column], s->shifts[column]);
    const int32_t *const end = b->sums + sums + column;
    const int32_t multiplier = scale.multiplier, bias = s->bias[column];
    const uint32_t right = scale.right;
    size_t at = 0 - sums * sizeof(int32_t);
    int8_t *out = b->out + (column << is_int16);
    int32_t x;
    (void)count;
    if (!is_int16)
        FINISH_COLUMN(CLAMP "strb", BOUNDS);
    else if (s->range.high - s->range.low == UINT16_MAX)
        FINISH_COLUMN("ssat %[x], %[bits], %[x]\nstrh", [bits] "i"(16));
    else if (s->range.low == 0 && s->range.high == INT16_MAX) /* after a ReLU, with no zero point */
        FINISH_COLUMN("usat %[x], %[bits], %[x]\nstrh", [bits] "i"(15));
    else
        FINISH_COLUMN(CLAMP "strh", BOUNDS);
}

/* One tap of four channels. `sxtb16` widens the even weights, or with a rotation the odd ones. */
#define TAP(x, w)                                                                                  \
    "ldrd %[u], %[v], " x "\n"                                                                     \
    "ldr %[odd], " w "\n"                                                                          \
    "sxtb16 %[even], %[odd]\n"                                                                     \
    "sxtb16 %[odd], %[odd], ror #8\n"                                                              \
    "smlabb %[s0], %[u], %[even], %[s0]\n"                                                         \
    "smlatb %[s1], %[u], %[odd], %[s1]\n"                                                          \
    "smlabt %[s2], %[v], %[even], %[s2]\n"                                                         \
    "smlatt %[s3], %[v], %[odd], %[s3]\n"
#define TAP_OPERANDS                                                                               \
    [s0] "+&r"(s0), [s1] "+&r"(s1), [s2] "+&r"(s2), [s3] "+&r"(s3), [w] "+&r"(w), [u] "=&r"(u),    \
        [v] "=&r"(v), [even] "=&r"(even), [odd] "=&r"(odd)
#define NEXT_WEIGHTS "[%[w]], #16"
#define THREE_TAPS                                                                                 \
    TAP("[%[x]]", NEXT_WEIGHTS) TAP("[%[x], #16]", NEXT_WEIGHTS) TAP("[%[x], #32]", NEXT_WEIGHTS)

#define OWN_SUM_WINDOW
INT16_INLINE void sum_window(int32_t *sums, const pt_i8_band *b, const int8_t *start, size_t rows,
                             size_t columns, size_t across) {
    const size_t down = b->tap_row_step;
    for (size_t channel = 0; channel < b->channels; channel += 4) {
        const int8_t *w = b->weights + channel, *x = start + 2 * channel;
        int32_t s0 = 0, s1 = 0, s2 = 0, s3 = 0, u, v, even, odd;
        if (rows == 3 && columns == 3 && across == PT_SLICE) {
            __asm__(THREE_TAPS "add %[x], %[down]\n" THREE_TAPS "add %[x], %[down]\n" THREE_TAPS
                    : TAP_OPERANDS, [x] "+&r"(x)
                    : [down] "r"(down)
                    : "memory");
        } else {
            for (size_t row = 0; row < rows; row++) {
                x = start + 2 * channel + row * down;
                const int8_t *const end = w + columns * PT_SLICE;
                do {
                    __asm__(TAP("[%[x]]", NEXT_WEIGHTS) : TAP_OPERANDS : [x] "r"(x) : "memory");
                    x += across;
                } while (w != end);
            }
        }
        sums[channel] = s0;
        sums[channel + 1] = s1;
        sums[channel + 2] = s2;
        sums[channel + 3] = s3;
    }
}

#include "../int16/columns.inc"
#include "../int16/layers.inc"
#include "../int16/rows.inc"
#endif
