#include "drivers/running_sum.inc"

/* Runs along a row do not wait for each other. A few make a block, and only blocks pay for a
 * running sum. */
static real PT_REAL(window_sum)(const void *image, unsigned dtype, size_t from,
                                const pt_walk *taps) {
    const size_t width = taps[2].count, step = taps[2].image;
    PT_REAL(pt_running_sum) sum = {0, 0};
    real block = 0;
    size_t runs = 0;
    for (size_t z = 0; z < taps[0].count; z++)
        for (size_t y = 0; y < taps[1].count; y++)
            for (size_t x = 0; x < width;) {
                const size_t row = from + z * taps[0].image + y * taps[1].image,
                             end = width - x < RUN ? width : x + RUN;
                real run = 0;
                for (; x < end; x++) run += PT_REAL(pt_get)(image, dtype, row + x * step);
                block += run;
                if (++runs % BLOCK) continue;
                PT_REAL(pt_add_to_sum)(&sum, block);
                block = 0;
            }
    return sum.total + block;
}

static void PT_REAL(average_tile)(const pt_pooling_tile *tile, const pt_pooling *pooling) {
    const pt_walk *rows = &tile->rows, *lanes = &tile->lanes;
    const unsigned dtype = pooling->image->dtype;
    const real divisor = (real)tile->divisor;
    for (size_t row = 0; row < rows->count; row++)
        for (size_t lane = 0; lane < lanes->count; lane++) {
            const size_t from = tile->image + row * rows->image + lane * lanes->image;
            const size_t to = tile->pooled + row * rows->pooled + lane * lanes->pooled;
            const real sum = PT_REAL(window_sum)(pooling->image->data, dtype, from, tile->taps);
            PT_REAL(pt_put)(pooling->pooled->data, dtype, to, sum / divisor);
        }
}
