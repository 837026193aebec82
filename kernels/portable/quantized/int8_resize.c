/* Bilinear resizing of int8 images, in integers alone. docs/design/int8-kernels.md explains the
 * arguments. */
#include "../drivers/checks.h"
#include "drivers/int8_driver.h"

enum {
    PLACE_BITS = 32,  /* the fraction bits of a place in the input, and of a step */
    WEIGHT_BITS = 16, /* those of a share, a weight and the multiplier */
    LARGEST_MULTIPLIER = 64 << WEIGHT_BITS,
    LARGEST_SIDE = (1 << 30) - 1
};

/* The items of the argument `band`. */
enum { INPUT_HEIGHT, OUTPUT_HEIGHT, FIRST_INPUT_ROW, FIRST_OUTPUT_ROW, BAND_ITEMS };

typedef struct axis {
    int32_t size, outputs;             /* of the whole images */
    int32_t first_input, first_output; /* that the tensors hold */
    int64_t start, step;               /* the place of output 0, and the distance to the next */
} axis;

/* The two inputs that an output lies between, as indices in the tensor, and the share of the
 * second. */
typedef struct neighbours {
    int32_t low, high, share;
} neighbours;

static neighbours neighbours_of(const axis *along, int32_t output) {
    const int64_t last = (int64_t)(along->size - 1) << PLACE_BITS;
    const int64_t wanted = along->start + along->step * (along->first_output + output);
    const int64_t place = wanted < 0 ? 0 : wanted > last ? last : wanted;
    const int32_t low = (int32_t)(place >> PLACE_BITS) - along->first_input;
    const int32_t share = (int32_t)((uint32_t)place >> (PLACE_BITS - WEIGHT_BITS));
    return (neighbours){low, low + (share > 0), share};
}

static int32_t part_of(int32_t weight, int32_t share) {
    return (int32_t)((int64_t)weight * share >> WEIGHT_BITS);
}

/* What every pixel has in common. The weights of a pixel sum to `multiplier`, so `offset` has both
 * zero points. */
typedef struct blending {
    size_t channels, input_step, out_step;
    int32_t multiplier, offset, low, high;
} blending;

PT_ALWAYS_INLINE void blend_channels(blending b, int8_t *out, const int8_t *const corners[4],
                                     const int32_t weights[4]) {
    const int8_t *const p0 = corners[0], *const p1 = corners[1], *const p2 = corners[2],
                        *const p3 = corners[3];
    const int32_t w0 = weights[0], w1 = weights[1], w2 = weights[2], w3 = weights[3];
    for (size_t channel = 0; channel < b.channels; channel++) {
        const size_t at = channel * b.input_step;
        const int32_t level =
            (b.offset + p0[at] * w0 + p1[at] * w1 + p2[at] * w2 + p3[at] * w3) >> WEIGHT_BITS;
        const int32_t raised = level < b.low ? b.low : level;
        out[channel * b.out_step] = (int8_t)(raised > b.high ? b.high : raised);
    }
}

/* The loop is compiled a second time for channels that lie side by side, where it needs fewer
 * registers. */
static void blend_pixel(const blending *b, int8_t *out, const int8_t *const corners[4],
                        const int32_t weights[4]) {
    if (b->input_step == 1 && b->out_step == 1)
        blend_channels((blending){b->channels, 1, 1, b->multiplier, b->offset, b->low, b->high},
                       out, corners, weights);
    else
        blend_channels(*b, out, corners, weights);
}

static void resize_row(const pt_int8_resize_bilinear_args *a, const blending *b, const axis *x,
                       const int8_t *image, const neighbours *rows, int8_t *out) {
    const size_t row_step = (size_t)a->input->strides[2],
                 column_step = (size_t)a->input->strides[3];
    const int8_t *const top = image + (size_t)rows->low * row_step, *const bottom =
                                                                        image + (size_t)rows->high *
                                                                                    row_step;
    const int32_t of_bottom = part_of(b->multiplier, rows->share),
                  of_top = b->multiplier - of_bottom;
    for (int32_t column = 0; column < x->outputs; column++) {
        const neighbours columns = neighbours_of(x, column);
        const size_t left = (size_t)columns.low * column_step,
                     right = (size_t)columns.high * column_step;
        const int32_t top_right = part_of(of_top, columns.share),
                      bottom_right = part_of(of_bottom, columns.share);
        const int8_t *const corners[] = {top + left, top + right, bottom + left, bottom + right};
        const int32_t weights[] = {of_top - top_right, top_right, of_bottom - bottom_right,
                                   bottom_right};
        blend_pixel(b, out + (size_t)column * (size_t)a->out->strides[3], corners, weights);
    }
}

