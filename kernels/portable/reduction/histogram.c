/* Histograms with bins of equal width. */
#include "../drivers/checks.h"
#include "../drivers/element.h"

#include <math.h>
#include <string.h>

#define PT_TEMPLATE "../reduction/histogram.inc"
#include "../drivers/each_real.h"

void pt_op_histc(pt_context *ctx, const pt_histc_args *a) {
    const unsigned dtype = a->self->dtype;
    pt_expect_kind(ctx, a->self, PT_FLOATS);
    pt_require(ctx, a->bins > 0, &a->bins, "must be positive");
    const int32_t bins = pt_size(ctx, &a->bins, a->bins);
    pt_output(ctx, a->out, dtype, 1, &bins);
    int32_t *counts = pt_scratch(ctx, (size_t)bins, sizeof *counts);
    if (!pt_ready(ctx)) return;

    double ends[] = {pt_to_double(&a->min), pt_to_double(&a->max)};
    const bool from_data = ends[0] == ends[1] && pt_numel(a->self) > 0;
    if (from_data) PT_FOR_REAL(find_range, dtype)(a->self, ends);
    if (ends[0] == ends[1]) {
        ends[0] -= 1;
        ends[1] += 1;
    }
    const bool ordered = ends[0] <= ends[1];
    for (int i = 0; i < 2; i++) {
        pt_element end;
        pt_convert(1, &end, dtype, 1, &ends[i], PT_F64, 1);
        pt_convert(1, &ends[i], PT_F64, 1, &end, dtype, 1);
        const void *given = i ? &a->max : &a->min;
        pt_require(ctx, isfinite(ends[i]), from_data ? a->self : given,
                   "gives a range that is not finite");
    }
    pt_require(ctx, ordered, &a->max, "must be larger than min");
    if (pt_failed(ctx)) return;

    memset(counts, 0, (size_t)bins * sizeof *counts);
    PT_FOR_REAL(count_bins, dtype)(a->self, ends, bins, counts);
    pt_convert((size_t)bins, a->out->data, dtype, 1, counts, PT_I32, 1);
}
