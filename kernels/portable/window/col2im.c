/* Folding columns back into an image: each place of the kernel adds one strided block to the output. */
#include "../drivers/checks.h"
#include "../drivers/copy.h"
#include "../drivers/loop.h"
#include "../drivers/transfer.h"
#include "../drivers/views.h"

typedef struct axis {
    int64_t size, kernel, dilation, padding, stride, blocks;
} axis;

static int64_t setting(pt_context *ctx, const pt_ints *list, int dim, int least) {
    const bool valid = list->count == 2 && list->items[dim] >= least && list->items[dim] <= INT32_MAX;
    return pt_require_value(ctx, valid, list, "must be 2 numbers from %e to 2^31 - 1", least, 0) ? list->items[dim] : 1;
}

/* How many steps from 0 stay below `end`. */
static int64_t steps_below(int64_t end, int64_t stride) { return end > 0 ? (end - 1) / stride + 1 : 0; }

static axis axis_of(pt_context *ctx, const pt_col2im_args *a, int dim) {
    axis along;
    along.size = setting(ctx, &a->output_size, dim, 1);
    along.kernel = setting(ctx, &a->kernel_size, dim, 1);
    along.dilation = setting(ctx, &a->dilation, dim, 1);
    along.padding = setting(ctx, &a->padding, dim, 0);
    along.stride = setting(ctx, &a->stride, dim, 1);
    const int64_t room = along.size + 2 * along.padding - along.dilation * (along.kernel - 1);
    along.blocks = pt_size(ctx, &a->padding, steps_below(room, along.stride));
    pt_require(ctx, along.blocks > 0, &a->kernel_size, "is larger than the padded output");
    return along;
}

/* Keep the blocks in which this place of the kernel is inside the image, and the pixels that it then covers. */
static void narrow(pt_tensor *image, pt_tensor *blocks, int dim, const axis *along, int64_t place) {
    const int64_t shift = place * along->dilation - along->padding;
    const int64_t first = steps_below(-shift, along->stride), end = steps_below(along->size - shift, along->stride);
    const int64_t inside = (end < along->blocks ? end : along->blocks) - first;
    const int32_t count = inside > 0 ? (int32_t)inside : 0;
    pt_slice(image, dim, count ? (int32_t)(shift + first * along->stride) : 0, count, (int32_t)along->stride);
    pt_slice(blocks, dim, count ? (int32_t)first : 0, count, 1);
}

static void add_to(const pt_tensor *to, const pt_tensor *from) {
    pt_loop loop;
    for (bool more = pt_loop_rows(&loop, 2, (const pt_tensor *[]){to, from}); more; more = pt_loop_next(&loop))
        pt_scatter_sum(
            &(pt_pairs){loop.count, loop.at[0], loop.at[1], NULL, loop.step[0], loop.step[1], to->dtype, from->dtype});
}

void pt_op_col2im(pt_context *ctx, const pt_col2im_args *a) {
    const pt_tensor *self = a->self;
    const int channel = self->rank - 2;
    pt_expect_kind(ctx, self, PT_ALL_DTYPES & ~PT_INTEGERS);
    const axis down = axis_of(ctx, a, 0), across = axis_of(ctx, a, 1);
    if (!pt_require(ctx, channel == 0 || channel == 1, self, "must have 2 or 3 dimensions")) return;
    const int64_t area = down.kernel * across.kernel;
    pt_require(ctx, self->sizes[channel] > 0 && self->sizes[channel] % area == 0, self,
               "must have a row for each channel and place of the kernel");
    pt_expect_size(ctx, self, channel + 1, down.blocks * across.blocks);
    int32_t sizes[4] = {self->sizes[0]};
    sizes[channel] = (int32_t)(self->sizes[channel] / area);
    sizes[channel + 1] = (int32_t)down.size;
    sizes[channel + 2] = (int32_t)across.size;
    pt_output(ctx, a->out, self->dtype, channel + 3, sizes);
    if (!pt_ready(ctx) || pt_numel(self) == 0) return;

    pt_zero(ctx, a->out);
    for (int32_t place = 0; place < area; place++) {
        pt_tensor image = *a->out, blocks = *self;
        pt_slice(&blocks, channel, place, sizes[channel], (int32_t)area);
        pt_insert_dim(&blocks, channel + 2, (int32_t)across.blocks, blocks.strides[channel + 1]);
        pt_slice(&blocks, channel + 1, 0, (int32_t)down.blocks, (int32_t)across.blocks);
        narrow(&image, &blocks, channel + 1, &down, place / across.kernel);
        narrow(&image, &blocks, channel + 2, &across, place % across.kernel);
        add_to(&image, &blocks);
    }
}
