#include "pooling.h"

#include "../../micro/counts.h"
#include "checks.h"

/* Adaptive windows that divide their axis all have one size. Others go one at a time. */
static pt_window_run adaptive_run_at(const pt_window_axis *axis, int32_t output) {
    if (axis->stride) return (pt_window_run){.count = axis->outputs, .taps = axis->stride};
    const uint64_t size = (uint32_t)axis->size, start = (uint32_t)output * size;
    const int32_t first = (int32_t)(start / (uint32_t)axis->outputs);
    const int32_t last = (int32_t)((start + size - 1) / (uint32_t)axis->outputs);
    return (pt_window_run){.count = 1, .taps = last + 1 - first, .first = first};
}

static pt_window_run plane_run_at(const pt_window_axis *axis, int32_t output) {
    return (pt_window_run){.count = axis->outputs - output, .taps = 1};
}

static void begin(pt_pooling *pooling, const pt_tensor *image, int dims) {
    pooling->image = image;
    pooling->dims = dims;
    pooling->axes[0] = pt_pointwise_axis(1);
    pooling->sizes[0] = image->sizes[0];
    pooling->sizes[1] = image->sizes[1];
}

bool pt_fixed_windows(pt_context *ctx, pt_pooling *pooling, const pt_tensor *image, int dims,
                      const pt_window_arguments *arguments) {
    const int first = image->rank - dims;
    if (!pt_expect_image(ctx, image, dims, first - 1)) return false;
    begin(pooling, image, dims);
    pooling->run_at = pt_pooling_run_at;
    for (int dim = 0; dim < dims; dim++) {
        pt_window_axis *axis = &pooling->axes[3 - dims + dim];
        pt_read_pooling_axis(ctx, arguments, dims, dim, image->sizes[first + dim], axis);
        pooling->sizes[first + dim] = axis->outputs;
    }
    return !pt_failed(ctx);
}

