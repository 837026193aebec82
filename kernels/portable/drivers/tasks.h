/* How a driver runs its tasks, and finds the scratch for them. */
#ifndef PT_DRIVERS_TASKS_H
#define PT_DRIVERS_TASKS_H

#include "../../micro/counts.h"
#include "pteron/kernel.h"

/* Run tasks on the caller's threads, or else in order as worker 0. `ctx` is read only if they are
 * threaded. */
PT_ALWAYS_INLINE void pt_run_tasks(const pt_context *ctx, bool is_threaded, size_t count,
                                   pt_task *task, void *data) {
    if (is_threaded)
        pt_parallel(ctx, count, task, data);
    else
        for (size_t index = 0; index < count; index++) task(data, index, 0);
}

typedef struct pt_workspace {
    void *data;
    size_t bytes;
} pt_workspace;

/* The spare scratch, from the start of a cache line. It may have no bytes. */
static inline pt_workspace pt_aligned_spare(const pt_context *ctx) {
    size_t bytes;
    uint8_t *spare = pt_spare_scratch(ctx, &bytes);
    if (bytes <= PT_CACHE_LINE_BYTES) return (pt_workspace){NULL, 0};
    return (pt_workspace){spare + (0 - (uintptr_t)spare) % PT_CACHE_LINE_BYTES,
                          bytes - PT_CACHE_LINE_BYTES};
}

/* The scratch that a driver has taken, or the aligned spare scratch if that is larger. */
static inline pt_workspace pt_larger_scratch(const pt_context *ctx, void *taken, size_t bytes) {
    const pt_workspace spare = pt_aligned_spare(ctx);
    return spare.bytes > bytes ? spare : (pt_workspace){taken, bytes};
}

/* Ask for `least` bytes as pt_scratch does, and get all that is left. A call that is running does
 * not keep them, so the next band or layer of the same call borrows the same memory. */
static inline pt_workspace pt_borrow_scratch(pt_context *ctx, size_t least) {
    const size_t used = ctx->scratch_used;
    void *data = pt_scratch(ctx, least, 1);
    if (pt_ready(ctx)) ctx->scratch_used = used;
    return (pt_workspace){data, ctx->scratch_size - used};
}

#endif
