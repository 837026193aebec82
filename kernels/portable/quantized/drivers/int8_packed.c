/* The checks of int8_packed.h. */
#include "int8_packed.h"

#include "../../drivers/checks.h"

size_t pt_int8_scaling(pt_context *ctx, pt_i8_scaling *scaling, const pt_tensor *numbers, const pt_ints *output) {
    const size_t channels = (size_t)numbers->sizes[0] / 3;
    pt_require(ctx, numbers->dtype == PT_I32 && numbers->rank == 1 && channels && numbers->sizes[0] % 3 == 0, numbers,
               "must be a row of three int32s for each channel");
    if (pt_require(ctx, output->count == 3, output, "must have 3 items"))
        pt_int8_range(ctx, &scaling->range, &output->items[0], &output->items[1], &output->items[2]);
    if (pt_ready(ctx)) {
        scaling->bias = numbers->data;
        scaling->multipliers = scaling->bias + channels;
        scaling->shifts = scaling->multipliers + channels;
    }
    return channels;
}

bool pt_expect_packed(pt_context *ctx, const pt_tensor *weight, size_t count, size_t size) {
    const size_t bytes = (size_t)weight->sizes[0];
    return pt_require(ctx, weight->dtype == PT_I8 && weight->rank == 1 && bytes % count == 0 && bytes / count == size,
                      weight, "is not packed for this layer");
}
