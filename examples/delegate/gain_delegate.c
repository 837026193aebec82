/* A back end that multiplies each channel by a gain, where an application would drive its NPU.
 *
 * Its blob is "GAIN", then a little-endian float32 for each item of the input's last dimension. The compile spec
 * "rectify" makes it cut off negative results.
 */
#include "gain_delegate.h"

#include <string.h>

enum { MARK_BYTES = 4 };

typedef struct gain_state {
    uint32_t channels;
    bool rectify;
    float gains[]; /* a copy, since the blob may not be aligned */
} gain_state;

static pt_delegate_need measure(pt_context *ctx, const pt_blob *blob) {
    const bool sound =
        blob->size > MARK_BYTES && blob->size % sizeof(float) == 0 && memcmp(blob->data, "GAIN", MARK_BYTES) == 0;
    if (!pt_require(ctx, sound, NULL, "has a blob that is no list of gains")) return (pt_delegate_need){0};
    return (pt_delegate_need){.state_bytes = sizeof(gain_state) + blob->size - MARK_BYTES, .outputs = 1};
}

static void initialize(pt_context *ctx, const pt_blob *blob, void *memory) {
    (void)ctx;
    gain_state *state = memory;
    size_t size;
    state->rectify = pt_blob_option(blob, "rectify", &size) != NULL;
    state->channels = (uint32_t)((blob->size - MARK_BYTES) / sizeof(float));
    memcpy(state->gains, blob->data + MARK_BYTES, blob->size - MARK_BYTES);
}

static void execute(pt_context *ctx, void *memory, pt_tensors inputs, pt_tensors outputs) {
    const gain_state *state = memory;
    if (!pt_require(ctx, inputs.count == 1, NULL, "takes one input")) return;
    const pt_tensor *x = &inputs.items[0];
    pt_tensor *y = &outputs.items[0];
    const int last = x->rank - 1;
    const bool fits = last >= 0 && (uint32_t)x->sizes[last] == state->channels && x->order[last] == last;
    pt_require(ctx, x->dtype == PT_F32 && fits, x, "must be float32, in rows with an item for each gain");
    if (!pt_output(ctx, y, PT_F32, x->rank, x->sizes)) return;
    if (!pt_require(ctx, pt_same_layout(x, y), y, "must have the dim order of the input")) return;

    const float *from = x->data;
    float *to = y->data;
    for (size_t at = 0, count = pt_numel(x); at < count; at++) {
        const float product = from[at] * state->gains[at % state->channels];
        to[at] = state->rectify && product < 0 ? 0 : product;
    }
}

const pt_delegate gain_delegate = PT_DELEGATE("GainBackend", measure, initialize, execute, NULL);
