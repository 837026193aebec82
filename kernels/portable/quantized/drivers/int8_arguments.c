/* Checking the arguments of int8 and int16 layers. */
#include "../../drivers/checks.h"
#include "int8_driver.h"

static unsigned dtype_of(bool is_int16) { return is_int16 ? PT_I16 : PT_I8; }

int32_t pt_int8_value(pt_context *ctx, const int64_t *value) {
    return pt_bounded(ctx, value, value, INT8_MIN, INT8_MAX);
}

void pt_int8_range(pt_context *ctx, pt_i8_range *range, const int64_t *zero_point,
                   const int64_t *low, const int64_t *high) {
    range->zero_point = pt_int8_value(ctx, zero_point);
    range->low = pt_int8_value(ctx, low);
    range->high = pt_bounded(ctx, high, high, range->low, INT8_MAX);
}

void pt_int8_listed_range(pt_context *ctx, pt_i8_range *range, const pt_ints *list) {
    if (pt_require(ctx, list->count == 3, list, "must have 3 items"))
        pt_int8_range(ctx, range, &list->items[0], &list->items[1], &list->items[2]);
}

bool pt_int8_windows(pt_context *ctx, pt_int8_layer *l, const pt_window_arguments *windows) {
    if (!pt_expect_tensor(ctx, l->input, dtype_of(l->reads_int16), 4, NULL) ||
        !pt_expect_image(ctx, l->input, 2, 1))
        return false;
    for (int index = 0; index < 2; index++) {
        pt_window_axis *axis = index ? &l->x : &l->y;
        pt_read_window_axis(ctx, windows, 2, index, axis);
        pt_fit_windows(ctx, axis, l->input, l->input->sizes[pt_row_dim(l) + index]);
        pt_require(ctx, axis->size < 1 << 30, l->input, "has a side of 2^30 or more");
    }
    return !pt_failed(ctx);
}

bool pt_int8_pooling(pt_context *ctx, pt_int8_layer *l, const pt_window_arguments *windows) {
    pt_expect_dtype(ctx, l->input, dtype_of(l->reads_int16));
    if (l->dim == 3) pt_expect_rank(ctx, l->input, 4);
    if (!pt_expect_image(ctx, l->input, 2, l->input->rank - 3)) return false;
    pt_read_pooling_axis(ctx, windows, 2, 0, l->input->sizes[pt_row_dim(l)], &l->y);
    pt_read_pooling_axis(ctx, windows, 2, 1, l->input->sizes[pt_row_dim(l) + 1], &l->x);
    pt_require(ctx, (int64_t)l->y.kernel * l->x.kernel < 1 << 23, windows->kernel_size,
               "must give fewer than 2^23 taps");
    return pt_int8_output(ctx, l, l->input->sizes[l->dim]) && pt_ready(ctx);
}

bool pt_int8_output(pt_context *ctx, const pt_int8_layer *l, int32_t channels) {
    int32_t sizes[PT_MAX_RANK];
    for (int dim = 0; dim < l->input->rank; dim++) sizes[dim] = l->input->sizes[dim];
    sizes[l->dim] = channels;
    if (pt_has_windows(l)) {
        sizes[pt_row_dim(l)] = l->y.outputs;
        sizes[pt_row_dim(l) + 1] = l->x.outputs;
    }
    return pt_output(ctx, l->out, dtype_of(l->writes_int16), l->input->rank, sizes);
}

int32_t pt_int16_value(pt_context *ctx, const int64_t *value) {
    return pt_bounded(ctx, value, value, INT16_MIN, INT16_MAX);
}

void pt_int16_range(pt_context *ctx, pt_i8_range *range, const int64_t *zero_point,
                    const int64_t *low, const int64_t *high) {
    range->zero_point = pt_int16_value(ctx, zero_point);
    range->low = pt_int16_value(ctx, low);
    range->high = pt_bounded(ctx, high, high, range->low, INT16_MAX);
}

void pt_listed_range(pt_context *ctx, pt_i8_range *range, const pt_ints *list, bool is_int16) {
    if (pt_require(ctx, list->count == 3, list, "must have 3 items"))
        (is_int16 ? pt_int16_range : pt_int8_range)(ctx, range, &list->items[0], &list->items[1],
                                                    &list->items[2]);
}

bool pt_expect_levels(pt_context *ctx, const pt_tensor *tensor) {
    const bool is_int16 = tensor->dtype == PT_I16 || tensor->dtype == PT_NO_DTYPE;
    pt_require(ctx, is_int16 || tensor->dtype == PT_I8, tensor, "must be int8 or int16");
    return is_int16;
}

pt_scale pt_read_scale(pt_context *ctx, const int64_t *multiplier, const int64_t *shift) {
    const int32_t fraction = pt_bounded(ctx, multiplier, multiplier, 0, INT32_MAX);
    return pt_scale_of(fraction, pt_bounded(ctx, shift, shift, -31, 31));
}
