/* An application's own kernels: a new operator, and a replacement for one of Pteron's.
 *
 *     python export.py
 *     pteron firmware sensor.pte --source kernels.c --board mps2-an386 -o firmware --run
 */
#include "pteron/operators.h"

#include <math.h>

/* sensor::deadband.out(Tensor self, float width, *, Tensor(a!) out): zero what is within `width` of zero.
 * The fields are the arguments in order, and the signature "TFO" has a letter for each. */
typedef struct pt_deadband_args {
    const pt_tensor *self;
    double width;
    pt_tensor *out;
} pt_deadband_args;

static void pt_op_deadband(pt_context *ctx, const pt_deadband_args *a) {
    pt_require(ctx, a->self->dtype == PT_F32, a->self, "must be float32");
    pt_require(ctx, a->width >= 0, &a->width, "must not be negative");
    pt_output(ctx, a->out, PT_F32, a->self->rank, a->self->sizes);
    pt_require(ctx, pt_same_layout(a->out, a->self), a->out, "must have the dim order of self");
    if (!pt_ready(ctx)) return;

    const float *in = a->self->data, width = (float)a->width;
    float *out = a->out->data;
    for (size_t i = 0, count = pt_numel(a->out); i < count; i++) out[i] = fabsf(in[i]) <= width ? 0 : in[i];
}

PT_OPERATOR(deadband, "sensor::deadband.out", "TFO", "self\0width\0out", 0);

/* aten::mul.out, as one might hand it to a vendor's library or an accelerator. Other cases go to Pteron's kernel. */
typedef pt_mul_args pt_vendor_mul_args;

static void pt_op_vendor_mul(pt_context *ctx, const pt_vendor_mul_args *a) {
    const bool floats = a->self->dtype == PT_F32 && a->other->dtype == PT_F32;
    if (!floats || !pt_same_layout(a->self, a->other) || !pt_same_layout(a->self, a->out)) {
        pt_op_mul(ctx, a);
        return;
    }
    pt_output(ctx, a->out, PT_F32, a->self->rank, a->self->sizes);
    if (!pt_ready(ctx)) return;

    const float *x = a->self->data, *y = a->other->data;
    float *out = a->out->data;
    for (size_t i = 0, count = pt_numel(a->out); i < count; i++) out[i] = x[i] * y[i];
}

PT_OPERATOR(vendor_mul, "aten::mul.out", "TTO", "self\0other\0out", 0);
