/* Max pooling. The first of equal maxima wins, and the last NaN. */
#include "../drivers/checks.h"
#include "../drivers/pooling.h"

#include <math.h>

/* Other dtypes than float32 are compared by their bits, so that no conversion is linked. */
typedef struct encoding {
    size_t size;
    uint64_t sign;     /* 0 if unsigned */
    uint64_t infinity; /* 0 for integers */
} encoding;

static encoding encoding_of(unsigned dtype) {
    const size_t size = pt_dtype_size(dtype);
    const uint64_t sign = (uint64_t)1 << (8 * size - 1);
    const int fraction_bits = dtype == PT_F16 ? 10 : dtype == PT_BF16 ? 7 : 52;
    return (encoding){size, pt_is(dtype, PT_UNSIGNED) ? 0 : sign,
                      pt_is(dtype, PT_FLOATS) ? sign - ((uint64_t)1 << fraction_bits) : 0};
}

static uint64_t load_bits(const void *data, size_t size, size_t at) {
    switch (size) {
    case 1: return ((const uint8_t *)data)[at];
    case 2: return ((const uint16_t *)data)[at];
    case 4: return ((const uint32_t *)data)[at];
    default: return ((const uint64_t *)data)[at];
    }
}

static void store_bits(void *data, size_t size, size_t at, uint64_t bits) {
    switch (size) {
    case 1: ((uint8_t *)data)[at] = (uint8_t)bits; break;
    case 2: ((uint16_t *)data)[at] = (uint16_t)bits; break;
    case 4: ((uint32_t *)data)[at] = (uint32_t)bits; break;
    default: ((uint64_t *)data)[at] = bits;
    }
}

/* A number that sorts as the value does. The two zeros get the same, and NaN the highest. */
static uint64_t rank_of(const encoding *code, uint64_t bits) {
    if (!code->infinity) return bits ^ code->sign;
    const uint64_t magnitude = bits & ~code->sign;
    if (magnitude > code->infinity) return UINT64_MAX;
    return bits & code->sign ? code->sign - magnitude : code->sign + magnitude;
}

/* Pool one window, and return the winner's position relative to the first tap. */
static size_t largest_bits(const pt_pooling *pooling, const encoding *code, const pt_walk *taps,
                           size_t from, size_t to) {
    uint64_t best = code->sign | code->infinity, best_rank = rank_of(code, best);
    size_t position = 0;
    for (size_t z = 0; z < taps[0].count; z++)
        for (size_t y = 0; y < taps[1].count; y++)
            for (size_t x = 0; x < taps[2].count; x++) {
                const size_t at = from + z * taps[0].image + y * taps[1].image + x * taps[2].image;
                const uint64_t bits = load_bits(pooling->image->data, code->size, at),
                               rank = rank_of(code, bits);
                if (rank <= best_rank && !(code->infinity && rank == UINT64_MAX)) continue;
                best = bits;
                best_rank = rank;
                position = z * taps[0].position + y * taps[1].position + x * taps[2].position;
            }
    store_bits(pooling->pooled->data, code->size, to, best);
    return position;
}

static size_t largest_f32(const pt_pooling *pooling, const pt_walk *taps, size_t from, size_t to) {
    const float *image = pooling->image->data;
    float best = -INFINITY;
    size_t position = 0;
    for (size_t z = 0; z < taps[0].count; z++)
        for (size_t y = 0; y < taps[1].count; y++)
            for (size_t x = 0; x < taps[2].count; x++) {
                const float value =
                    image[from + z * taps[0].image + y * taps[1].image + x * taps[2].image];
                if (value <= best || (isnan(best) && !isnan(value))) continue;
                best = value;
                position = z * taps[0].position + y * taps[1].position + x * taps[2].position;
            }
    ((float *)pooling->pooled->data)[to] = best;
    return position;
}

static size_t index_at(const pt_pooling_tile *tile, size_t row, size_t lane) {
    return tile->index + row * tile->rows.index + lane * tile->lanes.index;
}

static int64_t position_of(const pt_pooling_tile *tile, size_t row, size_t lane, size_t winner) {
    return tile->position +
           (int64_t)(row * tile->rows.position + lane * tile->lanes.position + winner);
}

/* On a host, a branch for each tap would often be mispredicted. So windows that lie side by side
 * take each tap together, in a loop that compilers vectorize. */
enum { LEAST_LANES = 4, RUN_LANES = 64 };

typedef struct winners {
    float values[RUN_LANES];
    uint32_t positions[RUN_LANES];
} winners;

static void take_tap(winners *w, size_t count, const float *tap, size_t step, uint32_t position) {
    for (size_t lane = 0; lane < count; lane++) {
        const float value = tap[lane * step], best = w->values[lane];
        const int wins = (value > best) | (isnan(value) != 0);
        w->values[lane] = wins ? value : best;
        w->positions[lane] = wins ? position : w->positions[lane];
    }
}

