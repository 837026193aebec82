/* A linear layer in float16 or bfloat16, with packed weights. Its sums are float32, and are rounded
 * once. The input is widened a batch of rows at a time, and each task takes a slice of the columns.
 */
#include "../../micro/half_floats.h"
#include "../drivers/checks.h"
#include "../drivers/convert.h"
#include "../drivers/tasks.h"
#include "../drivers/views.h"

enum {
    STRIP_ROWS = PT_HAS_LARGE_STACK ? 24 : 1,
    BATCH_FLOATS = 1 << 16,     /* stay in the second level of cache */
    THREADED_PRODUCTS = 1 << 16 /* fewer are over before another thread could join */
};

typedef struct batch {
    const pt_half_format *kernels;
    const uint16_t *weights, *bias; /* `bias` may be NULL */
    const float *in;
    uint16_t *out;
    size_t rows, depth, channels;
} batch;

static void multiply_slice(void *data, size_t slice, unsigned worker) {
    const batch *b = data;
    const size_t column = slice * PT_HALF_SLICE,
                 columns = pt_min(PT_HALF_SLICE, b->channels - column);
    float bias[PT_HALF_SLICE] = {0}, sums[STRIP_ROWS][PT_HALF_SLICE];
    pt_half_product p = {.bias = bias,
                         .weights = b->weights + column * b->depth,
                         .sums = sums,
                         .depth = b->depth,
                         .columns = pt_round_up(columns, PT_HALF_PANEL)};
    (void)worker;
    if (b->bias) b->kernels->widen(bias, b->bias + column, columns);
    for (size_t row = 0; row < b->rows; row += STRIP_ROWS) {
        p.in = b->in + row * b->depth;
        p.rows = pt_min(STRIP_ROWS, b->rows - row);
        b->kernels->multiply(&p);
        for (size_t i = 0; i < p.rows; i++)
            b->kernels->narrow(b->out + (row + i) * b->channels + column, sums[i], columns);
    }
}

static void multiply_batches(pt_context *ctx, const pt_half_linear_args *a,
                             const pt_half_kernels *kernels, pt_workspace scratch) {
    batch b = {.kernels = a->input->dtype == PT_BF16 ? &kernels->bf16 : &kernels->f16,
               .weights = a->weight->data,
               .bias = a->bias ? a->bias->data : NULL,
               .in = scratch.data,
               .depth = (size_t)a->input->sizes[a->input->rank - 1],
               .channels = (size_t)a->features};
    const size_t rows = pt_numel(a->input) / b.depth,
                 cached = (BATCH_FLOATS / b.depth / STRIP_ROWS + 1) * STRIP_ROWS;
    const size_t most = pt_min(scratch.bytes / sizeof(float) / b.depth, cached);
    for (size_t first = 0; first < rows; first += most) {
        b.rows = pt_min(most, rows - first);
        b.out = (uint16_t *)a->out->data + first * b.channels;
        b.kernels->widen(scratch.data, (const uint16_t *)a->input->data + first * b.depth,
                         b.rows * b.depth);
        pt_run_tasks(ctx, b.rows * b.depth >= THREADED_PRODUCTS / b.channels,
                     pt_divide_up(b.channels, PT_HALF_SLICE), multiply_slice, &b);
    }
}

/* In any dim orders, and with no micro-kernel. */
static void multiply_rows(const pt_half_linear_args *a, float *terms) {
    const pt_tensor *in = a->input, *out = a->out;
    const int last = in->rank - 1;
    const int32_t depth = in->sizes[last], channels = out->sizes[last];
    for (int32_t row = 0, rows = (int32_t)pt_numel(in) / depth; row < rows; row++) {
        const int32_t start = pt_offset_of(out, 0, last, row);
        pt_convert((size_t)depth, terms, PT_F32, 1, pt_at(in, pt_offset_of(in, 0, last, row)),
                   in->dtype, in->strides[last]);
        for (int32_t first = 0; first < channels; first += PT_HALF_PANEL) {
            const size_t count = (size_t)pt_min_i32(PT_HALF_PANEL, channels - first);
            float sums[PT_HALF_PANEL] = {0}, weights[PT_HALF_PANEL];
            if (a->bias) pt_convert(count, sums, PT_F32, 1, pt_at(a->bias, first), in->dtype, 1);
            for (int32_t term = 0; term < depth; term++) {
                pt_convert(PT_HALF_PANEL, weights, PT_F32, 1,
                           pt_at(a->weight, first * depth + term * PT_HALF_PANEL), in->dtype, 1);
                for (size_t i = 0; i < PT_HALF_PANEL; i++) sums[i] += terms[term] * weights[i];
            }
            pt_convert(count, pt_at(out, start + first * out->strides[last]), out->dtype,
                       out->strides[last], sums, PT_F32, 1);
        }
    }
}

void pt_op_half_linear(pt_context *ctx, const pt_half_linear_args *a) {
    const pt_tensor *input = a->input;
    const int last = input->rank - 1;
    pt_expect_kind(ctx, input, PT_HALVES);
    if (!pt_require(ctx, last >= 0 && input->sizes[last] > 0, input,
                    "must have rows that are not empty"))
        return;
    int32_t sizes[PT_MAX_RANK];
    for (int dim = 0; dim < last; dim++) sizes[dim] = input->sizes[dim];
    sizes[last] = pt_size(ctx, &a->features, a->features);
    if (pt_expect_tensor(ctx, a->weight, input->dtype, 1, NULL))
        pt_expect_size(ctx, a->weight, 0,
                       (int64_t)pt_round_up((size_t)sizes[last], PT_HALF_PANEL) *
                           input->sizes[last]);
    pt_expect_tensor(ctx, a->bias, input->dtype, 1, &sizes[last]);
    pt_output(ctx, a->out, input->dtype, input->rank, sizes);
    if (pt_failed(ctx)) return;
    const pt_workspace scratch = pt_borrow_scratch(ctx, (size_t)input->sizes[last] * sizeof(float));
    if (!pt_ready(ctx) || !pt_numel(a->out)) return;

    const pt_half_kernels *kernels = pt_micro_of(ctx)->half;
    if (kernels && pt_is_contiguous(input) && pt_is_contiguous(a->out))
        multiply_batches(ctx, a, kernels, scratch);
    else
        multiply_rows(a, scratch.data);
}
