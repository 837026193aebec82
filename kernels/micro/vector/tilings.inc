/* Covering a region with the tiles of a list. region.inc says how a list is ordered. */
#include "tile.inc"

typedef struct tiling {
    uint8_t vectors, pixels;
    void (*run)(const pt_region *r, strip *p, size_t count);
} tiling;

#define LIST_TILING(work, width, height) {width, height, work##_##width##x##height},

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

/* With fewer sums, a tile waits for each multiply-add to end, and takes no less time. */
enum { BUSY_SUMS = 8 };

/* Whether the last whole tile and the `rest` of the pixels are faster as two lower tiles. */
static bool should_even_out(const tiling *t, size_t rest) {
    if (rest == 0 || rest * t->vectors >= BUSY_SUMS) return false;
    const size_t lower = t[1].pixels;
    return lower * t->vectors >= BUSY_SUMS && t->pixels + rest <= 2 * lower;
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
            if (PT_HAS_LARGE_CODE && should_even_out(t, left - count * t->pixels)) count--;
            if (count > 0) t->run(r, &p, count);
            left -= count * t->pixels;
        }
    }
}
