/* The GEMM driver for float32. A task owns a strip of columns of `c`, as wide as a tile. It gathers
 * a block of the strip's windows into a panel, multiplies all rows of `a` by that, and goes on to
 * the next block. */

#include "../../micro/micro.h"
#include "gemm.h"
#include "tasks.h"

enum {
    BLOCK_DEPTH = 256, /* terms summed in registers; the sums of blocks then add up accurately */
    DEPTHWISE_PLANES = 32, /* that a task works across; more would thrash the first cache */
    LEAST_CHANNELS =
        16,       /* that share the work of finding a tap, where a block cannot hold all taps */
    FEW_ROWS = 4, /* up to here, dot products beat transposing `b` */
    TERMS_PER_ROW = PT_HAS_CACHES
        ? 6
        : 1, /* and beyond, if the products are this much longer than the rows are many */
    UNPACKED_ROWS = 16, /* up to here, packing `b` costs a cached processor more than it saves */
    SCATTER_ROWS = PT_HAS_LARGE_STACK
        ? 24
        : 4, /* that are staged at once, for a `c` that is not contiguous */
    PLACED_AT_ONCE = PT_HAS_LARGE_CODE
        ? 4
        : 1,                /* columns; a fixed count lets the compiler use vectors */
    THREADED_WORK = 1 << 18 /* multiply-accumulates that are worth waking threads for */
};

typedef struct plan {
    const pt_gemm *g;
    const pt_micro *micro;
    float *panels;
    uint32_t width, depth,
        staged;                 /* a worker has a panel of `depth` rows, and then `staged` more */
    uint32_t extent;            /* of one channel of `b` */
    uint32_t span, spans;       /* no strip crosses a span: the columns of one image, or of all */
    uint32_t strips;            /* in a span */
    uint32_t rows, part, parts; /* a strip's rows are split into parts */
    int32_t b_column;           /* the step between columns, or 0 unless each is one element */
    bool depthwise;             /* each group is one row, so groups run as rows */
    bool dots;                  /* `b` is read along its channels */
    bool direct;                /* `c` and `d` are contiguous along the columns */
    float alpha, beta;
} plan;

/* A box of channels and taps, whose taps lie `tap_step` apart in `a`. */
typedef struct block {
    uint32_t first[PT_VOLUME_RANK], count[PT_VOLUME_RANK], most[PT_VOLUME_RANK];
    int32_t tap_step;
} block;

typedef struct strip {
    uint32_t origins[3][PT_MAX_GEMM_WIDTH + PLACED_AT_ONCE - 1];
    uint32_t b_offsets[PT_MAX_GEMM_WIDTH + PLACED_AT_ONCE - 1],
        c_offsets[PT_MAX_GEMM_WIDTH + PLACED_AT_ONCE - 1];
} strip;

/* Find the window and the output of each column. Entries past `columns`, up to `width`, mean
 * nothing. */
static void locate_columns(const pt_gemm *g, uint32_t column, uint32_t width, strip *s) {
    const uint32_t stride = (uint32_t)g->axes[2].stride,
                   row_length = (uint32_t)g->c.sizes[PT_WIDTH];
    const uint32_t b_step = stride * (uint32_t)g->b.strides[PT_WIDTH],
                   c_step = (uint32_t)g->c.strides[PT_WIDTH];
    uint32_t at[3];
    for (int axis = 2; axis >= 0; axis--) {
        at[axis] = column % (uint32_t)g->c.sizes[PT_DEPTH + axis];
        column /= (uint32_t)g->c.sizes[PT_DEPTH + axis];
    }
    for (uint32_t image = column, j = 0; j < width;) {
        uint32_t origin[3], b = image * (uint32_t)g->b.strides[PT_BATCH],
                            c = image * (uint32_t)g->c.strides[PT_BATCH];
        for (int axis = 0; axis < 3; axis++) {
            origin[axis] =
                at[axis] * (uint32_t)g->axes[axis].stride - (uint32_t)g->axes[axis].padding;
            b += origin[axis] * (uint32_t)g->b.strides[PT_DEPTH + axis];
            c += at[axis] * (uint32_t)g->c.strides[PT_DEPTH + axis];
        }
        const uint32_t run = pt_min(row_length - at[2], width - j);
        for (size_t i = 0; i < run; i += PLACED_AT_ONCE) {
            for (size_t k = i; k < i + PLACED_AT_ONCE; k++) {
                s->origins[0][j + k] = origin[0];
                s->origins[1][j + k] = origin[1];
                s->origins[2][j + k] = origin[2] + (uint32_t)k * stride;
                s->b_offsets[j + k] = b + (uint32_t)k * b_step;
                s->c_offsets[j + k] = c + (uint32_t)k * c_step;
            }
        }
        j += run;
        at[2] = 0;
        if (++at[1] < (uint32_t)g->c.sizes[PT_HEIGHT]) continue;
        at[1] = 0;
        if (++at[0] < (uint32_t)g->c.sizes[PT_DEPTH]) continue;
        at[0] = 0;
        image++;
    }
}

