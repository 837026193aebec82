/* Rotary position embedding: turn each pair of a row's elements by an angle. */
#include "../drivers/checks.h"
#include "../drivers/rows.h"
#include "../drivers/views.h"

enum { INPUT, COS, SIN, OUT, OPERANDS };

/* A view of the first element of each pair. The second lies `second` elements further on. */
typedef struct pairs {
    pt_tensor first;
    ptrdiff_t second;
} pairs;

static pairs halves_of(const pt_tensor *tensor) {
    const int last = tensor->rank - 1;
    const int32_t half = tensor->sizes[last] / 2;
    pairs halves = {*tensor, (ptrdiff_t)half * tensor->strides[last]};
    halves.first.sizes[last] = half;
    return halves;
}

static pairs pairs_of(const pt_tensor *tensor, bool is_interleaved) {
    if (!is_interleaved) return halves_of(tensor);
    pairs neighbours = {*tensor, tensor->strides[tensor->rank - 1]};
    neighbours.first.rank--;
    return neighbours;
}

/* A table has a number for each pair or, with halves, may have one for each element. */
static pairs table_of(pt_context *ctx, const pt_tensor *table, int32_t count, bool is_interleaved) {
    pt_expect_dtype(ctx, table, PT_F32);
    const int32_t length = table->rank ? pt_size_from_end(table, 0) : -1;
    if (!is_interleaved && length % 2 == 0 && length / 2 == count) return halves_of(table);
    pt_require(ctx, length == count, table, "must have a number for each pair of input");
    return (pairs){*table, 0};
}

/* Where the steps are constants, the compiler makes a vector loop of this. */
PT_ALWAYS_INLINE void turn(size_t count, float *restrict out, const float *const *in,
                           const ptrdiff_t *steps, const ptrdiff_t *seconds) {
    const float *restrict x = in[INPUT], *restrict cosines = in[COS], *restrict sines = in[SIN];
    for (ptrdiff_t i = 0; (size_t)i < count; i++) {
        const float a = x[i * steps[INPUT]], b = x[i * steps[INPUT] + seconds[INPUT]];
        const float *cosine = cosines + i * steps[COS], *sine = sines + i * steps[SIN];
        out[i * steps[OUT]] = a * cosine[0] - b * sine[0];
        out[i * steps[OUT] + seconds[OUT]] = b * cosine[seconds[COS]] + a * sine[seconds[SIN]];
    }
}

static bool are_equal(const ptrdiff_t *one, const ptrdiff_t *other) {
    for (int i = 0; i < OPERANDS; i++)
        if (one[i] != other[i]) return false;
    return true;
}

static void turn_row(size_t count, float *out, const float *const *in, const ptrdiff_t *steps,
                     const ptrdiff_t *seconds) {
    static const ptrdiff_t ones[] = {1, 1, 1, 1}, twos[] = {2, 1, 1, 2}, next[] = {1, 0, 0, 1};
    if (PT_HAS_LARGE_CODE && are_equal(steps, ones))
        turn(count, out, in, ones, seconds);
    else if (PT_HAS_LARGE_CODE && are_equal(steps, twos) && are_equal(seconds, next))
        turn(count, out, in, twos, next);
    else
        turn(count, out, in, steps, seconds);
}

/* Turn matrix `index` of the output's stack. */
static PT_NOINLINE void turn_matrix(const pairs *operands, size_t index) {
    const pt_tensor *out = &operands[OUT].first;
    float *matrices[OPERANDS];
    ptrdiff_t steps[OPERANDS], seconds[OPERANDS];
    for (int i = 0; i < OPERANDS; i++) {
        const pt_tensor *tensor = &operands[i].first;
        matrices[i] = (float *)tensor->data + pt_leading_offset(tensor, out, 2, index);
        steps[i] = pt_step_from_end(tensor, 0);
        seconds[i] = operands[i].second;
    }
    for (ptrdiff_t row = 0; row < pt_size_from_end(out, 1); row++) {
        const float *in[OUT];
        for (int i = 0; i < OUT; i++)
            in[i] = matrices[i] + row * pt_step_from_end(&operands[i].first, 1);
        turn_row((size_t)pt_size_from_end(out, 0), matrices[OUT] + row * pt_step_from_end(out, 1),
                 in, steps, seconds);
    }
}

/* A view is no argument, so the argument that it is of takes the blame. */
static void broadcast_as(pt_context *ctx, const pt_tensor *argument, const pt_tensor *view,
                         int *rank, int32_t *sizes) {
    if (!pt_broadcast(ctx, view, rank, sizes) && ctx->culprit == view) ctx->culprit = argument;
}

void pt_op_rotary(pt_context *ctx, const pt_rotary_args *a) {
    const int32_t length = pt_size_from_end(a->input, 0);
    pt_expect_dtype(ctx, a->input, PT_F32);
    pt_require(ctx, a->interleaved ? a->input->rank > 1 && length == 2 : length % 2 == 0, a->input,
               "has rows that are not made of pairs");
    if (pt_failed(ctx)) return;
    pairs operands[OPERANDS];
    operands[INPUT] = pairs_of(a->input, a->interleaved);
    const int32_t count = pt_size_from_end(&operands[INPUT].first, 0);
    operands[COS] = table_of(ctx, a->cos, count, a->interleaved);
    operands[SIN] = table_of(ctx, a->sin, count, a->interleaved);

    int rank = 0;
    int32_t sizes[PT_MAX_RANK];
    broadcast_as(ctx, a->input, &operands[INPUT].first, &rank, sizes);
    broadcast_as(ctx, a->cos, &operands[COS].first, &rank, sizes);
    broadcast_as(ctx, a->sin, &operands[SIN].first, &rank, sizes);
    if (pt_failed(ctx) || (a->interleaved && !pt_expect_room(ctx, a->cos, rank++))) return;
    sizes[rank - 1] = length;
    pt_output(ctx, a->out, PT_F32, rank, sizes);
    if (!pt_ready(ctx) || !pt_numel(a->out)) return;

    operands[OUT] = pairs_of(a->out, a->interleaved);
    const size_t matrix = 2 * (size_t)count * (size_t)pt_size_from_end(&operands[OUT].first, 1);
    for (size_t index = 0; index < pt_numel(a->out) / matrix; index++) turn_matrix(operands, index);
}
