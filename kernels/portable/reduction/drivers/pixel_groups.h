/* Group normalization of float32 images that lie channels-last. A group is only a few floats of
 * each pixel there, so the vectors run along the channels, and groups are formed from the channels'
 * statistics. Only a host has this. */
#ifndef PT_DRIVERS_PIXEL_GROUPS_H
#define PT_DRIVERS_PIXEL_GROUPS_H

#include "pteron/kernel.h"

#define PT_HAS_PIXEL_GROUPS (PT_HAS_LARGE_CODE && PT_HAS_LARGE_STACK && PT_WITH_F32)

typedef struct pt_pixel_groups {
    const pt_tensor *input, *weight, *bias; /* the last two may be NULL */
    const pt_tensor *out, *mean, *rstd;
    size_t groups;
    double eps;
} pt_pixel_groups;

/* Only run, on checked arguments. Returns false, having done nothing, for any other dtype or dim
 * order. The result does not depend on the number of threads. */
bool pt_normalize_pixel_groups(pt_context *ctx, const pt_pixel_groups *norm);

#endif
