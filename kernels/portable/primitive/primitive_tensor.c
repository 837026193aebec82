/* The primitives that take a tensor. */
#include "../drivers/checks.h"
#include "../drivers/convert.h"
#include "../drivers/copy.h"
#include "../drivers/outputs.h"
#include "../drivers/views.h"

#include <string.h>

void pt_op_local_scalar_dense(pt_context *ctx, const pt_local_scalar_dense_args *a) {
    const pt_tensor *self = a->self;
    pt_expect_kind(ctx, self, PT_REALS);
    pt_require(ctx, pt_numel(self) > 0, self, "is empty");
    if (!pt_ready(ctx)) return;
    if (pt_is(self->dtype, PT_FLOATS))
        *a->out = (pt_scalar){.f = pt_load_f64(self, 0), .kind = PT_FLOAT};
    else
        *a->out = (pt_scalar){.i = pt_load_i64(self, 0),
                              .kind = self->dtype == PT_BOOL ? PT_BOOLEAN : PT_INT};
}

void pt_op_sym_numel(pt_context *ctx, const pt_sym_numel_args *a) {
    if (pt_ready(ctx)) *a->out = (pt_scalar){.i = (int64_t)pt_numel(a->self), .kind = PT_INT};
}

void pt_op_sym_size_int(pt_context *ctx, const pt_sym_size_int_args *a) {
    pt_require(ctx, a->self->rank > 0, &a->dim, "is out of range for a 0-D tensor");
    const int dim = pt_dim(ctx, &a->dim, a->self->rank);
    if (pt_ready(ctx)) *a->out = (pt_scalar){.i = a->self->sizes[dim], .kind = PT_INT};
}

/* Whether a first step along each dimension of `a` leads to the same address in `b`. */
static bool steps_agree(const pt_tensor *a, const pt_tensor *b) {
    int32_t place = 1;
    for (int d = a->rank - 1; d >= 0; place *= a->sizes[d--])
        if (a->sizes[d] > 1 && pt_offset_of(b, 0, b->rank, place) != a->strides[d]) return false;
    return true;
}

void pt_op_prim_et_view(pt_context *ctx, const pt_prim_et_view_args *a) {
    const pt_tensor *self = a->self;
    pt_tensor *out = a->out, before = *out;
    int32_t sizes[PT_MAX_RANK];
    const int rank = pt_infer_shape(ctx, self, &a->size, sizes);
    out->capacity = self->capacity; /* a view has the room of its input, and none of its own */
    out->flags &= (uint8_t)~PT_READ_ONLY;
    if (pt_output(ctx, out, self->dtype, rank, sizes) &&
        pt_require(ctx, pt_numel(self) == 0 || (steps_agree(self, out) && steps_agree(out, self)),
                   out, "has a dim order that is no view of the input")) {
        out->data = self->data;
        out->capacity = self->capacity; /* again, since shaping an unshaped output resets it */
        out->flags |= self->flags & PT_READ_ONLY;
    } else {
        *out = before;
    }
}

/* Where dimension 0 is not the outermost, a new size moves each run of the items that are kept. */
static void keep_items(const pt_tensor *stack, size_t old_size) {
    const size_t size = (size_t)stack->sizes[0], step = (size_t)stack->strides[0];
    const size_t runs = pt_numel(stack) / (size * step);
    const size_t bytes = step * pt_dtype_size(stack->dtype);
    char *data = stack->data;
    for (size_t i = 1; i < runs; i++) {
        const size_t run = size > old_size ? runs - i : i;
        memmove(data + run * size * bytes, data + run * old_size * bytes, (size - 1) * bytes);
    }
}

void pt_op_prim_et_copy_index_tensor(pt_context *ctx, const pt_prim_et_copy_index_tensor_args *a) {
    pt_tensor *self = a->self;
    const pt_tensor *item = a->item;
    const int32_t old_size = self->sizes[0];
    pt_expect_dtype(ctx, item, self->dtype);
    pt_require(ctx, self->rank == item->rank + 1, item, "must have one dimension less than self");
    pt_require_value(ctx, a->index >= 0 && a->index <= old_size, &a->index, "must lie in [0, %e]",
                     old_size, 0);
    if (pt_failed(ctx)) return;
    if (a->index > 0) pt_expect_shape(ctx, item, item->rank, self->sizes + 1);
    pt_require(ctx, self->flags & PT_RESIZABLE || a->index == old_size - 1, self,
               "is static, as old releases wrote a map: run `pteron optimize`");
    pt_tensor slot = *item;
    pt_insert_dim(&slot, 0, pt_size(ctx, &a->index, a->index + 1), 0);
    pt_output_like(ctx, self, &slot);
    if (!pt_ready(ctx) || pt_numel(self) == 0) return;
    keep_items(self, (size_t)old_size);
    slot = pt_selected(self, 0, (int32_t)a->index);
    pt_copy(ctx, &slot, item);
}
