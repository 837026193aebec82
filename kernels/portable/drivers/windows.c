#include "windows.h"

#include "../../micro/counts.h"
#include "checks.h"

static const pt_pool_axis unit_axis = {1, 1, 1, 1, 0, 1};

/* A window starts before the end of the image, and padding is below 2^30, so 32 bits hold every step here. */
static pt_window_run fixed_span(const pt_pool_axis *axis, uint32_t output) {
    const uint32_t start = output * axis->stride; /* in the padded image */
    const uint32_t skipped = start < axis->padding ? (axis->padding - start - 1) / axis->dilation + 1 : 0;
    pt_window_run span = {1, start + skipped * axis->dilation - axis->padding, 0,
                          pt_min(axis->kernel, axis->size + 2 * axis->padding - start)};
    if (span.first >= axis->size) return span;

    const uint32_t room = axis->size - 1 - span.first;
    span.taps = pt_min(axis->kernel - skipped, room / axis->dilation + 1);
    if (span.taps == axis->kernel) span.windows += (room - (span.taps - 1) * axis->dilation) / axis->stride;
    return span;
}

static pt_window_run adaptive_span(const pt_pool_axis *axis, uint32_t output) {
    if (axis->stride) return (pt_window_run){axis->outputs, 0, axis->stride, axis->stride};
    const uint64_t start = (uint64_t)output * axis->size;
    const uint32_t first = (uint32_t)(start / axis->outputs);
    const uint32_t taps = (uint32_t)((start + axis->size - 1) / axis->outputs) + 1 - first;
    return (pt_window_run){1, first, taps, taps};
}

static pt_window_run plane_span(const pt_pool_axis *axis, uint32_t output) {
    return (pt_window_run){axis->outputs - output, 0, 1, 1};
}

bool pt_expect_image(pt_context *ctx, const pt_tensor *tensor, int dims, int filled) {
    if (!pt_require_value(ctx, tensor->rank == dims + 1 || tensor->rank == dims + 2, tensor,
                          "has %f dimensions, but must have %e, or one more for a batch", dims + 1, tensor->rank))
        return false;
    for (int dim = filled; dim < tensor->rank; dim++)
        pt_require_value(ctx, tensor->sizes[dim] > 0, tensor, "is empty in dimension %f", 0, dim);
    return !pt_failed(ctx);
}

static void begin(pt_pooling *pooling, const pt_tensor *image, int dims) {
    pooling->image = image;
    pooling->dims = dims;
    pooling->axes[0] = unit_axis;
    pooling->sizes[0] = image->sizes[0];
    pooling->sizes[1] = image->sizes[1];
}

/* `ceil_mode` adds a window that hangs over the end, unless it would start in the padding there. */
static int64_t count_windows(const pt_pool_axis *axis, bool ceil_mode) {
    const int64_t room = axis->size + 2 * axis->padding - (int64_t)axis->dilation * (axis->kernel - 1) - 1;
    const int64_t whole = room < 0 ? 0 : (int64_t)((uint32_t)room / axis->stride) + 1;
    const int64_t next = whole * axis->stride;
    return whole + (ceil_mode && next < room + axis->stride && next < axis->size + axis->padding);
}

bool pt_fixed_windows(pt_context *ctx, pt_pooling *pooling, const pt_tensor *image, int dims,
                      const pt_window_arguments *arguments) {
    const int first = image->rank - dims;
    if (!pt_expect_image(ctx, image, dims, first - 1)) return false;
    begin(pooling, image, dims);
    pooling->span = fixed_span;
    for (int dim = 0; dim < dims; dim++) {
        pt_pool_axis *axis = &pooling->axes[3 - dims + dim];
        axis->size = (uint32_t)image->sizes[first + dim];
        axis->kernel = (uint32_t)pt_axis_item(ctx, arguments->kernel_size, dims, dim, 1);
        axis->stride =
            arguments->stride->count ? (uint32_t)pt_axis_item(ctx, arguments->stride, dims, dim, 1) : axis->kernel;
        axis->padding = (uint32_t)pt_axis_item(ctx, arguments->padding, dims, dim, 0);
        axis->dilation = arguments->dilation ? (uint32_t)pt_axis_item(ctx, arguments->dilation, dims, dim, 1) : 1;
        pt_require(ctx, axis->padding <= axis->kernel / 2, arguments->padding,
                   "must be at most half of the kernel size");
        if (pt_failed(ctx)) return false;

        pooling->sizes[first + dim] = pt_size(ctx, image, count_windows(axis, arguments->ceil_mode));
        axis->outputs = (uint32_t)pooling->sizes[first + dim];
        pt_require(ctx, axis->outputs > 0, arguments->kernel_size, "is larger than the padded input");
    }
    return !pt_failed(ctx);
}

bool pt_adaptive_windows(pt_context *ctx, pt_pooling *pooling, const pt_tensor *image, int dims,
                         const pt_ints *output_size) {
    if (!pt_require_value(ctx, output_size->count == (size_t)dims, output_size, "has %f items, but must have %e", dims,
                          output_size->count))
        return false;
    begin(pooling, image, dims);
    pooling->span = adaptive_span;
    for (int dim = 0, at = image->rank - dims; dim < dims; dim++, at++) {
        pooling->sizes[at] = pt_size(ctx, output_size, output_size->items[dim]);
        const uint32_t size = (uint32_t)image->sizes[at], outputs = (uint32_t)pooling->sizes[at];
        const uint32_t stride = outputs && size % outputs == 0 ? size / outputs : 0; /* 0: the steps are uneven */
        pooling->axes[3 - dims + dim] = (pt_pool_axis){size, outputs, .stride = stride, .dilation = 1};
    }
    return !pt_failed(ctx);
}

