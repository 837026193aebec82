/* The gradients of batch, group and layer normalization. With normal = (input - mean) * rstd and g = grad * weight:
 *
 *     grad_input  = (g - average(g) - normal * average(g * normal)) * rstd    averages over what a statistic covers
 *     grad_weight = sum(grad * normal)                                        sums over what a parameter covers
 *     grad_bias   = sum(grad)
 *
 * Running statistics do not depend on the input, so with them grad_input is just g * rstd.
 */
#include "drivers/checks.h"
#include "drivers/norm.h"
#include "drivers/real_rows.h"

enum { INPUT, GRAD, GRAD_INPUT, WEIGHT, GRAD_WEIGHT, GRAD_BIAS, MEAN, SPREAD };

typedef struct call {
    const pt_tensor *operands[PT_GROUP_OPERANDS];
    bool running; /* the statistics are running ones, and SPREAD is a variance instead of rstd */
    double eps;
} call;

/* Which factors of grad * normal * weight a sum has. */
typedef struct product {
    const call *call;
    bool normal, weight;
} product;

static pt_term read_rstd(const pt_block *block, const call *c, pt_chunk *chunk) {
    const pt_term spread = pt_strip_term(block, SPREAD, chunk);
    if (!c->running) return spread;
    pt_inverse_std(block->groups, spread.step ? block->count : 1, chunk, spread.at, c->eps);
    return (pt_term){chunk, spread.step};
}

static pt_term read_normal(const pt_block *block, const call *c, pt_chunk *normal, pt_chunk spare[2]) {
    const pt_affine terms = {.center = pt_strip_term(block, MEAN, &spare[0]), .scale = read_rstd(block, c, &spare[1])};
    pt_strip_affine(block, normal, pt_strip_read(block, INPUT, normal), &terms);
    return (pt_term){normal, 1};
}

static void add_products(const pt_block *block, void *lanes, const void *data) {
    const product *p = data;
    pt_chunk values, spare[2];
    pt_affine terms = {0};
    if (p->normal) terms.scale = read_normal(block, p->call, &values, spare);
    if (p->weight) terms.weight = pt_strip_term(block, WEIGHT, &spare[0]);
    pt_strip_affine(block, &values, pt_strip_read(block, GRAD, &spare[1]), &terms);
    pt_real_sum(block->groups)(block->count, lanes, block->across, &values, NULL);
}

static void sum_products(pt_block *block, pt_chunk *sums, product p) {
    pt_block_sum(block, sums, pt_real_sum(block->groups), add_products, &p);
}

static void write_input_gradient(pt_block *block, const call *c, pt_chunk *offsets, pt_chunk *slopes) {
    pt_chunk drift, values, spare[2];
    for (bool more = pt_first_strip(block); more; more = pt_next_strip(block)) {
        pt_affine difference = {0};
        if (!c->running) {
            const pt_affine line = {.scale = pt_lanes_term(block, slopes), .bias = pt_lanes_term(block, offsets)};
            difference.center = read_normal(block, c, &drift, spare);
            pt_strip_affine(block, &drift, &drift, &line);
        }
        const pt_affine weighted = {.weight = pt_strip_term(block, WEIGHT, &spare[0])};
        pt_strip_affine(block, &values, pt_strip_read(block, GRAD, &values), &weighted);
        difference.scale = read_rstd(block, c, &spare[0]);
        void *y = pt_strip_target(block, GRAD_INPUT, &values);
        pt_strip_affine(block, y, &values, &difference);
        pt_strip_write(block, GRAD_INPUT, y);
    }
}

static void input_block(pt_block *block, const void *data) {
    const call *c = data;
    pt_chunk averages[2];
    for (int k = 0; k < 2 && !c->running; k++) {
        sum_products(block, &averages[k], (product){c, .normal = k, .weight = true});
        pt_block_average(block, &averages[k]);
    }
    write_input_gradient(block, c, &averages[0], &averages[1]);
}

static void parameter_block(pt_block *block, const void *data) {
    pt_chunk sums;
    for (int k = GRAD_WEIGHT; k <= GRAD_BIAS; k++) {
        if (!block->groups->operands[k]) continue;
        sum_products(block, &sums, (product){data, .normal = k == GRAD_WEIGHT});
        pt_block_store(block, k, &sums, block->groups->type);
    }
}

