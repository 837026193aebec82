/* Average pooling. */
#include "../drivers/checks.h"
#include "../drivers/element.h"
#include "../drivers/pooling.h"

#include <math.h>

enum {
    RUN = 32, /* the most terms in a run, and runs in a block */
    BLOCK = 8,
    LANES = 64,        /* of a channels-last image, that are summed together */
    LONGEST_SIDE = 256 /* of its windows, which are summed by rows and with no running sum */
};

#define PT_TEMPLATE "../window/avg_pool.inc"
#include "../drivers/each_real.h"

/* So many neighbouring channels of one window. */
PT_ALWAYS_INLINE void average_lanes(const pt_pooling_tile *tile, const float *image, float *pooled,
                                    size_t count) {
    const pt_walk *down = &tile->taps[1], *across = &tile->taps[2];
    float sums[LANES] = {0};
    for (size_t y = 0; y < down->count; y++) {
        float row[LANES] = {0};
        for (size_t x = 0; x < across->count; x++) {
            const float *pixel = image + y * down->image + x * across->image;
            for (size_t lane = 0; lane < count; lane++) row[lane] += pixel[lane];
        }
        for (size_t lane = 0; lane < count; lane++) sums[lane] += row[lane];
    }
    const float divisor = (float)tile->divisor;
    for (size_t lane = 0; lane < count; lane++) pooled[lane] = sums[lane] / divisor;
}

/* A host's loops for float32, which a compiler can vectorize where the windows lie side by side. */
static void average_tile_by_lanes(const pt_pooling_tile *tile, const pt_pooling *pooling) {
    const pt_walk *rows = &tile->rows, *lanes = &tile->lanes, *taps = tile->taps;
    const bool is_small =
        taps[0].count == 1 && taps[1].count <= LONGEST_SIDE && taps[2].count <= LONGEST_SIDE;
    if (lanes->image != 1 || lanes->pooled != 1 || !is_small) {
        average_tile_f32(tile, pooling);
        return;
    }
    for (size_t row = 0; row < rows->count; row++) {
        const float *image = (const float *)pooling->image->data + tile->image + row * rows->image;
        float *pooled = (float *)pooling->pooled->data + tile->pooled + row * rows->pooled;
        size_t lane = 0;
        for (; lane + LANES <= lanes->count; lane += LANES)
            average_lanes(tile, image + lane, pooled + lane, LANES);
        if (lane < lanes->count)
            average_lanes(tile, image + lane, pooled + lane, lanes->count - lane);
    }
}

static void average_tile_i64(const pt_pooling_tile *tile, const pt_pooling *pooling) {
    const pt_walk *rows = &tile->rows, *lanes = &tile->lanes, *taps = tile->taps;
    const uint64_t *image = pooling->image->data;
    int64_t *pooled = pooling->pooled->data;
    for (size_t row = 0; row < rows->count; row++)
        for (size_t lane = 0; lane < lanes->count; lane++) {
            const size_t from = tile->image + row * rows->image + lane * lanes->image;
            uint64_t sum = 0;
            for (size_t z = 0; z < taps[0].count; z++)
                for (size_t y = 0; y < taps[1].count; y++)
                    for (size_t x = 0; x < taps[2].count; x++)
                        sum +=
                            image[from + z * taps[0].image + y * taps[1].image + x * taps[2].image];
            pooled[tile->pooled + row * rows->pooled + lane * lanes->pooled] =
                pt_window_share(tile, (int64_t)sum);
        }
}

static void average(pt_context *ctx, pt_pooling *pooling, pt_tensor *out) {
    const unsigned dtype = pooling->image->dtype;
    pt_window_visitor *visit =
        dtype == PT_I64 ? average_tile_i64 : PT_FOR_REAL(average_tile, dtype);
    if (PT_HAS_LARGE_CODE && dtype == PT_F32) visit = average_tile_by_lanes;
    pt_pool_into(ctx, pooling, out, visit);
}

void pt_op_avg_pool2d(pt_context *ctx, const pt_avg_pool2d_args *a) {
    pt_pooling pooling = {0};
    pt_expect_kind(ctx, a->self, PT_FLOATS | PT_SET(PT_I64));
    pt_window_divisor(ctx, &pooling, a->count_include_pad, &a->divisor_override);
    if (pt_fixed_windows(ctx, &pooling, a->self, 2, PT_POOLING_WINDOWS(a, NULL)))
        average(ctx, &pooling, a->out);
}

void pt_op_avg_pool3d(pt_context *ctx, const pt_avg_pool3d_args *a) {
    pt_pooling pooling = {0};
    pt_expect_kind(ctx, a->self, (PT_FLOATS & ~PT_HALVES) | PT_SET(PT_I64));
    pt_window_divisor(ctx, &pooling, a->count_include_pad, &a->divisor_override);
    if (!pt_fixed_windows(ctx, &pooling, a->self, 3, PT_POOLING_WINDOWS(a, NULL))) return;
    for (int k = 0; k < 3; k++)
        pt_require(ctx, pooling.axes[k].kernel <= pooling.axes[k].size, &a->kernel_size,
                   "is larger than the input");
    average(ctx, &pooling, a->out);
}

static void adaptive_avg_pool(pt_context *ctx, const pt_tensor *self, int dims,
                              const pt_ints *output_size, pt_tensor *out) {
    const int filled =
        dims == 2 ? self->rank - 2 : 1; /* PyTorch takes a batch with no channels in 2-D alone */
    pt_pooling pooling = {0};
    pt_expect_kind(ctx, self, PT_FLOATS);
    if (pt_expect_image(ctx, self, dims, filled) &&
        pt_adaptive_windows(ctx, &pooling, self, dims, output_size))
        average(ctx, &pooling, out);
}

void pt_op_adaptive_avg_pool2d(pt_context *ctx, const pt_adaptive_avg_pool2d_args *a) {
    adaptive_avg_pool(ctx, a->self, 2, &a->output_size, a->out);
}

void pt_op_adaptive_avg_pool3d(pt_context *ctx, const pt_adaptive_avg_pool3d_args *a) {
    adaptive_avg_pool(ctx, a->self, 3, &a->output_size, a->out);
}
