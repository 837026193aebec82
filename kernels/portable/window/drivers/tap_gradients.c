#include "tap_gradients.h"

#include "../../../micro/taps.h"
#include "../../drivers/tasks.h"

#include <string.h>

enum {
    REGION_PIXELS = 256, /* about the most in a region, so that sums stay accurate and in a cache */
    TASK_GROUPS = PT_CACHE_LINE_FLOATS,
    THREADED_WINDOWS = 1 << 15, /* of all channels, that are worth waking threads for */
    LEAST_PIXELS = 32,          /* on a host, below which the edges cost more than the taps save */
    FEW_ROWS = 4 /* of a group's product, up to which im2col costs more than the product */
};

/* The kernel's channels are the groups or a group's features, and the other of the two goes round
 * it. These are the steps of that outer loop. */
typedef struct outer_loop {
    int32_t count;
    ptrdiff_t features, image, weight;
} outer_loop;

typedef struct walk {
    const pt_gemm *g;
    pt_tap_kernel *kernel;
    outer_loop outer;
    pt_tap_region region;
} walk;

/* A step that is taken `count` - 1 times. One that is never taken could overflow. */
static ptrdiff_t step_of(int32_t count, int32_t times, ptrdiff_t step) {
    return count > 1 ? times * step : 0;
}

/* Run the region for each image and each pair of channels. It starts at these offsets. */
static void run_channels(walk *w, ptrdiff_t features, ptrdiff_t image) {
    const pt_volume *a = &w->g->a, *b = &w->g->b, *c = &w->g->c;
    pt_tap_region *r = &w->region;
    for (ptrdiff_t item = 0; item < c->sizes[PT_BATCH]; item++) {
        for (ptrdiff_t index = 0; index < w->outer.count; index++) {
            r->features.data = (float *)c->data + features + item * c->strides[PT_BATCH] +
                               index * w->outer.features;
            for (ptrdiff_t channel = 0; channel < a->sizes[PT_CHANNELS]; channel++) {
                r->image.data = (float *)b->data + image + item * b->strides[PT_BATCH] +
                                index * w->outer.image + channel * b->strides[PT_CHANNELS];
                r->weight.data =
                    (float *)a->data + index * w->outer.weight + channel * a->strides[PT_CHANNELS];
                w->kernel(r);
            }
        }
    }
}

/* The windows of two runs, whose first is at `features`, with a few of their taps at a time. */
static void run_windows(walk *w, const pt_window_run *y, const pt_window_run *x,
                        ptrdiff_t features) {
    const pt_window_axis *axes = w->g->axes;
    const int32_t *weight = w->g->a.strides, *image = w->g->b.strides;
    pt_tap_region *r = &w->region;
    r->lines = (size_t)y->count;
    r->pixels = (size_t)x->count;
    r->image.line = step_of(y->count, axes[1].stride, image[PT_HEIGHT]);
    r->image.pixel = step_of(x->count, axes[2].stride, image[PT_WIDTH]);
    const ptrdiff_t first = pt_run_offset(y, image[PT_HEIGHT]) + pt_run_offset(x, image[PT_WIDTH]);
    const size_t taps = (size_t)y->taps * (size_t)x->taps;
    for (size_t done = 0; done < taps; done += r->taps) {
        r->taps = pt_region_taps(taps - done);
        for (size_t tap = 0; tap < r->taps; tap++) {
            const ptrdiff_t row = (ptrdiff_t)(done + tap) / x->taps;
            const ptrdiff_t column = (ptrdiff_t)(done + tap) % x->taps;
            r->image_taps[tap] = row * axes[1].dilation * image[PT_HEIGHT] +
                                 column * axes[2].dilation * image[PT_WIDTH];
            r->weight_taps[tap] = (y->first_tap + row) * weight[PT_HEIGHT] +
                                  (x->first_tap + column) * weight[PT_WIDTH];
        }
        run_channels(w, features, first);
    }
}