void pt_window_divisor(pt_context *ctx, pt_pooling *pooling, bool count_include_pad,
                       const pt_scalar *divisor_override) {
    pooling->skip_padding = !count_include_pad;
    if (divisor_override->kind == PT_NONE) return;
    pooling->divisor = divisor_override->i;
    pt_require(ctx, pooling->divisor != 0, divisor_override, "must not be zero");
}

void pt_plane_windows(pt_pooling *pooling) {
    pooling->span = plane_span;
    for (int k = 0; k < 3; k++) pooling->axes[k].stride = 0;
}

/* One element along a dimension of each tensor. */
static pt_walk unit_walk(const pt_pooling *pooling, int dim) {
    const pt_tensor *indices = pooling->indices;
    return (pt_walk){(size_t)pooling->image->sizes[dim], (size_t)pooling->image->strides[dim],
                     (size_t)pooling->pooled->strides[dim], indices ? (size_t)indices->strides[dim] : 0, 0};
}

static void advance(pt_windows *tile, const pt_walk *walk, size_t turns) {
    tile->image += turns * walk->image;
    tile->pooled += turns * walk->pooled;
    tile->index += turns * walk->index;
    tile->position += (int64_t)(turns * walk->position);
}

/* Shape the windows that start at these outputs, and give the walk over them along each axis. */
static void place(const pt_pooling *pooling, const uint32_t *outputs, pt_windows *tile, pt_walk *walks) {
    size_t pitch = 1;
    tile->divisor = 1;
    for (int k = 2; k >= 0; k--) {
        const pt_pool_axis *axis = &pooling->axes[k];
        const pt_window_run span = pooling->span(axis, outputs[k]);
        const pt_walk unit = unit_walk(pooling, pooling->image->rank - 3 + k);
        walks[k] = (pt_walk){span.windows, unit.image * axis->stride, unit.pooled, unit.index, pitch * axis->stride};
        tile->taps[k] = (pt_walk){span.taps, unit.image * axis->dilation, .position = pitch * axis->dilation};
        tile->image += span.taps ? span.first * unit.image : 0;
        tile->pooled += outputs[k] * unit.pooled;
        tile->index += outputs[k] * unit.index;
        tile->position += (int64_t)((uint64_t)span.first * pitch);
        /* Only the windows of a 3-D maximum can be large enough to wrap this, and they do not use it. */
        tile->divisor = pt_wrapping_mul(tile->divisor, pooling->skip_padding ? span.taps : span.padded);
        pitch *= axis->size;
    }
    if (pooling->divisor) tile->divisor = pooling->divisor;
}

/* Put the walks in the order of the pooled tensor's memory, innermost first, and those of one turn last. */
static void sort_walks(pt_walk *walks) {
    for (int pass = 0; pass < 3; pass++)
        for (pt_walk *walk = walks; walk < walks + 3; walk++)
            if (walk[1].count > 1 && (walk[0].count == 1 || walk[1].pooled < walk[0].pooled)) {
                const pt_walk outer = walk[0];
                walk[0] = walk[1];
                walk[1] = outer;
            }
}

/* Visit every window of some channels of one image. */
static void visit_planes(pt_context *ctx, const pt_pooling *pooling, pt_window_visitor *visit, const pt_windows *origin,
                         const pt_walk *channels) {
    for (uint32_t outputs[3] = {0, 0, 0}; outputs[0] < pooling->axes[0].outputs;) {
        pt_windows box = *origin;
        pt_walk walks[4];
        place(pooling, outputs, &box, walks);
        for (int k = 2; k >= 0; k--) {
            outputs[k] += (uint32_t)walks[k].count;
            if (k == 0 || outputs[k] < pooling->axes[k].outputs) break;
            outputs[k] = 0;
        }
        walks[3] = *channels;
        sort_walks(walks);
        box.lanes = walks[0];
        box.rows = walks[1];
        for (size_t outer = 0; outer < walks[3].count; outer++, advance(&box, &walks[3], 1)) {
            pt_windows tile = box;
            for (size_t inner = 0; inner < walks[2].count; inner++, advance(&tile, &walks[2], 1))
                visit(&tile, pooling, ctx);
        }
    }
}

void pt_each_window(pt_context *ctx, const pt_pooling *pooling, pt_window_visitor *visit) {
    if (pt_numel(pooling->image) == 0 || pt_numel(pooling->pooled) == 0) return;
    const int channel_dim = pooling->image->rank - pooling->dims - 1;
    const pt_walk batch = unit_walk(pooling, 0), all = unit_walk(pooling, channel_dim);

    /* Separate planes go a few at a time, so that they are still cached when the turn comes to their edges. */
    const size_t group = all.image > 1 ? 8 + 8192 / all.image : all.count;
    for (size_t n = 0; n < (channel_dim ? batch.count : 1); n++)
        for (size_t channel = 0; channel < all.count; channel += group) {
            pt_windows origin = {0};
            pt_walk channels = all;
            channels.count = all.count - channel < group ? all.count - channel : group;
            advance(&origin, &batch, n);
            advance(&origin, &all, channel);
            visit_planes(ctx, pooling, visit, &origin, &channels);
        }
}
