/* Max pooling for training. It keeps a byte for each window, and its gradient then needs no
 * activation at all.
 *
 * The byte numbers the winner among the window's taps that are not padding: row * kernel width +
 * column. The first of equal maxima wins, and the last NaN. With `relu`, a window with nothing
 * above zero gives 0 and has no winner.
 */
#include "../drivers/checks.h"
#include "../drivers/pooling.h"

#include <math.h>
#include <string.h>

enum { NO_WINNER = 255 };

typedef struct layer {
    pt_pooling pooling; /* first, so that a visitor can find the rest */
    bool relu;
} layer;

#if PT_HAS_LARGE_CODE && PT_GNU_C
/* Windows of 2 x 2 that tile their rows are by far the commonest, and go four at a time. A last
 * group that is short overlaps the one before. */
enum { QUAD = 4 };
typedef float quad __attribute__((vector_size(QUAD * sizeof(float))));
typedef int32_t quad_bits __attribute__((vector_size(sizeof(quad))));

static bool is_2x2(const pt_pooling_tile *t, const pt_pooling *pooling) {
    const pt_window_axis *rows = &pooling->axes[1], *columns = &pooling->axes[2];
    const bool apart = rows->stride >= 2 && rows->dilation == 1 && columns->stride == 2;
    return apart && rows->kernel == 2 && columns->kernel == 2 && t->taps[1].count == 2 &&
           t->taps[2].count == 2 && t->taps[2].image == 1 && t->lanes.image == 2 &&
           t->lanes.pooled == 1 && t->lanes.index == 1 && t->lanes.count >= QUAD;
}

static size_t quad_start(size_t lane, size_t count) {
    return lane + QUAD <= count ? lane : count - QUAD;
}
static quad_bits pick(quad_bits mask, quad_bits yes, quad_bits no) {
    return (mask & yes) | (~mask & no);
}

static void pool_2x2(const pt_pooling_tile *tile, const layer *l) {
    const pt_walk rows = tile->rows;
    const size_t count = tile->lanes.count, down = tile->taps[1].image;
    const quad floor = (quad){0} + (l->relu ? 0 : -INFINITY);
    const quad_bits nobody = (quad_bits){0} + (l->relu ? NO_WINNER : 0);
    const float *image = (const float *)l->pooling.image->data + tile->image;
    float *pooled = (float *)l->pooling.pooled->data + tile->pooled;
    uint8_t *winners = (uint8_t *)l->pooling.indices->data + tile->index;
    for (size_t row = 0; row < rows.count; row++)
        for (size_t lane = 0; lane < count; lane += QUAD) {
            const size_t at = quad_start(lane, count);
            quad best = floor;
            quad_bits winner = nobody;
            for (int y = 0; y < 2; y++) {
                quad left, right;
                memcpy(&left, image + row * rows.image + (size_t)y * down + 2 * at, sizeof left);
                memcpy(&right, image + row * rows.image + (size_t)y * down + 2 * at + QUAD,
                       sizeof right);
                const quad taps[] = {{left[0], left[2], right[0], right[2]},
                                     {left[1], left[3], right[1], right[3]}};
                for (int x = 0; x < 2; x++) {
                    const quad_bits wins = (taps[x] > best) | ~(taps[x] <= INFINITY);
                    best = (quad)pick(wins, (quad_bits)taps[x], (quad_bits)best);
                    winner = pick(wins, (quad_bits){0} + (2 * y + x), winner);
                }
            }
            typedef uint8_t quad_bytes __attribute__((vector_size(QUAD)));
            const quad_bytes bytes = __builtin_convertvector(winner, quad_bytes);
            memcpy(pooled + row * rows.pooled + at, &best, sizeof best);
            memcpy(winners + row * rows.index + at, &bytes, sizeof bytes);
        }
}

static void route_2x2(const pt_pooling_tile *tile, const pt_pooling *pooling) {
    const pt_walk rows = tile->rows;
    const size_t count = tile->lanes.count, down = tile->taps[1].image;
    float *image = (float *)pooling->image->data + tile->image;
    const float *pooled = (const float *)pooling->pooled->data + tile->pooled;
    const uint8_t *winners = (const uint8_t *)pooling->indices->data + tile->index;
    for (size_t row = 0; row < rows.count; row++)
        for (size_t lane = 0; lane < count; lane += QUAD) {
            const size_t at = quad_start(lane, count);
            quad_bits g;
            uint32_t four;
            memcpy(&g, pooled + row * rows.pooled + at, sizeof g);
            memcpy(&four, winners + row * rows.index + at, sizeof four);
            const quad_bits all = (quad_bits){0} + (int32_t)four;
            for (int half = 0; half < 2; half++) {
                const quad_bits first = half ? all >> 16 : all,
                                winner = first & (quad_bits){255, 255, 255 << 8, 255 << 8};
                const quad_bits twice = {g[2 * half], g[2 * half], g[2 * half + 1],
                                         g[2 * half + 1]};
                const quad_bits upper = twice & (winner == (quad_bits){0, 1, 0, 1 << 8});
                const quad_bits lower = twice & (winner == (quad_bits){2, 3, 2 << 8, 3 << 8});
                float *to = image + row * rows.image + 2 * at + (size_t)half * QUAD;
                memcpy(to, &upper, sizeof upper);
                memcpy(to + down, &lower, sizeof lower);
            }
        }
}
#endif