static void backward(pt_context *ctx, pt_norm *norm, call *c, const pt_mask *mask, pt_tensor *const outputs[3]) {
    const pt_tensor *input = norm->input, **operands = c->operands;
    pt_norm_statistic(ctx, norm, operands[MEAN]);
    pt_norm_statistic(ctx, norm, operands[SPREAD]);
    pt_expect_dtype(ctx, operands[GRAD], input->dtype);
    pt_expect_shape(ctx, operands[GRAD], input->rank, input->sizes);
    if (mask->wanted[0] && pt_output_like(ctx, outputs[0], input)) operands[GRAD_INPUT] = outputs[0];
    for (int k = 1; k < 3; k++)
        if (mask->wanted[k] && pt_output(ctx, outputs[k], norm->dtype, norm->parameter_rank, norm->parameter_sizes))
            operands[WEIGHT + k] = outputs[k];
    if (!pt_ready(ctx)) return;

    pt_groups groups;
    if (operands[GRAD_INPUT] && pt_numel(input)) {
        pt_norm_groups(&groups, ctx, norm, WEIGHT, operands);
        pt_groups_run(ctx, &groups, pt_statistic_extent(norm), input_block, c);
    }
    if (operands[GRAD_WEIGHT] || operands[GRAD_BIAS]) {
        pt_norm_groups(&groups, ctx, norm, WEIGHT, operands);
        pt_groups_run(ctx, &groups, pt_parameter_extent(norm), parameter_block, c);
    }
}

void pt_op_native_batch_norm_backward(pt_context *ctx, const pt_native_batch_norm_backward_args *a) {
    const pt_tensor *const *mean = a->train ? &a->save_mean : &a->running_mean;
    const pt_tensor *const *spread = a->train ? &a->save_invstd : &a->running_var;
    call c = {{a->input, a->grad_out, [WEIGHT] = a->weight, [MEAN] = *mean, *spread}, !a->train, a->eps};
    pt_norm norm;
    pt_batch_norm_init(ctx, &norm, a->input);
    pt_require(ctx, *mean, mean, "must be given");
    pt_require(ctx, *spread, spread, "must be given");
    pt_norm_parameter(ctx, &norm, a->weight);
    backward(ctx, &norm, &c, &a->output_mask, (pt_tensor *[]){a->out0, a->out1, a->out2});
}

void pt_op_native_group_norm_backward(pt_context *ctx, const pt_native_group_norm_backward_args *a) {
    const bool *wanted = a->output_mask.wanted;
    call c = {.operands = {a->input, a->grad_out, [WEIGHT] = a->weight, [MEAN] = a->mean, a->rstd}};
    pt_norm norm;
    pt_group_norm_init(ctx, &norm, a->input, (const int64_t *[]){&a->N, &a->C, &a->HxW, &a->group});
    pt_require(ctx, a->weight || !(wanted[1] || wanted[2]), &a->weight, "must be given for a parameter's gradient");
    pt_norm_parameter(ctx, &norm, a->weight);
    backward(ctx, &norm, &c, &a->output_mask, (pt_tensor *[]){a->out0, a->out1, a->out2});
}

void pt_op_native_layer_norm_backward(pt_context *ctx, const pt_native_layer_norm_backward_args *a) {
    const bool *wanted = a->output_mask.wanted;
    call c = {.operands = {a->input, a->grad_out, [WEIGHT] = a->weight, [MEAN] = a->mean, a->rstd}};
    pt_norm norm;
    pt_layer_norm_init(ctx, &norm, a->input, &a->normalized_shape);
    pt_require(ctx, a->weight || !wanted[1], &a->weight, "must be given for its gradient");
    pt_require(ctx, a->bias || !wanted[2], &a->bias, "must be given for its gradient");
    pt_norm_parameter(ctx, &norm, a->weight);
    pt_norm_parameter(ctx, &norm, a->bias);
    backward(ctx, &norm, &c, &a->output_mask, (pt_tensor *[]){a->out0, a->out1, a->out2});
}
