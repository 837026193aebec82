/* The logarithm of the gamma function's magnitude. libm's own is not used, since it writes the
 * global `signgam`. */
#include "../drivers/map.h"

#define PT_TEMPLATE "../elementwise/lgamma.inc"
#include "../drivers/each_real.h"

PT_ROW(lgamma_f32, float, float, 1, log_gamma_f32(x))
PT_ROW(lgamma_f64, double, double, 1, log_gamma_f64(x))

void pt_op_lgamma(pt_context *ctx, const pt_lgamma_args *a) {
    static const pt_map_op op = {PT_REAL_ROWS(lgamma), .flags = PT_MAP_FLOATING};
    pt_map1(ctx, &op, NULL, a->out, a->self);
}
