/* The weights of a channel, or the sums of their gradients, stay in registers for a region. */
#include "../taps.h"
#include "pteron/prelude.h"
#include "vector.h"

#include <stdbool.h>

#define UNROLLED PT_UNROLL(9)

PT_ALWAYS_INLINE void run_line(const pt_tap_region *r, const bool to_image, const int taps,
                               const ptrdiff_t *offsets, const float *features, float *image,
                               float *held) {
    for (size_t left = r->pixels;;) {
        const float feature = *features;
        UNROLLED for (int tap = 0; tap < taps; tap++) {
            float *element = image + offsets[tap];
            if (to_image)
                *element = vec_fma(feature, held[tap], *element);
            else
                held[tap] = vec_fma(feature, *element, held[tap]);
        }
        if (--left == 0) return;
        features += r->features.pixel;
        image += r->image.pixel;
        PT_OPAQUE(image); /* or each tap gets a running address, and they outgrow the registers */
    }
}

PT_ALWAYS_INLINE void run_region(const pt_tap_region *r, const bool to_image, const int taps) {
    for (ptrdiff_t channel = 0; (size_t)channel < r->channels; channel++) {
        const float *features = r->features.data + channel * r->features.channel;
        float *image = r->image.data + channel * r->image.channel;
        float *weight = r->weight.data + channel * r->weight.channel;
        float held[PT_MOST_TAPS];
        UNROLLED for (int tap = 0; tap < taps; tap++) {
            held[tap] = to_image ? weight[r->weight_taps[tap]] : 0;
        }
        for (size_t left = r->lines;;) {
            run_line(r, to_image, taps, r->image_taps, features, image, held);
            if (--left == 0) break;
            features += r->features.line;
            image += r->image.line;
        }
        if (to_image) continue;
        UNROLLED for (int tap = 0; tap < taps; tap++) weight[r->weight_taps[tap]] += held[tap];
    }
}

PT_ALWAYS_INLINE void run(const pt_tap_region *r, const bool to_image) {
    if (r->taps == 9)
        run_region(r, to_image, 9);
    else if (r->taps == 6)
        run_region(r, to_image, 6);
    else if (r->taps == 4)
        run_region(r, to_image, 4);
    else if (r->taps == 2)
        run_region(r, to_image, 2);
    else
        run_region(r, to_image, 1);
}

void pt_scalar_image_taps(const pt_tap_region *region) { run(region, true); }

void pt_scalar_weight_taps(const pt_tap_region *region) { run(region, false); }
