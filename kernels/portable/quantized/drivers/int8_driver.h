/* The driver of int8 and int16 layers: convolutions and matrix products, depthwise convolutions,
 * and pooling.
 *
 * All three take one description of a layer. Its tensors may be views with any strides, and are
 * fast with their channels innermost. To compute a band of output rows, narrow `y` as window.h
 * describes, and give views of that band.
 */
#ifndef PT_DRIVERS_INT8_DRIVER_H
#define PT_DRIVERS_INT8_DRIVER_H

#include "../../../micro/micro.h"
#include "../../drivers/window.h"

/* The micro-kernels for the widths of a layer's input and output. The driver itself only moves
 * bytes. */
typedef struct pt_layer_format {
    pt_fill_i8 *fill;
    pt_requantize *requantize;
    pt_add_i8 *add;
    pt_depthwise_i8 *depthwise;
} pt_layer_format;

/* Start from zeros. */
typedef struct pt_int8_layer {
    const pt_tensor *input;
    pt_tensor *out;
    int dim; /* that of the channels; with windows it is 1 or 3 of four, or for a pooling 0 of three
              */
    pt_window_axis y, x; /* they stay zeros if each output pixel reads only the same input pixel */
    int16_t fill;        /* the value of a convolution's padding */
    bool reads_int16, writes_int16;
    pt_i8_scaling scaling; /* a pooling uses only the range */
    pt_layer_format format;
} pt_int8_layer;

/* A count of int8s or int16s, in bytes. */
static inline size_t pt_bytes_of(size_t count, bool is_int16) { return count << is_int16; }

static inline bool pt_has_windows(const pt_int8_layer *layer) { return layer->x.outputs > 0; }

static inline size_t pt_count_taps(const pt_int8_layer *layer) {
    return pt_has_windows(layer) ? (size_t)layer->y.kernel * (size_t)layer->x.kernel : 1;
}

/* The dimension of the rows, in a layer with windows. The columns come next. */
static inline int pt_row_dim(const pt_int8_layer *layer) {
    return layer->dim == 3 ? 1 : layer->dim + 1;
}

/* The steps of the input or the output of a layer with windows. */
static inline pt_steps pt_int8_steps(const pt_int8_layer *layer, const pt_tensor *tensor) {
    const int32_t *strides = tensor->strides;
    return (pt_steps){strides[0], strides[layer->dim], strides[pt_row_dim(layer)],
                      strides[pt_row_dim(layer) + 1]};
}

/* The same in bytes, except for the step of the channels. */
pt_steps pt_byte_steps(const pt_int8_layer *layer, const pt_tensor *tensor);

/* These only prepare. */

/* An argument or a list item that must be an int8. */
int32_t pt_int8_value(pt_context *ctx, const int64_t *value);

/* Check a zero point and a clamp, which are three arguments or the three items of a list. */
void pt_int8_range(pt_context *ctx, pt_i8_range *range, const int64_t *zero_point,
                   const int64_t *low, const int64_t *high);
void pt_int8_listed_range(pt_context *ctx, pt_i8_range *range, const pt_ints *list);

/* The same for int16. The last takes a range of either width. */
int32_t pt_int16_value(pt_context *ctx, const int64_t *value);
void pt_int16_range(pt_context *ctx, pt_i8_range *range, const int64_t *zero_point,
                    const int64_t *low, const int64_t *high);
void pt_listed_range(pt_context *ctx, pt_i8_range *range, const pt_ints *list, bool is_int16);

/* Check that a tensor is int8 or int16, and return whether it is int16, as an output with no dtype
 * yet will be. */
bool pt_expect_levels(pt_context *ctx, const pt_tensor *tensor);

/* Check a multiplier, which is not negative, and a shift of -31 to 31. */
pt_scale pt_read_scale(pt_context *ctx, const int64_t *multiplier, const int64_t *shift);

/* Check the input of a convolution, and set both axes. With no `kernel_size`, the caller has set
 * their kernels. */
bool pt_int8_windows(pt_context *ctx, pt_int8_layer *layer, const pt_window_arguments *windows);

/* Check the input of a pooling, set both axes, and shape the output. Returns pt_ready. */
bool pt_int8_pooling(pt_context *ctx, pt_int8_layer *layer, const pt_window_arguments *windows);

/* Shape the output as the input, but with these channels, and with a pixel for each window if there
 * are any. */
bool pt_int8_output(pt_context *ctx, const pt_int8_layer *layer, int32_t channels);

/* Convolutions and matrix products go through the output a tile of pixels at a time. They copy the
 * tile's windows into a panel (im2col), multiply that by the weights, and requantize the sums. */
