#include "copy.h"

#include "../../micro/micro.h"
#include "checks.h"
#include "convert.h"
#include "loop.h"
#include "tasks.h"

#include <string.h>

enum {
    WORD = 4,
    TILE = 16,              /* the most words on a side of a square that is transposed at once */
    LEAST_IN_TILE = 32,     /* fewer words are moved faster one by one */
    BYTES_PER_TASK = 65536, /* a smaller copy is not worth a thread */
};

/* A copy on a host. The first operand of its loop is the destination. */
typedef struct job {
    const pt_micro *micro;
    const pt_tensor *const *operands;
    const pt_loop *whole;
    size_t tasks;
} job;

/* For a transposition of words, the outer dimension that is dense in the source. Otherwise 0. */
static int transposed_dim(const pt_loop *loop, unsigned dtype) {
    if (pt_dtype_size(dtype) != WORD || loop->step[0] != 1 || loop->step[1] <= 1) return 0;
    for (int dim = 1; dim < loop->rank; dim++) {
        const size_t in_tile = pt_min(loop->count, TILE) * pt_min((size_t)loop->sizes[dim], TILE);
        if (loop->strides[dim][1] == WORD && in_tile >= LEAST_IN_TILE) return dim;
    }
    return 0;
}

static void transpose(const pt_micro *micro, pt_loop *loop, int dim) {
    pt_transposed_copy copy = {.to_pitch = loop->strides[dim][0] / WORD,
                               .from_pitch = loop->step[1],
                               .rows = (size_t)loop->sizes[dim],
                               .columns = loop->count};
    loop->sizes[dim] = 1;
    /* The matrices may be small, so the next dimension has a tight loop. */
    const int next = dim == 1 && loop->rank > 2 ? 2 : 1;
    const ptrdiff_t matrices = loop->sizes[next];
    loop->sizes[next] = 1;
    do {
        for (ptrdiff_t at = 0; at < matrices; at++) {
            copy.to = (char *)loop->at[0] + at * loop->strides[next][0];
            copy.from = (const char *)loop->at[1] + at * loop->strides[next][1];
            PT_MICRO(micro, transpose_words)(&copy);
        }
    } while (pt_loop_next(loop));
}

/* The rows are dense on both sides. They may be short, so the next dimension has a tight loop. */
static void move_rows(pt_loop *loop, size_t bytes) {
    const ptrdiff_t rows = loop->sizes[1];
    const ptrdiff_t to_pitch = loop->strides[1][0], from_pitch = loop->strides[1][1];
    loop->sizes[1] = 1;
    do {
        for (ptrdiff_t row = 0; row < rows; row++)
            memmove((char *)loop->at[0] + row * to_pitch,
                    (const char *)loop->at[1] + row * from_pitch, bytes);
    } while (pt_loop_next(loop));
}

PT_ALWAYS_INLINE void convert_rows(pt_loop *loop, const pt_tensor *to, const pt_tensor *from) {
    do {
        pt_convert(loop->count, loop->at[0], to->dtype, loop->step[0], loop->at[1], from->dtype,
                   loop->step[1]);
    } while (pt_loop_next(loop));
}

static void copy_part(void *data, size_t task, unsigned worker) {
    const job *j = data;
    const unsigned dtype = j->operands[0]->dtype, from_dtype = j->operands[1]->dtype;
    pt_loop loop = *j->whole;
    (void)worker;
    if (j->tasks > 1 && !pt_loop_keep_part(&loop, task, j->tasks)) return;
    const int dim = dtype == from_dtype ? transposed_dim(&loop, dtype) : 0;
    if (dim) {
        transpose(j->micro, &loop, dim);
        return;
    }
    pt_loop_lengthen(&loop, j->operands);
    if (dtype == from_dtype && loop.rank > 1 && loop.step[0] == 1 && loop.step[1] == 1)
        move_rows(&loop, loop.count * pt_dtype_size(dtype));
    else
        convert_rows(&loop, j->operands[0], j->operands[1]);
}

static void copy_in_parts(pt_context *ctx, const pt_loop *loop, const pt_tensor *const *operands) {
    job j = {pt_micro_for(ctx), operands, loop, 1};
    if (PT_HAS_THREADS && pt_workers(ctx) > 1) {
        const size_t worth =
            pt_numel(operands[0]) / (BYTES_PER_TASK / pt_dtype_size(operands[0]->dtype));
        j.tasks = pt_max(pt_min(worth, pt_workers(ctx)), 1);
    }
    pt_run_tasks(ctx, j.tasks > 1, j.tasks, copy_part, &j);
}

void pt_copy(pt_context *ctx, const pt_tensor *to, const pt_tensor *from) {
    const pt_tensor *const operands[] = {to, from};
    if (from->dtype != to->dtype &&
        !(pt_expect_kind(ctx, from, PT_ALL_DTYPES) && pt_expect_kind(ctx, to, PT_ALL_DTYPES)))
        return;
    if (pt_is(from->dtype, PT_COMPLEXES) && pt_is(to->dtype, PT_INTEGERS | PT_FLOATS))
        ctx->dropped_imaginary = true;
    pt_loop loop;
    if (!pt_loop_rows(&loop, 2, operands)) return;
    if (PT_HAS_LARGE_CODE)
        copy_in_parts(ctx, &loop, operands);
    else
        convert_rows(&loop, to, from);
}

static void *element(const pt_loop *loop, size_t index, unsigned dtype) {
    return (char *)loop->at[0] + (ptrdiff_t)index * loop->step[0] * (ptrdiff_t)pt_dtype_size(dtype);
}

void pt_copy_flat(const pt_tensor *to, const pt_tensor *from, size_t shift) {
    pt_loop out, in;
    if (!pt_loop_in_order(&out, 1, &to) || !pt_loop_in_order(&in, 1, &from)) return;
    for (; shift >= out.count; shift -= out.count) pt_loop_next(&out);
    size_t written = shift, read = 0;
    do {
        const size_t count = pt_min(out.count - written, in.count - read);
        pt_convert(count, element(&out, written, to->dtype), to->dtype, out.step[0],
                   element(&in, read, from->dtype), from->dtype, in.step[0]);
        written = (written + count) % out.count;
        read = (read + count) % in.count;
        if (!written && !pt_loop_next(&out)) pt_loop_in_order(&out, 1, &to);
    } while (read || pt_loop_next(&in));
}

void pt_copy_unless_in_place(pt_context *ctx, const pt_tensor *to, const pt_tensor *from) {
    if (to->data != from->data) pt_copy(ctx, to, from);
}

void pt_fill(pt_context *ctx, const pt_tensor *to, const pt_scalar *value) {
    if (!pt_expect_kind(ctx, to, PT_ALL_DTYPES)) return;
    pt_element element;
    const pt_tensor source = pt_constant(&element, to->dtype, value);
    pt_copy(ctx, to, &source);
}

void pt_zero(pt_context *ctx, const pt_tensor *to) {
    pt_c128 zero = {0, 0}; /* its bytes are a zero of every dtype */
    pt_copy(ctx, to, &(pt_tensor){.data = &zero, .dtype = to->dtype});
}
