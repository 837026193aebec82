/* Making complex numbers, and taking them apart. */
#include "../drivers/checks.h"
#include "../drivers/complex_math.h"
#include "../drivers/copy.h"
#include "../drivers/outputs.h"
#include "../drivers/views.h"

static pt_tensor part_of(const pt_tensor *tensor, int part) {
    pt_tensor view = *tensor;
    pt_complex_part(&view, part);
    return view;
}

/* A real view with a last dimension for the two parts. */
static pt_tensor as_pairs(const pt_tensor *tensor) {
    pt_tensor view = part_of(tensor, 0);
    pt_insert_dim(&view, view.rank, 2, 1);
    return view;
}

/* The complex dtype with parts of this tensor's dtype. */
static unsigned complex_type(pt_context *ctx, const pt_tensor *parts) {
    pt_expect_kind(ctx, parts, PT_SET(PT_F32) | PT_SET(PT_F64));
    return parts->dtype == PT_F64 ? PT_C128 : PT_C64;
}

/* Shape the complex result of two real operands. */
static void prepare_pair(pt_context *ctx, pt_tensor *out, const pt_tensor *first,
                         const pt_tensor *second) {
    const unsigned dtype = complex_type(ctx, first);
    int32_t sizes[PT_MAX_RANK];
    pt_expect_dtype(ctx, second, first->dtype);
    const int rank = pt_broadcast_all(ctx, 2, (const pt_tensor *[]){first, second}, sizes);
    pt_output(ctx, out, dtype, rank, sizes);
}

void pt_op_complex(pt_context *ctx, const pt_complex_args *a) {
    prepare_pair(ctx, a->out, a->real, a->imag);
    for (int part = 0; part < 2 && pt_ready(ctx); part++) {
        const pt_tensor to = part_of(a->out, part);
        pt_copy(ctx, &to, part ? a->imag : a->real);
    }
}

PT_ROW(polar_f32, float, pt_c64, 2, pt_complex_make_f32(cosf(y) * x, sinf(y) * x))
PT_ROW(polar_f64, double, pt_c128, 2, pt_complex_make_f64(cos(y) * x, sin(y) * x))
void pt_op_polar(pt_context *ctx, const pt_polar_args *a) {
    static const pt_map_op op = {PT_REAL_ROWS(polar), .flags = PT_MAP_TO_COMPLEX};
    prepare_pair(ctx, a->out, a->abs, a->angle);
    if (pt_ready(ctx))
        pt_map_run(ctx, &op, NULL, a->abs->dtype, a->out, 2,
                   (const pt_tensor *[]){a->abs, a->angle});
}

void pt_op_view_as_complex_copy(pt_context *ctx, const pt_view_as_complex_copy_args *a) {
    const unsigned dtype = complex_type(ctx, a->self);
    const int last = a->self->rank - 1;
    pt_require(ctx, last >= 0 && a->self->sizes[last] == 2, a->self,
               "must have a last dimension of size 2");
    pt_output(ctx, a->out, dtype, last, a->self->sizes);
    if (!pt_ready(ctx)) return;
    const pt_tensor pairs = as_pairs(a->out);
    pt_copy(ctx, &pairs, a->self);
}

void pt_op_view_as_real_copy(pt_context *ctx, const pt_view_as_real_copy_args *a) {
    pt_expect_kind(ctx, a->self, PT_COMPLEXES);
    pt_expect_room(ctx, a->self, a->self->rank);
    if (pt_failed(ctx)) return;
    const pt_tensor pairs = as_pairs(a->self);
    pt_output_copy(ctx, a->out, &pairs);
}

PT_COMPLEX_ROWS(conj, 1, PT_COMPLEX(conj, x)(x))
static const pt_map_op conj_op = {PT_COMPLEX_SLOTS(conj)};
void pt_op_conj_copy(pt_context *ctx, const pt_conj_copy_args *a) {
    pt_map1(ctx, &conj_op, NULL, a->out, a->self);
}

void pt_op_conj_physical(pt_context *ctx, const pt_conj_physical_args *a) {
    if (pt_is(a->self->dtype, PT_COMPLEXES))
        pt_map1(ctx, &conj_op, NULL, a->out, a->self);
    else
        pt_output_copy(ctx, a->out, a->self);
}

PT_ROW(angle_f32, float, float, 1, isnan(x) ? x : x < 0 ? 3.14159265f : 0)
PT_ROW(angle_f64, double, double, 1, isnan(x) ? x : x < 0 ? PT_DOUBLE(3.141592653589793) : 0)
PT_ROW(angle_c64, pt_c64, float, 1, atan2f(x.im, x.re))
PT_ROW(angle_c128, pt_c128, double, 1, atan2(x.im, x.re))
void pt_op_angle(pt_context *ctx, const pt_angle_args *a) {
    static const pt_map_op op = {PT_REAL_ROWS(angle), PT_COMPLEX_SLOTS(angle),
                                 .flags = PT_MAP_FLOATING | PT_MAP_TO_REAL};
    pt_map1(ctx, &op, NULL, a->out, a->self);
}
