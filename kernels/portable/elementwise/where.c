/* Choosing between two values by a condition. */
#include "../drivers/checks.h"
#include "../drivers/complex_math.h"
#include "../drivers/convert.h"

#define WHERE_ROW(name, Type)                                                                      \
    static void name(size_t count, void *out, const void *const *in, pt_params *params) {          \
        const uint8_t *conditions = in[0];                                                         \
        const Type *xs = in[1], *ys = in[2];                                                       \
        (void)params;                                                                              \
        for (size_t i = 0; i < count; i++) {                                                       \
            const Type x = xs[i], y = ys[i];                                                       \
            ((Type *)out)[i] = conditions[i] ? x : y;                                              \
        }                                                                                          \
    }

WHERE_ROW(where_i64, int64_t)
WHERE_ROW(where_f32, float)
WHERE_ROW(where_f64, double)
WHERE_ROW(where_c64, pt_c64)
WHERE_ROW(where_c128, pt_c128)
static const pt_map_op where_op = {PT_ORDERED_SLOTS(where), PT_COMPLEX_SLOTS(where),
                                   .tuned = PT_ROW_WHERE, .flags = PT_MAP_CONDITION};

void pt_op_where_self(pt_context *ctx, const pt_where_self_args *a) {
    pt_expect_kind(ctx, a->condition, PT_CONDITIONS);
    pt_map(ctx, &where_op, NULL, a->out, 3, (const pt_tensor *[]){a->condition, a->self, a->other});
}

void pt_op_masked_fill_scalar(pt_context *ctx, const pt_masked_fill_scalar_args *a) {
    pt_expect_dtype(ctx, a->mask, PT_BOOL);
    pt_expect_kind(ctx, a->self, PT_ALL_DTYPES);
    if (!pt_expect_holds(ctx, &a->value, a->self->dtype)) return;
    pt_element element;
    const pt_tensor value = pt_constant(&element, a->self->dtype, &a->value);
    pt_map(ctx, &where_op, NULL, a->out, 3, (const pt_tensor *[]){a->mask, &value, a->self});
}
