#include "indices.h"

bool pt_expect_index_dtype(pt_context *ctx, const pt_tensor *index) {
    return pt_require_value(ctx, index->dtype == PT_I64 || index->dtype == PT_I32, index,
                            "is %F, but must be int32 or int64", 0, index->dtype);
}

bool pt_expect_indices(pt_context *ctx, const pt_tensor *index, int32_t low, int32_t size) {
    const size_t count = pt_numel(index);
    const uint64_t span = (uint64_t)((int64_t)size - low);
    for (size_t i = 0; i < count; i++) {
        const int64_t value = pt_index_at(index->data, index->dtype, (ptrdiff_t)i);
        if ((uint64_t)value - (uint64_t)low >= span)
            return pt_refuse_value(ctx, index,
                                   PT_TEXT("holds %f, which is out of range for size %e"), size,
                                   (ptrdiff_t)value);
    }
    return true;
}
