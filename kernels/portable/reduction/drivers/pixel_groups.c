/* An image is cut into pieces of whole pixels. One round of tasks measures each piece, and a second
 * normalizes it. */
#include "pixel_groups.h"

#include "../../../micro/micro.h"
#include "../../drivers/checks.h"
#include "../../drivers/tasks.h"

#include <math.h>

#if PT_HAS_PIXEL_GROUPS
enum {
    MOST_PIECES = 16,
    LEAST_PIXELS = 64,   /* in a piece, beside which the work for each channel is small */
    MOST_MOMENTS = 2048, /* of all groups in all pieces */
    BLOCK_CHANNELS = 512,
    THREADED_FLOATS = 1 << 16
};

/* The sums of some numbers and of their squares. They are made from the means of channels and the
 * deviations from those, so float64 has enough bits for the variance. */
typedef struct moments {
    double sum, squares;
} moments;

typedef struct image {
    const pt_micro *micro;
    const float *in, *weight, *bias;
    float *out, *means, *rstds;
    size_t pixels, channels, groups, width; /* `width` is the channels of a group */
    size_t pieces;
    moments found[MOST_MOMENTS]; /* [piece][group] */
} image;

static size_t first_pixel(const image *m, size_t piece) {
    return (size_t)((uint64_t)piece * m->pixels / m->pieces);
}

/* Fold each of `count` channels of some pixels into its total, which starts at zero. */
static void fold_pixels(const image *m, pt_fold *fold, const float *x, size_t pixels, size_t count,
                        const float *centers, float *totals) {
    for (size_t c = 0; c < count; c++) totals[c] = 0;
    for (size_t done = 0; done < pixels; done += PT_TILE_ROWS) {
        const pt_tile tile = {.rows = pt_min(PT_TILE_ROWS, pixels - done),
                              .count = count,
                              .stride = (ptrdiff_t)m->channels,
                              .across = true};
        fold(&tile, totals, x + done * m->channels, centers);
    }
}

/* The end of the group that `channel` is in, or `end` if that comes first. */
static size_t group_end(const image *m, size_t channel, size_t end) {
    return pt_min((channel / m->width + 1) * m->width, end);
}

static void measure_piece(void *data, size_t piece, unsigned worker) {
    image *m = data;
    const size_t pixels = first_pixel(m, piece + 1) - first_pixel(m, piece);
    moments *found = m->found + piece * m->groups;
    (void)worker;
    for (size_t group = 0; group < m->groups; group++) found[group] = (moments){0, 0};
    for (size_t first = 0; first < m->channels; first += BLOCK_CHANNELS) {
        const size_t count = pt_min(BLOCK_CHANNELS, m->channels - first);
        const float *x = m->in + first_pixel(m, piece) * m->channels + first;
        float means[BLOCK_CHANNELS], squares[BLOCK_CHANNELS];
        /* Summing the differences from the first pixel keeps the bits of a large mean. */
        fold_pixels(m, PT_MICRO(m->micro, sum), x, pixels, count, x, means);
        for (size_t c = 0; c < count; c++) means[c] = x[c] + means[c] / (float)pixels;
        fold_pixels(m, PT_MICRO(m->micro, squares), x, pixels, count, means, squares);
        for (size_t c = 0; c < count;) {
            moments *group = &found[(first + c) / m->width];
            moments total = *group;
            for (const size_t end = group_end(m, first + c, first + count) - first; c < end; c++) {
                const double sum = (double)means[c] * (double)pixels;
                total.sum += sum;
                total.squares += (double)squares[c] + sum * (double)means[c];
            }
            *group = total;
        }
    }
}

static void join_pieces(const image *m, double eps) {
    const double count = (double)m->pixels * (double)m->width;
    for (size_t group = 0; group < m->groups; group++) {
        moments total = {0, 0};
        for (size_t piece = 0; piece < m->pieces; piece++) {
            total.sum += m->found[piece * m->groups + group].sum;
            total.squares += m->found[piece * m->groups + group].squares;
        }
        const double mean = total.sum / count;
        const double variance = total.squares / count - mean * mean;
        m->means[group] = (float)mean;
        m->rstds[group] = (float)(1 / sqrt((variance < 0 ? 0 : variance) + eps));
    }
}

static void normalize_piece(void *data, size_t piece, unsigned worker) {
    static const float no_bias[BLOCK_CHANNELS] = {0};
    const image *m = data;
    (void)worker;
    for (size_t first = 0; first < m->channels; first += BLOCK_CHANNELS) {
        const size_t count = pt_min(BLOCK_CHANNELS, m->channels - first);
        const size_t offset = first_pixel(m, piece) * m->channels + first;
        float centers[BLOCK_CHANNELS], scales[BLOCK_CHANNELS];
        for (size_t c = 0; c < count;) {
            const size_t group = (first + c) / m->width;
            for (const size_t end = group_end(m, first + c, first + count) - first; c < end; c++) {
                centers[c] = m->means[group];
                scales[c] = m->rstds[group] * (m->weight ? m->weight[first + c] : 1);
            }
        }
        const pt_channels tile = {.rows = first_pixel(m, piece + 1) - first_pixel(m, piece),
                                  .row_stride = m->channels,
                                  .channels = count,
                                  .plane = 1,
                                  .centers = centers,
                                  .scales = scales,
                                  .biases = m->bias ? m->bias + first : no_bias};
        PT_MICRO(m->micro, scale_channels)(&tile, m->out + offset, m->in + offset);
    }
}

static bool is_served(const pt_pixel_groups *norm) {
    const pt_tensor *x = norm->input;
    if (x->dtype != PT_F32 || !pt_numel(x) || norm->groups > MOST_MOMENTS) return false;
    const int32_t floats = (int32_t)pt_numel(x) / x->sizes[0];
    const bool is_channels_last = x->sizes[1] > 1 && x->strides[1] == 1 && floats > x->sizes[1] &&
                                  (x->sizes[0] == 1 || x->strides[0] == floats);
    const bool has_rows =
        norm->groups == 1 || (norm->mean->strides[1] == 1 && norm->rstd->strides[1] == 1);
    return is_channels_last && has_rows && pt_same_layout(x, norm->out);
}

bool pt_normalize_pixel_groups(pt_context *ctx, const pt_pixel_groups *norm) {
    if (!is_served(norm)) return false;
    const size_t images = (size_t)norm->input->sizes[0], floats = pt_numel(norm->input) / images;
    const bool is_threaded = PT_HAS_THREADS && floats >= THREADED_FLOATS;
    image m; /* its moments need no clearing */
    m.micro = pt_micro_for(ctx);
    m.weight = norm->weight ? norm->weight->data : NULL;
    m.bias = norm->bias ? norm->bias->data : NULL;
    m.channels = (size_t)norm->input->sizes[1];
    m.pixels = floats / m.channels;
    m.groups = norm->groups;
    m.width = m.channels / m.groups;
    m.pieces =
        pt_min(pt_divide_up(m.pixels, LEAST_PIXELS), pt_min(MOST_PIECES, MOST_MOMENTS / m.groups));
    for (size_t index = 0; index < images; index++) {
        m.in = (const float *)norm->input->data + index * floats;
        m.out = (float *)norm->out->data + index * floats;
        m.means = (float *)norm->mean->data + index * m.groups;
        m.rstds = (float *)norm->rstd->data + index * m.groups;
        pt_run_tasks(ctx, is_threaded, m.pieces, measure_piece, &m);
        join_pieces(&m, norm->eps);
        pt_run_tasks(ctx, is_threaded, m.pieces, normalize_piece, &m);
    }
    return true;
}
#endif
