/* Resizing images: nearest, bilinear, and bilinear with antialiasing.
 *
 * Coordinates are rounded as PyTorch rounds them, step for step, since that decides which pixels
 * are read.
 */
#include "../drivers/checks.h"
#include "../drivers/element.h"
#include "../drivers/tasks.h"
#include "../drivers/window.h"

#include <math.h>
#include <string.h>

enum {
    COLUMNS = PT_HAS_LARGE_STACK ? 256 : 8, /* whose sources are worked out at a time */
    MANY_LANES = 8, /* beside which finding a pixel's sources costs little */
    THREADED_OUTPUTS = 1 << 16
};

typedef struct axis {
    int32_t size, outputs;
    size_t from, to; /* strides of the input and the output */
    double factor;   /* outputs for each input, if positive; else the sizes tell */
    bool align_corners, antialias;
} axis;

typedef struct resizing {
    const pt_tensor *input, *out;
    axis y, x;
    /* Channels that lie side by side in both tensors are the lanes of one plane. */
    size_t planes, lanes;
} resizing;

static size_t plane_offset(const resizing *r, const pt_tensor *tensor, size_t plane) {
    const size_t channels = (size_t)tensor->sizes[1], channel = plane * r->lanes;
    return channel / channels * (size_t)tensor->strides[0] +
           channel % channels * (size_t)tensor->strides[1];
}

#define PT_TEMPLATE "../window/resize.inc"
#include "../drivers/each_real.h"

static bool expect_image(pt_context *ctx, const pt_tensor *input, unsigned dtypes) {
    pt_expect_kind(ctx, input, dtypes | PT_SET(PT_U8));
    return pt_expect_rank(ctx, input, 4) && pt_expect_image(ctx, input, 2, 1);
}

static void size_by_list(pt_context *ctx, resizing *r, const pt_ints *output_size) {
    r->y.outputs = pt_window_item(ctx, PT_EXACT_WINDOWS, output_size, 2, 0, 1);
    r->x.outputs = pt_window_item(ctx, PT_EXACT_WINDOWS, output_size, 2, 1, 1);
}

static void size_by_either(pt_context *ctx, resizing *r, const pt_ints *output_size,
                           const pt_doubles *factors) {
    pt_require(ctx, !output_size->items != !factors->items, output_size,
               "or scale_factors must be given, and not both");
    if (output_size->items) size_by_list(ctx, r, output_size);
    if (!factors->items || !pt_require(ctx, factors->count == 2, factors, "must have 2 items"))
        return;
    for (int k = 0; k < 2; k++) {
        axis *along = k ? &r->x : &r->y;
        along->factor = factors->items[k];
        const double size = r->input->sizes[2 + k] * along->factor;
        if (pt_require(ctx, size >= 1 && size <= INT32_MAX, factors,
                       "must give sizes from 1 to 2^31 - 1"))
            along->outputs = (int32_t)size;
    }
}

/* Shape the output, and return whether to run. */
static bool begin(pt_context *ctx, resizing *r, pt_tensor *out, bool align_corners) {
    const pt_tensor *input = r->input;
    const int32_t sizes[4] = {input->sizes[0], input->sizes[1], r->y.outputs, r->x.outputs};
    pt_output(ctx, out, input->dtype, 4, sizes);
    if (!pt_ready(ctx) || sizes[0] == 0) return false;
    r->out = out;
    r->lanes = input->strides[1] == 1 && out->strides[1] == 1 ? (size_t)sizes[1] : 1;
    r->planes = (size_t)sizes[0] * (size_t)sizes[1] / r->lanes;
    for (int dim = 2; dim < 4; dim++) {
        axis *along = dim == 2 ? &r->y : &r->x;
        along->size = input->sizes[dim];
        along->from = (size_t)input->strides[dim];
        along->to = (size_t)out->strides[dim];
        along->align_corners = align_corners;
    }
    return true;
}

static size_t nearest_offset(const axis *along, double ratio, bool in_double, int32_t output) {
    const float source =
        PT_WITH_F64 && in_double ? (float)(ratio * output) : (float)ratio * (float)output;
    return (size_t)whole_f32(source, along->size - 1) * along->from;
}

/* PyTorch gives small outputs a kernel of their own, in float32, where a size that is kept or
 * doubled overrules the factor. */
