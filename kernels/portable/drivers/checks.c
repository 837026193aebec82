#include "checks.h"

#include <float.h>
#include <math.h>

bool pt_expect_kind(pt_context *ctx, const pt_tensor *tensor, unsigned set) {
    return pt_require_value(ctx, pt_is(tensor->dtype, set), tensor,
                            "is %F, which this operator does not take", 0, tensor->dtype) &&
           (pt_is(tensor->dtype, PT_BUILT_DTYPES) ||
            pt_fail(ctx, PT_UNSUPPORTED, tensor, PT_TEXT("is %F, which this build leaves out"), 0,
                    tensor->dtype));
}

bool pt_expect_dtype(pt_context *ctx, const pt_tensor *tensor, unsigned dtype) {
    return pt_require_value(ctx, tensor->dtype == dtype, tensor, "is %F, but must be %E", dtype,
                            tensor->dtype);
}

bool pt_expect_rank(pt_context *ctx, const pt_tensor *tensor, int rank) {
    return pt_require_value(ctx, tensor->rank == rank, tensor,
                            "has %f dimensions, but must have %e", rank, tensor->rank);
}

static bool refuse_size(pt_context *ctx, const pt_tensor *tensor, int dim, const char *text,
                        ptrdiff_t size) {
    if (!pt_failed(ctx)) ctx->error.dimension = dim;
    return pt_refuse_value(ctx, tensor, text, size, tensor->sizes[dim]);
}

bool pt_expect_size(pt_context *ctx, const pt_tensor *tensor, int dim, int64_t size) {
    if (dim < 0 || dim >= PT_MAX_RANK)
        return pt_refuse(ctx, tensor, PT_TEXT("has too few dimensions"));
    return tensor->sizes[dim] == size ||
           refuse_size(ctx, tensor, dim, PT_TEXT("has size %f in dimension %d, but must have %e"),
                       (ptrdiff_t)size);
}

bool pt_expect_shape(pt_context *ctx, const pt_tensor *tensor, int rank, const int32_t *sizes) {
    bool ok = pt_expect_rank(ctx, tensor, rank);
    for (int dim = 0; ok && dim < rank; dim++) ok = pt_expect_size(ctx, tensor, dim, sizes[dim]);
    return ok;
}

bool pt_expect_tensor(pt_context *ctx, const pt_tensor *tensor, unsigned dtype, int rank,
                      const int32_t *sizes) {
    if (!tensor) return true;
    return pt_expect_dtype(ctx, tensor, dtype) &&
           (sizes ? pt_expect_shape(ctx, tensor, rank, sizes) : pt_expect_rank(ctx, tensor, rank));
}

bool pt_expect_broadcasts(pt_context *ctx, const pt_tensor *tensor, int rank,
                          const int32_t *sizes) {
    if (!pt_require_value(ctx, tensor->rank <= rank, tensor,
                          "has %f dimensions, but may have at most %e", rank, tensor->rank))
        return false;
    for (int dim = 0; dim < tensor->rank; dim++) {
        const int32_t size = sizes[rank - tensor->rank + dim];
        if (tensor->sizes[dim] != size && tensor->sizes[dim] != 1)
            return refuse_size(
                ctx, tensor, dim,
                PT_TEXT("has size %f in dimension %d, which does not broadcast to %e"), size);
    }
    return true;
}

bool pt_broadcast(pt_context *ctx, const pt_tensor *tensor, int *rank, int32_t *sizes) {
    const int grown = tensor->rank > *rank ? tensor->rank : *rank;
    for (int back = 1; back <= grown; back++) {
        const int32_t size = back <= *rank ? sizes[*rank - back] : 1;
        sizes[grown - back] =
            size == 1 && back <= tensor->rank ? tensor->sizes[tensor->rank - back] : size;
    }
    *rank = grown;
    return pt_expect_broadcasts(ctx, tensor, grown, sizes);
}

int pt_broadcast_all(pt_context *ctx, int count, const pt_tensor *const *tensors, int32_t *sizes) {
    int rank = 0;
    for (int k = 0; k < count; k++) pt_broadcast(ctx, tensors[k], &rank, sizes);
    return rank;
}

