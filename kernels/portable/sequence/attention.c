/* Scaled dot-product attention, as the compiler fuses it. */
#include "drivers/attention.h"
#include "../drivers/heads.h"

#include <math.h>

void pt_op_attention(pt_context *ctx, const pt_attention_args *a) {
    if (!pt_attention_output(ctx, a->query, a->key, a->value, a->mask, PT_F32, a->out)) return;
    pt_require(ctx, fabs(a->scale) > PT_DOUBLE(1e-30) && fabs(a->scale) < PT_DOUBLE(1e30),
               &a->scale, "must be between 1e-30 and 1e30 in size");
    const pt_attention attention = {.query.data = a->query,
                                    .key.data = a->key,
                                    .value.data = a->value,
                                    .out.data = a->out,
                                    .keys = pt_size_from_end(a->key, 1),
                                    .mask = a->mask,
                                    .scale = (float)a->scale,
                                    .fill = (float)a->fill,
                                    .is_safe = a->safe};
    float *scratch = pt_attention_scratch(ctx, &attention);
    if (pt_ready(ctx)) pt_attention_run(ctx, &attention, scratch);
}
