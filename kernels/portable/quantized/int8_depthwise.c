/* The int8 depthwise convolution, which can overwrite its input.
 *
 * It takes a slice of the channels at a time. A band of the slice's rows is copied to scratch with its padding, so
 * the micro-kernel meets no edge. Rows that the next band needs again are kept, as the input may have lost them.
 */
#include "../../micro/counts.h"
#include "../drivers/checks.h"
#include "drivers/int8_packed.h"
#include "pteron/operators.h"

enum {
    SMALL_SCRATCH = 3072, /* a band grows to this many bytes even when no scratch is spare */
    LARGE_SCRATCH = 16384,
    TASK_CHANNELS = 64, /* a cache line */
    WORK_PER_THREAD = 1 << 15
};

typedef struct plan {
    const pt_int8_depthwise_args *a;
    const pt_micro *micro;
    pt_i8_windows windows;
    pt_i8_scaling scaling;
    size_t slice, band_columns, span; /* channels at a time, pixels in a row of the band, and rows under a window */
    size_t rows, tasks;               /* output rows from a band, and tasks for an image */
    int8_t *scratch;
    size_t worker_bytes;
} plan;

static void run_slice(const plan *p, size_t image, size_t channel, int8_t *scratch) {
    const pt_tensor *const input = p->a->input, *const out = p->a->out;
    const pt_i8_axis *const y = &p->windows.y, *const x = &p->windows.x;
    const size_t row_bytes = p->band_columns * PT_SLICE, stride = (size_t)y->stride, height = (size_t)out->sizes[2];
    const size_t taps = (size_t)y->kernel * (size_t)x->kernel;
    const int8_t *const from =
        (const int8_t *)input->data + image * (size_t)input->strides[0] + channel * (size_t)input->strides[1];
    int8_t *const to = (int8_t *)out->data + image * (size_t)out->strides[0] + channel * (size_t)out->strides[1];
    const pt_i8_scaling scaling = {p->scaling.bias + channel, p->scaling.multipliers + channel,
                                   p->scaling.shifts + channel, p->scaling.range};
    pt_i8_band band = {
        .columns = p->windows.width,
        .channels = pt_min(p->slice, (size_t)input->sizes[1] - channel),
        .kernel_rows = (size_t)y->kernel,
        .kernel_columns = (size_t)x->kernel,
        .weights = (const int8_t *)p->a->weight->data + channel / PT_SLICE * PT_SLICE * taps + channel % PT_SLICE,
        .row_step = stride * row_bytes,
        .column_step = (size_t)x->stride * PT_SLICE,
        .tap_row_step = (size_t)y->dilation * row_bytes,
        .tap_column_step = (size_t)x->dilation * PT_SLICE,
        .out_pixel = (size_t)out->strides[p->windows.width > 1 ? 3 : 2],
    };
    pt_i8_windows windows = p->windows;
    windows.channels = band.channels, windows.panel_tap = PT_SLICE;
    const bool is_even = (size_t)out->strides[2] == band.columns * band.out_pixel;
    for (size_t first = 0; first < height; first += p->rows) {
        const size_t rows = pt_min(p->rows, height - first), kept = first && p->span > stride ? p->span - stride : 0;
        const pt_i8_loop each_row[] = {{1, 0, 0}, {kept, row_bytes, row_bytes}};
        if (kept) PT_MICRO(p->micro, copy_i8)(scratch, scratch + p->rows * stride * row_bytes, row_bytes, each_row);
        pt_int8_gather_rows(p->micro, &windows, from, first * stride + kept, (rows - 1) * stride + p->span - kept,
                            scratch + kept * row_bytes);
        band.rows = is_even ? rows : 1;
        for (size_t row = 0; row < rows; row += band.rows) {
            band.band = scratch + row * band.row_step;
            band.out = to + (first + row) * (size_t)out->strides[2];
            PT_MICRO(p->micro, depthwise_i8)(&band, &scaling);
        }
    }
}

