/* The driver of fused float32 layers: linear, convolution and pooling. It takes any steps, and is
 * fast when the channels are contiguous. It cuts the output into regions whose windows meet the
 * padding alike, so it copies no input, needs no scratch, and spends no time on the padding.
 * docs/design/micro-kernels.md shows the packed weights. */
#ifndef PT_DRIVERS_FUSED_H
#define PT_DRIVERS_FUSED_H

#include "epilogue.h"
#include "window.h"

/* The only layout so far. Each group's output channels are cut into panels, of which the last may
 * be narrower. A panel is [tap row][tap column][input channel][output channel]. A depthwise layer
 * counts as one group with one input. */
#define PT_PANELS_LAYOUT 1

/* The multiply-accumulates that are worth moving data between cores for. */
#define PT_THREADED_WORK 1.5e6f

/* With fewer pixels to a weight, the memory is busy all the time, and nothing is fetched ahead. */
#define PT_LEAST_SHARERS 8

typedef struct pt_fused_layer {
    pt_region_kernel *kernel;
    const float *in;
    union {
        const float *weight;         /* NULL for a pooling */
        const uint16_t *half_weight; /* where `has_half_weights` */
    };
    float *out;
    pt_steps in_steps, out_steps;
    pt_window_axis y, x; /* both are shorter than 2^31 with their padding */
    int32_t images, groups;
    int32_t depth,
        channels; /* of each group's input and output; `depth` is 1 where `channelwise` */
    int32_t panel;
    bool channelwise; /* each output channel reads its own input channel */
    bool has_half_weights;
    bool has_few_pixels; /* so that loading the weights takes about as long as using them */
    union {
        float divisor;       /* of an average; 0 divides by the taps that are not padding */
        const float *scales; /* of each channel's sums, where `has_half_weights`; may be NULL */
    };
    pt_epilogue epilogue;
} pt_fused_layer;

/* A pooling, or a depthwise convolution once it has weights. */
static inline pt_fused_layer pt_channelwise_layer(pt_region_kernel *kernel, int32_t channels) {
    return (pt_fused_layer){.kernel = kernel,
                            .groups = 1,
                            .depth = 1,
                            .channels = channels,
                            .panel = channels,
                            .channelwise = true};
}

/* Prepare: check the windows over a float32 [batch, channels, [height,] width], shape `out` with so
 * many channels, and set the layer's axes, steps and pointers to the two. */
bool pt_fused_images(pt_context *ctx, pt_fused_layer *layer, const pt_tensor *input,
                     const pt_window_arguments *windows, int32_t channels, pt_tensor *out);

/* Check the packed weights of a layer whose kernel sizes, groups, depth and channels are set, and
 * take them. */
void pt_fused_weights(pt_context *ctx, pt_fused_layer *layer, const pt_tensor *weight,
                      const int64_t *layout, const int64_t *panel);

/* What every operator with a convolution has. The arguments are given by address, so that an error
 * can name them. */
typedef struct pt_fused_arguments {
    const pt_tensor *input, *weight;
    const int64_t *features, *layout, *panel, *groups;
    pt_window_arguments windows;
} pt_fused_arguments;

#define PT_FUSED_ARGUMENTS(a)                                                                      \
    (&(const pt_fused_arguments){(a)->input,                                                       \
                                 (a)->weight,                                                      \
                                 &(a)->features,                                                   \
                                 &(a)->layout,                                                     \
                                 &(a)->panel,                                                      \
                                 &(a)->groups,                                                     \
                                 {PT_FUSED_WINDOWS, &(a)->kernel_size, &(a)->stride,               \
                                  &(a)->padding, &(a)->dilation, false}})

/* Prepare all of a convolution but its epilogue, and shape `out`. */
bool pt_fused_prepare(pt_context *ctx, pt_fused_layer *layer, const pt_fused_arguments *arguments,
                      pt_tensor *out);

/* The same for a transposed convolution. The layer gets the axes of the convolution that is being
 * transposed, whose padded sizes are below 2^30 and whose strides are at most their kernels. */
bool pt_fused_prepare_transposed(pt_context *ctx, pt_fused_layer *layer,
                                 const pt_fused_arguments *arguments, const pt_ints *output_padding,
                                 pt_tensor *out);

/* The rest only run, and on the calling thread if `ctx` is NULL. No result depends on the threads
 * or on the bands. */

/* Compute every row of every image. It may merge the layer's axes. */
void pt_fused_run(pt_context *ctx, pt_fused_layer *layer);

/* Some output rows of one image. The views have the layer's steps. `out` and `residual` start at
 * the first of `rows`, and `in` at the first of their pt_input_range. */
typedef struct pt_fused_band {
    pt_range rows;
    const float *in, *residual; /* `residual` may be NULL */
    float *out;
} pt_fused_band;

void pt_fused_run_band(pt_context *ctx, const pt_fused_layer *layer, const pt_fused_band *band);

/* A rectangle of one image's output pixels, which is what the driver gives to a task. */
typedef struct pt_fused_tile {
    int32_t image;
    pt_range rows, columns;
#if PT_HAS_CACHES
    int32_t more_images; /* after `image`, that have the same rectangle computed with it */
#endif
} pt_fused_tile;

static inline int32_t pt_tile_images(const pt_fused_tile *tile) {
#if PT_HAS_CACHES
    return 1 + tile->more_images;
#else
    (void)tile;
    return 1;
#endif
}

/* Compute the panel that starts at channel `first` of a group, all but its activation. */
void pt_fused_panel(const pt_fused_layer *layer, const pt_fused_tile *tile, int32_t group,
                    int32_t first);

/* Apply the activation, which is not NULL, to some channels of a tile, in the longest contiguous
 * runs that there are. */
static inline void pt_fused_activate(const pt_fused_layer *l, const pt_fused_tile *tile,
                                     pt_range channels) {
    const pt_steps *steps = &l->out_steps;
    const int32_t run = steps->channel == 1 ? channels.end - channels.first : 1;
    const int32_t joined = steps->column == run ? tile->columns.end - tile->columns.first : 1;
    for (ptrdiff_t y = tile->rows.first; y < tile->rows.end; y++) {
        for (ptrdiff_t x = tile->columns.first; x < tile->columns.end; x += joined) {
            float *pixel = l->out + tile->image * steps->image + y * steps->row + x * steps->column;
            for (ptrdiff_t c = channels.first; c < channels.end; c += run)
                pt_activate(&l->epilogue, pixel + c * steps->channel, (size_t)run * (size_t)joined);
        }
    }
}

#endif
