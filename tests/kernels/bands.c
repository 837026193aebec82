/* Each driver must give the same bytes for a band of output rows, from a buffer that holds only the input rows under
 * it, as for the whole image. The windows are random, with padding that can cover whole bands. */
#include "../../kernels/portable/drivers/fused.h"
#include "../../kernels/portable/drivers/gemm.h"
#include "../../kernels/portable/quantized/drivers/int8_driver.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TRIALS = 300, CHANNELS = 5, MOST_SIZE = 12, MOST_KERNEL = 4, WEIGHTS = 512 };

static float float_weights[WEIGHTS];
static int8_t int8_weights[WEIGHTS];
static alignas(PT_ALIGNMENT) uint8_t scratch[1 << 14];

static int32_t draw(int32_t low, int32_t high) {
    static uint32_t state = 1;
    state = state * 1664525u + 1013904223u;
    return low + (int32_t)((state >> 8) % (uint32_t)(high - low + 1));
}

/* Some rows of a layer. `in` starts at the first row that they read, and both images have their channels last. */
typedef struct band {
    pt_window_axis y, x;
    pt_range rows;
    void *in, *out;
} band;

static pt_steps steps_of(int32_t width) { return (pt_steps){0, 1, (ptrdiff_t)width * CHANNELS, CHANNELS}; }

static void run_fused(pt_context *ctx, const band *b, pt_fused_layer l) {
    l.y = b->y;
    l.x = b->x;
    l.in_steps = steps_of(b->x.size);
    l.out_steps = steps_of(b->x.outputs);
    l.epilogue = (pt_epilogue){.low = -50, .high = 60};
    pt_fused_run_band(ctx, &l, &(pt_fused_band){.rows = b->rows, .in = b->in, .out = b->out});
}

static void fused_convolution(pt_context *ctx, const band *b) {
    run_fused(ctx, b,
              (pt_fused_layer){.kernel = PT_MICRO_OF(ctx, dense),
                               .weight = float_weights,
                               .groups = 1,
                               .depth = CHANNELS,
                               .channels = CHANNELS,
                               .panel = 4});
}

static void fused_max_pool(pt_context *ctx, const band *b) {
    run_fused(ctx, b, pt_channelwise_layer(PT_MICRO_OF(ctx, largest), CHANNELS));
}

static pt_volume volume_of(void *data, int32_t batch, int32_t height, int32_t width) {
    const int32_t row = width * CHANNELS;
    return (pt_volume){data, 0, {batch, CHANNELS, 1, height, width}, {height * row, 1, 0, row, CHANNELS}};
}

static void general_convolution(pt_context *ctx, const band *b) {
    pt_window_axis axes[] = {pt_pointwise_axis(1), b->y, b->x};
    pt_keep_outputs(&axes[1], b->rows);
    pt_gemm g;
    pt_gemm_init(ctx, &g, &(pt_tensor){.dtype = PT_F32}, 128);
    g.axes = axes;
    g.a = volume_of(float_weights, CHANNELS, b->y.kernel, b->x.kernel);
    g.b = volume_of(b->in, 1, axes[1].size, b->x.size);
    g.c = volume_of(b->out, 1, axes[1].outputs, b->x.outputs);
    pt_gemm_run(ctx, &g);
}

static pt_int8_layer int8_layer(const band *b) {
    static const int32_t bias[CHANNELS], shifts[CHANNELS];
    static const int32_t multipliers[CHANNELS] = {1 << 30, 1 << 30, 1 << 30, 1 << 30, 1 << 30};
    static pt_tensor input, out;
    const pt_i8_scaling scaling = {bias, multipliers, shifts, {1, INT8_MIN, INT8_MAX}};
    pt_int8_layer l = {.input = &input, .out = &out, .dim = 3, .y = b->y, .x = b->x, .fill = 2, .scaling = scaling};
    pt_keep_outputs(&l.y, b->rows);
    pt_tensor_init(&input, b->in, PT_I8, 4, (int32_t[]){1, l.y.size, l.x.size, CHANNELS});
    pt_tensor_init(&out, b->out, PT_I8, 4, (int32_t[]){1, l.y.outputs, l.x.outputs, CHANNELS});
    return l;
}

static void int8_convolution(pt_context *ctx, const band *b) {
    const pt_int8_plain plain = {int8_weights, 80, 20, CHANNELS, 1, .input_offset = 2, .multiplier = 1 << 30};
    pt_int8_run_plain(ctx, &(pt_int8_gemm){.layer = int8_layer(b), .groups = 1, .channels = CHANNELS}, &plain);
}

static void int8_depthwise(pt_context *ctx, const band *b) {
    pt_int8_layer l = int8_layer(b);
    pt_int8_run_depthwise(ctx, &l, int8_weights);
}

