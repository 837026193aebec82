/* The driver of fused float32 layers: linear, convolution and pooling. It takes any strides, and is fast when the
 * channels are contiguous. It cuts the output into regions whose windows meet the padding alike, so it copies no
 * input, needs no scratch, and spends no time on the padding. docs/micro-kernels.md shows the packed weights. */
#ifndef PT_DRIVERS_LAYER_H
#define PT_DRIVERS_LAYER_H

#include "epilogue.h"

/* The only layout so far. Each group's output channels are cut into panels, of which the last may be narrower. A panel
 * is [tap row][tap column][input channel][output channel]. A depthwise layer counts as one group with one input. */
#define PT_PANELS_LAYOUT 1

/* The multiply-accumulates that are worth moving data between cores for. */
#define PT_THREADED_WORK 1.5e6f

/* Every coordinate that it gives, in the padding too, fits an int32_t. */
typedef struct pt_layer_axis {
    int32_t size, outputs;
    int32_t kernel, stride, dilation, padding; /* `padding` comes before the first element */
    ptrdiff_t in, out;                         /* steps */
} pt_layer_axis;

typedef struct pt_layer {
    pt_region_kernel *kernel;
    const float *in, *weight; /* `weight` is NULL for a pooling */
    float *out;
    pt_layer_axis y, x;
    int32_t images, groups;
    int32_t depth, channels; /* of each group's input and output; `depth` is 1 where `channelwise` */
    int32_t panel;
    ptrdiff_t in_image, in_channel, out_image, out_channel;
    bool channelwise; /* each output channel reads its own input channel */
    float divisor;    /* of an average; 0 divides by the number of taps that are not padding */
    pt_epilogue epilogue;
} pt_layer;

/* An axis of `size` pixels with windows of one. */
static inline pt_layer_axis pt_pointwise_axis(int32_t size, ptrdiff_t in, ptrdiff_t out) {
    return (pt_layer_axis){size, size, 1, 1, 1, 0, in, out};
}

/* The arguments that shape the windows. Each list has an item for each axis; `padding` has two, before and after. */
typedef struct pt_layer_windows {
    const pt_ints *kernel_size, *stride, *padding, *dilation; /* `dilation` may be NULL */
} pt_layer_windows;

/* Prepare: check the windows over a float32 [batch, channels, [height,] width], shape `out` with so many channels,
 * and set the layer's axes, steps and pointers to the two. */
bool pt_layer_images(pt_context *ctx, pt_layer *layer, const pt_tensor *input, const pt_layer_windows *windows,
                     int32_t channels, pt_tensor *out);

/* Check the packed weights of a layer whose kernel sizes, groups, depth and channels are set, and take them. */
void pt_layer_weights(pt_context *ctx, pt_layer *layer, const pt_tensor *weight, const int64_t *layout,
                      const int64_t *panel);

/* What every operator with a convolution has. The arguments are given by address, so that an error can name them. */
typedef struct pt_layer_arguments {
    const pt_tensor *input, *weight;
    const int64_t *features, *layout, *panel, *groups;
    pt_layer_windows windows;
} pt_layer_arguments;

#define PT_LAYER_ARGUMENTS(a)                                                                                          \
    (&(const pt_layer_arguments){(a)->input,                                                                           \
                                 (a)->weight,                                                                          \
                                 &(a)->features,                                                                       \
                                 &(a)->layout,                                                                         \
                                 &(a)->panel,                                                                          \
                                 &(a)->groups,                                                                         \
                                 {&(a)->kernel_size, &(a)->stride, &(a)->padding, &(a)->dilation}})

/* Prepare all of a convolution but its epilogue, and shape `out`. */
bool pt_layer_convolution(pt_context *ctx, pt_layer *layer, const pt_layer_arguments *arguments, pt_tensor *out);

/* Narrow a layer to `count` lines of one image's output, from `first` on. `out` stays where it is. */
void pt_layer_keep_lines(pt_layer *layer, int32_t image, int32_t first, int32_t count);

/* Only run, on the calling thread if `ctx` is NULL. It may merge the layer's axes. The result does not depend on the
 * number of threads. */
void pt_layer_run(pt_context *ctx, pt_layer *layer);

#endif
