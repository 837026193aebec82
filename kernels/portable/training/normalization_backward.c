/* The gradients of batch, group and layer normalization:
 *
 *     normal      = (input - mean) * rstd
 *     g           = grad * weight
 *     grad_input  = (g - average(g) - normal * average(g * normal)) * rstd
 *     grad_weight = sum(grad * normal)
 *     grad_bias   = sum(grad)
 *
 * An average is over what a statistic covers, and a sum over what a parameter covers. Running
 * statistics do not depend on the input, so with them grad_input is just g * rstd.
 */
#include "../drivers/checks.h"
#include "../drivers/norm.h"
#include "../drivers/statistics.h"

enum { INPUT, GRAD, GRAD_INPUT, WEIGHT, GRAD_WEIGHT, GRAD_BIAS, MEAN, RSTD };

typedef struct call {
    const pt_tensor *operands[PT_GROUP_OPERANDS];
    bool running; /* the statistics are running ones, and RSTD holds variances */
    double eps;
} call;

/* Which factors of grad * normal * weight a sum has. */
typedef struct product {
    pt_chunk *rstds; /* of the block's groups, or NULL to read them from RSTD */
    bool normal, weight;
} product;

/* Running variances are per channel, and so are the groups of both gradients. */
static pt_chunk *running_rstds(const pt_block *block, const call *c, pt_chunk *rstds) {
    if (!c->running) return NULL;
    pt_block_load(block, RSTD, rstds);
    pt_inverse_std(block->groups, block->width, rstds, rstds, c->eps);
    return rstds;
}

static void read_terms(const pt_block *block, const product *p, pt_gradient *terms,
                       pt_chunk chunks[4]) {
    *terms = (pt_gradient){
        .grad = {pt_strip_read(block, GRAD, &chunks[0]), 1, pt_strip_stride(block, GRAD)}};
    terms->scale =
        p->rstds ? pt_lanes_term(block, p->rstds) : pt_strip_term(block, RSTD, &chunks[1]);
    if (p->weight) terms->weight = pt_strip_term(block, WEIGHT, &chunks[2]);
    if (p->normal) terms->center = pt_strip_term(block, MEAN, &chunks[3]);
}

static void add_products(const pt_block *block, void *lanes, const void *data) {
    pt_chunk chunks[5];
    pt_gradient terms;
    read_terms(block, data, &terms, chunks);
    PT_TILES(block->groups, gradient_sum)(&block->tile, lanes,
                                          pt_strip_read(block, INPUT, &chunks[4]), &terms);
}

static void sum_products(pt_block *block, pt_chunk *sums, product p) {
    pt_block_sum(block, sums, PT_TILES(block->groups, sum), add_products, &p);
}

PT_NOINLINE static void write_input_gradient(pt_block *block, product p, pt_chunk *offsets,
                                             pt_chunk *slopes) {
    pt_chunk chunks[5];
    pt_gradient terms;
    for (bool more = pt_first_strip(block); more; more = pt_next_strip(block)) {
        read_terms(block, &p, &terms, chunks);
        terms.offset = pt_lanes_term(block, offsets);
        terms.slope = pt_lanes_term(block, slopes);
        const void *x = pt_strip_read(block, INPUT, &chunks[4]);
        void *y = pt_strip_target(block, GRAD_INPUT, &chunks[4]);
        PT_TILES(block->groups, gradient)(&block->tile, y, pt_strip_stride(block, GRAD_INPUT), x,
                                          &terms);
        pt_strip_write(block, GRAD_INPUT, y);
    }
}

static void input_block(pt_block *block, const void *data) {
    const call *c = data;
    pt_chunk averages[2];
    for (int k = 0; k < 2 && !c->running; k++) {
        sum_products(block, &averages[k], (product){.normal = k, .weight = true});
        pt_block_average(block, &averages[k]);
    }
    const product p = {running_rstds(block, c, &averages[0]), .normal = !c->running,
                       .weight = true};
    write_input_gradient(block, p, &averages[0], &averages[1]);
}

static void parameter_block(pt_block *block, const void *data) {
    pt_chunk sums, rstds;
    for (int k = GRAD_WEIGHT; k <= GRAD_BIAS; k++) {
        if (!block->groups->operands[k]) continue;
        sum_products(block, &sums,
                     (product){running_rstds(block, data, &rstds), .normal = k == GRAD_WEIGHT});
        pt_block_store(block, k, &sums, block->groups->type);
    }
}

/* In batch normalization a statistic and a parameter cover the same elements, so all gradients
 * share two sums. */
