/* Folding columns back into an image: each tap adds one strided block to the output. */
#include "../drivers/checks.h"
#include "../drivers/copy.h"
#include "../drivers/loop.h"
#include "../drivers/transfer.h"
#include "../drivers/views.h"
#include "../drivers/window.h"

/* How many steps from 0 stay below `end`. */
static int64_t steps_below(int64_t end, int64_t stride) {
    return end > 0 ? (end - 1) / stride + 1 : 0;
}

/* The windows lie over the output, and each is one column of the input. */
static pt_window_axis axis_of(pt_context *ctx, const pt_col2im_args *a, int dim) {
    const pt_window_arguments windows = {PT_EXACT_WINDOWS, &a->kernel_size, &a->stride,
                                         &a->padding,      &a->dilation,    false};
    pt_window_axis axis = {.size = pt_window_item(ctx, windows.form, &a->output_size, 2, dim, 1)};
    pt_read_window_axis(ctx, &windows, 2, dim, &axis);
    pt_require(ctx, pt_padded_size(&axis) <= UINT32_MAX, &a->padding,
               "makes a side of 2^32 or more");
    axis.outputs = pt_size(ctx, &a->padding, pt_window_count(&axis, false));
    pt_require(ctx, axis.outputs > 0, &a->kernel_size, "is larger than the padded output");
    return axis;
}

/* Keep the blocks in which this tap is inside the image, and the pixels that it then covers. */
static void narrow(pt_tensor *image, pt_tensor *blocks, int dim, const pt_window_axis *along,
                   int64_t tap) {
    const int64_t shift = tap * along->dilation - along->padding;
    const int64_t first = steps_below(-shift, along->stride),
                  end = steps_below(along->size - shift, along->stride);
    const int64_t inside = (end < along->outputs ? end : along->outputs) - first;
    const int32_t count = inside > 0 ? (int32_t)inside : 0;
    pt_slice(image, dim, count ? (int32_t)(shift + first * along->stride) : 0, count,
             along->stride);
    pt_slice(blocks, dim, count ? (int32_t)first : 0, count, 1);
}

static void add_to(const pt_tensor *to, const pt_tensor *from) {
    pt_loop loop;
    for (bool more = pt_loop_rows(&loop, 2, (const pt_tensor *[]){to, from}); more;
         more = pt_loop_next(&loop))
        pt_scatter_sum(&(pt_pairs){loop.count, loop.at[0], loop.at[1], NULL, loop.step[0],
                                   loop.step[1], to->dtype, from->dtype});
}

void pt_op_col2im(pt_context *ctx, const pt_col2im_args *a) {
    const pt_tensor *self = a->self;
    const int channel = self->rank - 2;
    pt_expect_kind(ctx, self, PT_ALL_DTYPES & ~PT_INTEGERS);
    const pt_window_axis down = axis_of(ctx, a, 0), across = axis_of(ctx, a, 1);
    if (!pt_require(ctx, channel == 0 || channel == 1, self, "must have 2 or 3 dimensions")) return;
    const int64_t area = (int64_t)down.kernel * across.kernel;
    pt_require(ctx, self->sizes[channel] > 0 && self->sizes[channel] % area == 0, self,
               "must have a row for each channel and tap of the kernel");
    pt_expect_size(ctx, self, channel + 1, (int64_t)down.outputs * across.outputs);
    int32_t sizes[4] = {self->sizes[0]};
    sizes[channel] = (int32_t)(self->sizes[channel] / area);
    sizes[channel + 1] = down.size;
    sizes[channel + 2] = across.size;
    pt_output(ctx, a->out, self->dtype, channel + 3, sizes);
    if (!pt_ready(ctx) || pt_numel(self) == 0) return;

    pt_zero(ctx, a->out);
    for (int32_t tap = 0; tap < area; tap++) {
        pt_tensor image = *a->out, blocks = *self;
        pt_slice(&blocks, channel, tap, sizes[channel], (int32_t)area);
        pt_insert_dim(&blocks, channel + 2, across.outputs, blocks.strides[channel + 1]);
        pt_slice(&blocks, channel + 1, 0, down.outputs, across.outputs);
        narrow(&image, &blocks, channel + 1, &down, tap / across.kernel);
        narrow(&image, &blocks, channel + 2, &across, tap % across.kernel);
        add_to(&image, &blocks);
    }
}
