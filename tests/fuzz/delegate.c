/* A back end that touches every byte that the runtime gives it. Its blob is its state's size, then its outputs' count.
 */
#include "target.h"

static void read_all(pt_context *ctx, const void *data, size_t size) {
    for (size_t at = 0; at < size; at++) ctx->random += ((const uint8_t *)data)[at];
}

static pt_delegate_need measure(pt_context *ctx, const pt_blob *blob) {
    if (!pt_require(ctx, blob->size >= 2, NULL, "has a blob that is cut short")) return (pt_delegate_need){0, 0};
    return (pt_delegate_need){blob->data[0], blob->data[1]};
}

static void initialize(pt_context *ctx, const pt_blob *blob, void *state) {
    size_t size;
    const uint8_t *option = pt_blob_option(blob, "key", &size);
    read_all(ctx, option, size);
    read_all(ctx, blob->data, blob->size);
    memset(state, 0xFF, blob->data[0]);
}

static void execute(pt_context *ctx, void *state, pt_tensors inputs, pt_tensors outputs) {
    (void)state;
    const pt_tensor *first = inputs.items;
    for (size_t at = 0; at < inputs.count; at++) read_all(ctx, inputs.items[at].data, bytes_of(&inputs.items[at]));
    for (pt_tensor *out = outputs.items; inputs.count && out < outputs.items + outputs.count; out++)
        if (pt_output(ctx, out, first->dtype, first->rank, first->sizes)) memset(out->data, 0, bytes_of(out));
}

const pt_delegate back_end = PT_DELEGATE("Fuzz", measure, initialize, execute, NULL);
