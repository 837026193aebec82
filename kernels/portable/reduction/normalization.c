/* Batch, group and layer normalization. */
#include "../../micro/counts.h"
#include "../drivers/checks.h"
#include "../drivers/copy.h"
#include "../drivers/norm.h"
#include "../drivers/statistics.h"
#include "drivers/pixel_groups.h"

#include <math.h>
#include <string.h>

enum { INPUT, RESULT, WEIGHT, BIAS, RUNNING_MEAN, RUNNING_VAR, MEAN, RSTD };

typedef struct call {
    const pt_tensor *operands[PT_GROUP_OPERANDS];
    double eps, momentum;
    bool updates; /* the running statistics */
} call;

#define PT_TEMPLATE "../reduction/normalization.inc"
#include "../drivers/each_real.h"

/* Save the statistics, if the call has operands for them, and normalize with them. */
static void apply(pt_block *block, pt_chunk *means, pt_chunk *rstds) {
    pt_block_store(block, MEAN, means, block->groups->type);
    pt_block_store(block, RSTD, rstds, block->groups->type);
    pt_chunk weights, biases;
    for (bool more = pt_first_strip(block); more; more = pt_next_strip(block)) {
        const pt_affine terms = {pt_lanes_term(block, means), pt_lanes_term(block, rstds),
                                 pt_strip_term(block, WEIGHT, &weights),
                                 pt_strip_term(block, BIAS, &biases)};
        pt_strip_transform(block, RESULT, PT_TILES(block->groups, affine), &terms);
    }
}

/* In these three, `rstds` first holds sums of squares or variances, and then 1 / std. */
static void normalize_block(pt_block *block, const void *data) {
    pt_chunk means, rstds;
    pt_block_moments(block, &means, &rstds);
    if (!block->groups->size) memset(&means, 0, sizeof means);
    pt_block_average(block, &rstds);
    pt_inverse_std(block->groups, block->width, &rstds, &rstds, ((const call *)data)->eps);
    apply(block, &means, &rstds);
}

static void train_block(pt_block *block, const void *data) {
    pt_chunk means, rstds;
    pt_block_moments(block, &means, &rstds);
    PT_FOR_REAL(finish_batch, block->groups->type)(block, data, &means, &rstds);
    apply(block, &means, &rstds);
}

static void infer_block(pt_block *block, const void *data) {
    pt_chunk means, rstds;
    pt_block_load(block, RUNNING_MEAN, &means);
    pt_block_load(block, RUNNING_VAR, &rstds);
    pt_inverse_std(block->groups, block->width, &rstds, &rstds, ((const call *)data)->eps);
    apply(block, &means, &rstds);
}

static void run(pt_context *ctx, const pt_norm *norm, const call *c, pt_visit *visit) {
    pt_groups groups;
    pt_norm_groups(&groups, ctx, norm, WEIGHT, c->operands);
    groups.tiled = 1 << INPUT | 1 << RESULT | 1 << WEIGHT | 1 << BIAS;
    pt_groups_run(ctx, &groups, pt_statistic_extent(norm), visit, c);
}

/* Beside float32 parameters, PyTorch's statistics are float32, but the exporter declares them as
 * the input. */
static bool prepare(pt_context *ctx, pt_norm *norm, const call *c, pt_tensor *out, pt_tensor *mean,
                    pt_tensor *rstd) {
    for (int k = WEIGHT; k < MEAN; k++) pt_norm_parameter(ctx, norm, c->operands[k]);
    pt_output_like(ctx, out, norm->input);
    const unsigned dtype = mean->dtype == norm->input->dtype ? mean->dtype : norm->dtype;
    pt_output(ctx, mean, dtype, norm->statistic_rank, norm->statistic_sizes);
    pt_output(ctx, rstd, dtype, norm->statistic_rank, norm->statistic_sizes);
    return pt_ready(ctx);
}

void pt_op_native_layer_norm(pt_context *ctx, const pt_native_layer_norm_args *a) {
    const call c = {
        .operands = {a->input, a->out0, a->weight, a->bias, NULL, NULL, a->out1, a->out2},
        .eps = a->eps};
    pt_norm norm;
    pt_layer_norm_init(ctx, &norm, a->input, &a->normalized_shape);
    if (prepare(ctx, &norm, &c, a->out0, a->out1, a->out2)) run(ctx, &norm, &c, normalize_block);
}

void pt_op_native_group_norm(pt_context *ctx, const pt_native_group_norm_args *a) {
    const call c = {
        .operands = {a->input, a->out0, a->weight, a->bias, NULL, NULL, a->out1, a->out2},
        .eps = a->eps};
    pt_norm norm;
    pt_group_norm_init(ctx, &norm, a->input, (const int64_t *[]){&a->N, &a->C, &a->HxW, &a->group});
    if (!prepare(ctx, &norm, &c, a->out0, a->out1, a->out2)) return;
#if PT_HAS_PIXEL_GROUPS
    const pt_pixel_groups image = {a->input, a->weight, a->bias,    a->out0,
                                   a->out1,  a->out2,   norm.split, a->eps};
    if (pt_normalize_pixel_groups(ctx, &image)) return;
#endif
    run(ctx, &norm, &c, normalize_block);
}

/* In any dim order, a dense tensor is rows of channels, and each channel a contiguous plane. A task
 * takes some channels of some rows. */
typedef struct tiling {
    const pt_micro *micro;
    const call *call;
    float eps;
    size_t rows, channels, plane, task_rows, task_channels, tasks_in_row;
} tiling;

