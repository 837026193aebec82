/* In both, the image is the sums, in the compute type, and the pooled tensor is the output's
 * gradient. */

static void PT_REAL(average_gradient)(const pt_pooling_tile *tile, const pt_pooling *pooling) {
    const pt_walk rows = tile->rows, lanes = tile->lanes, down = tile->taps[1],
                  across = tile->taps[2];
    const void *gradient = pooling->pooled->data;
    const unsigned dtype = pooling->pooled->dtype;
    const real divisor = (real)tile->divisor;
    real shares[SHARES];
    for (size_t row = 0; row < rows.count; row++)
        for (size_t lane = 0; lane < lanes.count; lane += SHARES) {
            const size_t count = pt_min(lanes.count - lane, SHARES);
            const size_t from = tile->pooled + row * rows.pooled + lane * lanes.pooled;
            for (size_t i = 0; i < count; i++)
                shares[i] = PT_REAL(pt_get)(gradient, dtype, from + i * lanes.pooled) / divisor;
            for (size_t y = 0; y < down.count; y++) {
                real *sums = (real *)pooling->image->data + tile->image + row * rows.image +
                             lane * lanes.image + y * down.image;
                /* The inner loop is the one that moves through memory, unless it is very short. */
                if (across.image < lanes.image && across.count > 3) {
                    for (size_t i = 0; i < count; i++)
                        for (size_t x = 0; x < across.count; x++)
                            sums[i * lanes.image + x * across.image] += shares[i];
                } else {
                    for (size_t x = 0; x < across.count; x++)
                        for (size_t i = 0; i < count; i++)
                            sums[i * lanes.image + x * across.image] += shares[i];
                }
            }
        }
}

static void PT_REAL(max_gradient)(const pt_pooling_tile *tile, const pt_pooling *pooling) {
    const pt_walk rows = tile->rows, lanes = tile->lanes;
    const size_t width = (size_t)pooling->axes[2].size,
                 area = (size_t)pooling->axes[1].size * width;
    const int32_t *strides = &pooling->image->strides[pooling->image->rank - 2];
    const size_t down = (size_t)strides[0], across = (size_t)strides[1];
    const bool even = down == width * across;
    const int64_t *indices = pooling->indices->data;
    const void *gradient = pooling->pooled->data;
    const unsigned dtype = pooling->pooled->dtype;
    const bool contiguous = PT_HAS_LARGE_CODE && even && across == 1 && lanes.image == 0 &&
                            lanes.pooled == 1 && lanes.index == 1 && dtype == pooling->image->dtype;
    for (size_t row = 0; row < rows.count; row++) {
        real *sums = (real *)pooling->image->data + tile->image + row * rows.image;
        const size_t from = tile->pooled + row * rows.pooled,
                     index_at = tile->index + row * rows.index;
        size_t lane = 0;
        if (contiguous)
            for (; lane < lanes.count && (uint64_t)indices[index_at + lane] < area; lane++)
                sums[indices[index_at + lane]] += ((const real *)gradient)[from + lane];
        for (; lane < lanes.count; lane++) {
            const int64_t index = indices[index_at + lane * lanes.index];
            if ((uint64_t)index >= area) { /* -1 is PyTorch's mark for a window with no maximum */
                pt_require_value(pooling->ctx, index == -1, pooling->indices,
                                 "holds %f, but a plane has %e elements", area, index);
                continue;
            }
            const size_t position = (size_t)index;
            const size_t to =
                even ? position * across : position / width * down + position % width * across;
            sums[lane * lanes.image + to] +=
                PT_REAL(pt_get)(gradient, dtype, from + lane * lanes.pooled);
        }
    }
}