static void max_run(const pt_pooling_tile *tile, const pt_pooling *pooling, size_t row,
                    size_t first) {
    const pt_walk *rows = &tile->rows, *lanes = &tile->lanes, *taps = tile->taps;
    const size_t count = pt_min(RUN_LANES, lanes->count - first);
    const float *const image = pooling->image->data;
    const size_t from = tile->image + row * rows->image + first * lanes->image;
    winners w = {.positions = {0}};
    for (size_t lane = 0; lane < count; lane++) w.values[lane] = -INFINITY;
    for (size_t z = 0; z < taps[0].count; z++)
        for (size_t y = 0; y < taps[1].count; y++)
            for (size_t x = 0; x < taps[2].count; x++) {
                const size_t at = from + z * taps[0].image + y * taps[1].image + x * taps[2].image;
                const size_t position =
                    z * taps[0].position + y * taps[1].position + x * taps[2].position;
                take_tap(&w, count, image + at, lanes->image, (uint32_t)position);
            }
    float *const pooled = pooling->pooled->data;
    int64_t *const indices = pooling->indices ? pooling->indices->data : NULL;
    for (size_t lane = first; lane < first + count; lane++) {
        pooled[tile->pooled + row * rows->pooled + lane * lanes->pooled] = w.values[lane - first];
        if (indices)
            indices[index_at(tile, row, lane)] =
                position_of(tile, row, lane, w.positions[lane - first]);
    }
}

static void max_tile_in_runs(const pt_pooling_tile *tile, const pt_pooling *pooling) {
    for (size_t row = 0; row < tile->rows.count; row++)
        for (size_t first = 0; first < tile->lanes.count; first += RUN_LANES)
            max_run(tile, pooling, row, first);
}

static void max_tile(const pt_pooling_tile *tile, const pt_pooling *pooling) {
    const pt_walk *rows = &tile->rows, *lanes = &tile->lanes;
    const unsigned dtype = pooling->image->dtype;
    if (PT_HAS_LARGE_STACK && dtype == PT_F32 && lanes->count >= LEAST_LANES) {
        max_tile_in_runs(tile, pooling);
        return;
    }
    const encoding code = encoding_of(dtype);
    int64_t *indices = pooling->indices ? pooling->indices->data : NULL;
    for (size_t row = 0; row < rows->count; row++)
        for (size_t lane = 0; lane < lanes->count; lane++) {
            const size_t from = tile->image + row * rows->image + lane * lanes->image;
            const size_t to = tile->pooled + row * rows->pooled + lane * lanes->pooled;
            const size_t winner = dtype == PT_F32
                                      ? largest_f32(pooling, tile->taps, from, to)
                                      : largest_bits(pooling, &code, tile->taps, from, to);
            if (indices) indices[index_at(tile, row, lane)] = position_of(tile, row, lane, winner);
        }
}

/* `indices` may be NULL. */
static void maximum(pt_context *ctx, pt_pooling *pooling, pt_tensor *out, pt_tensor *indices) {
    pooling->indices = indices;
    if (indices) pt_output(ctx, indices, PT_I64, pooling->image->rank, pooling->sizes);
    pt_pool_into(ctx, pooling, out, max_tile);
}

static void max_pool(pt_context *ctx, const pt_tensor *self, int dims,
                     const pt_window_arguments *windows, pt_tensor *out, pt_tensor *indices) {
    pt_pooling pooling = {0};
    pt_expect_kind(ctx, self, PT_INTEGERS | PT_FLOATS);
    if (pt_fixed_windows(ctx, &pooling, self, dims, windows)) maximum(ctx, &pooling, out, indices);
}

static void adaptive_max_pool(pt_context *ctx, const pt_tensor *self, int dims,
                              const pt_ints *output_size, pt_tensor *out, pt_tensor *indices) {
    pt_pooling pooling = {0};
    pt_expect_kind(ctx, self, PT_FLOATS);
    if (pt_expect_image(ctx, self, dims, 1) &&
        pt_adaptive_windows(ctx, &pooling, self, dims, output_size))
        maximum(ctx, &pooling, out, indices);
}

void pt_op_max_pool2d_with_indices(pt_context *ctx, const pt_max_pool2d_with_indices_args *a) {
    max_pool(ctx, a->self, 2, PT_POOLING_WINDOWS(a, &a->dilation), a->out, a->indices);
}

void pt_op_max_pool3d_with_indices(pt_context *ctx, const pt_max_pool3d_with_indices_args *a) {
    max_pool(ctx, a->self, 3, PT_POOLING_WINDOWS(a, &a->dilation), a->out, a->indices);
}

void pt_op_adaptive_max_pool2d(pt_context *ctx, const pt_adaptive_max_pool2d_args *a) {
    adaptive_max_pool(ctx, a->self, 2, &a->output_size, a->out, a->indices);
}

void pt_op_adaptive_max_pool3d(pt_context *ctx, const pt_adaptive_max_pool3d_args *a) {
    adaptive_max_pool(ctx, a->self, 3, &a->output_size, a->out, a->indices);
}
