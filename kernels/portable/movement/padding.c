/* Padding. A list gives the amounts before and after each dimension, last one first. Negative
 * amounts crop. */
#include "../drivers/checks.h"
#include "../drivers/copy.h"
#include "../drivers/outputs.h"
#include "../drivers/views.h"

/* The list has been checked to have two items for each of some last dimensions. */
static bool shape_padded(pt_context *ctx, pt_tensor *out, const pt_tensor *self,
                         const pt_ints *pad) {
    pt_tensor padded = *self;
    for (size_t i = 0; i < pad->count; i++)
        pt_require(ctx, pad->items[i] >= -INT32_MAX && pad->items[i] <= INT32_MAX, pad,
                   "is out of range");
    for (size_t i = 0; i < pad->count && !pt_failed(ctx); i += 2) {
        int32_t *size = &padded.sizes[self->rank - 1 - i / 2];
        *size = pt_size(ctx, pad, *size + pad->items[i] + pad->items[i + 1]);
    }
    return pt_output_like(ctx, out, &padded);
}

/* The amounts before and after the dimension that is `back` places from the last. */
static const int64_t *amounts(const pt_ints *pad, int back) {
    return pad->items + 2 * (size_t)back;
}

static int32_t positive_part(int64_t amount) { return amount > 0 ? (int32_t)amount : 0; }

static void fill_slice(pt_context *ctx, pt_tensor view, int dim, int32_t start, int32_t count,
                       const pt_scalar *value) {
    pt_slice(&view, dim, start, count, 1);
    if (count > 0) pt_fill(ctx, &view, value);
}

/* Fill the margins of the output, and copy what cropping has kept between them. */
static void fill_around(pt_context *ctx, const pt_constant_pad_nd_args *a, const pt_tensor *kept) {
    pt_tensor inside = *a->out;
    for (int i = (int)(a->pad.count / 2) - 1; i >= 0; i--) {
        const int dim = kept->rank - 1 - i;
        const int64_t *pad = amounts(&a->pad, i);
        const int32_t before = positive_part(pad[0]), size = kept->sizes[dim];
        fill_slice(ctx, inside, dim, 0, before, &a->value);
        fill_slice(ctx, inside, dim, before + size, positive_part(pad[1]), &a->value);
        pt_slice(&inside, dim, before, size, 1);
    }
    pt_copy(ctx, &inside, kept);
}

void pt_op_constant_pad_nd(pt_context *ctx, const pt_constant_pad_nd_args *a) {
    pt_tensor kept = *a->self;
    pt_require(ctx, a->pad.count % 2 == 0 && a->pad.count / 2 <= kept.rank, &a->pad,
               "must have two items for each padded dimension");
    if (!shape_padded(ctx, a->out, a->self, &a->pad)) return;
    for (int i = 0; i < (int)(a->pad.count / 2); i++) {
        const int dim = kept.rank - 1 - i;
        const int64_t *pad = amounts(&a->pad, i);
        const int32_t start = positive_part(-pad[0]),
                      end = kept.sizes[dim] - positive_part(-pad[1]);
        if (!pt_require(ctx, start <= end, &a->pad, "crops more than there is")) return;
        pt_slice(&kept, dim, start, end - start, 1);
        if (pad[0] > 0 || pad[1] > 0) pt_expect_fills(ctx, &a->value, a->out);
    }
    if (pt_ready(ctx)) fill_around(ctx, a, &kept);
}

typedef enum region { INSIDE, BEFORE, AFTER, REGIONS } region;

/* Narrow one dimension of the output to a region, and of the input to what that region shows. */
static void narrow_to_region(pt_tensor *to, pt_tensor *from, int dim, int64_t before, region which,
                             bool reflect) {
    /* Positions count from the input's first element. */
    const int64_t size = from->sizes[dim];
    int64_t start = -before, end = start + to->sizes[dim];
    const int64_t low = which == BEFORE ? start : which == INSIDE ? 0 : size;
    const int64_t high = which == BEFORE ? 0 : which == INSIDE ? size : end;
    start = start > low ? start : low;
    end = end < high ? end : high;
    const int32_t count = positive_part(end - start);
    const int64_t edge = which == BEFORE ? 0 : size - 1;
    const int64_t source = which == INSIDE ? start : reflect ? 2 * edge - start : edge;
    pt_slice(to, dim, count ? (int32_t)(start + before) : 0, count, 1);
    pt_slice(from, dim, count ? (int32_t)source : 0, count, which == INSIDE ? 1 : reflect ? -1 : 0);
}

static void pad_from_edges(pt_context *ctx, pt_tensor *out, const pt_tensor *self,
                           const pt_ints *padding, int dims, bool reflect) {
    const int last = self->rank - 1;
    pt_expect_kind(ctx, self, PT_ALL_DTYPES & ~PT_BOOLS);
    pt_require_value(ctx, padding->count == 2 * (size_t)dims, padding, "must have %e items",
                     2 * dims, 0);
    pt_require_value(ctx, last == dims || last == dims + 1, self, "must have %e or %f dimensions",
                     dims + 1, dims + 2);
    for (int i = 0; i <= dims && !pt_failed(ctx); i++)
        pt_require(ctx, self->sizes[last - i] > 0, self,
                   "may be empty only in its batch dimension");
    if (!shape_padded(ctx, out, self, padding)) return;
    int32_t any_size = 0;
    int blocks = 1;
    for (int i = 0; i < dims; i++, blocks *= REGIONS) {
        const int32_t size = self->sizes[last - i];
        pt_require_value(
            ctx, !reflect || (amounts(padding, i)[0] < size && amounts(padding, i)[1] < size),
            padding, "must be less than the size that it pads, %e", size, 0);
        any_size |= out->sizes[last - i];
    }
    pt_require(ctx, any_size != 0, padding, "crops everything");
    for (int block = 0; block < blocks && pt_ready(ctx); block++) {
        pt_tensor to = *out, from = *self;
        for (int i = 0, regions = block; i < dims; i++, regions /= REGIONS)
            narrow_to_region(&to, &from, last - i, amounts(padding, i)[0],
                             (region)(regions % REGIONS), reflect);
        pt_copy(ctx, &to, &from);
    }
}

void pt_op_reflection_pad1d(pt_context *ctx, const pt_reflection_pad1d_args *a) {
    pad_from_edges(ctx, a->out, a->self, &a->padding, 1, true);
}

void pt_op_reflection_pad2d(pt_context *ctx, const pt_reflection_pad2d_args *a) {
    pad_from_edges(ctx, a->out, a->self, &a->padding, 2, true);
}

void pt_op_reflection_pad3d(pt_context *ctx, const pt_reflection_pad3d_args *a) {
    pad_from_edges(ctx, a->out, a->self, &a->padding, 3, true);
}

void pt_op_replication_pad1d(pt_context *ctx, const pt_replication_pad1d_args *a) {
    pad_from_edges(ctx, a->out, a->self, &a->padding, 1, false);
}

void pt_op_replication_pad2d(pt_context *ctx, const pt_replication_pad2d_args *a) {
    pad_from_edges(ctx, a->out, a->self, &a->padding, 2, false);
}

void pt_op_replication_pad3d(pt_context *ctx, const pt_replication_pad3d_args *a) {
    pad_from_edges(ctx, a->out, a->self, &a->padding, 3, false);
}
