/* Average pooling of int8 images, with the output on a scale of its own. */
#include "../drivers/checks.h"
#include "drivers/int8_driver.h"

typedef struct rescaling {
    int32_t zero_point; /* of the input */
    float ratio;        /* the input's scale over the output's */
    int32_t divisor;    /* 0 divides by the size of the window */
    bool counts_padding;
    pt_i8_range range;
} rescaling;

static void rescale_sums(pt_context *ctx, const void *data, const pt_int8_totals *totals,
                         int8_t *out) {
    const rescaling *r = data;
    const int32_t divisor = r->divisor          ? r->divisor
                            : r->counts_padding ? totals->padded_taps
                                                : totals->taps;
    const pt_rounding rounding = pt_rounding_to(r->ratio / (float)divisor, &r->range);
    const int32_t zeros = r->zero_point * totals->taps;
    float centered[PT_MOST_TOTALS];
    for (size_t i = 0; i < totals->count; i++) centered[i] = (float)(totals->sums[i] - zeros);
    PT_MICRO_OF(ctx, quantize)(totals->count, out, 1, centered, &rounding);
}

/* An empty `kernel_size` is the whole image. */
void pt_op_int8_avg_pool2d(pt_context *ctx, const pt_int8_avg_pool2d_args *a) {
    const pt_scalar *divisor = &a->divisor_override;
    rescaling r = {.zero_point = pt_int8_value(ctx, &a->zero_point),
                   .ratio = (float)a->ratio,
                   .counts_padding = a->count_include_pad};
    pt_int8_listed_range(ctx, &r.range, &a->output);
    if (divisor->kind != PT_NONE) {
        pt_require(ctx, divisor->i != 0, divisor, "must not be zero");
        r.divisor = pt_bounded(ctx, divisor, &divisor->i, INT32_MIN, INT32_MAX);
    }
    pt_int8_layer l = {.input = a->input, .out = a->out, .dim = a->input->rank == 4};
    const int32_t *plane = a->input->sizes + pt_row_dim(&l);
    const pt_ints whole = {(int64_t[]){plane[0], plane[1]}, 2};
    const pt_window_arguments windows = {PT_ATEN_WINDOWS,
                                         a->kernel_size.count ? &a->kernel_size : &whole,
                                         &a->stride,
                                         &a->padding,
                                         NULL,
                                         a->ceil_mode};
    if (pt_int8_pooling(ctx, &l, &windows)) pt_int8_run_avg_pool(ctx, &l, rescale_sums, &r);
}
