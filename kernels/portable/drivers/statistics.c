#include "statistics.h"

#include <math.h>

void pt_strip_transform(const pt_block *block, int operand, pt_affine_tile *transform,
                        const pt_affine *terms) {
    pt_chunk chunk;
    void *y = pt_strip_target(block, operand, &chunk);
    transform(&block->tile, y, pt_strip_stride(block, operand), pt_strip_read(block, 0, &chunk),
              terms);
    pt_strip_write(block, operand, y);
}

void pt_inverse_std(const pt_groups *groups, size_t count, void *out, const void *variances,
                    double eps) {
    if (pt_in_f64(groups)) {
        for (size_t i = 0; i < count; i++)
            ((double *)out)[i] = 1 / sqrt(((const double *)variances)[i] + eps);
    } else {
        PT_MICRO(groups->micro, inverse_std)(count, out, variances, NULL, (float)eps);
    }
}

void pt_block_average(const pt_block *block, pt_chunk *sums) {
    const pt_groups *groups = block->groups;
    const size_t bytes = block->width * groups->type_size;
    if (PT_WITH_F64 && (groups->type == PT_F64 || groups->type == PT_C128)) {
        for (size_t i = 0; i < bytes / sizeof(double); i++) sums->f64[i] /= groups->size;
    } else {
        for (size_t i = 0; i < bytes / sizeof(float); i++) sums->f32[i] /= (float)groups->size;
    }
}

typedef struct deviations {
    pt_fold *fold;
    pt_chunk *centers;
} deviations;

static void add_deviations(const pt_block *block, void *lanes, const void *data) {
    const deviations *from = data;
    pt_chunk chunk;
    const void *centers = from->centers ? pt_strip_lanes(block, from->centers) : NULL;
    from->fold(&block->tile, lanes, pt_strip_read(block, 0, &chunk), centers);
}

void pt_block_fold(pt_block *block, pt_chunk *totals, pt_fold *fold, pt_chunk *centers) {
    pt_block_sum(block, totals, PT_TILES(block->groups, sum), add_deviations,
                 &(deviations){fold, centers});
}

/* The first mean is off by the rounding of a large sum. The mean deviation from it corrects that,
 * and so gives equal elements a variance of exactly 0. */
void pt_block_moments(pt_block *block, pt_chunk *means, pt_chunk *squares) {
    const pt_groups *groups = block->groups;
    pt_fold *add = PT_TILES(groups, sum);
    pt_block_fold(block, means, add, NULL);
    pt_block_average(block, means);

    pt_chunk *errors = squares;
    pt_block_fold(block, errors, add, means);
    pt_block_average(block, errors);
    for (size_t i = 0; i < block->width; i++) {
        if (pt_in_f64(groups)) {
            means->f64[i] += isfinite(errors->f64[i]) ? errors->f64[i] : 0;
        } else {
            means->f32[i] += isfinite(errors->f32[i]) ? errors->f32[i] : 0;
        }
    }

    pt_block_fold(block, squares, PT_TILES(groups, squares), means);
}