/* Start at the first of the largest blocks with at most so many terms and channels. */
static void first_block(const pt_volume *a, uint32_t depth, uint32_t channels, block *k) {
    const uint32_t room = depth / pt_min(pt_min(channels, LEAST_CHANNELS), depth);
    uint32_t taps = 1;
    k->tap_step = 0;
    for (int dim = PT_WIDTH; dim >= PT_CHANNELS; dim--) {
        if (taps == 1) k->tap_step = dim > PT_CHANNELS ? a->strides[dim] : 0;
        uint32_t fit = dim > PT_CHANNELS ? room / taps : pt_min(depth / taps, channels);
        if (dim > PT_CHANNELS && a->strides[dim] != (int64_t)k->tap_step * taps) fit = 1;
        k->first[dim] = 0;
        k->count[dim] = k->most[dim] = pt_min((uint32_t)a->sizes[dim], fit);
        taps *= k->count[dim];
    }
}

static bool next_block(const pt_volume *a, block *k) {
    for (int dim = PT_WIDTH; dim >= PT_CHANNELS; dim--) {
        k->first[dim] += k->count[dim];
        if (k->first[dim] == (uint32_t)a->sizes[dim]) k->first[dim] = 0;
        k->count[dim] = pt_min(k->most[dim], (uint32_t)a->sizes[dim] - k->first[dim]);
        if (k->first[dim] > 0) return true;
    }
    return false;
}

static const float *at_block(const pt_volume *volume, const float *data, const block *k,
                             int last_dim) {
    for (int dim = PT_CHANNELS; dim <= last_dim; dim++)
        data += (ptrdiff_t)k->first[dim] * volume->strides[dim];
    return data;
}

/* Point a task's product and windows at a block, given `a` and `b` at the first. */
static void enter_block(const plan *p, const block *k, const float *a, const float *b,
                        pt_product *t, pt_patches *windows) {
    const pt_gemm *g = p->g;
    const uint32_t taps = k->count[PT_DEPTH] * k->count[PT_HEIGHT] * k->count[PT_WIDTH],
                   channels = k->count[PT_CHANNELS];
    const bool one_run =
        taps > 1 && (channels == 1 || g->a.strides[PT_CHANNELS] == (int64_t)k->tap_step * taps);
    t->runs = one_run ? 1 : taps;
    t->depth = one_run ? channels * taps : channels;
    t->a_run = k->tap_step;
    t->a_step = one_run ? k->tap_step : g->a.strides[PT_CHANNELS];
    t->a = at_block(&g->a, a, k, PT_WIDTH);
    t->b = windows->image = at_block(&g->b, b, k, PT_CHANNELS);
    windows->channels = channels;
    windows->panel_channel = (ptrdiff_t)p->width * (ptrdiff_t)(one_run ? taps : 1);
    windows->panel_tap = (ptrdiff_t)p->width * (ptrdiff_t)(one_run ? 1 : channels);
    for (int axis = 0, dim = PT_DEPTH; axis < 3; axis++, dim++) {
        const uint32_t dilation = (uint32_t)g->axes[axis].dilation;
        windows->taps[axis] = (pt_taps){k->count[dim], k->first[dim] * dilation, dilation,
                                        (uint32_t)g->b.sizes[dim], (uint32_t)g->b.strides[dim]};
    }
}

static void multiply(const plan *p, const pt_patches *windows, const pt_product *t) {
    if (p->depthwise)
        PT_MICRO(p->micro, depthwise)(windows, t);
    else
        (p->dots ? PT_MICRO(p->micro, dots) : PT_MICRO(p->micro, gemm))(t);
}

/* Multiply a few rows at a time into `stage`, and move them from there to their offsets in `c`.
 * This is kept out of line, so that its stack is only spent where it is needed. */
