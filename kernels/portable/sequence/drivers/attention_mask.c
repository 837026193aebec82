/* Most masks let a query see one run of keys, and leave their scores alone. Finding that run costs
 * less than applying the mask, and tells which part of a cache is filled. */
#include "attention_mask.h"

#include "../../../micro/counts.h"

#include <math.h>
#include <string.h>

/* Models hide a key with -inf or the least float. Beside any larger term, this has no weight. */
#define HIDING_TERM (-1e30f)

/* Whether a contiguous row's entries in [first, end) have the same bits. */
static bool is_uniform(const uint8_t *row, size_t size, int32_t first, int32_t end) {
    const uint8_t *start = row + (size_t)first * size;
    return memcmp(start, start + size, (size_t)(end - first - 1) * size) == 0;
}

/* How many entries of [first, end) repeat the one at its start, or at its end. */
static int32_t run_length(const uint8_t *row, size_t size, int32_t first, int32_t end,
                          bool at_end) {
    int32_t length = 1;
    for (int32_t more = 512; more > 0; more /= 2)
        while (more <= end - first - length) {
            const int32_t from = at_end ? end - length - more : first + length - 1;
            if (!is_uniform(row, size, from, from + more + 1)) break;
            length += more;
        }
    return length;
}

static float term_at(const pt_attention *a, const void *row, int32_t key) {
    if (a->mask->dtype == PT_F32) return ((const float *)row)[key];
    return ((const uint8_t *)row)[key] ? a->fill : 0;
}

/* If all are hidden, what hides them decides the weights, so all stay. */
static pt_sight without_hidden_ends(const pt_attention *a, pt_sight all) {
    const size_t size = pt_dtype_size(a->mask->dtype);
    pt_sight seen = all;
    if (term_at(a, all.mask, all.end - 1) <= HIDING_TERM)
        seen.end -= run_length(all.mask, size, 0, all.end, true);
    if (seen.end > 0 && term_at(a, all.mask, 0) <= HIDING_TERM)
        seen.first = run_length(all.mask, size, 0, seen.end, false);
    return seen.first < seen.end && term_at(a, all.mask, seen.first) > HIDING_TERM ? seen : all;
}

pt_sight pt_sight_through(const pt_attention *a, const void *row, int32_t query,
                          bool skips_hidden) {
    const pt_tensor *mask = a->mask;
    pt_sight sight = {NULL, 0, a->keys};
    if (a->is_causal) sight.end = pt_min_i32(sight.end, a->start + query + 1);
    if (!mask || sight.end == 0) return sight;

    sight.mask = row;
    if (pt_step_from_end(mask, 0) != 1) return sight;
    if (skips_hidden) sight = without_hidden_ends(a, sight);
    const bool starts_clear = mask->dtype == PT_F32 ? term_at(a, sight.mask, sight.first) == 0
                                                    : !((const uint8_t *)sight.mask)[sight.first];
    if (starts_clear && is_uniform(sight.mask, pt_dtype_size(mask->dtype), sight.first, sight.end))
        sight.mask = NULL;
    return sight;
}

void pt_mask_scores(const pt_attention *a, const pt_sight *sight, int32_t first, int32_t end,
                    float *scores) {
    const int32_t seen_first = pt_min_i32(sight->first > first ? sight->first : first, end);
    const int32_t seen_end = pt_min_i32(sight->end > seen_first ? sight->end : seen_first, end);
    for (int32_t key = first; key < seen_first; key++) scores[key - first] = -INFINITY;
    for (int32_t key = seen_end; key < end; key++) scores[key - first] = -INFINITY;
    if (!sight->mask) return;

    const ptrdiff_t mask_step = pt_step_from_end(a->mask, 0);
    const float *terms = sight->mask, fill = a->fill;
    const uint8_t *hidden = sight->mask;
    const bool adds = a->mask->dtype == PT_F32;
    for (int32_t key = seen_first; key < seen_end; key++) {
        float *score = scores + (key - first);
        *score = adds ? *score + terms[key * mask_step] : hidden[key * mask_step] ? fill : *score;
    }
}
