#include "norm.h"

#include "checks.h"

static void init(pt_context *ctx, pt_norm *norm, const pt_tensor *input) {
    *norm = (pt_norm){.input = input, .dtype = input->dtype};
    pt_expect_kind(ctx, input, PT_FLOATS);
}

void pt_batch_norm_init(pt_context *ctx, pt_norm *norm, const pt_tensor *input) {
    pt_require(ctx, input->rank >= 2, input, "must have at least 2 dimensions");
    init(ctx, norm, input);
    norm->parameter_dims = norm->statistic_dims = 1u << 1;
    norm->parameter_rank = norm->statistic_rank = 1;
    norm->parameter_sizes = &input->sizes[1];
    norm->statistic_sizes[0] = input->sizes[1];
}

void pt_group_norm_init(pt_context *ctx, pt_norm *norm, const pt_tensor *input,
                        const int64_t *const sizes[4]) {
    pt_batch_norm_init(ctx, norm, input);
    uint64_t actual[3] = {(uint64_t)input->sizes[0], (uint64_t)input->sizes[1], 1};
    for (int d = 2; d < input->rank; d++) actual[2] *= (uint64_t)input->sizes[d];
    for (int k = 0; k < 3; k++)
        pt_require_value(ctx, (uint64_t)*sizes[k] == actual[k], sizes[k],
                         "is %f, but the input has %e", actual[k], *sizes[k]);
    const int64_t groups = *sizes[3];
    const bool divides =
        groups > 0 && groups <= INT32_MAX && input->sizes[1] % (int32_t)groups == 0;
    if (!pt_require(ctx, divides, sizes[3], "must be positive and divide the channels")) return;
    norm->split = (uint32_t)groups;
    norm->statistic_dims = 1u << 0 | 1u << 1;
    norm->statistic_rank = 2;
    norm->statistic_sizes[0] = input->sizes[0];
    norm->statistic_sizes[1] = (int32_t)groups;
}

void pt_layer_norm_init(pt_context *ctx, pt_norm *norm, const pt_tensor *input,
                        const pt_ints *normalized_shape) {
    init(ctx, norm, input);
    const size_t count = normalized_shape->count;
    bool fits = count >= 1 && count <= input->rank;
    const int outer = fits ? input->rank - (int)count : 0;
    for (int d = outer; fits && d < input->rank; d++)
        fits = normalized_shape->items[d - outer] == input->sizes[d];
    pt_require(ctx, fits, normalized_shape, "must be the last sizes of the input, one or more");
    norm->parameter_dims = PT_ALL_DIMS << outer;
    norm->parameter_rank = input->rank - outer;
    norm->parameter_sizes = &input->sizes[outer];
    norm->statistic_dims = ~norm->parameter_dims;
    norm->statistic_rank = input->rank;
    for (int d = 0; d < input->rank; d++)
        norm->statistic_sizes[d] = d < outer ? input->sizes[d] : 1;
}

static void check(pt_context *ctx, pt_norm *norm, const pt_tensor *tensor, int rank,
                  const int32_t *sizes) {
    if (!tensor) return;
    if (!norm->dtype_is_set && tensor->dtype == PT_F32 && pt_is(norm->dtype, PT_HALVES))
        norm->dtype = PT_F32;
    norm->dtype_is_set = true;
    pt_expect_tensor(ctx, tensor, norm->dtype, rank, sizes);
}

void pt_norm_parameter(pt_context *ctx, pt_norm *norm, const pt_tensor *parameter) {
    check(ctx, norm, parameter, norm->parameter_rank, norm->parameter_sizes);
}

void pt_norm_statistic(pt_context *ctx, pt_norm *norm, const pt_tensor *statistic) {
    check(ctx, norm, statistic, norm->statistic_rank, norm->statistic_sizes);
}

void pt_norm_groups(pt_groups *groups, pt_context *ctx, const pt_norm *norm, int full,
                    const pt_tensor *const *operands) {
    enum { STATISTICS = PT_GROUP_OPERANDS - 2 };
    pt_groups_init(groups, ctx, pt_compute_type(norm->dtype), operands[0]);
    for (int k = 1; k < STATISTICS; k++)
        pt_groups_add(groups, operands[k], k < full ? PT_ALL_DIMS : norm->parameter_dims);
    if (norm->split) pt_groups_split(groups, 1, norm->split);
    const bool keepdim = norm->statistic_rank == groups->rank;
    for (int k = STATISTICS; k < PT_GROUP_OPERANDS; k++)
        pt_groups_add(groups, operands[k], keepdim ? PT_ALL_DIMS : norm->statistic_dims);
}