static const float *floats(const tiling *t, int operand, size_t offset) {
    const pt_tensor *tensor = t->call->operands[operand];
    return tensor ? (const float *)tensor->data + offset : NULL;
}

static void infer_task(void *data, size_t task, unsigned worker) {
    (void)worker;
    static const float no_bias[PT_CHUNK_BYTES / sizeof(float)] = {0};
    const tiling *t = data;
    const size_t row = task / t->tasks_in_row * t->task_rows;
    const size_t channel = task % t->tasks_in_row * t->task_channels;
    const size_t offset = (row * t->channels + channel) * t->plane;
    pt_chunk scales;
    const pt_channels tile = {
        .rows = pt_min(t->task_rows, t->rows - row),
        .row_stride = t->channels * t->plane,
        .channels = pt_min(t->task_channels, t->channels - channel),
        .plane = t->plane,
        .centers = floats(t, RUNNING_MEAN, channel),
        .scales = scales.f32,
        .biases = t->call->operands[BIAS] ? floats(t, BIAS, channel) : no_bias,
    };
    const float *variances = floats(t, RUNNING_VAR, channel), *weights = floats(t, WEIGHT, channel);
    PT_MICRO(t->micro, inverse_std)(tile.channels, scales.f32, variances, weights, t->eps);
    PT_MICRO(t->micro, scale_channels)(&tile, (float *)t->call->operands[RESULT]->data + offset,
                                       floats(t, INPUT, offset));
}

static void infer_f32(pt_context *ctx, call *c) {
    const pt_tensor *out = c->operands[RESULT];
    if (!pt_same_layout(c->operands[INPUT], out)) {
        pt_copy(ctx, out, c->operands[INPUT]);
        c->operands[INPUT] = out;
    }
    tiling t = {.micro = pt_micro_for(ctx),
                .call = c,
                .eps = (float)c->eps,
                .channels = (size_t)out->sizes[1]};
    t.plane = t.channels == 1 ? pt_numel(out) : (size_t)out->strides[1];
    t.rows = pt_numel(out) / t.channels / t.plane;
    t.task_channels =
        pt_min(t.channels, pt_min(PT_CHUNK_BYTES / sizeof(float), PT_TASK_ELEMENTS / t.plane + 1));
    t.task_rows = PT_TASK_ELEMENTS / (t.task_channels * t.plane) + 1;
    t.tasks_in_row = pt_divide_up(t.channels, t.task_channels);
    pt_parallel(ctx, pt_divide_up(t.rows, t.task_rows) * t.tasks_in_row, infer_task, &t);
}

static void infer(pt_context *ctx, call *c, pt_tensor *out, pt_tensor *mean, pt_tensor *rstd) {
    pt_norm norm;
    pt_batch_norm_init(ctx, &norm, c->operands[INPUT]);
    norm.statistic_sizes[0] = 0;
    if (!prepare(ctx, &norm, c, out, mean, rstd) || !pt_numel(out)) return;
    if ((PT_WITH_HALF || PT_WITH_F64) && out->dtype != PT_F32) {
        run(ctx, &norm, c, infer_block);
    } else {
        infer_f32(ctx, c);
    }
}

static void train(pt_context *ctx, call *c, pt_tensor *out, pt_tensor *mean, pt_tensor *rstd) {
    pt_norm norm;
    pt_batch_norm_init(ctx, &norm, c->operands[INPUT]);
    pt_require(ctx, pt_numel(norm.input), norm.input, "must not be empty in training");
    if (!prepare(ctx, &norm, c, out, mean, rstd)) return;
    c->operands[MEAN] = mean;
    c->operands[RSTD] = rstd;
    run(ctx, &norm, c, train_block);
}

void pt_op_native_batch_norm_legit_no_training(
    pt_context *ctx, const pt_native_batch_norm_legit_no_training_args *a) {
    call c = {.operands = {a->input, a->out0, a->weight, a->bias, a->running_mean, a->running_var},
              .eps = a->eps};
    infer(ctx, &c, a->out0, a->out1, a->out2);
}

void pt_op_native_batch_norm_legit_no_stats(pt_context *ctx,
                                            const pt_native_batch_norm_legit_no_stats_args *a) {
    call c = {.operands = {a->input, a->out, a->weight, a->bias}, .eps = a->eps};
    pt_require(ctx, a->training, &a->training, "must be true without running statistics");
    train(ctx, &c, a->out, a->save_mean, a->save_invstd);
}

void pt_op_native_batch_norm_legit(pt_context *ctx, const pt_native_batch_norm_legit_args *a) {
    call c = {.operands = {a->input, a->out, a->weight, a->bias, a->running_mean, a->running_var},
              .eps = a->eps,
              .momentum = a->momentum,
              .updates = true};
    (a->training ? train : infer)(ctx, &c, a->out, a->save_mean, a->save_invstd);
}

/* Its signature does not mark the running statistics as written, so they may be constants, and stay
 * as they are. */
void pt_op_native_batch_norm(pt_context *ctx, const pt_native_batch_norm_args *a) {
    call c = {.operands = {a->input, a->out, a->weight, a->bias, a->running_mean, a->running_var},
              .eps = a->eps};
    pt_require(ctx, a->running_mean || (a->training && !a->running_var), &a->running_mean,
               "must be given");
    pt_require(ctx, a->running_var || !a->running_mean, &a->running_var, "must be given");
    (a->training ? train : infer)(ctx, &c, a->out, a->save_mean, a->save_invstd);
}
