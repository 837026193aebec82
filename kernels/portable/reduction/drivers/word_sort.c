/* Quicksort, which leaves short ranges to insertion sort, and ranges that split badly too often to
 * heapsort. */
#include "word_sort.h"
#include "pteron/prelude.h"

#include <stdbool.h>

enum { SHORT = 12, LONG = 128 };

static void swap(uint64_t *a, uint64_t *b) {
    const uint64_t kept = *a;
    *a = *b;
    *b = kept;
}

/* Each word passes all those before it: more moves than stopping early, but no branch to
 * mispredict. */
static void insertion_sort(pt_words words, size_t count) {
    for (size_t i = 1; i < count; i++) {
        uint64_t word = *pt_word(words, i);
        for (size_t j = i; j > 0; j--) {
            const uint64_t other = *pt_word(words, j - 1);
            *pt_word(words, j) = other > word ? other : word;
            word = other > word ? word : other;
        }
        *words.first = word;
    }
}

static void sift_down(pt_words heap, size_t count, size_t at) {
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && *pt_word(heap, child + 1) > *pt_word(heap, child);
        if (*pt_word(heap, child) <= *pt_word(heap, at)) return;
        swap(pt_word(heap, child), pt_word(heap, at));
    }
}

static void heapsort_words(pt_words words, size_t count) {
    for (size_t at = count / 2; at-- > 0;) sift_down(words, count, at);
    while (count-- > 1) {
        swap(words.first, pt_word(words, count));
        sift_down(words, count, 0);
    }
}

/* Split around the median of a few evenly spaced words. Returns where that one ends up. */
static size_t partition(pt_words words, size_t count) {
    const size_t samples = count < LONG ? 3 : 9, gap = count / samples;
    const pt_words sample = {pt_word(words, gap / 2), words.step * (ptrdiff_t)gap};
    insertion_sort(sample, samples);
    swap(pt_word(sample, samples / 2), pt_word(words, count - 1));
    const uint64_t pivot = *pt_word(words, count - 1);
    size_t smaller = 0;
    for (size_t i = 0; i < count - 1; i++) {
        const uint64_t word = *pt_word(words, i);
        *pt_word(words, i) = *pt_word(words, smaller);
        *pt_word(words, smaller) = word;
        smaller += word < pivot;
    }
    swap(pt_word(words, smaller), pt_word(words, count - 1));
    return smaller;
}

void pt_sort_words(pt_words words, size_t count, size_t from, size_t to) {
    /* The longer side waits, so each level at least halves a range of under 2^31 words. */
    uint32_t starts[28], ends[28];
    uint8_t budgets[28], budget = 0;
    for (size_t left = count; left > 1; left /= 2) budget += 2;
    size_t waiting = 0, start = 0, end = count;
    for (;;) {
        if (start < to && end > from && start < end) {
            const pt_words range = {pt_word(words, start), words.step};
            if (end - start > SHORT && budget > 0) {
                const size_t middle = start + partition(range, end - start);
                const bool left_first = middle - start < end - middle;
                starts[waiting] = (uint32_t)(left_first ? middle + 1 : start);
                ends[waiting] = (uint32_t)(left_first ? end : middle);
                budgets[waiting++] = --budget;
                start = left_first ? start : middle + 1;
                end = left_first ? middle : end;
                continue;
            }
            if (end - start > SHORT) {
                heapsort_words(range, end - start);
            } else {
                insertion_sort(range, end - start);
            }
        }
        if (waiting-- == 0) return;
        start = starts[waiting];
        end = ends[waiting];
        budget = budgets[waiting];
    }
}
