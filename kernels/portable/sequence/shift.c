/* Move a window over a stream, where it lies. */
#include "../../micro/counts.h"
#include "../drivers/checks.h"
#include "../drivers/copy.h"
#include "../drivers/views.h"

#include <string.h>

/* A C library may move overlapping bytes one at a time, so long moves go in pieces that do not
 * overlap. */
enum { LEAST_PIECE = 32 };

/* Move `bytes` by `distance`, towards the end of the memory or towards its start. */
static void slide(char *memory, size_t bytes, size_t distance, bool to_end) {
    if (PT_HAS_CACHES || distance < LEAST_PIECE) {
        memmove(to_end ? memory + distance : memory, to_end ? memory : memory + distance, bytes);
        return;
    }
    for (size_t done = 0; done < bytes; done += distance) {
        const size_t piece = pt_min(distance, bytes - done);
        char *lower = memory + (to_end ? bytes - done - piece : done), *upper = lower + distance;
        memcpy(to_end ? upper : lower, to_end ? lower : upper, piece);
    }
}

/* All the memory moves at once, in any dim order. What passes from one run of `dim` into the next
 * lands where the new entries go. */
void pt_op_shift_in_inplace(pt_context *ctx, const pt_shift_in_inplace_args *a) {
    const int dim = pt_axis(ctx, a->self, &a->dim);
    const int32_t size = a->self->sizes[dim], count = a->src->sizes[dim];
    pt_tensor entries = *a->self;
    entries.sizes[dim] = count;
    pt_expect_tensor(ctx, a->src, entries.dtype, entries.rank, entries.sizes);
    pt_require(ctx, count <= size, a->src, "must not be longer than self");
    if (!pt_ready(ctx) || !pt_numel(a->src)) return;

    if (count < size) {
        const size_t element = pt_dtype_size(entries.dtype);
        const size_t distance = (size_t)count * (size_t)entries.strides[dim] * element;
        slide(entries.data, pt_numel(a->self) * element - distance, distance, a->at_start);
    }
    entries = pt_narrowed(a->self, dim, a->at_start ? 0 : size - count, count);
    pt_copy(ctx, &entries, a->src);
}
