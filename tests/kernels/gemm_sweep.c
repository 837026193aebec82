/* Sweep the edges of the GEMM driver's tiles, strips and blocks, on every micro-kernel table that this CPU has.
 * Inputs are small integers, so sums are exact in any order. Each tensor touches a page that faults. */
#define _DEFAULT_SOURCE
#include "pteron/micro.h"
#include "pteron/operators.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { SLOT = 1 << 20, GUARD = 1 << 16, SLOTS = 9, WORKERS = 3, MOST = SLOT / sizeof(float) };
enum { INPUT, WEIGHT, BIAS, OUT, GRAD_OUTPUT, GRAD_INPUT, GRAD_WEIGHT, GRAD_BIAS, SCRATCH };

static char *slots[SLOTS];
static float expected[SLOTS][MOST];
static const pt_micro *table;
static unsigned trial;

static int32_t draw(int32_t low, int32_t high) {
    static uint32_t state = 1;
    state = state * 1664525u + 1013904223u;
    return low + (int32_t)((state >> 8) % (uint32_t)(high - low + 1));
}

static void check(bool ok, const char *what) {
    if (ok) return;
    printf("%s, trial %u: %s\n", pt_micro_name(table), trial, what);
    exit(1);
}

/* Random values, at either end of the slot. With `inner` not 0, that dimension less one is innermost. */
static pt_tensor tensor(int slot, int rank, const int32_t *sizes, int inner) {
    pt_tensor t;
    pt_tensor_init(&t, NULL, PT_F32, rank, sizes);
    for (int i = inner - 1; inner && i < rank; i++) t.order[i] = (uint8_t)(i + 1 < rank ? i + 1 : inner - 1);
    pt_restride(&t);
    const size_t count = pt_numel(&t);
    check(count <= MOST, "a tensor outgrew its slot");
    float *data = (float *)(void *)slots[slot] + (draw(0, 1) ? MOST - count : 0);
    for (size_t i = 0; i < count; i++) data[i] = (float)draw(-3, 3), expected[slot][i] = 0;
    t.data = data;
    return t;
}

static float at(const pt_tensor *t, int32_t offset) { return ((const float *)t->data)[offset]; }

static void compare(const pt_tensor *t, int slot, const char *what) {
    for (size_t i = 0; i < pt_numel(t); i++) check(at(t, (int32_t)i) == expected[slot][i], what);
}

static void run_backwards(void *pool, size_t count, pt_task *task, void *data) {
    (void)pool;
    while (count--) task(data, count, count % WORKERS);
}

