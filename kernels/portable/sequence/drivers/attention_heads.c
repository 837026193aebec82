/* Finding and reading the rows of a head. */
#include "../../drivers/convert.h"
#include "attention_plan.h"

void *pt_attention_row(const pt_attention *a, const pt_heads *heads, const pt_tensor *tensor,
                       size_t head, size_t row) {
    const uint32_t count = (uint32_t)pt_head_count(&a->out), own = (uint32_t)pt_head_count(heads);
    ptrdiff_t offset = (ptrdiff_t)row * pt_step_from_end(tensor, pt_row_dim(heads));
    if (head >= count) {
        offset += pt_leading_offset(tensor, a->out.data, 3, head / count);
        head %= count;
    }
    if (own < count) head /= count / own;
    return pt_at(tensor, offset + (ptrdiff_t)head * pt_step_from_end(tensor, pt_head_dim(heads)));
}

void pt_read_head(const pt_attention *a, const pt_heads *heads, size_t head, size_t first,
                  size_t count, float *to) {
    const pt_tensor *data = heads->data;
    const size_t length = (size_t)pt_size_from_end(data, 0);
    if (length == 0) return;
    const ptrdiff_t step = pt_step_from_end(data, 0);
    const int rows = pt_row_dim(heads);
    const ptrdiff_t row_bytes =
        pt_step_from_end(data, rows) * (ptrdiff_t)pt_dtype_size(data->dtype);
    const int8_t *from = pt_attention_row(a, heads, data, head, first);
    if (!heads->scales) {
        for (ptrdiff_t row = 0; (size_t)row < count; row++, to += length)
            pt_convert(length, to, PT_F32, 1, from + row * row_bytes, data->dtype, step);
        return;
    }
    const float *scales = pt_attention_row(a, heads, heads->scales, head, first);
    const int8_t *zero_points = pt_attention_row(a, heads, heads->zero_points, head, first);
    for (ptrdiff_t row = 0; (size_t)row < count; row++, to += length) {
        const float scale = scales[row * pt_step_from_end(heads->scales, rows)];
        const int zero_point = (int)zero_points[row * pt_step_from_end(heads->zero_points, rows)];
        const int8_t *levels = from + row * row_bytes;
        for (ptrdiff_t i = 0; (size_t)i < length; i++)
            to[i] = (float)(levels[i * step] - zero_point) * scale;
    }
}
