#include "map.h"

#include "checks.h"
#include "convert.h"
#include "loop.h"

static void set_param(pt_params *params, int index, const void *value, unsigned dtype) {
    pt_convert(1, &params->i64[index], PT_I64, 1, value, dtype, 1);
    pt_convert(1, &params->f32[index], PT_F32, 1, value, dtype, 1);
    pt_convert(1, &params->f64[index], PT_F64, 1, value, dtype, 1);
}

static unsigned stored_as(const pt_scalar *number) {
    return number->kind == PT_FLOAT ? PT_F64 : PT_I64;
}

void pt_set_param(pt_params *params, int index, const pt_scalar *number) {
    set_param(params, index, number, stored_as(number));
}

void pt_set_param_as(pt_params *params, int index, const pt_scalar *number, unsigned dtype) {
    pt_element element;
    pt_convert(1, &element, dtype, 1, number, stored_as(number), 1);
    set_param(params, index, &element, dtype);
}

/* The type that operands reach the rows in. */
static unsigned computed_as(const pt_map_op *op, unsigned common) {
    if (PT_HAS_LARGE_CODE && common == PT_I32 && op->i32) return PT_I32;
    return op->flags & PT_MAP_TRUTH || (common == PT_BOOL && op->bools) ? PT_BOOL
                                                                        : pt_compute_type(common);
}

static pt_row *row_for(pt_context *ctx, const pt_map_op *op, unsigned common) {
    switch (computed_as(op, common)) {
    case PT_BOOL: return op->bools;
    case PT_I64: return common == PT_BOOL && op->flags & PT_MAP_NO_BOOL ? NULL : op->i64;
    case PT_F64: return op->f64;
    case PT_C64: return op->c64;
    case PT_C128: return op->c128;
    default: break;
    }
    pt_row *const plain = PT_HAS_LARGE_CODE && common == PT_I32 ? op->i32 : op->f32;
    pt_row *const tuned = PT_HAS_LARGE_CODE && plain && op->tuned
                              ? PT_MICRO_OF(ctx, tuned_row)((pt_tuned_row)op->tuned)
                              : NULL;
    return tuned ? tuned : plain;
}

static unsigned result_of(const pt_map_op *op, unsigned dtype) {
    if (op->flags & PT_MAP_TO_BOOL) return PT_BOOL;
    if (op->flags & PT_MAP_TO_COMPLEX) return pt_promote(dtype, PT_C64);
    return op->flags & PT_MAP_TO_REAL ? pt_real_type(dtype) : dtype;
}

/* How one operand reaches the row function. */
typedef struct operand_plan {
    const void *filled; /* the broadcast element that its chunk is full of */
    uint8_t dtype, rounded,
        computed; /* as it is stored, as promotion casts it, and as the row takes it */
    uint8_t size;
    bool direct; /* the row can use it where it lies */
} operand_plan;

/* The chunk of `count` elements from `first` on, in the compute type. `spare` is free to use. */
static const void *gather(operand_plan *operand, const char *first, ptrdiff_t step, size_t count,
                          pt_chunk *chunk, pt_chunk *spare) {
    if (operand->direct) return first;
    if (!step && operand->filled == first) return chunk;
    operand->filled = first;
    if (operand->rounded == operand->dtype) {
        pt_convert(count, chunk, operand->computed, 1, first, operand->dtype, step);
    } else {
        pt_convert(count, spare, operand->rounded, 1, first, operand->dtype, step);
        pt_convert(count, chunk, operand->computed, 1, spare, operand->rounded, 1);
    }
    return chunk;
}

/* Operand 0 is the output, and operand `last` the last input. */
static operand_plan plan_operand(const pt_map_op *op, unsigned common, unsigned computed,
                                 const pt_tensor *tensor, ptrdiff_t step, int k, int last) {
    const unsigned dtype = tensor->dtype;
    const bool is_condition = k == 1 && op->flags & PT_MAP_CONDITION;
    const bool stays_wide =
        op->flags & PT_MAP_WIDE_SCALARS && k == last && !tensor->rank && pt_is(common, PT_HALVES);
    const unsigned in_row = !k ? result_of(op, computed) : is_condition ? PT_BOOL : computed;
    const unsigned rounded =
        !k || is_condition || stays_wide || common == computed ? dtype : common;
    return (operand_plan){
        .dtype = (uint8_t)dtype,
        .rounded = (uint8_t)rounded,
        .computed = (uint8_t)in_row,
        .size = (uint8_t)pt_dtype_size(dtype),
        .direct = step == 1 && dtype == in_row && dtype == rounded,
    };
}

