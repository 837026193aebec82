/* What the int8 convolutions and matrix products share.
 *
 * A layer goes through its output a tile of pixels at a time. It gathers their windows into a panel, multiplies
 * that by the weights, and requantizes the sums. Tensors with their channels innermost are fast; any dim order works.
 */
#ifndef PT_DRIVERS_INT8_LAYER_H
#define PT_DRIVERS_INT8_LAYER_H

#include "int8_windows.h"

typedef struct pt_int8_layer pt_int8_layer;

/* Fill in the product's sums for the output channels from `first` of a group, and say how they are scaled.
 * `overlaps` is only ever set for the 16x4 layout. */
typedef void pt_int8_sums(const pt_int8_layer *layer, size_t group, size_t first, pt_i8_product *product,
                          const pt_i8_overlaps *overlaps, pt_i8_scaling *scaling);

/* Start from zeros. */
struct pt_int8_layer {
    const pt_tensor *input, *residual; /* `residual` may be NULL */
    pt_tensor *out;
    int dim;                 /* that of the channels */
    pt_i8_windows windows;   /* all zeros if each output pixel reads only the same input pixel */
    size_t groups, channels; /* output channels in each group */
    size_t depth;            /* terms in each sum, to a whole number of the layout's groups */
    size_t work;             /* bytes */
    const pt_i8_layout *layout;
    pt_int8_sums *sum;
    const void *weights; /* for `sum` */
    pt_i8_scaling scaling;
    pt_i8_addition addition; /* of the result and the residual */
    const pt_micro *micro;
};

/* The most output channels that `sum` is asked for at once. */
enum { PT_INT8_CHUNK = 64 };

/* Check a zero point and a clamp, which are three arguments or list items. */
bool pt_int8_range(pt_context *ctx, pt_i8_range *range, const int64_t *zero_point, const int64_t *low,
                   const int64_t *high);

/* Take scratch and, if the call is ready, run. The output has its shape. It may overlay the residual, and if there
 * are no windows, the input. */
void pt_int8_run(pt_context *ctx, pt_int8_layer *layer);

#endif