static void pool_tile(const pt_pooling_tile *tile, const pt_pooling *pooling) {
    const layer *l = (const layer *)pooling;
    const pt_walk *rows = &tile->rows, *lanes = &tile->lanes, down = tile->taps[1],
                  across = tile->taps[2];
    const size_t width = (size_t)pooling->axes[2].kernel;
#if PT_HAS_LARGE_CODE && PT_GNU_C
    if (is_2x2(tile, pooling)) {
        pool_2x2(tile, l);
        return;
    }
#endif
    for (size_t row = 0; row < rows->count; row++)
        for (size_t lane = 0; lane < lanes->count; lane++) {
            const float *window = (const float *)pooling->image->data + tile->image +
                                  row * rows->image + lane * lanes->image;
            float best = l->relu ? 0 : -INFINITY;
            size_t winner = l->relu ? NO_WINNER : 0;
            for (size_t y = 0; y < down.count; y++)
                for (size_t x = 0; x < across.count; x++) {
                    const float value = window[y * down.image + x * across.image];
                    const bool wins = (value > best) | isnan(value);
                    best = wins ? value : best;
                    winner = wins ? y * width + x : winner;
                }
            ((float *)
                 pooling->pooled->data)[tile->pooled + row * rows->pooled + lane * lanes->pooled] =
                best;
            ((uint8_t *)
                 pooling->indices->data)[tile->index + row * rows->index + lane * lanes->index] =
                (uint8_t)winner;
        }
}

static void route_tile(const pt_pooling_tile *tile, const pt_pooling *pooling) {
    const pt_walk *rows = &tile->rows, *lanes = &tile->lanes, down = tile->taps[1],
                  across = tile->taps[2];
    const uint32_t width = (uint32_t)pooling->axes[2].kernel;
    const uint8_t *winners = pooling->indices->data;
    const float *gradients = pooling->pooled->data;
    float *sums = pooling->image->data;
#if PT_HAS_LARGE_CODE && PT_GNU_C
    if (is_2x2(tile, pooling)) {
        route_2x2(tile, pooling);
        return;
    }
#endif
    for (size_t row = 0; row < rows->count; row++)
        for (size_t lane = 0; lane < lanes->count; lane++) {
            const uint32_t winner = winners[tile->index + row * rows->index + lane * lanes->index];
            const uint32_t y = winner / width, x = winner % width;
            if (y >= down.count || x >= across.count) continue;
            sums[tile->image + row * rows->image + lane * lanes->image + y * down.image +
                 x * across.image] +=
                gradients[tile->pooled + row * rows->pooled + lane * lanes->pooled];
        }
}

static bool find_windows(pt_context *ctx, pt_pooling *pooling, const pt_tensor *image,
                         const pt_window_arguments *windows) {
    return pt_fixed_windows(ctx, pooling, image, 2, windows) &&
           pt_require(ctx, (int64_t)pooling->axes[1].kernel * pooling->axes[2].kernel <= NO_WINNER,
                      windows->kernel_size, "has more taps than a byte can number");
}

void pt_op_max_pool_winners(pt_context *ctx, const pt_max_pool_winners_args *a) {
    layer l = {{.indices = a->winners}, a->relu};
    pt_expect_dtype(ctx, a->self, PT_F32);
    if (!find_windows(ctx, &l.pooling, a->self, PT_POOLING_WINDOWS(a, &a->dilation))) return;
    pt_output(ctx, a->winners, PT_U8, a->self->rank, l.pooling.sizes);
    pt_pool_into(ctx, &l.pooling, a->out, pool_tile);
}

void pt_op_max_pool_winners_backward(pt_context *ctx, const pt_max_pool_winners_backward_args *a) {
    pt_pooling pooling = {.pooled = a->grad_output, .indices = a->winners};
    int32_t sizes[PT_MAX_RANK];
    const int rank = pt_sizes(ctx, &a->input_size, sizes);
    pt_require(ctx,
               (rank == 3 || rank == 4) && sizes[rank - 3] > 0 && sizes[rank - 2] > 0 &&
                   sizes[rank - 1] > 0,
               &a->input_size, "is not that of an image");

    if (!pt_output(ctx, a->out, PT_F32, rank, sizes) ||
        !find_windows(ctx, &pooling, a->out, PT_POOLING_WINDOWS(a, &a->dilation)))
        return;
    pt_expect_tensor(ctx, a->grad_output, PT_F32, rank, pooling.sizes);
    pt_expect_tensor(ctx, a->winners, PT_U8, rank, pooling.sizes);
    if (!pt_ready(ctx) || pt_numel(a->out) == 0) return;
    memset(a->out->data, 0, pt_numel(a->out) * sizeof(float));
    pt_each_window(&pooling, route_tile);
}
