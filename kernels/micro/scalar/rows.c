/* Elementwise float32 rows, and copies. */
#include "../micro.h"

#include <string.h>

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

/* It goes down a block of columns at a time, whose source lines stay in the cache. */
void pt_scalar_transpose_words(const pt_transposed_copy *copy) {
    enum { BLOCK = 8 };
    const pt_transposed_copy c = *copy;
    for (size_t block = 0; block < c.columns; block += BLOCK) {
        const size_t end = pt_min(block + BLOCK, c.columns);
        for (size_t row = 0; row < c.rows; row++) {
            uint32_t *to = (uint32_t *)c.to + (ptrdiff_t)row * c.to_pitch;
            const uint32_t *from = (const uint32_t *)c.from + row;
            for (size_t column = block; column < end; column++)
                memcpy(to + column, from + (ptrdiff_t)column * c.from_pitch, sizeof *to);
        }
    }
}

pt_row *pt_scalar_tuned_row(pt_tuned_row which) {
    (void)which;
    return NULL;
}

const pt_fourier_kernels *pt_scalar_fourier(void) { return NULL; }
