/* The gradients of pooling. Each window adds to its inputs: an average to all, a maximum to the one
 * that won. */
#include "../drivers/checks.h"
#include "../drivers/element.h"
#include "../drivers/pooling.h"

#include <string.h>

enum { SHARES = PT_HAS_LARGE_STACK ? 64 : 8 }; /* windows at a time */

#define PT_TEMPLATE "../training/pool_backward.inc"
#include "../drivers/each_real.h"

static void average_gradient_i64(const pt_pooling_tile *tile, const pt_pooling *pooling) {
    const pt_walk *rows = &tile->rows, *lanes = &tile->lanes, *taps = tile->taps;
    const int64_t *gradient = pooling->pooled->data;
    for (size_t row = 0; row < rows->count; row++)
        for (size_t lane = 0; lane < lanes->count; lane++) {
            uint64_t *sums = (uint64_t *)pooling->image->data + tile->image + row * rows->image +
                             lane * lanes->image;
            const int64_t share = pt_window_share(
                tile, gradient[tile->pooled + row * rows->pooled + lane * lanes->pooled]);
            for (size_t y = 0; y < taps[1].count; y++)
                for (size_t x = 0; x < taps[2].count; x++)
                    sums[y * taps[1].image + x * taps[2].image] += (uint64_t)share;
        }
}

static void backward(pt_context *ctx, pt_pooling *pooling, const pt_tensor *grad_output,
                     pt_tensor *grad_input, pt_window_visitor *visit) {
    const pt_tensor *self = pooling->image;
    const size_t count = pt_numel(self);
    const bool narrow = PT_WITH_HALF && pt_is(self->dtype, PT_HALVES);
    pt_expect_tensor(ctx, grad_output, self->dtype, self->rank, pooling->sizes);
    pt_expect_tensor(ctx, pooling->indices, PT_I64, self->rank, pooling->sizes);
    pt_output_like(ctx, grad_input, self);
    void *wide = narrow ? pt_scratch(ctx, count, sizeof(float)) : NULL;
    if (!pt_ready(ctx) || count == 0) return;

    pt_tensor sums = *grad_input;
    if (narrow) {
        sums.data = wide;
        sums.dtype = PT_F32;
    }
    memset(sums.data, 0, count * pt_dtype_size(sums.dtype));
    pooling->image = &sums;
    pooling->pooled = grad_output;
    pt_each_window(pooling, visit);
    pooling->image = self;
    if (narrow) pt_convert(count, grad_input->data, self->dtype, 1, wide, PT_F32, 1);
}

void pt_op_max_pool2d_with_indices_backward(pt_context *ctx,
                                            const pt_max_pool2d_with_indices_backward_args *a) {
    pt_pooling pooling = {.ctx = ctx, .indices = a->indices};
    pt_expect_kind(ctx, a->self, PT_FLOATS);
    if (!pt_fixed_windows(ctx, &pooling, a->self, 2, PT_POOLING_WINDOWS(a, &a->dilation))) return;
    pt_plane_windows(&pooling);
    backward(ctx, &pooling, a->grad_output, a->grad_input,
             PT_FOR_REAL(max_gradient, a->self->dtype));
}

void pt_op_avg_pool2d_backward(pt_context *ctx, const pt_avg_pool2d_backward_args *a) {
    const unsigned dtype = a->self->dtype;
    pt_pooling pooling = {0};
    pt_expect_kind(ctx, a->self, PT_FLOATS | PT_SET(PT_I64));
    pt_window_divisor(ctx, &pooling, a->count_include_pad, &a->divisor_override);
    if (!pt_fixed_windows(ctx, &pooling, a->self, 2, PT_POOLING_WINDOWS(a, NULL))) return;
    backward(ctx, &pooling, a->grad_output, a->grad_input,
             dtype == PT_I64 ? average_gradient_i64 : PT_FOR_REAL(average_gradient, dtype));
}

void pt_op_adaptive_avg_pool2d_backward(pt_context *ctx,
                                        const pt_adaptive_avg_pool2d_backward_args *a) {
    const int rank = a->grad_output->rank;
    pt_expect_kind(ctx, a->self, PT_FLOATS);
    if (!pt_expect_image(ctx, a->grad_output, 2, 1) || !pt_expect_rank(ctx, a->self, rank)) return;

    const int64_t output_size[2] = {a->grad_output->sizes[rank - 2],
                                    a->grad_output->sizes[rank - 1]};
    pt_pooling pooling = {0};
    if (!pt_adaptive_windows(ctx, &pooling, a->self, 2, &(pt_ints){output_size, 2})) return;
    backward(ctx, &pooling, a->grad_output, a->out, PT_FOR_REAL(average_gradient, a->self->dtype));
}
