/* Bounds-checked access to a flatbuffer. A table is its position in the file, and 0 is a missing table.
 * A read that leaves the file marks the reader as damaged and gives 0, so that callers check once, at the end. */
#ifndef PT_READER_H
#define PT_READER_H

#include "generated/wire.h"
#include "pteron/prelude.h"
#include "pteron/pteron.h"

uint32_t pt_read_u32(pt_reader *reader, uint32_t at);
uint64_t pt_read_u64(pt_reader *reader, uint32_t at);

/* Fields, by their FB_ slot. One that is left out is 0, empty or "". */
uint8_t pt_field_u8(pt_reader *reader, uint32_t table, unsigned slot);
uint32_t pt_field_u32(pt_reader *reader, uint32_t table, unsigned slot);
uint64_t pt_field_u64(pt_reader *reader, uint32_t table, unsigned slot);
uint32_t pt_field_table(pt_reader *reader, uint32_t table, unsigned slot);
pt_span pt_field_list(pt_reader *reader, uint32_t table, unsigned slot, unsigned item_size);
const char *pt_field_string(pt_reader *reader, uint32_t table, unsigned slot);

/* Items of a list. An index past its end is damage. */
uint32_t pt_item_u32(pt_reader *reader, pt_span list, uint32_t index);
uint64_t pt_item_u64(pt_reader *reader, pt_span list, uint32_t index);
uint32_t pt_item_table(pt_reader *reader, pt_span list, uint32_t index);

/* What follows `prefix` in `text`, or NULL if that does not start so or is NULL. With pt_same_text, it spares an
 * image the 900 bytes of a libc's strcmp and strncmp. */
const char *pt_after(const char *text, const char *prefix);

static inline bool pt_same_text(const char *text, const char *other) {
    const char *rest = pt_after(text, other);
    return rest && !*rest;
}

#endif
