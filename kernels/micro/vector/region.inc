/* Channels-last layers, cut into tiles. An instruction set lists the tiles that it wants compiled,
 * as X(work, vectors, pixels), widest first and tallest first, with one pixel last at each width:
 *
 *     DENSE_TILES(X, work)        ends with width 1; on a host, a width with no other height is
 *                                 kept for regions of one pixel
 *     CHANNELWISE_TILES(X, work)  ends with width 0, which is one short vector, unless a vector
 *                                 has one lane
 *     POOLING_TILES(X, work)      likewise
 *
 * It supplies vec_larger(a, b), which keeps a NaN. A microcontroller may define HEAD_OF_RUN, which
 * adds the first terms of a run of contiguous inputs to its largest dense tile, moves `weight` on,
 * and returns how many.
 */
#include "tilings.inc"

#define DEFINE_TILING(work, width, height)                                                         \
    VEC_TARGET static void work##_##width##x##height(const pt_region *r, strip *p, size_t count) { \
        run_tiling((shape){work, height, (width) ? (width) : 1, !(width), F32}, r, p, count);      \
    }

DENSE_TILES(DEFINE_TILING, DENSE)
CHANNELWISE_TILES(DEFINE_TILING, CHANNELWISE)
POOLING_TILES(DEFINE_TILING, AVERAGE)
POOLING_TILES(DEFINE_TILING, LARGEST)

#ifdef HAS_NARROW_TILES
#include "narrow.inc"
#endif

void VEC_KERNEL(dense)(const pt_region *region) {
    static const tiling tilings[] = {DENSE_TILES(LIST_TILING, DENSE){0}};
#ifdef HAS_NARROW_TILES
    if (region->channels <= VEC_LANES / 2 && run_narrow(region)) return;
#endif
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
