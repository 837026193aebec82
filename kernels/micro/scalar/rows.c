/* Elementwise float32 rows. */
#include "../micro.h"

void pt_scalar_add(size_t count, void *out, const void *const *in, pt_params *params) {
    const float *x = in[0], *y = in[1], alpha = params->f32[0];
    for (size_t i = 0; i < count; i++) ((float *)out)[i] = x[i] + alpha * y[i];
}

void pt_scalar_mul(size_t count, void *out, const void *const *in, pt_params *params) {
    const float *x = in[0], *y = in[1];
    (void)params;
    for (size_t i = 0; i < count; i++) ((float *)out)[i] = x[i] * y[i];
}

void pt_scalar_clamp(size_t count, void *out, const void *const *in, pt_params *params) {
    const float *x = in[0], low = params->f32[0], high = params->f32[1];
    for (size_t i = 0; i < count; i++) {
        const float raised = x[i] < low ? low : x[i];
        ((float *)out)[i] = raised > high ? high : raised;
    }
}

pt_row *pt_scalar_tuned_row(pt_tuned_row which) {
    (void)which;
    return NULL;
}

const pt_fourier_kernels *pt_scalar_fourier(void) { return NULL; }