static PT_NOINLINE void scatter(const plan *p, const pt_patches *windows, const pt_product *whole,
                                float *stage, const uint32_t *offsets) {
    pt_product part = *whole;
    part.c = stage;
    part.c_row = (ptrdiff_t)p->width;
    part.d = NULL;
    for (ptrdiff_t row = 0; (size_t)row < whole->rows; row += (ptrdiff_t)part.rows) {
        part.rows = pt_min((uint32_t)(whole->rows - (size_t)row), p->staged);
        part.a = whole->a + row * whole->a_row;
        if (p->depthwise) part.b = whole->b + row * windows->image_channel;
        multiply(p, windows, &part);
        for (ptrdiff_t i = 0; (size_t)i < part.rows; i++) {
            const float *sums = stage + i * part.c_row, beta = whole->beta;
            float *c = whole->c + (row + i) * whole->c_row;
            if (whole->d == whole->c) {
                for (size_t j = 0; j < whole->columns; j++) c[offsets[j]] += sums[j];
                continue;
            }
            const float *d = whole->d ? whole->d + (row + i) * whole->d_row : NULL;
            for (size_t j = 0; j < whole->columns; j++)
                c[offsets[j]] = d ? sums[j] + beta * d[(ptrdiff_t)j * whole->d_step] : sums[j];
        }
    }
}

static void run_strip(void *data, size_t task, unsigned worker) {
    const plan *p = data;
    const pt_gemm *g = p->g;
    const uint32_t column = (uint32_t)task % p->strips * p->width,
                   span = (uint32_t)task / p->strips;
    const uint32_t image = span % p->spans, part = span / p->spans;
    const ptrdiff_t row = (ptrdiff_t)(part % p->parts) * (ptrdiff_t)p->part;
    const ptrdiff_t group = p->depthwise ? row : (ptrdiff_t)(part / p->parts),
                    in_group = p->depthwise ? 0 : row;

    const float *a =
        (const float *)g->a.data + group * g->a.group + in_group * g->a.strides[PT_BATCH];
    const float *b = (const float *)g->b.data + group * g->b.group, *d = g->d.data;
    pt_product t = {
        .rows = pt_min(p->part, p->rows - (uint32_t)row),
        .columns = pt_min(p->width, p->span - column),
        .c = (float *)g->c.data + group * g->c.group + in_group * g->c.strides[PT_CHANNELS],
        .d = d ? d + group * g->d.group + in_group * g->d.row + (ptrdiff_t)column * g->d.column
               : NULL,
        .a_row = p->depthwise ? g->a.group : g->a.strides[PT_BATCH],
        .c_row = p->depthwise ? g->c.group : g->c.strides[PT_CHANNELS],
        .d_row = p->depthwise ? g->d.group : g->d.row,
        .d_step = g->d.column,
        .alpha = p->alpha,
        .beta = p->beta,
    };
    const bool in_place =
        p->dots || (p->b_column == 1 && t.columns == p->width && p->rows <= UNPACKED_ROWS);
    const bool packed = !in_place && !p->depthwise;
    if (in_place) b += (ptrdiff_t)image * g->b.strides[PT_BATCH] + (ptrdiff_t)column * p->b_column;
    if (p->direct) t.c += (ptrdiff_t)image * g->c.strides[PT_BATCH] + (ptrdiff_t)column;
    t.b_step = packed ? (ptrdiff_t)p->width : p->dots ? p->b_column : g->b.strides[PT_CHANNELS];

    strip s;
    if (!in_place || !p->direct) locate_columns(g, image * p->span + column, p->width, &s);
    pt_patches windows = {
        .columns = t.columns,
        .image_channel = p->depthwise ? g->b.group : g->b.strides[PT_CHANNELS],
        .extent = p->extent,
        .origins = {s.origins[0], s.origins[1], s.origins[2]},
        .offsets = s.b_offsets,
    };
    float *panel = p->panels + (size_t)worker * (p->depth + p->staged) * p->width;
    block k;
    const uint32_t depth = packed ? p->depth : p->dots ? BLOCK_DEPTH * BLOCK_DEPTH : BLOCK_DEPTH;
    first_block(&g->a, depth, p->depthwise ? 1 : (uint32_t)g->a.sizes[PT_CHANNELS], &k);
    do {
        enter_block(p, &k, a, b, &t, &windows);
        if (packed) {
            PT_MICRO(p->micro, gather)(&windows, panel);
            t.b = panel;
        }
        if (p->direct)
            multiply(p, &windows, &t);
        else
            scatter(p, &windows, &t, panel + (size_t)p->depth * p->width, s.c_offsets);
        t.d = t.c;
        t.d_row = t.c_row;
        t.d_step = 1;
        t.beta = 1;
    } while (next_block(&g->a, &k));
}

/* The step between the columns of one image, or of all, or 0 if there is no one step. */
static int32_t column_step(const pt_volume *volume, bool all) {
    int32_t step = 1, count = 1;
    for (int dim = PT_WIDTH; dim >= (all ? PT_BATCH : PT_DEPTH); dim--) {
        if (dim == PT_CHANNELS || volume->sizes[dim] == 1) continue;
        if (count == 1) step = volume->strides[dim];
        if (volume->strides[dim] != (int64_t)step * count) return 0;
        count *= volume->sizes[dim];
    }
    return step;
}