static void run_task(void *data, size_t index, unsigned worker) {
    const plan *const p = data;
    const size_t first = index % p->tasks * TASK_CHANNELS;
    const size_t end = pt_min(first + TASK_CHANNELS, (size_t)p->a->input->sizes[1]);
    for (size_t channel = first; channel < end; channel += p->slice)
        run_slice(p, index / p->tasks, channel, p->scratch + worker * p->worker_bytes);
}

static bool check(pt_context *ctx, const pt_int8_depthwise_args *a, plan *p) {
    const pt_int8_geometry geometry = {&a->stride, &a->dilation, &a->padding, a->kernel_size.items, &a->kernel_size};
    int32_t sizes[4];
    pt_require(ctx, a->kernel_size.count == 2, &a->kernel_size, "must have 2 items");
    pt_require(ctx, a->fill >= INT8_MIN && a->fill <= INT8_MAX, &a->fill, "must be an int8");
    const size_t channels = pt_int8_scaling(ctx, &p->scaling, a->scaling, &a->output);
    if (!pt_int8_windows(ctx, &p->windows, a->input, 1, &geometry, sizes)) return false;
    pt_expect_size(ctx, a->input, 1, sizes[1] = (int32_t)channels);
    /* A spare tap at the end lets a slice of one channel be read at full width. */
    const uint64_t taps =
        (uint64_t)((channels - 1) / PT_SLICE + 1) * (uint32_t)(p->windows.y.kernel * p->windows.x.kernel);
    pt_expect_packed(ctx, a->weight, PT_SLICE, taps < INT32_MAX ? (size_t)taps + 1 : SIZE_MAX);
    p->windows.fill = (int8_t)a->fill;
    return pt_output(ctx, a->out, PT_I8, 4, sizes);
}

void pt_op_int8_depthwise(pt_context *ctx, const pt_int8_depthwise_args *a) {
    plan p = {.a = a};
    if (!check(ctx, a, &p) || !a->input->sizes[0]) return;
    const pt_i8_axis *const y = &p.windows.y, *const x = &p.windows.x;
    const size_t stride = (size_t)y->stride, height = (size_t)a->out->sizes[2];
    p.band_columns = pt_int8_span(x, p.windows.width);
    p.span = pt_int8_span(y, 1);
    const size_t all_rows = pt_int8_span(y, height);
    if (!pt_require(ctx, p.band_columns <= (1u << 26) / all_rows, a->input, "has 2^26 padded pixels or more")) return;
    const size_t row_bytes = p.band_columns * PT_SLICE, window_bytes = p.span * row_bytes;
    /* With a stride, only much padding keeps the height, and then an output row can lie ahead of its band. */
    const bool needs_all = stride > 1 && y->padding >= (int32_t)p.span;
    const size_t least =
        needs_all ? all_rows * row_bytes
                  : pt_min(all_rows * row_bytes, window_bytes > SMALL_SCRATCH ? window_bytes : SMALL_SCRATCH);
    p.scratch = pt_scratch(ctx, least, 1);
    if (!pt_ready(ctx)) return;

    size_t room = 0, workers = pt_workers(ctx);
    pt_spare_scratch(ctx, &room);
    room += least;
    if (pt_numel(a->out) / WORK_PER_THREAD < workers || room / workers < least) workers = 1;
    p.worker_bytes = pt_min(room / workers, least > LARGE_SCRATCH ? least : LARGE_SCRATCH) & ~(size_t)(PT_SLICE - 1);
    p.rows = (p.worker_bytes / row_bytes - p.span) / stride + 1;
    p.slice = a->out->strides[1] == 1 ? PT_SLICE : 1;
    p.tasks = ((size_t)a->input->sizes[1] - 1) / TASK_CHANNELS + 1;
    p.micro = pt_micro_for(ctx);
    const size_t tasks = (size_t)a->input->sizes[0] * p.tasks;
    if (workers > 1)
        pt_parallel(ctx, tasks, run_task, &p);
    else
        for (size_t task = 0; task < tasks; task++) run_task(&p, task, 0);
}
