#include "gemm.h"
#include "checks.h"

#include <math.h>

void pt_gemm_init(pt_context *ctx, pt_gemm *gemm, const pt_tensor *like, size_t scratch_count) {
    static const pt_window_axis one_tap[3] = {
        {1, 1, 1, 1, 1, 0, 0}, {1, 1, 1, 1, 1, 0, 0}, {1, 1, 1, 1, 1, 0, 0}};
    *gemm = (pt_gemm){
        .axes = one_tap, .groups = 1, .dtype = like->dtype, .scratch_count = scratch_count};
    for (int dim = 0; dim < PT_VOLUME_RANK; dim++)
        gemm->a.sizes[dim] = gemm->b.sizes[dim] = gemm->c.sizes[dim] = 1;
    if (pt_expect_kind(ctx, like, PT_ALL_DTYPES & ~PT_BOOLS) && !pt_is(like->dtype, PT_GEMM_DTYPES))
        pt_fail(ctx, PT_UNSUPPORTED, like, PT_TEXT("is %F, which this build does not multiply"), 0,
                like->dtype);
    if (like->dtype == PT_F32) gemm->scratch = pt_scratch(ctx, scratch_count, sizeof(float));
}

static bool is_zero(const pt_scalar *number) {
    return number && (number->kind == PT_FLOAT ? number->f == 0 : number->i == 0);
}

/* The float32 driver scales each block of a sum, and infinities of both signs would then meet. */
static bool is_infinite(const pt_scalar *number) {
    return number && number->kind == PT_FLOAT && isinf(number->f);
}

/* Stand one term, zero times zero, in for a product that has none or does not count. */
static void drop_product(pt_gemm *gemm) {
    static const pt_c128 zero = {0, 0};
    gemm->a = gemm->b = (pt_volume){.data = (void *)&zero, .sizes = {1, 1, 1, 1, 1}};
    gemm->a.sizes[PT_BATCH] = gemm->c.sizes[PT_CHANNELS];
    gemm->b.sizes[PT_BATCH] = gemm->c.sizes[PT_BATCH];
    gemm->alpha = NULL;
}

void pt_gemm_run(pt_context *ctx, pt_gemm *gemm) {
    if (gemm->groups == 0 || pt_is_empty(&gemm->c)) return;
    if (pt_is_empty(&gemm->a) || pt_is_empty(&gemm->b) || is_zero(gemm->alpha)) drop_product(gemm);
    if (is_zero(gemm->beta)) gemm->d.data = NULL;
    if ((gemm->dtype == PT_F32 && !is_infinite(gemm->alpha)) || PT_GEMM_DTYPES == PT_SET(PT_F32))
        pt_gemm_f32(ctx, gemm);
    else
        pt_gemm_any(gemm);
}
