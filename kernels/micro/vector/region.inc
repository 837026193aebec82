/* Channels-last layers, cut into tiles. An instruction set lists the tiles that it wants compiled,
 * as X(work, vectors, pixels), widest first and tallest first, with one pixel last at each width:
 *
 *     DENSE_TILES(X, work)        ends with width 1; on a host, a width with no other height is
 * kept for regions of one pixel CHANNELWISE_TILES(X, work)  these two end with width 0, which is
 * one short vector, unless a vector has one lane POOLING_TILES(X, work)
 *
 * It supplies vec_larger(a, b), which keeps a NaN. A microcontroller may define HEAD_OF_RUN, which
 * adds the first terms of a run of contiguous inputs to its largest dense tile, moves `weight` on,
 * and returns how many.
 */
#include "tile.inc"

typedef struct tiling {
    uint8_t vectors, pixels;
    void (*run)(const pt_region *r, strip *p, size_t count);
} tiling;

#define DEFINE_TILING(work, width, height)                                                         \
    VEC_TARGET static void work##_##width##x##height(const pt_region *r, strip *p, size_t count) { \
        run_tiling((shape){work, height, (width) ? (width) : 1, !(width)}, r, p, count);           \
    }
#define LIST_TILING(work, width, height) {width, height, work##_##width##x##height},

DENSE_TILES(DEFINE_TILING, DENSE)
CHANNELWISE_TILES(DEFINE_TILING, CHANNELWISE)
POOLING_TILES(DEFINE_TILING, AVERAGE)
POOLING_TILES(DEFINE_TILING, LARGEST)

/* The tallest tiling of the best width for so many vectors. */
static const tiling *choose_width(const tiling *t, size_t vectors, bool is_one_pixel) {
    for (;;) {
        const tiling *next = t;
        while (next->pixels > 1) next++;
        if (t->vectors <= vectors &&
            (!PT_HAS_LARGE_CODE || t->pixels > 1 || is_one_pixel || !next[1].pixels))
            return t;
        t = next + 1;
    }
}

static void run_region(const pt_region *r, const tiling *tilings, bool is_dense) {
    const size_t pixels = r->lines * r->pixels;
    strip p;
    for (p.channel = 0; p.channel < r->channels; p.channel += p.count) {
        const size_t channels = r->channels - p.channel;
        const tiling *t = choose_width(
            tilings, (channels + (is_dense ? VEC_LANES - 1 : 0)) / VEC_LANES, pixels == 1);
        const size_t width = (size_t)(t->vectors ? t->vectors : 1) * VEC_LANES;
        p.count = width < channels ? width : channels;
        p.left_in_line = r->pixels;
        p.in = is_dense ? 0 : (ptrdiff_t)p.channel;
        p.out = (ptrdiff_t)p.channel;
        for (size_t left = pixels; left > 0; t++) {
            if (left < t->pixels) continue;
            size_t count = left / 2 < t->pixels ? 1 : left / t->pixels;
            if (left - count * t->pixels == 1 && t[1].pixels > 2)
                count--; /* a lone pixel would be slow */
            if (count > 0) t->run(r, &p, count);
            left -= count * t->pixels;
        }
    }
}

void VEC_KERNEL(dense)(const pt_region *region) {
    static const tiling tilings[] = {DENSE_TILES(LIST_TILING, DENSE){0}};
#ifdef HALF_KERNEL
    if (region->channels <= VEC_LANES / 2) {
        HALF_KERNEL(dense)(region);
        return;
    }
#endif
    run_region(region, tilings, true);
}

void VEC_KERNEL(channelwise)(const pt_region *region) {
    static const tiling tilings[] = {CHANNELWISE_TILES(LIST_TILING, CHANNELWISE){0}};
#ifdef HALF_KERNEL
    if (region->channels <= VEC_LANES / 2) {
        HALF_KERNEL(channelwise)(region);
        return;
    }
#endif
    run_region(region, tilings, false);
}

void VEC_KERNEL(average)(const pt_region *region) {
    static const tiling tilings[] = {POOLING_TILES(LIST_TILING, AVERAGE){0}};
    run_region(region, tilings, false);
}

void VEC_KERNEL(largest)(const pt_region *region) {
    static const tiling tilings[] = {POOLING_TILES(LIST_TILING, LARGEST){0}};
    run_region(region, tilings, false);
}
