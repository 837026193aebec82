/* The int8 or int16 depthwise convolution, which can overwrite its input.
 *
 * It takes a slice of the channels at a time. A band of the slice's rows is copied to scratch with
 * its padding, so the micro-kernel meets no edge. Rows that the next band needs again are kept, as
 * the input may have lost them.
 */
#include "../../drivers/tasks.h"
#include "int8_im2col.h"

enum {
    SMALL_SCRATCH = 3072,     /* a band grows to this many bytes even when no scratch is spare */
    LARGE_SCRATCH = 16384,    /* and to no more than this when much is */
    TASK_CHANNELS = 64,       /* a cache line */
    WORK_PER_THREAD = 1 << 15 /* outputs */
};

typedef struct plan {
    const pt_int8_layer *layer;
    const int8_t *weights;
    const pt_micro *micro;
    pt_steps in_steps, out_steps;
    size_t channels, slice;        /* in all, and at a time */
    size_t row_bytes, window_rows; /* of a padded row of a slice, and the rows under one window */
    size_t band_rows, tasks;       /* output rows from a band, and tasks for an image */
    int8_t *scratch;
    size_t worker_bytes;
} plan;

/* What the micro-kernel is told of a slice, but for the rows. */
static pt_i8_band describe_slice(const plan *p, size_t channel) {
    const pt_window_axis *y = &p->layer->y, *x = &p->layer->x;
    return (pt_i8_band){
        .columns = (size_t)x->outputs,
        .channels = pt_min(p->slice, p->channels - channel),
        .kernel_rows = (size_t)y->kernel,
        .kernel_columns = (size_t)x->kernel,
        .weights = p->weights + channel / PT_SLICE * PT_SLICE * pt_count_taps(p->layer) +
                   channel % PT_SLICE,
        .row_step = (size_t)y->stride * p->row_bytes,
        .column_step = (size_t)x->stride * PT_SLICE,
        .tap_row_step = (size_t)y->dilation * p->row_bytes,
        .tap_column_step = (size_t)x->dilation * PT_SLICE,
        .out_pixel = (size_t)(x->outputs > 1 ? p->out_steps.column : p->out_steps.row),
    };
}

/* Fill the band for `rows` output rows from `first` on. It still holds the band before, whose last
 * rows move up. */
static void fill_band(const plan *p, const pt_im2col *source, const int8_t *in, size_t first,
                      size_t rows, int8_t *band) {
    const size_t stride = (size_t)source->y->stride;
    const size_t kept = first && p->window_rows > stride ? p->window_rows - stride : 0;
    const pt_i8_loop each_row[] = {{1, 0, 0}, {kept, p->row_bytes, p->row_bytes}};
    if (kept)
        PT_MICRO(p->micro, copy_i8)(band, band + p->band_rows * stride * p->row_bytes, p->row_bytes,
                                    each_row);
    pt_im2col_rows(source, in, first * stride + kept, (rows - 1) * stride + p->window_rows - kept,
                   band + kept * p->row_bytes);
}

/* A single int8 window is read where it lies, if it has no padding and a whole slice at each tap.
 */
static bool can_skip_band(const plan *p, const pt_i8_band *band) {
    const pt_int8_layer *l = p->layer;
    const bool is_row = l->y.kernel == 1 && l->y.outputs == 1 && l->x.outputs == 1;
    const bool is_inside = l->y.padding == 0 && l->y.size > 0 && l->x.padding == 0 &&
                           p->row_bytes <= (size_t)l->x.size * PT_SLICE;
    const bool is_int8 = !l->reads_int16 && !l->writes_int16;
    return is_row && is_inside && is_int8 && band->channels == PT_SLICE && p->in_steps.channel == 1;
}