static double nearest_ratio(axis *along, bool small, bool in_double) {
    if (small && (along->outputs == along->size || along->outputs - along->size == along->size))
        along->factor = 0;
    return PT_WITH_F64 && in_double ? ratio_f64(along) : (double)ratio_f32(along);
}

/* Pick `count` items of `size` bytes. The offsets and the step are in bytes. */
static inline void pick(char *to, size_t step, const char *from, const size_t *offsets,
                        size_t count, size_t size) {
    for (size_t i = 0; i < count; i++) memcpy(to + i * step, from + offsets[i], size);
}

void pt_op_upsample_nearest2d_vec(pt_context *ctx, const pt_upsample_nearest2d_vec_args *a) {
    resizing r = {.input = a->input};
    if (!expect_image(ctx, a->input, PT_FLOATS | PT_SET(PT_I8) | PT_SET(PT_I16)))
        return; /* for quantized models */
    size_by_either(ctx, &r, &a->output_size, &a->scale_factors);
    if (!begin(ctx, &r, a->out, false)) return;

    const bool small = r.y.outputs <= 128 - r.x.outputs,
               in_double = !small && a->input->dtype == PT_F64;
    const double down = nearest_ratio(&r.y, small, in_double),
                 across = nearest_ratio(&r.x, small, in_double);
    const size_t size = pt_dtype_size(a->input->dtype), pixel = size * r.lanes,
                 step = size * r.x.to;
    size_t offsets[COLUMNS];
    for (int32_t x = 0, count; x < r.x.outputs; x += count) {
        count = pt_min_i32(COLUMNS, r.x.outputs - x);
        for (int32_t i = 0; i < count; i++)
            offsets[i] = nearest_offset(&r.x, across, in_double, x + i) * size;
        for (size_t plane = 0; plane < r.planes; plane++) {
            const char *image =
                           (const char *)a->input->data + plane_offset(&r, a->input, plane) * size,
                       *last = NULL;
            char *to =
                (char *)a->out->data + plane_offset(&r, a->out, plane) * size + (size_t)x * step;
            for (int32_t y = 0; y < r.y.outputs; y++) {
                const char *from = image + nearest_offset(&r.y, down, in_double, y) * size;
                char *row = to + (size_t)y * r.y.to * size;
                if (from == last && step == pixel)
                    memcpy(row, row - r.y.to * size, (size_t)count * pixel);
                else if (pixel ==
                         sizeof(float)) /* a constant size makes each copy one load and one store */
                    pick(row, step, from, offsets, (size_t)count, sizeof(float));
                else
                    pick(row, step, from, offsets, (size_t)count, pixel);
                last = from;
            }
        }
    }
}

/* The weights of uint8 images have as many fraction bits as keep the largest within an int16. */
static int fraction_bits(const axis *along) {
    const double ratio = ratio_f64(along);
    double peak = 0;
    for (int32_t output = 0; output < along->outputs; output++) {
        const filter_f64 filter = filter_at_f64(along, ratio, output);
        for (int32_t k = 0; k < filter.count; k++)
            peak = fmax(peak, weight_f64(&filter, k) / filter.total);
    }
    int bits = 1;
    while (bits < 22 && PT_DOUBLE(0.5) + peak * (INT32_C(2) << bits) < 32768) bits++;
    return bits;
}

static uint32_t fixed_weight(const filter_f64 *filter, int32_t k, int bits) {
    return (uint32_t)(PT_DOUBLE(0.5) +
                      weight_f64(filter, k) / filter->total * (INT32_C(1) << bits));
}

static uint8_t round_byte(uint32_t sum, int bits) {
    const uint32_t value = (sum + (UINT32_C(1) << (bits - 1))) >> bits;
    return (uint8_t)(value < 255 ? value : 255);
}

