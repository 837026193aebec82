/* The packed weights of an int8 or int16 layer as real numbers, which is how training sees them.
 *
 * A weight stands for its level, times its channel's ratio, times `scale`. The ratio is what the
 * layer multiplies its sums by, and `scale` is the scale of its output over that of its input.
 */
#ifndef PT_DRIVERS_INT8_WEIGHTS_H
#define PT_DRIVERS_INT8_WEIGHTS_H

#include "../../../micro/counts.h"
#include "../../../micro/int8.h"
#include "../../drivers/checks.h"

/* The number of the order in which depthwise weights lie, beside those of `pt_i8_layouts`. */
enum { PT_LAYOUT_DEPTHWISE = 0 };

/* Each group's weights lie as [channel / block][term / run][block][run]. */
typedef struct pt_packing {
    size_t groups, channels; /* output channels in each group */
    size_t terms, depth;     /* in each sum, without and with their padding */
    size_t block, run;
} pt_packing;

/* These only prepare. */

/* Check that `scaling` has three int32s or int64s for each channel, and count the channels. */
size_t pt_scaling_channels(pt_context *ctx, const pt_tensor *scaling);

/* Check that `weight` is packed for so many output channels, in groups that divide them. */
bool pt_read_packing(pt_context *ctx, pt_packing *packing, const pt_tensor *weight, int32_t layout,
                     size_t groups, size_t channels, uint64_t terms);

/* These only run. */

/* Where the first weight of a channel of a group lies, and how far from there a later one does. */
static inline size_t pt_channel_offset(const pt_packing *p, size_t group, size_t channel) {
    const size_t lane = channel % p->block;
    return (group * pt_round_up(p->channels, p->block) + channel - lane) * p->depth + lane * p->run;
}

static inline size_t pt_term_offset(const pt_packing *p, size_t term) {
    return (term - term % p->run) * p->block + term % p->run;
}

/* The rows of `scaling`. */
typedef enum pt_scaling_row { PT_BIASES, PT_MULTIPLIERS, PT_SHIFTS } pt_scaling_row;

int64_t pt_scaling_item(const pt_tensor *scaling, pt_scaling_row row, size_t channel);

/* Like a layer's sums, the number wraps if it does not fit. */
void pt_set_scaling_item(pt_tensor *scaling, pt_scaling_row row, size_t channel, uint64_t number);

float pt_channel_ratio(const pt_tensor *scaling, size_t channel);

#endif
