/* Each value maps to an unsigned key, with its bits at the top. The upper half of the key and the
 * position make one word. No two words are equal, so any sort of them is stable, and they fit in
 * the int64 output that they become. Only 64-bit dtypes need a second round, on the lower half. */
#include "order.h"

#include "../../../micro/counts.h"
#include "word_sort.h"

#include <string.h>

enum {
    KEYS = PT_HAS_LARGE_STACK ? 256 : 8,    /* keys made at a time */
    WORDS = PT_HAS_LARGE_STACK ? 2048 : 16, /* words on the stack */
    DIGIT_BITS = PT_HAS_LARGE_STACK ? 8 : 4,
    DIGITS = 1 << DIGIT_BITS
};

static const uint64_t TOP_BIT = UINT64_C(1) << 63, LOWER_HALF = UINT32_MAX;

static uint64_t top_aligned(const void *value, size_t size) {
    if (size == 1) return (uint64_t)*(const uint8_t *)value << 56;
    if (size == 2) return (uint64_t)*(const uint16_t *)value << 48;
    uint32_t narrow;
    uint64_t wide;
    memcpy(size == 4 ? (void *)&narrow : &wide, value, size == 4 ? 4 : 8);
    return size == 4 ? (uint64_t)narrow << 32 : wide;
}

static inline uint64_t key_of(const void *value, unsigned dtype, size_t size) {
    const uint64_t bits = top_aligned(value, size), magnitude = bits & ~TOP_BIT;
    if (!pt_is(dtype, PT_FLOATS))
        return pt_is(dtype, PT_UNSIGNED | PT_BOOLS) ? bits : bits ^ TOP_BIT;
    const uint64_t infinity = dtype == PT_F64 ? 0x7ff0 : dtype == PT_F16 ? 0x7c00 : 0x7f80;
    if (magnitude > infinity << 48) return UINT64_MAX;
    const uint64_t negative = 0 - (bits >> 63);
    return TOP_BIT + ((magnitude ^ negative) - negative);
}

uint64_t pt_sort_key(const void *value, unsigned dtype) {
    return key_of(value, dtype, pt_dtype_size(dtype));
}

/* The same order in 32-bit arithmetic, which vectorizes. */
static void make_f32_keys(const float *values, size_t count, uint32_t flip, uint64_t *keys) {
    for (size_t i = 0; i < count; i++) {
        uint32_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        const uint32_t magnitude = bits & INT32_MAX, negative = 0 - (bits >> 31);
        const uint32_t nan = 0 - (uint32_t)((int32_t)magnitude > 0x7f800000);
        keys[i] = (uint64_t)(((0x80000000 + ((magnitude ^ negative) - negative)) | nan) ^ flip)
                  << 32;
    }
}

/* Make the keys of the elements from `start` on, `limit` at most. Returns how many. */
static size_t make_keys(const pt_line *line, size_t start, size_t limit, uint64_t *keys) {
    const size_t count = pt_min(line->count - start, limit);
    const uint64_t flip = line->descending ? UINT64_MAX : 0;
    if (PT_HAS_LARGE_CODE && line->dtype == PT_F32 && line->step == 1) {
        make_f32_keys((const float *)line->data + start, count, (uint32_t)flip, keys);
        return count;
    }
    const size_t size = pt_dtype_size(line->dtype);
    const ptrdiff_t stride = line->step * (ptrdiff_t)size;
    for (size_t i = 0; i < count; i++)
        keys[i] =
            key_of((const char *)line->data + (ptrdiff_t)(start + i) * stride, line->dtype, size) ^
            flip;
    return count;
}

static uint64_t make_word(uint64_t key, size_t position) { return (key & ~LOWER_HALF) | position; }

/* It stays in range even if a program lays an output over the input. */
static size_t position_in(const pt_line *line, uint64_t word) {
    return (uint32_t)word < line->count ? (uint32_t)word : 0;
}

static uint64_t full_key(const pt_line *line, uint64_t word) {
    uint64_t key = 0;
    make_keys(line, position_in(line, word), 1, &key);
    return key;
}

/* As pt_sort_words, by the whole key. */
static void sort_by_key(const pt_line *line, pt_words words, size_t count, size_t from, size_t to) {
    const bool wide = pt_dtype_size(line->dtype) == 8;
    pt_sort_words(words, count, wide ? 0 : from, wide ? count : to);
    for (size_t start = 0, length; wide && start < to; start += length) {
        const pt_words run = {pt_word(words, start), words.step};
        const uint64_t upper = *run.first;
        for (length = 1; start + length < count && (*pt_word(run, length) ^ upper) <= LOWER_HALF;)
            length++;
        if (length == 1) continue;
        for (size_t i = 0; i < length; i++)
            *pt_word(run, i) =
                make_word(full_key(line, *pt_word(run, i)) << 32, (uint32_t)*pt_word(run, i));
        pt_sort_words(run, length, 0, length);
        for (size_t i = 0; i < length; i++)
            *pt_word(run, i) = make_word(upper, (uint32_t)*pt_word(run, i));
    }
}

