/* The elementwise driver. An operator is a row function for each compute type that it takes:
 *
 *     PT_REAL_ROWS1(sin, PT_MATH(sin, x)(x))
 *     void pt_op_sin(pt_context *ctx, const pt_sin_args *a) {
 *         static const pt_map_op op = {PT_REAL_ROWS(sin), .flags = PT_MAP_FLOATING};
 *         pt_map1(ctx, &op, NULL, a->out, a->self);
 *     }
 *
 * The driver promotes, broadcasts and shapes the output. Operands that are contiguous in the
 * compute type reach the row function as they lie; others are converted a chunk at a time.
 */
#ifndef PT_DRIVERS_MAP_H
#define PT_DRIVERS_MAP_H

#include "../../micro/micro.h"
#include "types.h"

#include <math.h>

enum {
    PT_MAP_FLOATING = 1, /* bool and integer operands give float32 */
    PT_MAP_NO_BOOL = 2,  /* refuse a common dtype of bool */
    PT_MAP_TO_BOOL = 4,  /* rows write a bool for each element */
    PT_MAP_TO_REAL = 8,  /* complex rows write a real number for each element */
    PT_MAP_CONDITION =
        16, /* the first operand reaches rows as bool, and has no part in promotion */
    PT_MAP_WIDE_SCALARS =
        32, /* a last operand that is 0-D is not rounded to a 16-bit common dtype first */
    PT_MAP_TO_COMPLEX = 64, /* real rows write a complex number for each element */
    PT_MAP_TRUTH = 128      /* operands of every dtype reach the row `bools` */
};

/* A compute type with no row is refused. */
typedef struct pt_map_op {
    pt_row *i64, *f32, *f64, *c64, *c128;
    pt_row *bools; /* optional: takes bool operands as bytes, in place of `i64` */
    pt_row *i32;   /* optional, on a host: spares int32 operands the way through `i64` */
    uint8_t tuned; /* optional: the pt_tuned_row that can replace `f32`, or `i32` if it has that */
    uint8_t flags;
} pt_map_op;

/* Set one of the numbers that rows read with PT_PARAM. */
void pt_set_param(pt_params *params, int index, const pt_scalar *number);

/* The same, with the value that a cast to `dtype` leaves. */
void pt_set_param_as(pt_params *params, int index, const pt_scalar *number, unsigned dtype);

/* Prepare and run a whole operator. `params` may be NULL. */
void pt_map(pt_context *ctx, const pt_map_op *op, pt_params *params, pt_tensor *out, int count,
            const pt_tensor *const *in);
void pt_map1(pt_context *ctx, const pt_map_op *op, pt_params *params, pt_tensor *out,
             const pt_tensor *x);
void pt_map2(pt_context *ctx, const pt_map_op *op, pt_params *params, pt_tensor *out,
             const pt_tensor *x, const pt_tensor *y);
void pt_map_number(pt_context *ctx, const pt_map_op *op, pt_params *params, pt_tensor *out,
                   const pt_tensor *x, const pt_scalar *y);

/* Only run, on views that are already checked, with `common` as the operands' common dtype. */
void pt_map_run(pt_context *ctx, const pt_map_op *op, pt_params *params, unsigned common,
                const pt_tensor *out, int count, const pt_tensor *const *in);

/* Define a row function from an expression in x, y and z. */
#define PT_ROW(name, In, Out, operands, expression)                                                \
    static void name(size_t count, void *out, const void *const *in, pt_params *params) {          \
        const In *xs = in[0], *ys = in[(operands) > 1], *zs = in[(operands) > 2 ? 2 : 0];          \
        const pt_params p = *params;                                                               \
        for (size_t i = 0; i < count; i++) {                                                       \
            const In x = xs[i], y = ys[i], z = zs[i];                                              \
            (void)y, (void)z, (void)p;                                                             \
            ((Out *)out)[i] = (expression);                                                        \
        }                                                                                          \
    }
#define PT_PARAM(index)                                                                            \
    _Generic((x),                                                                                  \
        float: p.f32[index],                                                                       \
        double: p.f64[index],                                                                      \
        pt_c64: p.f32[index],                                                                      \
        pt_c128: p.f64[index],                                                                     \
        default: p.i64[index])

/* Define name_f32 and name_f64, and name them in a pt_map_op. */
#define PT_REAL_ROWS1(name, expression)                                                            \
    PT_ROW(name##_f32, float, float, 1, expression)                                                \
    PT_ROW(name##_f64, double, double, 1, expression)
#define PT_REAL_ROWS2(name, expression)                                                            \
    PT_ROW(name##_f32, float, float, 2, expression)                                                \
    PT_ROW(name##_f64, double, double, 2, expression)
#define PT_REAL_ROWS(name) .f32 = name##_f32, .f64 = PT_IF_F64(name##_f64)

/* The same with name_i64. Tests write a bool for each element. */
#define PT_INTEGER_ROW(name, operands, expression)                                                 \
    PT_ROW(name##_i64, int64_t, int64_t, operands, expression)
#define PT_ORDERED_ROWS(name, operands, expression)                                                \
    PT_INTEGER_ROW(name, operands, expression)                                                     \
    PT_ROW(name##_f32, float, float, operands, expression)                                         \
    PT_ROW(name##_f64, double, double, operands, expression)
#define PT_REAL_TESTS(name, operands, test)                                                        \
    PT_ROW(name##_f32, float, bool, operands, test) PT_ROW(name##_f64, double, bool, operands, test)
#define PT_ORDERED_TESTS(name, operands, test)                                                     \
    PT_ROW(name##_i64, int64_t, bool, operands, test) PT_REAL_TESTS(name, operands, test)
#define PT_ORDERED_SLOTS(name) PT_MICRO_SLOTS(name, name##_f32)
#define PT_MICRO_SLOTS(name, micro_kernel)                                                         \
    .i64 = name##_i64, .f32 = (micro_kernel), .f64 = PT_IF_F64(name##_f64)

#endif
