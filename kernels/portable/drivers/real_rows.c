#include "real_rows.h"

#include <math.h>

static void fold_deviations(size_t count, double *totals, size_t step, const double *x, const double *centers,
                            bool squared) {
    for (size_t i = 0; i < count; i++) {
        const double deviation = centers ? x[i] - centers[i * step] : x[i];
        totals[i * step] += squared ? deviation * deviation : deviation;
    }
}

static void sum_f64(size_t count, void *totals, bool across, const void *x, const void *centers) {
    fold_deviations(count, totals, across, x, centers, false);
}

static void squares_f64(size_t count, void *totals, bool across, const void *x, const void *centers) {
    fold_deviations(count, totals, across, x, centers, true);
}

PT_FOLD(max_f64, double, x > total || isnan(x) ? x : total)
PT_FOLD(min_f64, double, x < total || isnan(x) ? x : total)

pt_fold *pt_real_sum(const pt_groups *groups) { return pt_in_f64(groups) ? sum_f64 : PT_MICRO(groups->micro, sum); }
pt_fold *pt_real_squares(const pt_groups *groups) {
    return pt_in_f64(groups) ? squares_f64 : PT_MICRO(groups->micro, squares);
}
pt_fold *pt_real_max(const pt_groups *groups) { return pt_in_f64(groups) ? max_f64 : PT_MICRO(groups->micro, max); }
pt_fold *pt_real_min(const pt_groups *groups) { return pt_in_f64(groups) ? min_f64 : PT_MICRO(groups->micro, min); }

static double term(const pt_term *from, size_t i, double neutral) {
    return from->at ? ((const double *)from->at)[i * from->step] : neutral;
}

static void affine_f64(size_t count, double *y, const double *x, const pt_affine *t) {
    for (size_t i = 0; i < count; i++)
        y[i] = (x[i] - term(&t->center, i, 0)) * term(&t->scale, i, 1) * term(&t->weight, i, 1) + term(&t->bias, i, 0);
}

void pt_strip_affine(const pt_block *block, void *y, const void *x, const pt_affine *terms) {
    if (pt_in_f64(block->groups)) {
        affine_f64(block->count, y, x, terms);
    } else {
        PT_MICRO(block->groups->micro, affine)(block->count, y, x, terms);
    }
}

void pt_inverse_std(const pt_groups *groups, size_t count, void *out, const void *variances, double eps) {
    if (pt_in_f64(groups)) {
        for (size_t i = 0; i < count; i++) ((double *)out)[i] = 1 / sqrt(((const double *)variances)[i] + eps);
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
    from->fold(block->count, lanes, block->across, pt_strip_read(block, 0, &chunk), centers);
}

/* The first mean is off by the rounding of a large sum. The mean deviation from it corrects that, and so gives
 * equal elements a variance of exactly 0. */
void pt_block_moments(pt_block *block, pt_chunk *means, pt_chunk *squares) {
    const pt_groups *groups = block->groups;
    pt_fold *add = pt_real_sum(groups);
    pt_block_sum(block, means, add, add_deviations, &(deviations){add, NULL});
    pt_block_average(block, means);

    pt_chunk *errors = squares;
    pt_block_sum(block, errors, add, add_deviations, &(deviations){add, means});
    pt_block_average(block, errors);
    for (size_t i = 0; i < block->width; i++) {
        if (pt_in_f64(groups)) {
            means->f64[i] += isfinite(errors->f64[i]) ? errors->f64[i] : 0;
        } else {
            means->f32[i] += isfinite(errors->f32[i]) ? errors->f32[i] : 0;
        }
    }

    pt_block_sum(block, squares, add, add_deviations, &(deviations){pt_real_squares(groups), means});
}