bool pt_adaptive_windows(pt_context *ctx, pt_pooling *pooling, const pt_tensor *image, int dims,
                         const pt_ints *output_size) {
    if (!pt_require_value(ctx, output_size->count == (size_t)dims, output_size,
                          "has %f items, but must have %e", dims, output_size->count))
        return false;
    begin(pooling, image, dims);
    pooling->run_at = adaptive_run_at;
    pooling->skip_padding = true; /* there is none, and the windows have no one size */
    for (int dim = 0; dim < dims; dim++) {
        const int32_t size = image->sizes[image->rank - dims + dim];
        const int32_t outputs = pt_size(ctx, output_size, output_size->items[dim]);
        const int32_t stride = outputs && size % outputs == 0 ? size / outputs : 0;
        pooling->sizes[image->rank - dims + dim] = outputs;
        pooling->axes[3 - dims + dim] =
            (pt_window_axis){.size = size, .outputs = outputs, .stride = stride, .dilation = 1};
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
    pooling->run_at = plane_run_at;
    for (int k = 0; k < 3; k++) pooling->axes[k].stride = 0;
}

/* One element along a dimension of each tensor. */
static pt_walk unit_walk(const pt_pooling *pooling, int dim) {
    const pt_tensor *indices = pooling->indices;
    return (pt_walk){(size_t)pooling->image->sizes[dim], (size_t)pooling->image->strides[dim],
                     (size_t)pooling->pooled->strides[dim],
                     indices ? (size_t)indices->strides[dim] : 0, 0};
}

static void advance(pt_pooling_tile *tile, const pt_walk *walk, size_t turns) {
    tile->image += turns * walk->image;
    tile->pooled += turns * walk->pooled;
    tile->index += turns * walk->index;
    tile->position += (int64_t)(turns * walk->position);
}

/* Shape the windows that start at these outputs, and give the walk over them along each axis. */
static void shape_tile(const pt_pooling *pooling, const int32_t *outputs, pt_pooling_tile *tile,
                       pt_walk *walks) {
    size_t pitch = 1;
    tile->divisor = 1;
    for (int k = 2; k >= 0; k--) {
        const pt_window_axis *axis = &pooling->axes[k];
        const pt_window_run run = pooling->run_at(axis, outputs[k]);
        const pt_walk unit = unit_walk(pooling, pooling->image->rank - 3 + k);
        const size_t stride = (size_t)axis->stride, dilation = (size_t)axis->dilation;
        walks[k] = (pt_walk){(size_t)run.count, unit.image * stride, unit.pooled, unit.index,
                             pitch * stride};
        tile->taps[k] =
            (pt_walk){(size_t)run.taps, unit.image * dilation, .position = pitch * dilation};
        tile->image += (size_t)pt_run_offset(&run, (ptrdiff_t)unit.image);
        tile->pooled += (size_t)outputs[k] * unit.pooled;
        tile->index += (size_t)outputs[k] * unit.index;
        tile->position += (int64_t)((uint64_t)(uint32_t)run.first * pitch);
        /* Only the windows of a 3-D maximum can be large enough to wrap this, and they do not use
         * it. */
        tile->divisor = pt_wrapping_mul(
            tile->divisor, pooling->skip_padding ? run.taps : pt_padded_taps(axis, outputs[k]));
        pitch *= (size_t)axis->size;
    }
    if (pooling->divisor) tile->divisor = pooling->divisor;
}

/* Put the walks in the order of the pooled tensor's memory, innermost first, and those of one turn
 * last. */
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
static void visit_planes(const pt_pooling *pooling, pt_window_visitor *visit,
                         const pt_pooling_tile *origin, const pt_walk *channels) {
    for (int32_t outputs[3] = {0, 0, 0}; outputs[0] < pooling->axes[0].outputs;) {
        pt_pooling_tile box = *origin;
        pt_walk walks[4];
        shape_tile(pooling, outputs, &box, walks);
        for (int k = 2; k >= 0; k--) {
            outputs[k] += (int32_t)walks[k].count;
            if (k == 0 || outputs[k] < pooling->axes[k].outputs) break;
            outputs[k] = 0;
        }
        walks[3] = *channels;
        sort_walks(walks);
        box.lanes = walks[0];
        box.rows = walks[1];
        for (size_t outer = 0; outer < walks[3].count; outer++, advance(&box, &walks[3], 1)) {
            pt_pooling_tile tile = box;
            for (size_t inner = 0; inner < walks[2].count; inner++, advance(&tile, &walks[2], 1))
                visit(&tile, pooling);
        }
    }
}

void pt_each_window(const pt_pooling *pooling, pt_window_visitor *visit) {
    if (pt_numel(pooling->image) == 0 || pt_numel(pooling->pooled) == 0) return;
    const int channel_dim = pooling->image->rank - pooling->dims - 1;
    const pt_walk batch = unit_walk(pooling, 0), all = unit_walk(pooling, channel_dim);

    /* Separate planes go a few at a time, so that they are still cached when the turn comes to
     * their edges. */
    const size_t group = all.image > 1 ? 8 + 8192 / all.image : all.count;
    for (size_t n = 0; n < (channel_dim ? batch.count : 1); n++)
        for (size_t channel = 0; channel < all.count; channel += group) {
            pt_pooling_tile origin = {0};
            pt_walk channels = all;
            channels.count = pt_min(all.count - channel, group);
            advance(&origin, &batch, n);
            advance(&origin, &all, channel);
            visit_planes(pooling, visit, &origin, &channels);
        }
}

void pt_pool_into(pt_context *ctx, pt_pooling *pooling, pt_tensor *out, pt_window_visitor *visit) {
    pooling->pooled = out;
    if (pt_output(ctx, out, pooling->image->dtype, pooling->image->rank, pooling->sizes) &&
        pt_ready(ctx))
        pt_each_window(pooling, visit);
}
