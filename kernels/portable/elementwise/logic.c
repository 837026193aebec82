/* Logical and bitwise operators. */
#include "../drivers/map.h"

/* An expression on integers of any width. BITS is that width. */
#define BITS (8 * sizeof x)
#define BITWISE_ROWS(name, operands, expression)                                                   \
    PT_INTEGER_ROW(name, operands, expression)                                                     \
    PT_ROW(name##_i32, int32_t, int32_t, operands, (int32_t)(expression))
#define BITWISE_SLOTS(name) .i64 = name##_i64, .i32 = PT_HAS_LARGE_CODE ? name##_i32 : NULL

PT_ROW(and_bools, uint8_t, uint8_t, 2, (x != 0) & (y != 0))
static const pt_map_op logical_and_op = {.bools = and_bools,
                                         .flags = PT_MAP_TRUTH | PT_MAP_TO_BOOL};
void pt_op_logical_and(pt_context *ctx, const pt_logical_and_args *a) {
    pt_map2(ctx, &logical_and_op, NULL, a->out, a->self, a->other);
}

PT_ROW(or_bools, uint8_t, uint8_t, 2, (x != 0) | (y != 0))
static const pt_map_op logical_or_op = {.bools = or_bools, .flags = PT_MAP_TRUTH | PT_MAP_TO_BOOL};
void pt_op_logical_or(pt_context *ctx, const pt_logical_or_args *a) {
    pt_map2(ctx, &logical_or_op, NULL, a->out, a->self, a->other);
}

PT_ROW(xor_bools, uint8_t, uint8_t, 2, (x != 0) ^ (y != 0))
static const pt_map_op logical_xor_op = {.bools = xor_bools,
                                         .flags = PT_MAP_TRUTH | PT_MAP_TO_BOOL};
void pt_op_logical_xor(pt_context *ctx, const pt_logical_xor_args *a) {
    pt_map2(ctx, &logical_xor_op, NULL, a->out, a->self, a->other);
}

PT_ROW(not_bools, uint8_t, uint8_t, 1, x == 0)
PT_ROW(equal_f32, float, bool, 2, x == y)
void pt_op_logical_not(pt_context *ctx, const pt_logical_not_args *a) {
    static const pt_map_op op = {.bools = not_bools, .flags = PT_MAP_TRUTH | PT_MAP_TO_BOOL};
    static const pt_map_op equal = {.f32 = equal_f32, .tuned = PT_ROW_EQ, .flags = PT_MAP_TO_BOOL};
    if (PT_HAS_LARGE_CODE && a->self->dtype == PT_F32) {
        pt_map_number(ctx, &equal, NULL, a->out, a->self, &(pt_scalar){.kind = PT_INT});
    } else {
        pt_map1(ctx, &op, NULL, a->out, a->self);
    }
}

BITWISE_ROWS(not, 1, ~x)
void pt_op_bitwise_not(pt_context *ctx, const pt_bitwise_not_args *a) {
    static const pt_map_op op = {.bools = not_bools, BITWISE_SLOTS(not)};
    pt_map1(ctx, &op, NULL, a->out, a->self);
}

BITWISE_ROWS(and, 2, (x & y))
static const pt_map_op and_op = {.bools = and_bools, BITWISE_SLOTS(and)};
void pt_op_bitwise_and_tensor(pt_context *ctx, const pt_bitwise_and_tensor_args *a) {
    pt_map2(ctx, &and_op, NULL, a->out, a->self, a->other);
}
void pt_op_bitwise_and_scalar(pt_context *ctx, const pt_bitwise_and_scalar_args *a) {
    pt_map_number(ctx, &and_op, NULL, a->out, a->self, &a->other);
}

BITWISE_ROWS(or, 2, (x | y))
static const pt_map_op or_op = {.bools = or_bools, BITWISE_SLOTS(or)};
void pt_op_bitwise_or_tensor(pt_context *ctx, const pt_bitwise_or_tensor_args *a) {
    pt_map2(ctx, &or_op, NULL, a->out, a->self, a->other);
}
void pt_op_bitwise_or_scalar(pt_context *ctx, const pt_bitwise_or_scalar_args *a) {
    pt_map_number(ctx, &or_op, NULL, a->out, a->self, &a->other);
}

BITWISE_ROWS(xor, 2, (x ^ y))
static const pt_map_op xor_op = {.bools = xor_bools, BITWISE_SLOTS(xor)};
void pt_op_bitwise_xor_tensor(pt_context *ctx, const pt_bitwise_xor_tensor_args *a) {
    pt_map2(ctx, &xor_op, NULL, a->out, a->self, a->other);
}
void pt_op_bitwise_xor_scalar(pt_context *ctx, const pt_bitwise_xor_scalar_args *a) {
    pt_map_number(ctx, &xor_op, NULL, a->out, a->self, &a->other);
}

/* A count that is negative or too large shifts every bit out. */
BITWISE_ROWS(left, 2, (uint64_t)y < BITS ? (int64_t)((uint64_t)x << y) : 0)
BITWISE_ROWS(right, 2, x >> ((uint64_t)y < BITS ? y : (int)BITS - 1))

static const pt_map_op left_op = {BITWISE_SLOTS(left), .tuned = PT_ROW_SHIFT_LEFT,
                                  .flags = PT_MAP_NO_BOOL};
void pt_op_bitwise_left_shift_tensor(pt_context *ctx, const pt_bitwise_left_shift_tensor_args *a) {
    pt_map2(ctx, &left_op, NULL, a->out, a->self, a->other);
}
void pt_op_bitwise_left_shift_tensor_scalar(pt_context *ctx,
                                            const pt_bitwise_left_shift_tensor_scalar_args *a) {
    pt_map_number(ctx, &left_op, NULL, a->out, a->self, &a->other);
}

static const pt_map_op right_op = {BITWISE_SLOTS(right), .tuned = PT_ROW_SHIFT_RIGHT,
                                   .flags = PT_MAP_NO_BOOL};
void pt_op_bitwise_right_shift_tensor(pt_context *ctx,
                                      const pt_bitwise_right_shift_tensor_args *a) {
    pt_map2(ctx, &right_op, NULL, a->out, a->self, a->other);
}
void pt_op_bitwise_right_shift_tensor_scalar(pt_context *ctx,
                                             const pt_bitwise_right_shift_tensor_scalar_args *a) {
    pt_map_number(ctx, &right_op, NULL, a->out, a->self, &a->other);
}