static void add_gradients(const pt_gemm *g, pt_tap_kernel *kernel) {
    const int32_t *strides = g->c.strides;
    const outer_loop groups = {g->groups, g->c.group, g->b.group, g->a.group};
    const outer_loop features = {g->c.sizes[PT_CHANNELS], strides[PT_CHANNELS], 0,
                                 g->a.strides[PT_BATCH]};
    const outer_loop *inner = groups.count > features.count ? &groups : &features;
    walk w = {
        .g = g,
        .kernel = kernel,
        .outer = inner == &groups ? features : groups,
        .region = {.channels = (size_t)inner->count,
                   .features = {NULL, inner->features, strides[PT_HEIGHT], strides[PT_WIDTH]},
                   .image = {.channel = inner->image},
                   .weight = {.channel = inner->weight}},
    };
    const int32_t height = g->axes[1].outputs, width = g->axes[2].outputs;
    const int32_t lines = pt_divide_up_i32(REGION_PIXELS, pt_min_i32(width, REGION_PIXELS));
    for (int32_t row = 0; row < height;) {
        const pt_window_run y =
            pt_window_run_at(&g->axes[1], row, row + pt_min_i32(lines, height - row));
        for (int32_t column = 0; column < width;) {
            const pt_window_run x = pt_window_run_at(
                &g->axes[2], column, column + pt_min_i32(REGION_PIXELS, width - column));
            run_windows(&w, &y, &x,
                        (ptrdiff_t)row * strides[PT_HEIGHT] +
                            (ptrdiff_t)column * strides[PT_WIDTH]);
            column += x.count;
        }
        row += y.count;
    }
}

/* The elements of one group. */
static size_t count_of(const pt_volume *volume) {
    size_t count = 1;
    for (int dim = 0; dim < PT_VOLUME_RANK; dim++) count *= (size_t)volume->sizes[dim];
    return count;
}

/* A task is a range of groups, which share no element. */
typedef struct plan {
    const pt_gemm *g;
    pt_tap_kernel *kernel;
} plan;

static void run_task(void *data, size_t task, unsigned worker) {
    const plan *p = data;
    const ptrdiff_t first = (ptrdiff_t)task * TASK_GROUPS;
    pt_gemm part = *p->g;
    (void)worker;
    part.groups = pt_min_i32(TASK_GROUPS, part.groups - (int32_t)first);
    part.a.data = (float *)part.a.data + first * part.a.group;
    part.b.data = (float *)part.b.data + first * part.b.group;
    part.c.data = (float *)part.c.data + first * part.c.group;
    add_gradients(&part, p->kernel);
}

/* `rows` is those of each group's product in the GEMM driver. With vectors, that driver only loses
 * on a depthwise layer whose image does not lie in planes. */
static bool is_faster(const pt_gemm *g, int32_t rows) {
    if (pt_is_empty(&g->a) || pt_is_empty(&g->b) || pt_is_empty(&g->c)) return false;
    const bool is_flat = g->b.sizes[PT_DEPTH] == 1 && g->axes[0].padding == 0;
    const bool has_taps = g->a.sizes[PT_HEIGHT] * g->a.sizes[PT_WIDTH] > 1;
    if (g->dtype != PT_F32 || !is_flat || !has_taps) return false;
    if (!PT_HAS_LARGE_CODE) return rows <= FEW_ROWS;
    const bool is_depthwise = g->a.sizes[PT_BATCH] == 1 && g->a.sizes[PT_CHANNELS] == 1;
    return is_depthwise && g->b.group == 1 && count_of(&g->b) >= LEAST_PIXELS;
}

static void run(const pt_context *ctx, const pt_gemm *g, const pt_volume *result,
                pt_tap_kernel *kernel) {
    memset(result->data, 0, count_of(result) * (size_t)g->groups * sizeof(float));
    if (!PT_HAS_THREADS) {
        add_gradients(g, kernel);
        return;
    }
    plan p = {g, kernel};
    const bool is_threaded = count_of(&g->c) * (size_t)g->groups >= THREADED_WINDOWS;
    pt_run_tasks(ctx, is_threaded, (size_t)pt_divide_up_i32(g->groups, TASK_GROUPS), run_task, &p);
}

bool pt_image_gradient_by_taps(const pt_context *ctx, const pt_gemm *g) {
    if (!is_faster(g, g->a.sizes[PT_CHANNELS])) return false;
    run(ctx, g, &g->b, pt_scalar_image_taps);
    return true;
}

bool pt_weight_gradient_by_taps(const pt_context *ctx, const pt_gemm *g) {
    if (!is_faster(g, g->a.sizes[PT_BATCH])) return false;
    run(ctx, g, &g->a, pt_scalar_weight_taps);
    return true;
}