static void channel_block(pt_block *block, const void *data) {
    const pt_groups *groups = block->groups;
    pt_chunk sums[2], weights;
    pt_affine weighted = {0};
    if (groups->operands[WEIGHT]) {
        pt_block_load(block, WEIGHT, &weights);
        weighted.weight = (pt_term){&weights, 1, 0};
    }
    (void)data;
    for (int k = 0; k < 2; k++) {
        sum_products(block, &sums[k], (product){.normal = k});
        pt_block_store(block, k ? GRAD_WEIGHT : GRAD_BIAS, &sums[k], groups->type);
        pt_block_average(block, &sums[k]);
        PT_TILES(groups, affine)(&(pt_tile){.rows = 1, .count = block->width}, &sums[k], 0,
                                 &sums[k], &weighted);
    }
    write_input_gradient(block, (product){.normal = true, .weight = true}, &sums[0], &sums[1]);
}

static void run(pt_context *ctx, const pt_norm *norm, const call *c, uint32_t reduced,
                pt_visit *visit) {
    pt_groups groups;
    pt_norm_groups(&groups, ctx, norm, WEIGHT, c->operands);
    groups.tiled = UINT8_MAX;
    pt_groups_run(ctx, &groups, reduced, visit, c);
}

static void backward(pt_context *ctx, pt_norm *norm, call *c, const pt_mask *mask,
                     pt_tensor *const outputs[3]) {
    const pt_tensor *input = norm->input, **operands = c->operands;
    pt_norm_statistic(ctx, norm, operands[MEAN]);
    pt_norm_statistic(ctx, norm, operands[RSTD]);
    pt_expect_tensor(ctx, operands[GRAD], input->dtype, input->rank, input->sizes);
    if (mask->wanted[0] && pt_output_like(ctx, outputs[0], input))
        operands[GRAD_INPUT] = outputs[0];
    for (int k = 1; k < 3; k++)
        if (mask->wanted[k] &&
            pt_output(ctx, outputs[k], norm->dtype, norm->parameter_rank, norm->parameter_sizes))
            operands[WEIGHT + k] = outputs[k];
    if (!pt_ready(ctx)) return;

    const bool for_input = operands[GRAD_INPUT] && pt_numel(input);
    if (for_input && !c->running && pt_statistic_extent(norm) == pt_parameter_extent(norm)) {
        run(ctx, norm, c, pt_statistic_extent(norm), channel_block);
        return;
    }
    if (for_input) run(ctx, norm, c, pt_statistic_extent(norm), input_block);
    if (operands[GRAD_WEIGHT] || operands[GRAD_BIAS])
        run(ctx, norm, c, pt_parameter_extent(norm), parameter_block);
}

void pt_op_native_batch_norm_backward(pt_context *ctx,
                                      const pt_native_batch_norm_backward_args *a) {
    const pt_tensor *const *mean = a->train ? &a->save_mean : &a->running_mean;
    const pt_tensor *const *rstd = a->train ? &a->save_invstd : &a->running_var;
    call c = {
        {a->input, a->grad_out, [WEIGHT] = a->weight, [MEAN] = *mean, *rstd}, !a->train, a->eps};
    pt_norm norm;
    pt_batch_norm_init(ctx, &norm, a->input);
    pt_require(ctx, *mean, mean, "must be given");
    pt_require(ctx, *rstd, rstd, "must be given");
    pt_norm_parameter(ctx, &norm, a->weight);
    backward(ctx, &norm, &c, &a->output_mask, (pt_tensor *[]){a->out0, a->out1, a->out2});
}

void pt_op_native_group_norm_backward(pt_context *ctx,
                                      const pt_native_group_norm_backward_args *a) {
    const bool *wanted = a->output_mask.wanted;
    call c = {.operands = {a->input, a->grad_out, [WEIGHT] = a->weight, [MEAN] = a->mean, a->rstd}};
    pt_norm norm;
    pt_group_norm_init(ctx, &norm, a->input, (const int64_t *[]){&a->N, &a->C, &a->HxW, &a->group});
    pt_require(ctx, a->weight || !(wanted[1] || wanted[2]), &a->weight,
               "must be given for a parameter's gradient");
    pt_norm_parameter(ctx, &norm, a->weight);
    backward(ctx, &norm, &c, &a->output_mask, (pt_tensor *[]){a->out0, a->out1, a->out2});
}

void pt_op_native_layer_norm_backward(pt_context *ctx,
                                      const pt_native_layer_norm_backward_args *a) {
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
