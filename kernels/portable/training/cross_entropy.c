/* The loss of a classifier, on [rows, classes], and its gradient through the log-softmax before it.
 */
#include "../drivers/checks.h"
#include "../drivers/indices.h"

enum {
    BLOCK = 256
}; /* rows whose sum joins the total at once, so that a long sum does not drift */

static void expect_rows(pt_context *ctx, const pt_tensor *scores, const pt_tensor *target) {
    pt_expect_tensor(ctx, scores, PT_F32, 2, NULL);
    pt_require(ctx, scores->sizes[1] > 0, scores, "must have a class");
    pt_expect_tensor(ctx, target, PT_I64, 1, scores->sizes);
}

/* Check the labels, and give what their sum is divided by. */
static float divisor_of(pt_context *ctx, const pt_tensor *target, int32_t classes, int64_t ignored,
                        bool mean) {
    const int64_t *labels = target->data;
    uint32_t counted = 0;
    for (int32_t row = 0; row < target->sizes[0]; row++) {
        if (labels[row] == ignored) continue;
        pt_require_value(ctx, labels[row] >= 0 && labels[row] < classes, target,
                         "holds %f, but there are %e classes", classes, labels[row]);
        counted++;
    }
    return mean ? (float)counted : 1;
}

void pt_op_nll_loss(pt_context *ctx, const pt_nll_loss_args *a) {
    const pt_tensor *scores = a->self;
    expect_rows(ctx, scores, a->target);
    pt_output(ctx, a->out, PT_F32, 0, scores->sizes);
    if (!pt_ready(ctx)) return;
    const float divisor = divisor_of(ctx, a->target, scores->sizes[1], a->ignore_index, a->mean);
    if (pt_failed(ctx)) return;

    const int64_t *labels = a->target->data;
    float total = 0, sum = 0;
    for (ptrdiff_t row = 0; row < scores->sizes[0]; row++) {
        if (row % BLOCK == 0) {
            total += sum;
            sum = 0;
        }
        if (labels[row] == a->ignore_index) continue;
        sum -= ((const float *)scores
                    ->data)[row * scores->strides[0] + (ptrdiff_t)labels[row] * scores->strides[1]];
    }
    *(float *)a->out->data = (total + sum) / divisor;
}

/* Each row is its share of the gradient times (probabilities - one-hot label). */
void pt_op_cross_entropy_backward(pt_context *ctx, const pt_cross_entropy_backward_args *a) {
    const pt_tensor *in = a->probabilities, *out = a->out;
    pt_expect_tensor(ctx, a->grad_output, PT_F32, 0, NULL);
    expect_rows(ctx, in, a->target);
    pt_output_like(ctx, a->out, in);
    if (!pt_ready(ctx)) return;
    const float divisor = divisor_of(ctx, a->target, in->sizes[1], a->ignore_index, a->mean);
    if (pt_failed(ctx)) return;

    const int64_t *labels = a->target->data;
    const ptrdiff_t classes = in->sizes[1], from_step = in->strides[1], to_step = out->strides[1];
    for (ptrdiff_t row = 0; row < in->sizes[0]; row++) {
        const bool counts = labels[row] != a->ignore_index;
        const float share = counts ? *(const float *)a->grad_output->data / divisor : 0;
        const float *from = (const float *)in->data + row * in->strides[0];
        float *to = (float *)out->data + row * out->strides[0];
        for (ptrdiff_t at = 0; at < classes; at++) to[at * to_step] = from[at * from_step] * share;
        if (counts) to[pt_wrap_index(labels[row], in->sizes[1]) * to_step] -= share;
    }
}
