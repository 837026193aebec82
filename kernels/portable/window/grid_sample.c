/* Sampling a 2-D or 3-D image at the points of a grid.
 *
 * PyTorch's two kernels differ on coordinates that are not finite, and so do these. In 2-D, a NaN
 * weight spoils the result even for a tap outside the image, and padding sends NaN to the first
 * pixel. In 3-D, such a tap is skipped, and NaN goes to the last pixel.
 */
#include "../drivers/checks.h"
#include "../drivers/element.h"
#include "../drivers/window.h"

#include <math.h>

enum { BILINEAR, NEAREST, BICUBIC };
enum { ZEROS, BORDER, REFLECTION };
enum { MAX_TAPS = 16 }; /* bicubic in 2-D */

typedef struct sampling {
    const pt_tensor *input, *grid, *out;
    int dims, mode, padding;
    bool align_corners;
} sampling;

#define PT_TEMPLATE "../window/grid_sample.inc"
#include "../drivers/each_real.h"

static void grid_sample(pt_context *ctx, sampling *s, const int64_t *mode, const int64_t *padding,
                        pt_tensor *out) {
    const pt_tensor *input = s->input, *grid = s->grid;
    const int rank = s->dims + 2, last_mode = s->dims == 2 ? BICUBIC : NEAREST;
    pt_expect_kind(ctx, input, PT_FLOATS);
    if (!pt_expect_rank(ctx, input, rank) || !pt_expect_tensor(ctx, grid, input->dtype, rank, NULL))
        return;
    int32_t sizes[5] = {input->sizes[0], input->sizes[1]};
    for (int dim = 2; dim < rank; dim++) sizes[dim] = grid->sizes[dim - 1];
    pt_expect_image(ctx, input, s->dims, 2);
    pt_expect_size(ctx, grid, 0, input->sizes[0]);
    pt_expect_size(ctx, grid, rank - 1, s->dims);
    s->mode = pt_bounded(ctx, mode, mode, 0, last_mode);
    s->padding = pt_bounded(ctx, padding, padding, 0, REFLECTION);
    pt_output(ctx, out, input->dtype, rank, sizes);
    if (!pt_ready(ctx) || pt_numel(out) == 0) return;

    s->out = out;
    for (size_t n = 0; n < (size_t)sizes[0]; n++)
        for (size_t z = 0; z < (s->dims == 3 ? (size_t)sizes[2] : 1); z++)
            for (size_t y = 0; y < (size_t)sizes[rank - 2]; y++) {
                const size_t from = n * (size_t)input->strides[0];
                const size_t point = n * (size_t)grid->strides[0] + z * (size_t)grid->strides[1] +
                                     y * (size_t)grid->strides[rank - 3];
                const size_t to = n * (size_t)out->strides[0] + z * (size_t)out->strides[2] +
                                  y * (size_t)out->strides[rank - 2];
                PT_FOR_REAL(sample_row, input->dtype)(s, from, point, to);
            }
}

void pt_op_grid_sampler_2d(pt_context *ctx, const pt_grid_sampler_2d_args *a) {
    sampling s = {a->input, a->grid, .dims = 2, .align_corners = a->align_corners};
    grid_sample(ctx, &s, &a->interpolation_mode, &a->padding_mode, a->out);
}

void pt_op_grid_sampler_3d(pt_context *ctx, const pt_grid_sampler_3d_args *a) {
    sampling s = {a->input, a->grid, .dims = 3, .align_corners = a->align_corners};
    grid_sample(ctx, &s, &a->interpolation_mode, &a->padding_mode, a->out);
}