static uint32_t volume_of(const pt_volume *volume) {
    return (uint32_t)(volume->sizes[PT_DEPTH] * volume->sizes[PT_HEIGHT] * volume->sizes[PT_WIDTH]);
}

/* Whether each column of `c` reads just the same column of `b`. */
static bool is_pointwise(const pt_gemm *g) {
    for (int axis = 0, dim = PT_DEPTH; axis < 3; axis++, dim++) {
        const bool strided = g->axes[axis].stride != 1 && g->c.sizes[dim] > 1;
        if (strided || g->axes[axis].padding || g->a.sizes[dim] != 1 ||
            g->b.sizes[dim] != g->c.sizes[dim])
            return false;
    }
    return true;
}

static float factor(const pt_scalar *number) {
    return !number ? 1.0f : number->kind == PT_FLOAT ? (float)number->f : (float)number->i;
}

/* Cut the columns into strips, and choose the micro-kernel and how it reads and writes them. */
static void plan_strips(const pt_gemm *g, plan *p) {
    const uint32_t plane = volume_of(&g->c), taps = volume_of(&g->a),
                   channels = (uint32_t)g->a.sizes[PT_CHANNELS];
    const bool folds_batch = plane < p->width / 2 || column_step(&g->c, true) == 1;
    p->spans = folds_batch ? 1 : (uint32_t)g->c.sizes[PT_BATCH];
    p->span = folds_batch ? plane * (uint32_t)g->c.sizes[PT_BATCH] : plane;
    p->strips = pt_divide_up(p->span, p->width);
    p->direct = column_step(&g->c, folds_batch) == 1 && (g->d.column == 0 || g->d.column == 1);
    p->depthwise = g->groups > 1 && g->a.sizes[PT_BATCH] == 1 && (taps > 1 || channels == 1);
    p->rows = (uint32_t)(p->depthwise ? g->groups : g->c.sizes[PT_CHANNELS]);
    p->b_column = is_pointwise(g) && !p->depthwise ? column_step(&g->b, folds_batch) : 0;
    const bool has_contiguous_terms =
        g->a.strides[PT_CHANNELS] == 1 && g->b.strides[PT_CHANNELS] == 1 && channels > 1;
    p->dots = p->b_column && has_contiguous_terms &&
              (p->rows <= FEW_ROWS || p->rows <= channels / TERMS_PER_ROW);
    p->extent = 1;
    for (int dim = 0; dim < PT_VOLUME_RANK; dim++)
        if (dim != PT_CHANNELS) p->extent += (uint32_t)((g->b.sizes[dim] - 1) * g->b.strides[dim]);
}

/* Take the larger of the two scratch areas, size the panels, and return how many it holds. */
static size_t plan_scratch(const pt_context *ctx, plan *p) {
    const pt_workspace space =
        pt_larger_scratch(ctx, p->g->scratch, p->g->scratch_count * sizeof(float));
    const size_t all_rows = space.bytes / sizeof(float) / p->width;
    const uint32_t rows = pt_min(all_rows, BLOCK_DEPTH + SCATTER_ROWS);
    p->panels = space.data;
    p->staged = p->direct ? 0 : pt_min(SCATTER_ROWS, rows / 2);
    p->depth = pt_min(rows - p->staged, BLOCK_DEPTH);
    return all_rows / (p->depth + p->staged);
}

static bool is_worth_threads(const plan *p, uint32_t strips) {
    const uint64_t outputs = (uint64_t)(strips * p->rows) * p->width;
    return outputs * volume_of(&p->g->a) * (uint32_t)p->g->a.sizes[PT_CHANNELS] >= THREADED_WORK;
}

void pt_gemm_f32(pt_context *ctx, const pt_gemm *g) {
    plan p = {.g = g,
              .micro = pt_micro_for(ctx),
              .width = PT_MICRO_OF(ctx, gemm_width)(),
              .alpha = factor(g->alpha),
              .beta = factor(g->beta)};
    plan_strips(g, &p);
    const size_t panels = plan_scratch(ctx, &p), workers = pt_workers(ctx);
    const uint32_t strips = p.strips * p.spans * (p.depthwise ? 1 : (uint32_t)g->groups);
    const bool is_threaded = workers > 1 && panels >= workers && is_worth_threads(&p, strips);
    p.part = is_threaded ? pt_divide_up(p.rows, pt_divide_up(2 * workers, strips)) : p.rows;
    if (PT_HAS_CACHES && p.depthwise) p.part = pt_min(p.part, DEPTHWISE_PLANES);
    p.parts = pt_divide_up(p.rows, p.part);
    pt_run_tasks(ctx, is_threaded, (size_t)strips * p.parts, run_strip, &p);
}
