/* The part of the layer driver that cuts one panel of channels into regions. */
#ifndef PT_DRIVERS_LAYER_PANEL_H
#define PT_DRIVERS_LAYER_PANEL_H

#include "layer.h"

/* Consecutive lines, pixels, panels or channels. */
typedef struct pt_layer_range {
    int32_t first, end;
} pt_layer_range;

/* Compute the panel that starts at channel `first` of a group, all but its activation. */
void pt_layer_panel(const pt_layer *layer, int32_t image, pt_layer_range lines, pt_layer_range pixels, int32_t group,
                    int32_t first);

#endif