int pt_dim(pt_context *ctx, const int64_t *dim, int rank) {
    const int count = rank > 0 ? rank : 1;
    if (!pt_require_value(ctx, *dim >= -count && *dim < count, dim,
                          "is %f, which is out of range for %e dimensions", rank, *dim))
        return 0;
    return (int)*dim + (*dim < 0 ? count : 0);
}

bool pt_expect_room(pt_context *ctx, const void *culprit, int rank) {
    return pt_require_value(ctx, rank < PT_MAX_RANK, culprit, "gives more than %e dimensions",
                            PT_MAX_RANK, 0);
}

int pt_axis(pt_context *ctx, const pt_tensor *tensor, const int64_t *dim) {
    pt_require(ctx, tensor->rank > 0, tensor, "must have at least one dimension");
    return pt_dim(ctx, dim, tensor->rank);
}

uint32_t pt_dim_set(pt_context *ctx, const pt_ints *dims, int rank) {
    uint32_t set = 0;
    for (size_t at = 0; at < dims->count; at++) {
        const int dim = pt_dim(ctx, &dims->items[at], rank);
        pt_require_value(ctx, !(set >> dim & 1), dims, "names dimension %f twice", 0, dim);
        set |= (uint32_t)1 << dim;
    }
    return set;
}

int32_t pt_size(pt_context *ctx, const void *culprit, int64_t size) {
    const bool fits = size >= 0 && size <= INT32_MAX;
    return pt_require_value(ctx, fits, culprit, "gives a size of %f", 0, size) ? (int32_t)size : 0;
}

int pt_sizes(pt_context *ctx, const pt_ints *list, int32_t *sizes) {
    if (!pt_require_value(ctx, list->count <= PT_MAX_RANK, list,
                          "has %f dimensions, but the limit is %e", PT_MAX_RANK, list->count))
        return 0;
    for (size_t at = 0; at < list->count; at++) sizes[at] = pt_size(ctx, list, list->items[at]);
    return (int)list->count;
}

int32_t pt_bounded(pt_context *ctx, const void *culprit, const int64_t *value, int32_t least,
                   int32_t most) {
    if (*value >= least && *value <= most) return (int32_t)*value;
    pt_refuse_value(ctx, culprit, PT_TEXT("must lie in [%e, %f]"), least, most);
    return least;
}

unsigned pt_dtype_argument(pt_context *ctx, const pt_scalar *dtype, unsigned otherwise) {
    if (dtype->kind == PT_NONE) return otherwise;
    const bool known = pt_names_dtype(dtype->i, PT_ALL_DTYPES);
    return pt_require_value(ctx, known, dtype, "is not a known dtype: %f", 0, dtype->i)
               ? (unsigned)dtype->i
               : otherwise;
}

bool pt_output_like(pt_context *ctx, pt_tensor *out, const pt_tensor *like) {
    return pt_output(ctx, out, like->dtype, like->rank, like->sizes);
}

bool pt_holds(unsigned dtype, const pt_scalar *number) {
    if (pt_is(dtype, PT_INTEGERS)) {
        const bool is_unsigned = pt_is(dtype, PT_UNSIGNED);
        const int64_t most = INT64_MAX >> (64 - 8 * pt_dtype_size(dtype) - is_unsigned);
        const int64_t least = is_unsigned ? 0 : -most - 1;
        if (number->kind == PT_FLOAT)
            return PT_WITH_F32 && number->f >= (double)least && number->f <= (double)most;
        return number->i >= (is_unsigned ? -most : least) && number->i <= most;
    }
    if (!PT_WITH_F32 || dtype == PT_BOOL || pt_real_type(dtype) == PT_F64) return true;
    const double size = fabs(pt_to_double(number));
    const float most = dtype == PT_F16 ? 65504.0f : dtype == PT_BF16 ? 0x1.FEp127f : FLT_MAX;
    return !(size > (double)most && size <= DBL_MAX);
}

bool pt_expect_holds(pt_context *ctx, const pt_scalar *number, unsigned dtype) {
    return !pt_failed(ctx) && pt_require_value(ctx, pt_holds(dtype, number), number,
                                               "is out of range for %E", dtype, 0);
}
