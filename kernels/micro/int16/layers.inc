/* The int16 micro-kernels of layers, but for the product. The including file defines
 * INT16_KERNEL(name), INT16_TARGET, and:
 *
 *     finish(block, scaling, is_int16)       requantizes sums to that width
 *     sum_windows(sums, count, band, start)  gives PT_INT16_SLICE sums for each of some windows
 *                                            along a row
 */

INT16_TARGET void INT16_KERNEL(requantize_i16)(const pt_i8_sums *block,
                                               const pt_i8_scaling *scaling) {
    finish(block, scaling, true);
}

INT16_TARGET void INT16_KERNEL(requantize_i16_to_i8)(const pt_i8_sums *block,
                                                     const pt_i8_scaling *scaling) {
    finish(block, scaling, false);
}

INT16_TARGET PT_NOINLINE static void depthwise(const pt_i8_band *b, const pt_i8_scaling *scaling,
                                               pt_requantize *requantize) {
    enum { ROOM = PT_HAS_LARGE_STACK ? 64 : 16 }; /* windows whose sums wait to be requantized */
    int32_t sums[ROOM * PT_INT16_SLICE];
    pt_i8_sums held = {0, b->channels, sums, NULL, PT_INT16_SLICE, b->out_pixel};
    const size_t pixels = b->rows * b->columns;
    size_t row = 0, column = 0;
    for (size_t done = 0; done < pixels; done += held.rows) {
        held.rows = pt_min(pixels - done, ROOM);
        held.out = b->out + done * b->out_pixel;
        for (size_t at = 0; at < held.rows;) {
            const size_t count = pt_min(held.rows - at, b->columns - column);
            sum_windows(sums + at * PT_INT16_SLICE, count, b,
                        b->band + row * b->row_step + column * b->column_step);
            at += count;
            column += count;
            if (column < b->columns) continue;
            column = 0;
            row++;
        }
        requantize(&held, scaling);
    }
}

INT16_TARGET void INT16_KERNEL(depthwise_i16)(const pt_i8_band *band,
                                              const pt_i8_scaling *scaling) {
    depthwise(band, scaling, INT16_KERNEL(requantize_i16));
}

INT16_TARGET void INT16_KERNEL(depthwise_i16_to_i8)(const pt_i8_band *band,
                                                    const pt_i8_scaling *scaling) {
    depthwise(band, scaling, INT16_KERNEL(requantize_i16_to_i8));
}
