#include "fourier.h"

#include "../../drivers/loop.h"

#include <math.h>
#include <string.h>

enum {
    /* This many lines are transformed together, so that the inner loops vectorize. */
    MOST_LINES = PT_HAS_CACHES ? 16 : 1,
    CACHED_POINTS = 1 << 14,
};

/* A real signal of even length is transformed as half as many complex points. Points with a large
 * prime factor become a convolution (Bluestein's method), which is padded to a power of two. */
typedef struct geometry {
    uint32_t length, points;
    uint64_t padded;
} geometry;

static uint64_t convolution_length(uint32_t points) {
    uint64_t padded = 1;
    while (padded < 2 * (uint64_t)points - 1) padded *= 2;
    return padded;
}

static geometry geometry_of(uint32_t length, bool real_signal) {
    const uint32_t points = real_signal && length % 2 == 0 ? length / 2 : length;
    uint32_t rest = points;
    for (uint32_t radix = 2; radix <= PT_FOURIER_RADIX; radix++)
        while (rest > 1 && rest % radix == 0) rest /= radix;
    return (geometry){length, points, rest > 1 ? convolution_length(points) : points};
}

static bool is_halved(const geometry *g) { return g->points != g->length; }
static bool is_convolved(const geometry *g) { return g->padded != g->points; }

/* The complex numbers in the tables, and in the two buffers of one line. */
static uint64_t table_size(const geometry *g) {
    return g->padded + (is_convolved(g) ? g->padded + g->points : 0) +
           (is_halved(g) ? g->points / 2 + 1 : 0);
}

static uint64_t line_size(const geometry *g) { return 2 * (g->padded + 1); }

uint64_t pt_fourier_need(uint32_t length, bool real_signal) {
    const geometry g = geometry_of(length, real_signal);
    return table_size(&g) + line_size(&g);
}

uint64_t pt_fourier_bound(uint32_t length) {
    return length ? 4 * convolution_length(length) + length + 3 : 0;
}

void pt_fourier_reserve(pt_context *ctx, pt_fourier_space *space, uint64_t need, unsigned dtype) {
    const size_t before = ctx->scratch_used;
    size_t spare;
    space->memory =
        pt_scratch(ctx, need < SIZE_MAX ? (size_t)need : SIZE_MAX, 2 * pt_dtype_size(dtype));
    pt_spare_scratch(ctx, &spare);
    space->size = ctx->scratch_used - before + spare;
    space->tuned = PT_HAS_LARGE_CODE && dtype == PT_F32 ? PT_MICRO_OF(ctx, fourier)() : NULL;
}

/* Some lines of a tensor, as points. A halved signal makes a point of each two elements. */
typedef struct side {
    void *lines[MOST_LINES];
    ptrdiff_t next, other; /* in reals: from a point to the next, and to its imaginary part */
    bool has_pairs;
} side;

static side side_of(const geometry *g, bool is_complex, ptrdiff_t step) {
    const bool has_pairs = is_complex || is_halved(g);
    return (side){.next = has_pairs ? 2 * step : step,
                  .other = is_complex ? 1 : step,
                  .has_pairs = has_pairs};
}

/* Whether a micro-kernel can move the next few of the lines that are `left`. */
static bool is_quad(const pt_fourier_kernels *tuned, const side *s, size_t left, size_t count) {
    return PT_HAS_LARGE_CODE && tuned && left >= PT_FOURIER_QUAD && count >= 2 && s->next == 2 &&
           s->other == 1;
}

/* Only for float32. */
static pt_points as_points(void *re, void *im) { return (pt_points){re, im}; }

#define PT_TEMPLATE "../sequence/drivers/fourier_passes.inc"
#include "../../drivers/each_real.h"
#define PT_TEMPLATE "../sequence/drivers/fourier_lines.inc"
#include "../../drivers/each_real.h"

void pt_fourier(const pt_fourier_space *space, const pt_tensor *to, const pt_tensor *from, int dim,
                bool inverse, double scale) {
    PT_FOR_REAL(transform_lines, to->dtype)(space, to, from, dim, inverse, scale);
}