static void run_slice(const plan *p, ptrdiff_t image, ptrdiff_t channel, int8_t *scratch) {
    const pt_int8_layer *l = p->layer;
    const size_t height = (size_t)l->y.outputs, out_row = (size_t)p->out_steps.row;
    const int8_t *in = (const int8_t *)l->input->data + image * p->in_steps.image +
                       pt_bytes_of((size_t)(channel * p->in_steps.channel), l->reads_int16);
    int8_t *out = (int8_t *)l->out->data + image * p->out_steps.image +
                  pt_bytes_of((size_t)(channel * p->out_steps.channel), l->writes_int16);
    const pt_i8_scaling scaling = pt_scaling_from(&l->scaling, (size_t)channel);
    pt_i8_band band = describe_slice(p, (size_t)channel);
    if (can_skip_band(p, &band)) {
        band.rows = 1;
        band.band = in;
        band.tap_column_step = (size_t)l->x.dilation * (size_t)p->in_steps.column;
        band.out = out;
        l->format.depthwise(&band, &scaling);
        return;
    }
    const size_t slice_bytes = pt_bytes_of(band.channels, l->reads_int16);
    const pt_im2col source = {p->micro, l, &l->y, &l->x, &p->in_steps, slice_bytes, 0, PT_SLICE};
    const bool is_evenly_spaced = out_row == band.columns * band.out_pixel;
    for (size_t first = 0; first < height; first += p->band_rows) {
        const size_t rows = pt_min(p->band_rows, height - first);
        fill_band(p, &source, in, first, rows, scratch);
        band.rows = is_evenly_spaced ? rows : 1;
        for (size_t row = 0; row < rows; row += band.rows) {
            band.band = scratch + row * band.row_step;
            band.out = out + (first + row) * out_row;
            l->format.depthwise(&band, &scaling);
        }
    }
}

static void run_task(void *data, size_t task, unsigned worker) {
    const plan *p = data;
    const size_t first = task % p->tasks * TASK_CHANNELS;
    for (size_t channel = first; channel < pt_min(first + TASK_CHANNELS, p->channels);
         channel += p->slice)
        run_slice(p, (ptrdiff_t)(task / p->tasks), (ptrdiff_t)channel,
                  p->scratch + worker * p->worker_bytes);
}

/* Size the rows of a band, and return the least bytes that it may have. */
static size_t plan_scratch(pt_context *ctx, const pt_int8_layer *l, plan *p) {
    const size_t columns = (size_t)pt_window_extent(&l->x, l->x.outputs);
    const size_t all_rows = (size_t)pt_window_extent(&l->y, l->y.outputs);
    if (!pt_require(ctx, columns <= (1u << 26) / all_rows, l->input,
                    "has 2^26 padded pixels or more"))
        return 0;
    p->row_bytes = columns * PT_SLICE;
    p->window_rows = (size_t)pt_window_extent(&l->y, 1);
    /* With a stride, only much padding keeps the height, and then an output row can lie ahead of
     * its band. */
    if (l->y.stride > 1 && (size_t)l->y.padding >= p->window_rows) return all_rows * p->row_bytes;
    return pt_min(all_rows * p->row_bytes, pt_max(p->window_rows * p->row_bytes, SMALL_SCRATCH));
}

static size_t plan_workers(const pt_context *ctx, const pt_int8_layer *l, size_t room,
                           size_t least) {
    const size_t workers = pt_workers(ctx);
    return pt_numel(l->out) / WORK_PER_THREAD >= workers && room / workers >= least ? workers : 1;
}

void pt_run_depthwise_bands(pt_context *ctx, const pt_int8_layer *l, const int8_t *weights) {
    if (l->input->sizes[0] == 0) return;
    plan p = {.layer = l,
              .weights = weights,
              .micro = pt_micro_for(ctx),
              .in_steps = pt_byte_steps(l, l->input),
              .out_steps = pt_byte_steps(l, l->out),
              .channels = (size_t)l->input->sizes[l->dim]};
    const size_t least = plan_scratch(ctx, l, &p);
    const pt_workspace space = pt_borrow_scratch(ctx, least);
    if (!pt_ready(ctx)) return;

    const size_t workers = plan_workers(ctx, l, space.bytes, least);
    p.scratch = space.data;
    p.worker_bytes =
        pt_min(space.bytes / workers, pt_max(least, LARGE_SCRATCH)) / PT_SLICE * PT_SLICE;
    p.band_rows = (p.worker_bytes / p.row_bytes - p.window_rows) / (size_t)l->y.stride + 1;
    p.slice = p.out_steps.channel == 1 ? (size_t)PT_SLICE >> l->reads_int16 : 1;
    p.tasks = pt_divide_up(p.channels, TASK_CHANNELS);
    pt_run_tasks(ctx, workers > 1, (size_t)l->input->sizes[0] * p.tasks, run_task, &p);
}