/* Prepare and run, with the least scratch or with plenty. */
#define CALL(op, args, roomy, workers)                                                                                 \
    do {                                                                                                               \
        const pt_threads threads = {run_backwards, NULL, workers};                                                     \
        pt_context ctx = {.preparing = true};                                                                          \
        op(&ctx, args);                                                                                                \
        const size_t size = (roomy) ? SLOT : ctx.scratch_used;                                                         \
        ctx = (pt_context){.micro = table, .threads = &threads, .scratch_size = size};                                 \
        ctx.scratch = (uint8_t *)slots[SCRATCH] + SLOT - size;                                                         \
        memset(ctx.scratch, 0xFF, size < 8192 ? size : 8192);                                                          \
        op(&ctx, args);                                                                                                \
        check(!pt_failed(&ctx), #op " failed");                                                                        \
    } while (0)

static void try_addmm(int32_t rows, int32_t depth, int32_t columns) {
    trial++;
    const pt_tensor left = tensor(INPUT, 2, (int32_t[]){rows, depth}, draw(0, 2) == 0);
    const pt_tensor right = tensor(WEIGHT, 2, (int32_t[]){depth, columns}, draw(0, 1));
    const pt_tensor addend = tensor(BIAS, 2, (int32_t[]){draw(0, 1) ? rows : 1, draw(0, 1) ? columns : 1}, draw(0, 1));
    pt_tensor out = tensor(OUT, 2, (int32_t[]){rows, columns}, draw(0, 3) == 0);
    const pt_addmm_args args = {&addend, &left, &right, {{draw(0, 2)}, PT_INT}, {{draw(1, 2)}, PT_INT}, &out};
    for (int32_t i = 0; i < rows; i++) {
        for (int32_t j = 0; j < columns; j++) {
            float sum = 0;
            for (int32_t k = 0; k < depth; k++)
                sum += at(&left, i * left.strides[0] + k * left.strides[1]) *
                       at(&right, k * right.strides[0] + j * right.strides[1]);
            const float d =
                at(&addend, i % addend.sizes[0] * addend.strides[0] + j % addend.sizes[1] * addend.strides[1]);
            expected[OUT][i * out.strides[0] + j * out.strides[1]] = (float)args.alpha.i * sum + (float)args.beta.i * d;
        }
    }
    const bool roomy = draw(0, 1);
    CALL(pt_op_addmm, &args, roomy, WORKERS);
    compare(&out, OUT, "addmm");
}

static int32_t offset(const pt_tensor *t, const int32_t *index) {
    int32_t sum = 0;
    for (int dim = 0; dim < t->rank; dim++) sum += index[dim] * t->strides[dim];
    return sum;
}

static bool advance(int32_t *index, const int32_t *sizes, int count) {
    while (count--) {
        if (++index[count] < sizes[count]) return true;
        index[count] = 0;
    }
    return false;
}

/* Each product of a weight and an input adds to one output, and gives one term of each gradient. */
static void expect_convolution(const pt_convolution_args *a, const pt_tensor *t) {
    const int rank = a->input->rank;
    const pt_tensor *features = a->transposed ? a->input : a->out, *image = a->transposed ? a->out : a->input;
    int32_t y[5] = {0}, x[5], w[5] = {0};
    const int32_t *in = a->transposed ? y : x, *out = a->transposed ? x : y;
    do {
        w[0] = y[1];
        do {
            bool inside = true;
            x[0] = y[0];
            x[1] = y[1] / (features->sizes[1] / (int32_t)a->groups) * a->weight->sizes[1] + w[1];
            for (int d = 2; d < rank; d++) {
                x[d] = (int32_t)(y[d] * a->stride.items[d - 2] + w[d] * a->dilation.items[d - 2] -
                                 a->padding.items[d - 2]);
                inside = inside && x[d] >= 0 && x[d] < image->sizes[d];
            }
            if (!inside) continue;
            const float input = at(a->input, offset(a->input, in)), weight = at(a->weight, offset(a->weight, w));
            const float gradient = at(&t[GRAD_OUTPUT], offset(&t[GRAD_OUTPUT], out));
            expected[OUT][offset(a->out, out)] += weight * input;
            expected[GRAD_INPUT][offset(&t[GRAD_INPUT], in)] += weight * gradient;
            expected[GRAD_WEIGHT][offset(&t[GRAD_WEIGHT], w)] += input * gradient;
        } while (advance(w + 1, a->weight->sizes + 1, rank - 1));
    } while (advance(y, features->sizes, rank));
    do {
        expected[OUT][offset(a->out, y)] += at(a->bias, y[1]);
        expected[GRAD_BIAS][y[1]] += at(&t[GRAD_OUTPUT], offset(&t[GRAD_OUTPUT], y));
    } while (advance(y, a->out->sizes, rank));
}

static void try_convolution(void) {
    trial++;
    const int rank = draw(3, 5);
    const size_t axes = (size_t)rank - 2;
    const bool transposed = draw(0, 2) == 0, depthwise = draw(0, 3) == 0, pointwise = draw(0, 4) == 0;
    const int32_t groups = draw(1, depthwise ? 20 : 2), longest = rank == 3 ? 90 : rank == 4 ? 15 : 4;
    int32_t weight[5] = {groups * (depthwise ? 1 : draw(1, 10)), depthwise ? 1 : draw(1, draw(0, 3) ? 4 : 35)};
    int32_t features[5] = {draw(1, 3), weight[0]}, image[5] = {features[0], groups * weight[1]};
    int64_t stride[3], padding[3], dilation[3], extra[3];
    for (int d = 2, i = 0; d < rank; d++, i++) {
        weight[d] = pointwise ? 1 : draw(1, rank == 3 ? 25 : 3);
        features[d] = draw(1, longest);
        stride[i] = draw(0, 1) || pointwise ? 1 : draw(1, 4);
        dilation[i] = draw(0, 2) ? 1 : draw(1, 4);
        extra[i] = draw(0, (int32_t)stride[i] - 1);
        const int32_t padded = (int32_t)((features[d] - 1) * stride[i] + (weight[d] - 1) * dilation[i] + 1 + extra[i]);
        padding[i] = draw(0, (padded - 1) / 2 < weight[d] - 1 ? (padded - 1) / 2 : weight[d] - 1);
        image[d] = padded - 2 * (int32_t)padding[i];
    }
    const int32_t *in = transposed ? features : image, *out = transposed ? image : features;
    const int32_t *shapes[] = {in, weight, out + 1, out, out, in, weight, out + 1};
    pt_tensor t[SCRATCH];
    for (int slot = 0; slot < SCRATCH; slot++)
        t[slot] = shapes[slot] == out + 1 ? tensor(slot, 1, out + 1, 0)
                                          : tensor(slot, rank, shapes[slot], draw(0, 4) ? 0 : draw(1, 3));
    const pt_convolution_args a = {&t[INPUT],        &t[WEIGHT], &t[BIAS],      {stride, axes}, {padding, axes},
                                   {dilation, axes}, transposed, {extra, axes}, groups,         &t[OUT]};
    expect_convolution(&a, t);
    const bool roomy = draw(0, 1);
    CALL(pt_op_convolution, &a, roomy, WORKERS);
    compare(&t[OUT], OUT, "convolution");

    /* The trials go through all 8 masks. An unwanted output points into a guard page. */
    pt_convolution_backward_args b = {
        &t[GRAD_OUTPUT], a.input,          a.weight, {NULL, 0}, a.stride, a.padding, a.dilation,
        transposed,      a.output_padding, groups,   {{0}},     NULL,     NULL,      NULL};
    pt_tensor **outputs[] = {&b.out0, &b.out1, &b.out2};
    for (int i = 0; i < 3; i++) {
        b.output_mask.wanted[i] = trial >> i & 1;
        *outputs[i] = b.output_mask.wanted[i] ? &t[GRAD_INPUT + i] : (pt_tensor *)(void *)(slots[0] + SLOT);
    }
    CALL(pt_op_convolution_backward, &b, roomy, WORKERS);
    static const char *const names[] = {"grad_input", "grad_weight", "grad_bias"};
    for (int i = 0; i < 3; i++)
        if (b.output_mask.wanted[i]) compare(&t[GRAD_INPUT + i], GRAD_INPUT + i, names[i]);
}

/* Here sums round, so only the same order of terms gives the same bits. */
static void try_threads(void) {
    trial++;
    const pt_tensor left = tensor(INPUT, 2, (int32_t[]){29, 700}, 0),
                    right = tensor(WEIGHT, 2, (int32_t[]){700, 70}, 0);
    pt_tensor out = tensor(OUT, 2, (int32_t[]){29, 70}, 0);
    for (size_t i = 0; i < pt_numel(&left); i++) ((float *)left.data)[i] /= 7;
    const pt_mm_args args = {&left, &right, &out};
    CALL(pt_op_mm, &args, true, 1);
    memcpy(expected[OUT], out.data, pt_numel(&out) * sizeof(float));
    memset(out.data, 0, pt_numel(&out) * sizeof(float));
    CALL(pt_op_mm, &args, true, WORKERS);
    compare(&out, OUT, "threads changed the result");
}

int main(int argc, char **argv) {
    const long convolutions = argc > 1 ? strtol(argv[1], NULL, 10) : 200;
    char *pages = mmap(NULL, SLOTS * (SLOT + GUARD) + GUARD, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) return 2;
    for (size_t slot = 0; slot < SLOTS; slot++) {
        slots[slot] = pages + GUARD + slot * (SLOT + GUARD);
        if (mprotect(slots[slot], SLOT, PROT_READ | PROT_WRITE)) return 2;
    }
    for (size_t index = 0; (table = pt_micro_table(index)); index++) {
        for (int32_t rows = 1; rows <= 17; rows++)
            for (int32_t columns = 1; columns <= 66; columns++) try_addmm(rows, draw(1, 5), columns);
        for (int32_t depth = 1; depth <= 600; depth += depth < 40 ? 1 : 43)
            for (int repeat = 0; repeat < 6; repeat++)
                try_addmm(draw(1, repeat ? 6 : 30), depth, draw(1, repeat > 1 ? 20 : 140));
        for (long i = 0; i < convolutions; i++) try_convolution();
        try_threads();
        puts(pt_micro_name(table));
    }
    return 0;
}
