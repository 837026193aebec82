#include "copy.h"

#include "convert.h"
#include "loop.h"

void pt_copy(pt_context *ctx, const pt_tensor *to, const pt_tensor *from) {
    const pt_tensor *const operands[] = {to, from};
    if (pt_is(from->dtype, PT_COMPLEXES) && pt_is(to->dtype, PT_INTEGERS | PT_FLOATS)) ctx->dropped_imaginary = true;
    pt_loop loop;
    for (bool more = pt_loop_rows(&loop, 2, operands); more; more = pt_loop_next(&loop))
        pt_convert(loop.count, loop.at[0], to->dtype, loop.step[0], loop.at[1], from->dtype, loop.step[1]);
}

static void *element(const pt_loop *loop, size_t index, unsigned dtype) {
    return (char *)loop->at[0] + (ptrdiff_t)index * loop->step[0] * (ptrdiff_t)pt_dtype_size(dtype);
}

void pt_copy_flat(const pt_tensor *to, const pt_tensor *from, size_t turn) {
    pt_loop out, in;
    if (!pt_loop_in_order(&out, 1, &to) || !pt_loop_in_order(&in, 1, &from)) return;
    for (; turn >= out.count; turn -= out.count) pt_loop_next(&out);
    size_t written = turn, read = 0;
    do {
        const size_t count = out.count - written < in.count - read ? out.count - written : in.count - read;
        pt_convert(count, element(&out, written, to->dtype), to->dtype, out.step[0], element(&in, read, from->dtype),
                   from->dtype, in.step[0]);
        written = (written + count) % out.count;
        read = (read + count) % in.count;
        if (!written && !pt_loop_next(&out)) pt_loop_in_order(&out, 1, &to);
    } while (read || pt_loop_next(&in));
}

void pt_fill(pt_context *ctx, const pt_tensor *to, const pt_scalar *value) {
    pt_c128 converted;
    pt_tensor source = pt_number(value);
    pt_convert(1, &converted, to->dtype, 1, source.data, source.dtype, 1);
    source.data = &converted;
    source.dtype = to->dtype;
    pt_copy(ctx, to, &source);
}

void pt_zero(pt_context *ctx, const pt_tensor *to) { pt_fill(ctx, to, &(pt_scalar){.kind = PT_BOOLEAN}); }