typedef struct pt_int8_gemm pt_int8_gemm;

/* The most output channels that are multiplied at once. */
enum { PT_INT8_CHUNK = 64 };

/* Fill in the product's sums for the output channels from `first` of a group, and say how they are
 * scaled. `overlaps` is only ever set for the 16x4 layout. */
typedef void pt_int8_multiply(const pt_int8_gemm *gemm, size_t group, size_t first,
                              pt_i8_product *product, const pt_i8_overlaps *overlaps,
                              pt_i8_scaling *scaling);

/* Start from zeros. */
struct pt_int8_gemm {
    pt_int8_layer layer;
    size_t groups, channels; /* output channels in each group */
    size_t depth;            /* terms in each sum, to a whole number of the layout's groups */
    const pt_i8_layout *layout;
    pt_int8_multiply *multiply;
    const void *weights;       /* for `multiply` */
    size_t work;               /* bytes that `multiply` needs for itself */
    const pt_tensor *residual; /* may be NULL */
    pt_i8_addition addition;   /* of the result and the residual */
    const pt_micro *micro;     /* the driver sets it */
};

/* Borrow scratch and, if the call is ready, run. The output may overlay the residual, and if there
 * are no windows, the input. The second sets the format to that of int8. */
void pt_run_gemm_tiles(pt_context *ctx, pt_int8_gemm *gemm);
void pt_int8_run_gemm(pt_context *ctx, pt_int8_gemm *gemm);

/* The product for any layout, which lets a file run on a target that it was not packed for. */
void pt_int8_multiply_any(const pt_i8_product *p);

/* Weights that are read where they lie, with nothing prepared. They give the same bytes as packed
 * ones: out = requantize(bias + the sum of (input + input_offset) * (weight + weight_offset)). The
 * caller checks all this. */
typedef struct pt_int8_plain {
    const int8_t *weights;
    size_t output_step, row_step, column_step,
        input_step;                             /* of the weights, by channel and by tap */
    int32_t input_offset, weight_offset;        /* in [-127, 128] */
    const int32_t *bias, *multipliers, *shifts; /* for each output channel; any may be NULL */
    int32_t multiplier, shift;                  /* for all channels, in place of a NULL array */
} pt_int8_plain;

/* pt_int8_run_gemm for such weights. The caller has set `layer`, `groups` and `channels`. */
void pt_int8_run_plain(pt_context *ctx, pt_int8_gemm *gemm, const pt_int8_plain *plain);

/* Borrow scratch and, if the call is ready, run. The output may overlay the input. The weights lie
 * as [channel / PT_SLICE][tap][PT_SLICE], and end with one more tap. */
void pt_run_depthwise_bands(pt_context *ctx, const pt_int8_layer *layer, const int8_t *weights);

static inline void pt_int8_run_depthwise(pt_context *ctx, pt_int8_layer *layer,
                                         const int8_t *weights) {
    layer->format.fill = PT_MICRO_OF(ctx, fill_i8);
    layer->format.depthwise = PT_MICRO_OF(ctx, depthwise_i8);
    pt_run_depthwise_bands(ctx, layer, weights);
}

/* A pooling cuts each row of its output into strips whose windows meet the padding alike. The
 * channels of a strip are contiguous. Where those of the images are not, it has only one. */
typedef struct pt_strip {
    const pt_int8_layer *layer;
    ptrdiff_t in, out; /* its first elements */
    pt_i8_pooling windows;
    int32_t padded_taps;
} pt_strip;

typedef void pt_strip_visitor(pt_context *ctx, const pt_strip *strip, const void *data);
void pt_visit_strips(pt_context *ctx, const pt_int8_layer *layer, pt_strip_visitor *visit,
                     const void *data);

/* The sums of `count` windows, each of `taps` taps, or of `padded_taps` with the padding. */
typedef struct pt_int8_totals {
    size_t count;
    const int32_t *sums;
    int32_t taps, padded_taps;
} pt_int8_totals;

enum { PT_MOST_TOTALS = PT_HAS_LARGE_STACK ? 256 : 16 };

/* Turn sums into averages, which are contiguous. Operators differ in how they round. */
typedef void pt_int8_average(pt_context *ctx, const void *data, const pt_int8_totals *totals,
                             int8_t *out);

/* These only run, and need no scratch. */
void pt_int8_run_max_pool(pt_context *ctx, const pt_int8_layer *layer);
void pt_int8_run_avg_pool(pt_context *ctx, const pt_int8_layer *layer, pt_int8_average *average,
                          const void *data);

#endif
