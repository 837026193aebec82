/* 2-D convolutions, and the gradients of their weights, by im2col into long panels. Each row of a
 * panel is one tap of one channel, for a run of windows. The convolution multiplies the weights by
 * the panel. The weights' gradient is the dot product of each row with each plane of the output's
 * gradient. */
#include "../../micro/micro.h"
#include "gemm.h"
#include "tasks.h"

enum {
    PANEL_FLOATS = 8192, /* which stay in the first cache */
    MOST_ROWS = PT_HAS_CACHES ? 64
                              : 1 << 30, /* beyond these, gathering is a small share of the work */
    MOST_TERMS = 256,                    /* that a tile sums in registers */
    LEAST_PLANE = PT_HAS_CACHES ? 32 : 8,
    SHORTEST_RUN = PT_HAS_CACHES ? 64 : 12,
    LONGEST_RUN = PT_HAS_CACHES ? 832 : 128,
    THREADED_WORK = 1 << 18 /* multiply-accumulates that are worth waking threads for */
};

typedef struct plan {
    const pt_gemm *g;
    const pt_micro *micro;
    float *panels;
    int32_t room, pitch; /* floats in a worker's panel, and in one row of it */
    int32_t plane, taps;
    int32_t windows, images, channels; /* in a panel */
    int32_t parts;                     /* tasks in a group, or in each of its images */
    bool threaded;
} plan;

/* The size of the fewest equal parts that have at most `most`. */
static int32_t even_part(int32_t whole, int32_t most) {
    return pt_divide_up_i32(whole, pt_divide_up_i32(whole, most));
}

static bool has_step(const pt_volume *v, int dim, int64_t step) {
    return v->sizes[dim] == 1 || v->strides[dim] == step;
}

static bool is_dense_plane(const pt_volume *v) {
    return v->sizes[PT_DEPTH] == 1 && has_step(v, PT_WIDTH, 1) &&
           has_step(v, PT_HEIGHT, v->sizes[PT_WIDTH]);
}

/* Whether it is a plain 2-D float32 convolution, with dense planes of weights and of outputs. */
static bool can_unfold(const pt_gemm *g) {
    if (pt_is_empty(&g->a) || pt_is_empty(&g->b) || pt_is_empty(&g->c)) return false;
    return g->dtype == PT_F32 && !g->alpha && !g->beta && g->axes[0].padding == 0 &&
           g->b.sizes[PT_DEPTH] == 1 && is_dense_plane(&g->a) && is_dense_plane(&g->c);
}

static bool is_worth_threads(const plan *p) {
    const pt_gemm *g = p->g;
    const uint64_t outputs =
        (uint32_t)(p->plane * g->c.sizes[PT_BATCH] * g->c.sizes[PT_CHANNELS] * g->groups);
    return outputs * (uint32_t)(p->taps * g->a.sizes[PT_CHANNELS]) >= THREADED_WORK;
}

/* Find room for the panels. Returns whether this way is possible, and faster than the general one.
 */
static bool plan_scratch(pt_context *ctx, const pt_gemm *g, plan *p) {
    if (!can_unfold(g) || g->c.sizes[PT_CHANNELS] > MOST_ROWS) return false;
    const pt_workspace spare = pt_aligned_spare(ctx);
    const size_t panels = spare.bytes / sizeof(float) / PANEL_FLOATS;
    *p = (plan){.g = g,
                .micro = pt_micro_for(ctx),
                .panels = panels ? spare.data : g->scratch,
                .room = panels ? PANEL_FLOATS : (int32_t)g->scratch_count,
                .plane = g->c.sizes[PT_HEIGHT] * g->c.sizes[PT_WIDTH],
                .taps = g->a.sizes[PT_HEIGHT] * g->a.sizes[PT_WIDTH]};
    p->threaded = pt_workers(ctx) > 1 && panels >= pt_workers(ctx) && is_worth_threads(p);
    return p->plane >= LEAST_PLANE && p->taps <= p->room / (SHORTEST_RUN + 2 * PT_UNFOLD_SLACK);
}

