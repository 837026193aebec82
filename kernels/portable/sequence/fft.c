/* Fourier transforms of real and complex signals, one dimension at a time. */
#include "../drivers/checks.h"
#include "../drivers/outputs.h"
#include "drivers/fourier.h"

#include <math.h>

static bool check(pt_context *ctx, const pt_tensor *self, const pt_ints *dims,
                  const int64_t *normalization) {
    pt_require(ctx, self->rank, self, "must have a dimension");
    pt_require(ctx, dims->count, dims, "must not be empty");
    pt_dim_set(ctx, dims, self->rank);
    pt_require(ctx, pt_numel(self), self, "must not be empty");
    pt_require(ctx, *normalization >= 0 && *normalization <= 2, normalization, "must be 0, 1 or 2");
    return !pt_failed(ctx);
}

/* Take scratch for the transforms of `signal` along `dims`, and return their scale. A real signal
 * is real along the last. */
static double prepare(pt_context *ctx, const pt_tensor *signal, const pt_ints *dims,
                      int64_t normalization, bool dynamic, pt_fourier_space *space) {
    const bool is_real = pt_is(signal->dtype, PT_FLOATS);
    uint64_t most = 0;
    double points = 1;
    for (size_t k = 0; k < dims->count; k++) {
        const uint32_t length = (uint32_t)signal->sizes[pt_dim(ctx, &dims->items[k], signal->rank)];
        const uint64_t need = dynamic ? pt_fourier_bound(length)
                                      : pt_fourier_need(length, is_real && k + 1 == dims->count);
        if (need > most) most = need;
        points *= length;
    }
    pt_fourier_reserve(ctx, space, most, pt_real_type(signal->dtype));
    return normalization == 0 ? 1 : 1 / (normalization == 1 ? sqrt(points) : points);
}

void pt_op_fft_r2c(pt_context *ctx, const pt_fft_r2c_args *a) {
    const pt_tensor *self = a->self;
    pt_expect_kind(ctx, self, PT_FLOATS & ~PT_HALVES);
    if (!check(ctx, self, &a->dim, &a->normalization)) return;
    const size_t others = a->dim.count - 1;
    const int last = pt_dim(ctx, &a->dim.items[others], self->rank);
    pt_tensor spectrum = *self;
    if (a->onesided) spectrum.sizes[last] = self->sizes[last] / 2 + 1;
    pt_output(ctx, a->out, pt_promote(self->dtype, PT_C64), self->rank, spectrum.sizes);
    pt_fourier_space space;
    const double scale =
        prepare(ctx, self, &a->dim, a->normalization, self->flags & PT_RESIZABLE, &space);
    if (!pt_ready(ctx)) return;

    pt_fourier(&space, a->out, self, last, false, scale);
    for (size_t k = 0; k < others; k++)
        pt_fourier(&space, a->out, a->out, pt_dim(ctx, &a->dim.items[k], self->rank), false, 1);
}

void pt_op_fft_c2r(pt_context *ctx, const pt_fft_c2r_args *a) {
    const pt_tensor *self = a->self;
    pt_expect_kind(ctx, self, PT_COMPLEXES);
    if (!check(ctx, self, &a->dim, &a->normalization)) return;
    const size_t others = a->dim.count - 1;
    const int last = pt_dim(ctx, &a->dim.items[others], self->rank);
    const int32_t length = pt_size(ctx, &a->last_dim_size, a->last_dim_size),
                  given = self->sizes[last];
    pt_require(ctx, length > 0, &a->last_dim_size, "must be positive");
    pt_require(ctx, given == length / 2 + 1 || given == length, &a->last_dim_size,
               "does not match the spectrum's length");
    pt_tensor signal = *self;
    signal.dtype = (uint8_t)pt_real_type(self->dtype);
    signal.sizes[last] = length;
    pt_output(ctx, a->out, signal.dtype, signal.rank, signal.sizes);

    const bool dynamic = (self->flags | a->out->flags) & PT_RESIZABLE;
    pt_tensor spectrum = *self;
    if (others) spectrum.data = pt_scratch(ctx, pt_numel(self), pt_dtype_size(self->dtype));
    pt_fourier_space space;
    const double scale = prepare(ctx, &signal, &a->dim, a->normalization, dynamic, &space);
    if (!pt_ready(ctx)) return;

    for (size_t k = 0; k < others; k++)
        pt_fourier(&space, &spectrum, k ? &spectrum : self,
                   pt_dim(ctx, &a->dim.items[k], self->rank), true, 1);
    pt_fourier(&space, a->out, &spectrum, last, true, scale);
}

void pt_op_fft_c2c(pt_context *ctx, const pt_fft_c2c_args *a) {
    const pt_tensor *self = a->self;
    pt_expect_kind(ctx, self, PT_COMPLEXES);
    if (!a->dim.count) {
        pt_output_copy(ctx, a->out, self);
        return;
    }
    if (!check(ctx, self, &a->dim, &a->normalization)) return;
    pt_output_like(ctx, a->out, self);
    pt_fourier_space space;
    const double scale =
        prepare(ctx, self, &a->dim, a->normalization, self->flags & PT_RESIZABLE, &space);
    if (!pt_ready(ctx)) return;

    pt_fourier(&space, a->out, self, pt_dim(ctx, &a->dim.items[0], self->rank), !a->forward, scale);
    for (size_t k = 1; k < a->dim.count; k++)
        pt_fourier(&space, a->out, a->out, pt_dim(ctx, &a->dim.items[k], self->rank), !a->forward,
                   1);
}