static void int8_max_pool(pt_context *ctx, const band *b) {
    const pt_int8_layer l = int8_layer(b);
    pt_int8_run_max_pool(ctx, &l);
}

/* Everything that an average can depend on reaches the output. */
static void mix_totals(pt_context *ctx, const void *data, const pt_int8_totals *totals, int8_t *out) {
    (void)ctx;
    (void)data;
    for (size_t i = 0; i < totals->count; i++)
        out[i] = (int8_t)(totals->sums[i] + 3 * totals->taps + totals->padded_taps);
}

static void int8_avg_pool(pt_context *ctx, const band *b) {
    const pt_int8_layer l = int8_layer(b);
    pt_int8_run_avg_pool(ctx, &l, mix_totals, NULL);
}

typedef struct driver {
    const char *name;
    void (*run)(pt_context *ctx, const band *b);
    size_t item_size;
    bool has_ceil_mode;
} driver;

static pt_window_axis draw_axis(bool ceil_mode) {
    for (;;) {
        pt_window_axis axis = {.size = draw(1, MOST_SIZE), .kernel = draw(1, MOST_KERNEL)};
        axis.stride = draw(1, 3);
        axis.dilation = ceil_mode ? 1 : draw(1, 3);
        axis.padding = draw(0, ceil_mode ? axis.kernel / 2 : 5);
        axis.padding_after = ceil_mode ? axis.padding : draw(0, 5);
        axis.outputs = (int32_t)pt_window_count(&axis, ceil_mode);
        if (axis.outputs > 0) return axis;
    }
}

/* Compute these rows of `out`, from a copy of just the rows of the image that they read. */
static void run_rows(const driver *d, band b, const char *image, char *out) {
    const size_t row_bytes = (size_t)b.x.size * CHANNELS * d->item_size;
    const pt_range inputs = pt_input_range(&b.y, b.rows);
    const size_t bytes = (size_t)(inputs.end - inputs.first) * row_bytes;
    b.in = memcpy(malloc(bytes + !bytes), image + (size_t)inputs.first * row_bytes, bytes);
    b.out = out + (size_t)(b.rows.first * b.x.outputs) * CHANNELS * d->item_size;
    pt_context ctx = {.scratch = scratch, .scratch_size = sizeof scratch};
    d->run(&ctx, &b);
    free(b.in);
    if (pt_failed(&ctx)) exit(2);
}

/* The numbers are small integers, so that float sums are exact in any order. */
static bool bands_agree(const driver *d) {
    static float image[MOST_SIZE * MOST_SIZE * CHANNELS];
    for (size_t i = 0; i < sizeof image / sizeof *image; i++) {
        if (d->item_size == 1)
            ((int8_t *)image)[i] = (int8_t)draw(-3, 3);
        else
            image[i] = (float)draw(-3, 3);
    }
    band b = {.y = draw_axis(d->has_ceil_mode), .x = draw_axis(d->has_ceil_mode)};
    const size_t bytes = (size_t)(b.y.outputs * b.x.outputs) * CHANNELS * d->item_size;
    char *whole = memset(malloc(bytes), 1, bytes), *banded = memset(malloc(bytes), 2, bytes);
    b.rows = (pt_range){0, b.y.outputs};
    run_rows(d, b, (char *)image, whole);
    for (int32_t row = 0; row < b.y.outputs; row = b.rows.end) {
        b.rows = (pt_range){row, pt_min_i32(row + draw(1, 3), b.y.outputs)};
        run_rows(d, b, (char *)image, banded);
    }
    const bool agree = memcmp(whole, banded, bytes) == 0;
    free(whole);
    free(banded);
    return agree;
}

int main(void) {
    static const driver drivers[] = {
        {"fused convolution", fused_convolution, sizeof(float), false},
        {"fused max pooling", fused_max_pool, sizeof(float), false},
        {"general convolution", general_convolution, sizeof(float), false},
        {"int8 convolution", int8_convolution, 1, false},
        {"int8 depthwise", int8_depthwise, 1, false},
        {"int8 max pooling", int8_max_pool, 1, false},
        {"int8 average pooling", int8_avg_pool, 1, true},
    };
    for (size_t i = 0; i < WEIGHTS; i++) float_weights[i] = int8_weights[i] = (int8_t)draw(-3, 3);
    for (const driver *d = drivers; d < drivers + sizeof drivers / sizeof *drivers; d++) {
        for (int trial = 0; trial < TRIALS; trial++) {
            if (bands_agree(d)) continue;
            printf("%s, trial %d: the bands differ from the whole\n", d->name, trial);
            return 1;
        }
    }
    return 0;
}