static int32_t pitch_of(int32_t windows) {
    return (pt_divide_up_i32(windows, PT_UNFOLD_SLACK) + 1) * PT_UNFOLD_SLACK;
}

/* Fill a panel with the windows from `first` on, of the channels from `channel` on. */
static void unfold(const plan *p, float *panel, ptrdiff_t group, ptrdiff_t image, int32_t channel,
                   int32_t first) {
    const pt_volume *b = &p->g->b;
    const pt_unfolding u = {
        .image = (const float *)b->data + group * b->group + image * b->strides[PT_BATCH] +
                 (ptrdiff_t)channel * b->strides[PT_CHANNELS],
        .image_channel = b->strides[PT_CHANNELS],
        .image_row = b->strides[PT_HEIGHT],
        .image_column = b->strides[PT_WIDTH],
        .pitch = p->pitch,
        .channels = pt_min_i32(p->channels, b->sizes[PT_CHANNELS] - channel),
        .first = first,
        .count = pt_min_i32(p->windows, p->plane - first),
        .y = p->g->axes[1],
        .x = p->g->axes[2],
    };
    PT_MICRO(p->micro, unfold)(&u, panel);
}

/* One run of windows of one image. */
static void convolution_task(void *data, size_t task, unsigned worker) {
    const plan *p = data;
    const pt_gemm *g = p->g;
    const int32_t index = (int32_t)task / p->parts, first = (int32_t)task % p->parts * p->windows;
    const int32_t count = pt_min_i32(p->windows, p->plane - first),
                  width = (int32_t)PT_MICRO(p->micro, gemm_width)();
    const ptrdiff_t group = index % g->groups, image = index / g->groups;
    const bool one_run = has_step(&g->a, PT_CHANNELS, p->taps);
    float *panel = p->panels + (size_t)worker * PANEL_FLOATS;
    float *c = (float *)g->c.data + group * g->c.group + image * g->c.strides[PT_BATCH] + first;
    pt_product t = {
        .rows = (size_t)g->c.sizes[PT_CHANNELS],
        .d = g->d.data ? (const float *)g->d.data + group * g->d.group : NULL,
        .a_row = g->a.strides[PT_BATCH],
        .a_run = g->a.strides[PT_CHANNELS],
        .a_step = 1,
        .b_step = p->pitch,
        .c_row = g->c.strides[PT_CHANNELS],
        .d_row = g->d.row,
        .alpha = 1,
        .beta = 1,
    };
    for (int32_t channel = 0; channel < g->a.sizes[PT_CHANNELS]; channel += p->channels) {
        const int32_t channels = pt_min_i32(p->channels, g->a.sizes[PT_CHANNELS] - channel);
        unfold(p, panel, group, image, channel, first);
        t.runs = one_run ? 1 : (size_t)channels;
        t.depth = (size_t)(one_run ? channels * p->taps : p->taps);
        t.a = (const float *)g->a.data + group * g->a.group + channel * t.a_run;
        for (int32_t column = 0; column < count; column += width) {
            t.columns = (size_t)pt_min_i32(width, count - column);
            t.b = panel + column;
            t.c = c + column;
            if (channel) {
                t.d = t.c;
                t.d_row = t.c_row;
                t.d_step = 1;
            }
            PT_MICRO(p->micro, gemm)(&t);
        }
    }
}

