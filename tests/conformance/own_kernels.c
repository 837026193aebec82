/* A kernel library as a user would write it. `neg` is right, and each other operator has one kind of fault. */
#include "pteron/operators.h"

#include <math.h>
#include <stdlib.h>

typedef struct unary_args {
    const pt_tensor *self;
    pt_tensor *out;
} unary_args;

static bool prepare(pt_context *ctx, const unary_args *a) {
    pt_require(ctx, a->self->dtype == PT_F32, a->self, "must be float32");
    pt_output(ctx, a->out, PT_F32, a->self->rank, a->self->sizes);
    return pt_ready(ctx);
}

static float *element(const pt_tensor *tensor, size_t position) {
    size_t offset = 0;
    for (int dim = tensor->rank - 1; dim >= 0; position /= (size_t)tensor->sizes[dim--])
        offset += position % (size_t)tensor->sizes[dim] * (size_t)tensor->strides[dim];
    return (float *)tensor->data + offset;
}

static bool apply(pt_context *ctx, const unary_args *a, float (*function)(float)) {
    if (!prepare(ctx, a)) return false;
    for (size_t i = 0; i < pt_numel(a->out); i++) *element(a->out, i) = function(*element(a->self, i));
    return true;
}

static float negated(float x) { return -x; }
static float rough_sine(float x) { return sinf(x) * 1.0001f; }
static float relu_without_nan(float x) { return x > 0 ? x : 0; }

static void right(pt_context *ctx, const void *args) { apply(ctx, args, negated); }
static void inexact(pt_context *ctx, const void *args) { apply(ctx, args, rough_sine); }
static void drops_nan(pt_context *ctx, const void *args) { apply(ctx, args, relu_without_nan); }

static void overruns(pt_context *ctx, const void *args) {
    const unary_args *a = args;
    if (apply(ctx, a, fabsf)) ((float *)a->out->data)[pt_numel(a->out)] = 0;
}

static void changes_its_input(pt_context *ctx, const void *args) {
    const unary_args *a = args;
    if (apply(ctx, a, ceilf) && pt_numel(a->self) > 0) *element(a->self, 0) += 1;
}

static void adds_to_stale_memory(pt_context *ctx, const void *args) {
    const unary_args *a = args;
    if (!prepare(ctx, a)) return;
    for (size_t i = 0; i < pt_numel(a->out); i++) *element(a->out, i) += floorf(*element(a->self, i));
}

static void ignores_dim_order(pt_context *ctx, const void *args) {
    const unary_args *a = args;
    if (!prepare(ctx, a)) return;
    for (size_t i = 0; i < pt_numel(a->out); i++) ((float *)a->out->data)[i] = truncf(((float *)a->self->data)[i]);
}

static void crashes_when_empty(pt_context *ctx, const void *args) {
    const unary_args *a = args;
    if (apply(ctx, a, cosf) && pt_numel(a->out) == 0) abort();
}

static void overruns_scratch(pt_context *ctx, const void *args) {
    char *scratch = pt_scratch(ctx, PT_ALIGNMENT, 1);
    if (apply(ctx, args, rintf)) scratch[PT_ALIGNMENT] = 0;
}

#define UNARY(name, kernel, flags) &(const pt_operator){"aten::" name ".out", "TO", "self\0out", kernel, flags}

static const pt_operator *const operators[] = {
    UNARY("neg", right, 0),
    UNARY("sin", inexact, 0),
    UNARY("relu", drops_nan, 0),
    UNARY("abs", overruns, 0),
    UNARY("ceil", changes_its_input, 0),
    UNARY("floor", adds_to_stale_memory, 0),
    UNARY("trunc", ignores_dim_order, 0),
    UNARY("cos", crashes_when_empty, 0),
    UNARY("round", overruns_scratch, PT_OP_SCRATCH),
};

const pt_operator_table pteron_operators = {operators, sizeof operators / sizeof *operators, NULL};
const int pteron_max_rank = PT_MAX_RANK;