/* As PyTorch does it: in fixed point, across and then down, with a rounding after each. */
static void filter_bytes(const resizing *r) {
    const double y_ratio = ratio_f64(&r->y), x_ratio = ratio_f64(&r->x);
    const int y_bits = fraction_bits(&r->y), x_bits = fraction_bits(&r->x);
    for (size_t plane = 0; plane < r->planes; plane++) {
        const uint8_t *image = (const uint8_t *)r->input->data + plane_offset(r, r->input, plane);
        uint8_t *out = (uint8_t *)r->out->data + plane_offset(r, r->out, plane);
        for (int32_t y = 0; y < r->y.outputs; y++) {
            const filter_f64 down = filter_at_f64(&r->y, y_ratio, y);
            for (int32_t x = 0; x < r->x.outputs; x++) {
                const filter_f64 across = filter_at_f64(&r->x, x_ratio, x);
                for (size_t lane = 0; lane < r->lanes; lane++) {
                    uint32_t sum = 0;
                    for (int32_t j = 0; j < down.count; j++) {
                        const uint8_t *row = image + lane + (size_t)(down.first + j) * r->y.from;
                        uint32_t row_sum = 0;
                        for (int32_t k = 0; k < across.count; k++)
                            row_sum += row[(size_t)(across.first + k) * r->x.from] *
                                       fixed_weight(&across, k, x_bits);
                        sum += round_byte(row_sum, x_bits) * fixed_weight(&down, j, y_bits);
                    }
                    out[(size_t)y * r->y.to + (size_t)x * r->x.to + lane] = round_byte(sum, y_bits);
                }
            }
        }
    }
}

/* The channels of one pixel, from those of the four around it. */
static void blend_pixel(float *restrict out, const float *top, const float *bottom, pair_f32 x,
                        float down, size_t lanes) {
    for (size_t lane = 0; lane < lanes; lane++) {
        const float low = (1 - x.share) * top[x.low + lane] + x.share * top[x.high + lane];
        const float high = (1 - x.share) * bottom[x.low + lane] + x.share * bottom[x.high + lane];
        out[lane] = (1 - down) * low + down * high;
    }
}

/* One output row of a float32 image that lies channels-last. */
static void blend_row(void *data, size_t task, unsigned worker) {
    const resizing *r = data;
    const size_t plane = task / (size_t)r->y.outputs, y = task % (size_t)r->y.outputs;
    const float *image = (const float *)r->input->data + plane_offset(r, r->input, plane);
    float *out = (float *)r->out->data + plane_offset(r, r->out, plane) + y * r->y.to;
    const pair_f32 rows = pair_at_f32(&r->y, ratio_f32(&r->y), (int32_t)y);
    const float ratio = ratio_f32(&r->x);
    (void)worker;
    for (int32_t x = 0; x < r->x.outputs; x++)
        blend_pixel(out + (size_t)x * r->x.to, image + rows.low, image + rows.high,
                    pair_at_f32(&r->x, ratio, x), rows.share, r->lanes);
}

void pt_op_upsample_bilinear2d_vec(pt_context *ctx, const pt_upsample_bilinear2d_vec_args *a) {
    resizing r = {.input = a->input};
    if (!expect_image(ctx, a->input, PT_FLOATS)) return;
    size_by_either(ctx, &r, &a->output_size, &a->scale_factors);
    if (!begin(ctx, &r, a->out, a->align_corners)) return;
    if (PT_HAS_LARGE_CODE && a->input->dtype == PT_F32 && r.lanes >= MANY_LANES)
        pt_run_tasks(ctx, pt_numel(a->out) >= THREADED_OUTPUTS, r.planes * (size_t)r.y.outputs,
                     blend_row, &r);
    else
        (a->input->dtype == PT_U8 ? filter_bytes : PT_FOR_REAL(bilinear, a->input->dtype))(&r);
}

void pt_op_upsample_bilinear2d_aa(pt_context *ctx, const pt_upsample_bilinear2d_aa_args *a) {
    resizing r = {.input = a->self, .y.antialias = true, .x.antialias = true};
    if (!expect_image(ctx, a->self, PT_FLOATS & ~PT_HALVES)) return;
    size_by_list(ctx, &r, &a->output_size);
    if (a->scales_h.kind != PT_NONE) r.y.factor = pt_to_double(&a->scales_h);
    if (a->scales_w.kind != PT_NONE) r.x.factor = pt_to_double(&a->scales_w);
    if (!begin(ctx, &r, a->out, a->align_corners)) return;
    (a->self->dtype == PT_U8 ? filter_bytes : PT_FOR_REAL(antialiased, a->self->dtype))(&r);
}
