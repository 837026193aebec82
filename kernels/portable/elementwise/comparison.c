/* Comparisons. */
#include "../drivers/complex_math.h"

PT_ORDERED_TESTS(eq, 2, x == y)
PT_COMPLEX_TESTS(eq, 2, x.re == y.re && x.im == y.im)
static const pt_map_op eq_op = {PT_ORDERED_SLOTS(eq), PT_COMPLEX_SLOTS(eq), .tuned = PT_ROW_EQ,
                                .flags = PT_MAP_TO_BOOL};
void pt_op_eq_tensor(pt_context *ctx, const pt_eq_tensor_args *a) {
    pt_map2(ctx, &eq_op, NULL, a->out, a->self, a->other);
}
void pt_op_eq_scalar(pt_context *ctx, const pt_eq_scalar_args *a) {
    pt_map_number(ctx, &eq_op, NULL, a->out, a->self, &a->other);
}

PT_ORDERED_TESTS(ne, 2, x != y)
PT_COMPLEX_TESTS(ne, 2, x.re != y.re || x.im != y.im)
static const pt_map_op ne_op = {PT_ORDERED_SLOTS(ne), PT_COMPLEX_SLOTS(ne), .tuned = PT_ROW_NE,
                                .flags = PT_MAP_TO_BOOL};
void pt_op_ne_tensor(pt_context *ctx, const pt_ne_tensor_args *a) {
    pt_map2(ctx, &ne_op, NULL, a->out, a->self, a->other);
}
void pt_op_ne_scalar(pt_context *ctx, const pt_ne_scalar_args *a) {
    pt_map_number(ctx, &ne_op, NULL, a->out, a->self, &a->other);
}

PT_ORDERED_TESTS(lt, 2, x < y)
static const pt_map_op lt_op = {PT_ORDERED_SLOTS(lt), .tuned = PT_ROW_LT, .flags = PT_MAP_TO_BOOL};
void pt_op_lt_tensor(pt_context *ctx, const pt_lt_tensor_args *a) {
    pt_map2(ctx, &lt_op, NULL, a->out, a->self, a->other);
}
void pt_op_lt_scalar(pt_context *ctx, const pt_lt_scalar_args *a) {
    pt_map_number(ctx, &lt_op, NULL, a->out, a->self, &a->other);
}

PT_ORDERED_TESTS(le, 2, x <= y)
static const pt_map_op le_op = {PT_ORDERED_SLOTS(le), .tuned = PT_ROW_LE, .flags = PT_MAP_TO_BOOL};
void pt_op_le_tensor(pt_context *ctx, const pt_le_tensor_args *a) {
    pt_map2(ctx, &le_op, NULL, a->out, a->self, a->other);
}
void pt_op_le_scalar(pt_context *ctx, const pt_le_scalar_args *a) {
    pt_map_number(ctx, &le_op, NULL, a->out, a->self, &a->other);
}

PT_ORDERED_TESTS(gt, 2, x > y)
static const pt_map_op gt_op = {PT_ORDERED_SLOTS(gt), .tuned = PT_ROW_GT, .flags = PT_MAP_TO_BOOL};
void pt_op_gt_tensor(pt_context *ctx, const pt_gt_tensor_args *a) {
    pt_map2(ctx, &gt_op, NULL, a->out, a->self, a->other);
}
void pt_op_gt_scalar(pt_context *ctx, const pt_gt_scalar_args *a) {
    pt_map_number(ctx, &gt_op, NULL, a->out, a->self, &a->other);
}

PT_ORDERED_TESTS(ge, 2, x >= y)
static const pt_map_op ge_op = {PT_ORDERED_SLOTS(ge), .tuned = PT_ROW_GE, .flags = PT_MAP_TO_BOOL};
void pt_op_ge_tensor(pt_context *ctx, const pt_ge_tensor_args *a) {
    pt_map2(ctx, &ge_op, NULL, a->out, a->self, a->other);
}
void pt_op_ge_scalar(pt_context *ctx, const pt_ge_scalar_args *a) {
    pt_map_number(ctx, &ge_op, NULL, a->out, a->self, &a->other);
}
