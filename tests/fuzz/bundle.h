/* What the fuzzer changes: a header, then a .pte, its .ptd, the bytes of the inputs, and damage for a checkpoint. */
#ifndef FUZZ_BUNDLE_H
#define FUZZ_BUNDLE_H

#include "../../runtime/src/method.h"

#include <string.h>

enum { PROGRAM, DATA, INPUTS, DAMAGE, PARTS };
enum { MOST_PART_BYTES = 1 << 16 };

/* Any value of each is valid. seeds.py has the same layout. */
typedef struct settings {
    uint8_t micro, spare_scratch, workers, keep_arguments, own_buffers, shrink, optimizer, flash;
} settings;

typedef struct bundle {
    settings settings;
    uint32_t sizes[PARTS];
    _Alignas(PT_ALIGNMENT) uint8_t parts[PARTS][MOST_PART_BYTES];
} bundle;

enum { HEADER_BYTES = sizeof(settings) + PARTS * sizeof(uint32_t) };

static inline bool unpack(bundle *to, const uint8_t *bytes, size_t size) {
    if (size < HEADER_BYTES) return false;
    memcpy(to, bytes, HEADER_BYTES);
    for (size_t part = 0, at = HEADER_BYTES; part < PARTS; at += to->sizes[part++]) {
        if (to->sizes[part] > MOST_PART_BYTES || to->sizes[part] > size - at) return false;
        memcpy(to->parts[part], bytes + at, to->sizes[part]);
    }
    return true;
}

/* Returns the size, or 0 if it does not fit. */
static inline size_t pack(const bundle *from, uint8_t *bytes, size_t room) {
    size_t size = HEADER_BYTES;
    for (int part = 0; part < PARTS; part++) size += from->sizes[part];
    if (size > room) return 0;
    memcpy(bytes, from, HEADER_BYTES);
    for (size_t part = 0, at = HEADER_BYTES; part < PARTS; at += from->sizes[part++])
        memcpy(bytes + at, from->parts[part], from->sizes[part]);
    return size;
}

#endif
