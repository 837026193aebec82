/* The geometry of window.h. Positions in a padded axis are unsigned, since a pooling's may not fit
 * an int32_t. */
#include "window.h"

/* The positions of the padded axis that some outputs cover. */
typedef struct span {
    uint32_t start, end;
} span;

static span span_of(const pt_window_axis *axis, pt_range outputs) {
    const uint32_t start = (uint32_t)outputs.first * (uint32_t)axis->stride;
    return (span){start, start + (uint32_t)pt_window_extent(axis, outputs.end - outputs.first)};
}

/* How much of a span lies before `edge`. */
static int32_t length_before(span s, uint32_t edge) {
    return (int32_t)(pt_min(s.end, edge) - pt_min(s.start, edge));
}

/* The position in the input that is nearest to one of the padded axis. */
static int32_t clip(const pt_window_axis *axis, uint32_t position) {
    return (int32_t)pt_min(position - pt_min(position, (uint32_t)axis->padding),
                           (uint32_t)axis->size);
}

pt_range pt_input_range(const pt_window_axis *axis, pt_range outputs) {
    const span s = span_of(axis, outputs);
    return (pt_range){clip(axis, s.start), clip(axis, s.end)};
}

void pt_keep_outputs(pt_window_axis *axis, pt_range outputs) {
    const span s = span_of(axis, outputs);
    const int32_t padded = length_before(s, (uint32_t)pt_padded_size(axis));
    axis->size = clip(axis, s.end) - clip(axis, s.start);
    axis->padding = length_before(s, (uint32_t)axis->padding);
    axis->padding_after = padded - axis->padding - axis->size;
    axis->outputs = outputs.end - outputs.first;
}

/* Count the taps of the window at `start` that lie before `edge`, and end the run where that number
 * changes. */
static inline int32_t taps_before(const pt_window_axis *axis, uint32_t start, uint32_t edge,
                                  pt_window_run *run) {
    if (start >= edge) return 0;
    const uint32_t room = edge - start - 1, dilation = (uint32_t)axis->dilation;
    const uint32_t last_tap = (uint32_t)pt_min(room / dilation, (uint32_t)axis->kernel - 1);
    run->count = (int32_t)pt_min((uint32_t)run->count,
                                 (room - last_tap * dilation) / (uint32_t)axis->stride + 1);
    return (int32_t)last_tap + 1;
}

pt_window_run pt_window_run_at(const pt_window_axis *axis, int32_t output, int32_t end) {
    const uint32_t start = (uint32_t)output * (uint32_t)axis->stride,
                   padding = (uint32_t)axis->padding;
    pt_window_run run = {.count = end - output};
    const int32_t skipped = taps_before(axis, start, padding, &run);
    run.taps = taps_before(axis, start, padding + (uint32_t)axis->size, &run) - skipped;
    run.first_tap = run.taps ? skipped : 0;
    run.first = (int32_t)(start + (uint32_t)skipped * (uint32_t)axis->dilation - padding);
    return run;
}

pt_window_run pt_pooling_run_at(const pt_window_axis *axis, int32_t output) {
    pt_window_run run = pt_window_run_at(axis, output, axis->outputs);
    if (run.taps < axis->kernel) run.count = 1;
    return run;
}