/* How many elements fit in a chunk, in the widest type that passes through one. */
static size_t chunk_length(const pt_map_op *op, unsigned common, unsigned computed) {
    if (op->flags & PT_MAP_TO_COMPLEX)
        return PT_CHUNK_BYTES / pt_dtype_size(result_of(op, computed));
    return PT_CHUNK_BYTES / pt_dtype_size(computed == PT_BOOL ? common : computed);
}

void pt_map_run(pt_context *ctx, const pt_map_op *op, pt_params *params, unsigned common,
                const pt_tensor *out, int count, const pt_tensor *const *in) {
    static const pt_params none;
    const pt_tensor *operands[PT_MAX_OPERANDS] = {out};
    for (int k = 0; k < count; k++) operands[k + 1] = in[k];
    pt_loop loop;
    if (!pt_loop_rows(&loop, count + 1, operands)) return;
    if (PT_HAS_LARGE_CODE) pt_loop_lengthen(&loop, operands);

    const unsigned computed = computed_as(op, common);
    operand_plan plans[PT_MAX_OPERANDS];
    bool all_direct = true;
    for (int k = 0; k <= count; k++) {
        plans[k] = plan_operand(op, common, computed, operands[k], loop.step[k], k, count);
        all_direct = all_direct && plans[k].direct;
    }
    const size_t most = all_direct ? loop.count : chunk_length(op, common, computed);

    pt_row *const row = row_for(ctx, op, common);
    pt_chunk chunks[PT_MAX_OPERANDS];
    do {
        for (size_t done = 0; done < loop.count; done += most) {
            const size_t part = pt_min(loop.count - done, most);
            const void *rows[PT_MAX_OPERANDS];
            for (int k = count; k >= 0; k--) {
                const char *first =
                    (const char *)loop.at[k] + (ptrdiff_t)done * loop.step[k] * plans[k].size;
                rows[k] = k ? gather(&plans[k], first, loop.step[k], part, &chunks[k], &chunks[0])
                            : first;
            }
            void *result = (void *)rows[0];
            row(part, plans[0].direct ? result : &chunks[0], rows + 1,
                params ? params : (pt_params *)&none);
            if (!plans[0].direct)
                pt_convert(part, result, out->dtype, loop.step[0], &chunks[0], plans[0].computed,
                           1);
        }
    } while (pt_loop_next(&loop));
}

/* The operand that a refusal of the common dtype names: one that brought that dtype in. */
static const void *culprit_for(unsigned common, int count, const pt_tensor *const *in) {
    const pt_tensor *blamed = in[0];
    for (int k = 1; k < count && pt_compute_type(blamed->dtype) != pt_compute_type(common); k++)
        if (pt_compute_type(in[k]->dtype) != PT_I64) blamed = in[k];
    return pt_culprit(blamed);
}

void pt_map(pt_context *ctx, const pt_map_op *op, pt_params *params, pt_tensor *out, int count,
            const pt_tensor *const *in) {
    const int skipped = op->flags & PT_MAP_CONDITION ? 1 : 0;
    unsigned common = pt_result_type((size_t)(count - skipped), in + skipped);
    if (op->flags & PT_MAP_FLOATING && pt_is(common, PT_BOOLS | PT_INTEGERS)) common = PT_F32;

    int32_t sizes[PT_MAX_RANK];
    const int rank = pt_broadcast_all(ctx, count, in, sizes);
    const void *culprit = culprit_for(common, count - skipped, in + skipped);
    if (!pt_is(common, PT_BUILT_DTYPES))
        pt_fail(ctx, PT_UNSUPPORTED, culprit, PT_TEXT("needs %F, which this build leaves out"), 0,
                (ptrdiff_t)common);
    pt_require_value(ctx, row_for(ctx, op, common), culprit,
                     "gives the dtype %F, which this operator does not take", 0, common);
    pt_output(ctx, out, result_of(op, common), rank, sizes);
    if (pt_ready(ctx)) pt_map_run(ctx, op, params, common, out, count, in);
}

void pt_map1(pt_context *ctx, const pt_map_op *op, pt_params *params, pt_tensor *out,
             const pt_tensor *x) {
    pt_map(ctx, op, params, out, 1, &x);
}

void pt_map2(pt_context *ctx, const pt_map_op *op, pt_params *params, pt_tensor *out,
             const pt_tensor *x, const pt_tensor *y) {
    pt_map(ctx, op, params, out, 2, (const pt_tensor *const[]){x, y});
}

void pt_map_number(pt_context *ctx, const pt_map_op *op, pt_params *params, pt_tensor *out,
                   const pt_tensor *x, const pt_scalar *y) {
    const pt_tensor number = pt_number(y);
    pt_map2(ctx, op, params, out, x, &number);
}
