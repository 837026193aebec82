/* The services of pteron/kernel.h. */
#include "method.h"

#include <stdalign.h>
#include <string.h>

size_t pt_next_field(size_t *end, char code) {
    size_t size = sizeof(void *), alignment = alignof(void *);
    switch (code) {
    case 'B': size = alignment = sizeof(bool); break;
    case 'M': size = sizeof(pt_mask), alignment = alignof(pt_mask); break;
    case 'I':
    case 'F': size = sizeof(int64_t), alignment = alignof(pt_scalar); break;
    case 'S':
    case 's':
    case 'i':
    case 'f':
    case 'b': size = sizeof(pt_scalar), alignment = alignof(pt_scalar); break;
    case 'L':
    case 'l':
    case 'W':
    case 'N':
    case 'n':
    case 'd': size = sizeof(pt_ints); break;
    default: break;
    }
    const size_t start = (*end + alignment - 1) & ~(alignment - 1);
    *end = start + size;
    return start;
}

static bool within(const void *address, const void *start, size_t size) {
    return (uintptr_t)address - (uintptr_t)start < size;
}

/* Of what a field points at, or 0 if it is no pointer. */
static size_t item_size(char code) {
    switch (code) {
    case 'T':
    case 't':
    case 'O':
    case 'L':
    case 'l':
    case 'W': return sizeof(pt_tensor);
    case 'N':
    case 'n':
    case 'd': return sizeof(int64_t);
    default: return code == 'Z' || code == 'z' || code == 'R';
    }
}

/* The position of the argument that holds or points at the culprit, or -1. */
static int find_culprit(const pt_operator *op, const char *args, const void *culprit) {
    size_t end = 0;
    for (int position = 0; culprit && op->signature[position]; position++) {
        const char code = op->signature[position];
        const size_t start = pt_next_field(&end, code);
        if (within(culprit, args + start, end - start)) return position;
        const size_t item = item_size(code);
        if (!item) continue;
        pt_ints target = {.count = 1};
        memcpy(&target, args + start, end - start);
        if (within(culprit, target.items, target.count * item)) return position;
    }
    return -1;
}

pt_status pt_call(pt_context *ctx, const pt_operator *op, const void *args) {
    pt_clear_error(ctx);
    ctx->scratch_used = 0;
    op->kernel(ctx, args);
    if (pt_failed(ctx)) pt_blame(ctx, op, find_culprit(op, args, ctx->culprit));
    return ctx->error.status;
}

bool pt_output(pt_context *ctx, pt_tensor *out, unsigned dtype, int rank, const int32_t *sizes) {
    if (pt_failed(ctx)) return false;
    if (rank > PT_MAX_RANK)
        return pt_fail(ctx, PT_LIMIT, out, PT_TEXT("would have %f dimensions, but the limit is %e"), PT_MAX_RANK, rank);
    const size_t count = pt_checked_numel(rank, sizes);
    if (count == SIZE_MAX) return pt_refuse(ctx, out, PT_TEXT("would have a negative size, or 2^31 elements or more"));
    if (out->flags & PT_UNSHAPED) {
        pt_tensor_init(out, NULL, (pt_dtype)dtype, rank, sizes);
        return true;
    }
    if (!pt_require_value(ctx, out->dtype == dtype, out, "is %F, but must be %E", dtype, out->dtype) ||
        !pt_require_value(ctx, out->rank == rank, out, "has %f dimensions, but must have %e", rank, out->rank))
        return false;
    if (out->flags & PT_RESIZABLE) {
        if (count > out->capacity)
            return pt_refuse_value(ctx, out, PT_TEXT("has room for %f elements, but needs %e"), (ptrdiff_t)count,
                                   (ptrdiff_t)out->capacity);
        for (int dim = 0; dim < rank; dim++) out->sizes[dim] = sizes[dim];
        pt_restride(out);
    }
    for (int dim = 0; dim < rank; dim++) {
        if (out->sizes[dim] == sizes[dim]) continue;
        ctx->error.dimension = dim;
        return pt_refuse_value(ctx, out, PT_TEXT("has size %f in dimension %d, but must have %e"), sizes[dim],
                               out->sizes[dim]);
    }
    return true;
}

void *pt_scratch(pt_context *ctx, size_t count, size_t size) {
    const size_t start = ctx->scratch_used, limit = PTRDIFF_MAX - PT_ALIGNMENT + 1;
    if (size && count > (limit - start) / size) {
        pt_fail(ctx, PT_LIMIT, NULL, PT_TEXT("needs more scratch than can be addressed"), 0, 0);
        return NULL;
    }
    ctx->scratch_used += (count * size + PT_ALIGNMENT - 1) & ~(size_t)(PT_ALIGNMENT - 1);
    if (ctx->preparing) return NULL;
    if (ctx->scratch_used <= ctx->scratch_size) return start ? ctx->scratch + start : ctx->scratch;
    pt_fail(ctx, PT_NO_MEMORY, NULL, PT_TEXT("needs %e bytes of scratch, but has %f"), (ptrdiff_t)ctx->scratch_used,
            (ptrdiff_t)ctx->scratch_size);
    return NULL;
}

void *pt_spare_scratch(const pt_context *ctx, size_t *size) {
    *size = ctx->scratch_size > ctx->scratch_used ? ctx->scratch_size - ctx->scratch_used : 0;
    return *size ? ctx->scratch + ctx->scratch_used : NULL;
}

void pt_parallel(const pt_context *ctx, size_t count, pt_task *task, void *data) {
    if (ctx->threads && count > 1) {
        ctx->threads->run(ctx->threads->pool, count, task, data);
        return;
    }
    for (size_t index = 0; index < count; index++) task(data, index, 0);
}