bool pt_unfolded_convolution(pt_context *ctx, const pt_gemm *g) {
    plan p;
    if (!plan_scratch(ctx, g, &p) || p.taps == 1 || g->c.sizes[PT_CHANNELS] == 1) return false;
    if (PT_HAS_LARGE_CODE && g->axes[2].stride != 1)
        return false; /* `gather` shuffles such windows faster */
    const int32_t width = (int32_t)PT_MICRO(p.micro, gemm_width)(),
                  channels = g->a.sizes[PT_CHANNELS];
    const int32_t terms =
        pt_min_i32(MOST_TERMS, p.room / pitch_of(pt_divide_up_i32(SHORTEST_RUN, width) * width));
    if (terms < p.taps) return false;
    p.channels = even_part(channels, terms / p.taps);
    const int32_t longest =
        p.room / (p.channels * p.taps) / PT_UNFOLD_SLACK * PT_UNFOLD_SLACK - PT_UNFOLD_SLACK;
    p.windows = pt_min_i32(longest / width, pt_divide_up_i32(p.plane, width)) * width;
    p.pitch = pitch_of(p.windows);
    p.parts = pt_divide_up_i32(p.plane, p.windows);
    pt_run_tasks(ctx, PT_HAS_THREADS && p.threaded,
                 (size_t)p.parts * (size_t)(g->groups * g->c.sizes[PT_BATCH]), convolution_task,
                 &p);
    return true;
}

/* The weights of a few channels of one group. */
static void gradient_task(void *data, size_t task, unsigned worker) {
    const plan *p = data;
    const pt_gemm *g = p->g;
    const ptrdiff_t group = (int32_t)task / p->parts;
    const int32_t channel = (int32_t)task % p->parts * p->channels, batch = g->c.sizes[PT_BATCH];
    float *panel = p->panels + (size_t)worker * PANEL_FLOATS;
    pt_product t = {
        .rows = (size_t)g->c.sizes[PT_CHANNELS],
        .columns = (size_t)(pt_min_i32(p->channels, g->a.sizes[PT_CHANNELS] - channel) * p->taps),
        .b = panel,
        .c = (float *)g->a.data + group * g->a.group + (ptrdiff_t)channel * p->taps,
        .a_row = g->c.strides[PT_CHANNELS],
        .a_run = g->c.strides[PT_BATCH],
        .b_step = p->pitch,
        .c_row = g->a.strides[PT_BATCH],
        .d_row = g->a.strides[PT_BATCH],
        .d_step = 1,
        .alpha = 1,
        .beta = 1,
    };
    for (ptrdiff_t image = 0; image < batch; image += (ptrdiff_t)t.runs) {
        t.runs = (size_t)pt_min_i32(p->images, batch - (int32_t)image);
        for (int32_t first = 0; first < p->plane; first += (int32_t)t.depth) {
            t.depth = (size_t)pt_min_i32(p->windows, p->plane - first);
            t.a = (const float *)g->c.data + group * g->c.group + image * t.a_run + first;
            for (size_t run = 0; run < t.runs; run++)
                unfold(p, panel + run * t.depth, group, image + (ptrdiff_t)run, channel, first);
            PT_MICRO(p->micro, dots)(&t);
            t.d = t.c;
        }
    }
}

bool pt_unfolded_weight_gradient(pt_context *ctx, const pt_gemm *g) {
    plan p;
    if (!plan_scratch(ctx, g, &p) || !has_step(&g->a, PT_CHANNELS, p.taps)) return false;
    const int32_t longest = pt_min_i32(LONGEST_RUN, p.room / p.taps - 2 * PT_UNFOLD_SLACK);
    p.windows = even_part(p.plane, longest);
    p.images = p.windows < p.plane ? 1 : even_part(g->c.sizes[PT_BATCH], longest / p.plane);
    p.pitch = pitch_of(p.images * p.windows);
    p.channels = even_part(g->a.sizes[PT_CHANNELS], p.room / p.pitch / p.taps);
    p.parts = pt_divide_up_i32(g->a.sizes[PT_CHANNELS], p.channels);
    pt_run_tasks(ctx, PT_HAS_THREADS && p.threaded, (size_t)p.parts * (size_t)g->groups,
                 gradient_task, &p);
    return true;
}