size_t pt_count_nan(const pt_line *line) {
    uint64_t keys[KEYS];
    size_t found = 0;
    for (size_t start = 0; pt_is(line->dtype, PT_FLOATS) && start < line->count; start += KEYS)
        for (size_t i = make_keys(line, start, KEYS, keys); i-- > 0;)
            found += keys[i] >> 32 == UINT32_MAX;
    return found;
}

/* The elements whose keys start with `prefix`, and the rank among them of the one that
 * is sought. */
typedef struct candidates {
    uint64_t prefix, mask;
    size_t count, rank;
} candidates;

static void learn_digit(const pt_line *line, candidates *left, unsigned shift, uint64_t *keys) {
    uint32_t counts[DIGITS] = {0};
    const uint64_t prefix = left->prefix, mask = left->mask;
    for (size_t start = 0; start < line->count; start += KEYS)
        for (size_t i = make_keys(line, start, KEYS, keys); i-- > 0;)
            counts[keys[i] >> shift & (DIGITS - 1)] += (keys[i] & mask) == prefix;
    unsigned digit = 0;
    while (digit < DIGITS - 1 && left->rank >= counts[digit]) left->rank -= counts[digit++];
    left->count = counts[digit];
    left->prefix |= (uint64_t)digit << shift;
    left->mask |= (uint64_t)(DIGITS - 1) << shift;
}

/* Learn the key digit by digit, until the candidates fit in the buffer or are all equal. */
static size_t select_rank(const pt_line *line, size_t rank, uint64_t *keys, uint64_t *buffer) {
    candidates left = {0, 0, line->count, rank};
    for (unsigned known = 0; left.count > WORDS && known < 8 * pt_dtype_size(line->dtype);
         known += DIGIT_BITS)
        learn_digit(line, &left, 64 - DIGIT_BITS - known, keys);
    size_t found = 0;
    for (size_t start = 0; start < line->count; start += KEYS) {
        for (size_t i = 0, count = make_keys(line, start, KEYS, keys); i < count; i++) {
            if ((keys[i] & left.mask) != left.prefix) continue;
            if (left.count > WORDS && found == left.rank) return start + i;
            buffer[found++ % WORDS] = make_word(keys[i], start + i);
        }
    }
    sort_by_key(line, (pt_words){buffer, 1}, found, left.rank, left.rank + 1);
    return position_in(line, buffer[left.rank]);
}

size_t pt_position_of_rank(const pt_line *line, size_t rank) {
    uint64_t keys[KEYS], buffer[WORDS];
    return select_rank(line, rank, keys, buffer);
}

/* Gather words that include the first `k`, in one pass. Whenever `room` is used up, keep only the
 * first `k` so far, and from then on ignore what comes after them. Returns how many there are. */
static size_t gather_few(const pt_line *line, size_t k, size_t room, uint64_t *keys,
                         uint64_t *buffer) {
    uint64_t worst = UINT64_MAX;
    size_t found = 0;
    for (size_t start = 0; start < line->count; start += KEYS) {
        for (size_t i = 0, count = make_keys(line, start, KEYS, keys); i < count; i++) {
            if (keys[i] > worst) continue;
            if (found == room) {
                sort_by_key(line, (pt_words){buffer, 1}, found, k - 1, k);
                found = k;
                worst = full_key(line, buffer[k - 1]);
                worst -= worst > 0; /* A later tie loses. */
            }
            buffer[found++] = make_word(keys[i], start + i);
        }
    }
    return found;
}

/* Gather just the words of the first `k`, up to and including the element at `last`. */
static void gather_through(const pt_line *line, size_t k, size_t last, uint64_t *keys,
                           pt_words words) {
    const uint64_t worst = k < line->count ? full_key(line, last) : UINT64_MAX;
    size_t found = 0;
    for (size_t start = 0; start < line->count; start += KEYS) {
        for (size_t i = 0, count = make_keys(line, start, KEYS, keys); i < count && found < k;
             i++) {
            *pt_word(words, found) = make_word(keys[i], start + i);
            found += (keys[i] < worst) | ((keys[i] == worst) & (start + i <= last));
        }
    }
}

void pt_first_positions(const pt_line *line, size_t k, int64_t *positions, ptrdiff_t step) {
    uint64_t keys[KEYS], buffer[WORDS];
    pt_words words = {buffer, 1};
    size_t count = k;
    if (k < line->count && k <= WORDS / 2) {
        count = gather_few(line, k, pt_min(2 * k + 16, WORDS), keys, buffer);
    } else {
        if (k > WORDS) words = (pt_words){(uint64_t *)positions, step};
        gather_through(line, k, k < line->count ? select_rank(line, k - 1, keys, buffer) : k, keys,
                       words);
    }
    sort_by_key(line, words, count, 0, k);
    for (size_t i = 0; i < k; i++)
        positions[(ptrdiff_t)i * step] = (int64_t)position_in(line, *pt_word(words, i));
}