static void read_band(pt_context *ctx, const pt_ints *band, axis *y) {
    if (!band->count ||
        !pt_require(ctx, band->count == BAND_ITEMS, band, "must have 4 items or none"))
        return;
    const int32_t held_inputs = y->size, held_outputs = y->outputs;
    y->size = pt_bounded(ctx, band, &band->items[INPUT_HEIGHT], held_inputs, LARGEST_SIDE);
    y->outputs = pt_bounded(ctx, band, &band->items[OUTPUT_HEIGHT], held_outputs, LARGEST_SIDE);
    y->first_input = pt_bounded(ctx, band, &band->items[FIRST_INPUT_ROW], 0, y->size - held_inputs);
    y->first_output =
        pt_bounded(ctx, band, &band->items[FIRST_OUTPUT_ROW], 0, y->outputs - held_outputs);
}

/* A step of 0, or none, follows from the sizes. */
static void read_step(pt_context *ctx, const pt_int8_resize_bilinear_args *a, size_t index,
                      axis *along) {
    const int32_t gaps = along->outputs > 1 ? along->outputs - 1 : 1;
    along->step = a->steps.count ? a->steps.items[index] : 0;
    if (!along->step)
        along->step = ((int64_t)(along->size - a->align_corners) << PLACE_BITS) /
                      (a->align_corners ? gaps : along->outputs);
    pt_require(ctx, along->step >= 0 && along->step <= INT64_MAX / 2 / gaps, &a->steps,
               "must not be negative, or reach 2^30 pixels");
    along->start = a->align_corners ? 0 : along->step / 2 - (INT64_C(1) << (PLACE_BITS - 1));
}

/* Check the sizes, and shape the output. */
static bool read_axes(pt_context *ctx, const pt_int8_resize_bilinear_args *a, axis *y, axis *x) {
    const pt_tensor *input = a->input;
    if (!pt_expect_tensor(ctx, input, PT_I8, 4, NULL) || !pt_expect_image(ctx, input, 2, 1))
        return false;
    pt_require(ctx, (input->sizes[2] | input->sizes[3]) <= LARGEST_SIDE, input,
               "has a side of 2^30 or more");
    pt_require(ctx, a->steps.count == 0 || a->steps.count == 2, &a->steps,
               "must have 2 items or none");
    if (!pt_require(ctx, a->output_size.count == 2, &a->output_size, "must have 2 items"))
        return false;
    const int32_t rows =
        pt_bounded(ctx, &a->output_size, &a->output_size.items[0], 1, LARGEST_SIDE);
    const int32_t columns =
        pt_bounded(ctx, &a->output_size, &a->output_size.items[1], 1, LARGEST_SIDE);
    *y = (axis){.size = input->sizes[2], .outputs = rows};
    *x = (axis){.size = input->sizes[3], .outputs = columns};
    read_band(ctx, &a->band, y);
    if (pt_failed(ctx)) return false;
    read_step(ctx, a, 0, y);
    read_step(ctx, a, 1, x);
    if (pt_failed(ctx)) return false;
    pt_require(ctx,
               neighbours_of(y, 0).low >= 0 && neighbours_of(y, rows - 1).high < input->sizes[2],
               &a->band, "lacks rows that are read");
    return pt_output(ctx, a->out, PT_I8, 4,
                     (int32_t[]){input->sizes[0], input->sizes[1], rows, columns});
}

void pt_op_int8_resize_bilinear(pt_context *ctx, const pt_int8_resize_bilinear_args *a) {
    const int32_t zero_point = pt_int8_value(ctx, &a->zero_point);
    const int32_t multiplier =
        pt_bounded(ctx, &a->multiplier, &a->multiplier, 0, LARGEST_MULTIPLIER);
    pt_i8_range range = {0};
    pt_int8_listed_range(ctx, &range, &a->output);
    axis y, x;
    if (!read_axes(ctx, a, &y, &x) || !pt_ready(ctx)) return;

    const pt_tensor *input = a->input, *out = a->out;
    const int32_t half = 1 << (WEIGHT_BITS - 1);
    const blending b = {.channels = (size_t)input->sizes[1],
                        .input_step = (size_t)input->strides[1],
                        .out_step = (size_t)out->strides[1],
                        .multiplier = multiplier,
                        .offset =
                            range.zero_point * (1 << WEIGHT_BITS) + half - zero_point * multiplier,
                        .low = range.low,
                        .high = range.high};
    for (size_t image = 0; image < (size_t)out->sizes[0]; image++) {
        const int8_t *from = (const int8_t *)input->data + image * (size_t)input->strides[0];
        int8_t *to = (int8_t *)out->data + image * (size_t)out->strides[0];
        for (int32_t row = 0; row < out->sizes[2]; row++) {
            const neighbours rows = neighbours_of(&y, row);
            resize_row(a, &b, &x, from, &rows, to + (size_t)row * (size_t)out->strides[2]);
        }
    }
}
