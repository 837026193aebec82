/* Run the parts of a program that were compiled for a back end of the application's own, such as an NPU.
 *
 *     static const pt_delegate npu = PT_DELEGATE("NpuBackend", npu_measure, npu_initialize, npu_execute, NULL);
 *     pt_config config = {.program = model, .program_size = sizeof model, .delegates = &npu};
 *
 * The functions fail as kernels do, through pt_require or pt_fail, and reach the application as ctx->user.
 * A blob comes from a file: trust none of it. A program that names no pt_delegate links none of this.
 */
#ifndef PTERON_DELEGATE_H
#define PTERON_DELEGATE_H

#include "pteron/pteron.h"

#ifdef __cplusplus
extern "C" {
#endif

/* What the back end's compiler wrote. The bytes are the program's, and aligned only as the exporter left them. */
typedef struct pt_blob {
    const uint8_t *data;
    size_t size;

    /* The rest is private. */
    pt_reader *reader;
    pt_span options;
} pt_blob;

/* The value of one of the blob's compile specs, or NULL. Ask in `measure` or `initialize`. */
const uint8_t *pt_blob_option(const pt_blob *blob, const char *key, size_t *size);

typedef struct pt_delegate_need {
    size_t state_bytes;
    size_t outputs; /* how many of a call's arguments, which are all tensors. They come last. */
} pt_delegate_need;

struct pt_tally;
typedef struct pt_delegate {
    const char *backend;

    /* Check a blob, and say what it needs. This runs several times, and must give the same answer each time. */
    pt_delegate_need (*measure)(pt_context *ctx, const pt_blob *blob);

    /* Fill in the blob's state, once for each pt_load. It starts as zeros, is aligned to PT_ALIGNMENT, and is
     * part of the method's memory. pt_reset leaves it alone, and nothing is called to release it. */
    void (*initialize)(pt_context *ctx, const pt_blob *blob, void *state);

    /* Check the inputs, shape each output with pt_output, and compute. */
    void (*execute)(pt_context *ctx, void *state, pt_tensors inputs, pt_tensors outputs);

    const struct pt_delegate *next; /* another back end, or NULL */

    /* Private. The runtime reaches its code for delegates only through these. */
    bool (*scan)(pt_method *method, struct pt_tally *tally);
    bool (*call)(pt_method *method, uint32_t table);
} pt_delegate;

bool pt_scan_delegates(pt_method *m, struct pt_tally *tally);
bool pt_call_delegate(pt_method *m, uint32_t table);

/* The initializer of a pt_delegate. */
#define PT_DELEGATE(backend, measure, initialize, execute, next)                                                       \
    {backend, measure, initialize, execute, next, pt_scan_delegates, pt_call_delegate}

#ifdef __cplusplus
}
#endif

#endif
