/* The GEMM driver for every dtype but float32: a chunk of one row of `c` at a time, in the compute
 * type. */
#include "convert.h"
#include "gemm.h"

#include <string.h>

/* sum += factor * x, on `count` real numbers. */
static void add_scaled(unsigned type, size_t count, pt_chunk *sum, const pt_chunk *factor,
                       const pt_chunk *x) {
    if (type == PT_I64) {
        const uint64_t scale = (uint64_t)factor->i64[0];
        for (size_t i = 0; i < count; i++)
            sum->i64[i] = (int64_t)((uint64_t)sum->i64[i] + scale * (uint64_t)x->i64[i]);
    } else if (PT_WITH_F64 && type == PT_F64) {
        const double scale = factor->f64[0];
        for (size_t i = 0; i < count; i++) sum->f64[i] += scale * x->f64[i];
    } else {
        const float scale = factor->f32[0];
        for (size_t i = 0; i < count; i++) sum->f32[i] += scale * x->f32[i];
    }
}

/* The same with a factor that may be complex. */
static void add_product(unsigned type, size_t count, pt_chunk *sum, const pt_chunk *factor,
                        const pt_chunk *x) {
    if (PT_WITH_COMPLEX && type == PT_C64) {
        const pt_c64 w = factor->c64[0];
        for (size_t i = 0; i < count; i++) {
            sum->c64[i].re += w.re * x->c64[i].re - w.im * x->c64[i].im;
            sum->c64[i].im += w.re * x->c64[i].im + w.im * x->c64[i].re;
        }
    } else if (PT_WITH_COMPLEX && PT_WITH_F64 && type == PT_C128) {
        const pt_c128 w = factor->c128[0];
        for (size_t i = 0; i < count; i++) {
            sum->c128[i].re += w.re * x->c128[i].re - w.im * x->c128[i].im;
            sum->c128[i].im += w.re * x->c128[i].im + w.im * x->c128[i].re;
        }
    } else {
        add_scaled(type, count, sum, factor, x);
    }
}

typedef struct row {
    const pt_gemm *g;
    unsigned type;
    int32_t group, at[PT_VOLUME_RANK]; /* of its first element in `c` */
    int32_t count;
    pt_chunk sum, factor, x;
} row;

static void *element(const row *r, const pt_volume *volume, const int32_t *at) {
    ptrdiff_t offset = (ptrdiff_t)r->group * volume->group;
    for (int dim = 0; dim < PT_VOLUME_RANK; dim++)
        offset += (ptrdiff_t)at[dim] * volume->strides[dim];
    return (char *)volume->data + offset * (ptrdiff_t)pt_dtype_size(r->g->dtype);
}

/* Step an index through a volume's dimensions from `first` to `last`. */
static bool advance(int32_t *at, const pt_volume *volume, int first, int last) {
    for (int dim = last; dim >= first; dim--) {
        if (++at[dim] < volume->sizes[dim]) return true;
        at[dim] = 0;
    }
    return false;
}

/* Load into `x` what this channel and tap of `a` meets along the row. */
static void load_window(row *r, const int32_t *tap) {
    const pt_gemm *g = r->g;
    const int64_t stride = g->axes[2].stride;
    int32_t at[PT_VOLUME_RANK] = {r->at[PT_BATCH], tap[PT_CHANNELS]};
    int32_t first = 0, end = r->count;
    for (int dim = PT_DEPTH; dim <= PT_WIDTH; dim++) {
        const pt_window_axis *axis = &g->axes[dim - PT_DEPTH];
        at[dim] = (int32_t)((int64_t)r->at[dim] * axis->stride +
                            (int64_t)tap[dim] * axis->dilation - axis->padding);
        if (dim < PT_WIDTH && (at[dim] < 0 || at[dim] >= g->b.sizes[dim])) end = 0;
    }
    while (first < end && at[PT_WIDTH] + first * stride < 0) first++;
    while (first < end && at[PT_WIDTH] + (end - 1) * stride >= g->b.sizes[PT_WIDTH]) end--;

    const size_t size = pt_dtype_size(r->type);
    if (end - first < r->count) memset(&r->x, 0, (size_t)r->count * size);
    if (first == end) return;
    at[PT_WIDTH] = (int32_t)(at[PT_WIDTH] + first * stride);
    const ptrdiff_t step = end - first > 1 ? (ptrdiff_t)stride * g->b.strides[PT_WIDTH] : 0;
    pt_convert((size_t)(end - first), (char *)&r->x + (size_t)first * size, r->type, 1,
               element(r, &g->b, at), g->dtype, step);
}

/* sum += number * x, where the number is real, and NULL is 1. */
static void add_term(row *r, const pt_scalar *number) {
    static const pt_scalar one = {.i = 1, .kind = PT_INT};
    const unsigned real = pt_real_type(r->type);
    if (!number) number = &one;
    pt_convert(1, &r->factor, real, 1, number, number->kind == PT_FLOAT ? PT_F64 : PT_I64, 1);
    add_scaled(real, (size_t)r->count * (real == r->type ? 1 : 2), &r->sum, &r->factor, &r->x);
}

static void compute(row *r) {
    const pt_gemm *g = r->g;
    const size_t count = (size_t)r->count, bytes = count * pt_dtype_size(r->type);
    memset(&r->sum, 0, bytes);
    int32_t tap[PT_VOLUME_RANK] = {r->at[PT_CHANNELS]};
    do {
        pt_convert(1, &r->factor, r->type, 1, element(r, &g->a, tap), g->dtype, 1);
        load_window(r, tap);
        add_product(r->type, count, &r->sum, &r->factor, &r->x);
    } while (advance(tap, &g->a, PT_CHANNELS, PT_WIDTH));
    memcpy(&r->x, &r->sum, bytes);
    memset(&r->sum, 0, bytes);
    add_term(r, g->alpha);
    if (g->d.data) {
        const pt_volume d = {(void *)g->d.data, g->d.group, {0}, {0, g->d.row, 0, 0, g->d.column}};
        pt_convert(count, &r->x, r->type, 1, element(r, &d, r->at), g->dtype, g->d.column);
        add_term(r, g->beta);
    }
    pt_convert(count, element(r, &g->c, r->at), g->dtype, g->c.strides[PT_WIDTH], &r->sum, r->type,
               1);
}

void pt_gemm_any(const pt_gemm *gemm) {
    row r = {.g = gemm, .type = pt_compute_type(gemm->dtype)};
    const int32_t most = (int32_t)(PT_CHUNK_BYTES / pt_dtype_size(r.type)),
                  width = gemm->c.sizes[PT_WIDTH];
    for (r.group = 0; r.group < gemm->groups; r.group++) {
        do {
            for (r.at[PT_WIDTH] = 0; r.at[PT_WIDTH] < width; r.at[PT_WIDTH] += r.count) {
                r.count = pt_min_i32(width - r.at[PT_WIDTH], most);
                compute(&r);
            }
        } while (advance(r.at, &gemm->c, PT_BATCH, PT_HEIGHT));
    }
}
