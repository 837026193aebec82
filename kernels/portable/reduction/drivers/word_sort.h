/* An in-place sort of distinct 64-bit words: O(n log n) at worst, with no recursion. */
#ifndef PT_DRIVERS_WORD_SORT_H
#define PT_DRIVERS_WORD_SORT_H

#include <stddef.h>
#include <stdint.h>

typedef struct pt_words {
    uint64_t *first;
    ptrdiff_t step;
} pt_words;

static inline uint64_t *pt_word(pt_words words, size_t i) {
    return words.first + (ptrdiff_t)i * words.step;
}

/* Put the words of ranks [from, to) in their places, with the smaller ones before them and the
 * larger ones after. */
void pt_sort_words(pt_words words, size_t count, size_t from, size_t to);

#endif
