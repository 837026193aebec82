/* A convolution that may overwrite its input. It is a schedule over the fused driver: a band of
 * rows at a time goes into scratch, and a row moves on to the output once no later window can reach
 * the input that it replaces. */
#include "../drivers/checks.h"
#include "../drivers/fused.h"

#include <string.h>

enum {
    BAND_ROWS = 4,
    BAND_PIXELS = 12
}; /* what is computed at once in 2-D and in 1-D; each fills whole tiles */

typedef struct schedule {
    pt_fused_layer layer; /* with the steps of `held` for those of its output */
    pt_steps out_steps;
    int32_t band;
    float *held;
} schedule;

/* A 1-D convolution has one row, so its pixels become the rows. */
static void turn_upright(pt_fused_layer *l) {
    l->y = l->x;
    l->x = pt_pointwise_axis(1);
    l->in_steps.row = l->in_steps.column;
    l->out_steps.row = l->out_steps.column;
}

/* Copy the first rows that are held to the output. */
static void release_rows(const schedule *s, float *out, int32_t rows) {
    const ptrdiff_t channels = s->layer.out_steps.column;
    const float *from = s->held;
    for (ptrdiff_t y = 0; y < rows; y++) {
        for (ptrdiff_t x = 0; x < s->layer.x.outputs; x++, from += channels) {
            float *to = out + y * s->out_steps.row + x * s->out_steps.column;
            if (s->out_steps.channel == 1)
                memcpy(to, from, (size_t)channels * sizeof(float));
            else
                for (ptrdiff_t c = 0; c < channels; c++) to[c * s->out_steps.channel] = from[c];
        }
    }
}

static void run_image(pt_context *ctx, const schedule *s, const float *in, float *out) {
    const pt_fused_layer *l = &s->layer;
    const ptrdiff_t row_floats = l->out_steps.row;
    for (pt_range held = {0, 0}; held.end < l->y.outputs;) {
        const pt_range rows = {held.end, held.end + pt_min_i32(s->band, l->y.outputs - held.end)};
        const pt_fused_band band = {.rows = rows,
                                    .in = in + pt_input_range(&l->y, rows).first * l->in_steps.row,
                                    .out = s->held + (held.end - held.first) * row_floats};
        pt_fused_run_band(ctx, l, &band);

        const int32_t kept =
            rows.end < l->y.outputs ? pt_min_i32(rows.end - held.first, l->y.padding) : 0;
        const int32_t released = rows.end - held.first - kept;
        release_rows(s, out + held.first * s->out_steps.row, released);
        memmove(s->held, s->held + released * row_floats,
                (size_t)(kept * row_floats) * sizeof(float));
        held = (pt_range){rows.end - kept, rows.end};
    }
}

/* This is out of line, so that its arguments are off the stack while the layer runs. */
PT_NOINLINE static bool prepare(pt_context *ctx, const pt_banded_convolution_args *a, schedule *s) {
    const pt_epilogue_arguments epilogue = {a->bias, NULL, &a->min, &a->max, &a->activation};
    pt_fused_layer *l = &s->layer;
    if (!pt_fused_prepare(ctx, l, PT_FUSED_ARGUMENTS(a), a->out)) return false;
    if (a->input->rank == 3) turn_upright(l);
    s->band = a->input->rank == 3 ? BAND_PIXELS : BAND_ROWS;
    const int32_t channels = l->channels * l->groups;
    const int32_t rows =
        pt_min_i32(l->y.outputs, s->band + pt_min_i32(l->y.padding, INT32_MAX - s->band));
    const int32_t row_floats = pt_size(ctx, a->out, (int64_t)l->x.outputs * channels);
    s->held =
        pt_scratch(ctx, (size_t)pt_size(ctx, a->out, (int64_t)rows * row_floats), sizeof(float));
    s->out_steps = l->out_steps;
    l->out_steps = (pt_steps){.channel = 1, .row = row_floats, .column = channels};
    return pt_prepare_epilogue(ctx, &l->epilogue, &epilogue, a->out, channels) && channels > 0;
}

void pt_op_banded_convolution(pt_context *ctx, const pt_banded_convolution_args *a) {
    schedule s;
    if (!prepare(ctx, a, &s)) return;
    for (ptrdiff_t image = 0; image < s.layer.images; image++)
        run_image(ctx, &s, s.layer.in + image * s.layer.in_steps.image,
                  s.layer.out + image * s.out_steps.image);
}
