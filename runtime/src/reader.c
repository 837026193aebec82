#include "reader.h"

#include <string.h>

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Weights are used where they lie in the file, so the target must be little-endian."
#endif

static uint32_t damage(pt_reader *reader) {
    reader->damaged = true;
    return 0;
}

/* Every argument of every call is read through these, so on a microcontroller each instruction here counts. */

/* Flatbuffers align every scalar, so one that is not aligned is damage too. */
PT_ALWAYS_INLINE bool holds(const pt_reader *reader, uint32_t at, uint32_t size) {
    return at <= reader->size - size && (at & (size - 1)) == 0;
}

PT_ALWAYS_INLINE uint32_t u16_at(const pt_reader *reader, uint32_t at) {
    uint16_t value;
    memcpy(&value, PT_ASSUME_ALIGNED(reader->bytes + at, 2), sizeof value);
    return value;
}

PT_ALWAYS_INLINE uint32_t u32_at(const pt_reader *reader, uint32_t at) {
    uint32_t value;
    memcpy(&value, PT_ASSUME_ALIGNED(reader->bytes + at, 4), sizeof value);
    return value;
}

uint32_t pt_read_u32(pt_reader *reader, uint32_t at) {
    return holds(reader, at, 4) ? u32_at(reader, at) : damage(reader);
}

uint64_t pt_read_u64(pt_reader *reader, uint32_t at) {
    return holds(reader, at, 4) && at <= reader->size - 8 ? u32_at(reader, at) | (uint64_t)u32_at(reader, at + 4) << 32
                                                          : damage(reader);
}

static uint32_t follow(pt_reader *reader, uint32_t at) {
    if (!at) return 0;
    if (!holds(reader, at, 4)) return damage(reader);
    const uint32_t offset = u32_at(reader, at);
    return offset && offset < reader->size - at ? at + offset : damage(reader);
}

static uint32_t field(pt_reader *reader, uint32_t table, unsigned slot) {
    if (!table) return 0;
    if (!holds(reader, table, 4)) return damage(reader);
    const uint32_t slots = table - u32_at(reader, table), entry = 4 + 2 * slot;
    if (!holds(reader, slots, 2)) return damage(reader);
    if (entry >= u16_at(reader, slots)) return 0;
    if (slots + entry > reader->size - 2) return damage(reader);
    const uint32_t offset = u16_at(reader, slots + entry);
    return offset ? table + offset : 0;
}

uint8_t pt_field_u8(pt_reader *reader, uint32_t table, unsigned slot) {
    const uint32_t at = field(reader, table, slot);
    return !at ? 0 : at < reader->size ? reader->bytes[at] : (uint8_t)damage(reader);
}

uint32_t pt_field_u32(pt_reader *reader, uint32_t table, unsigned slot) {
    const uint32_t at = field(reader, table, slot);
    return at ? pt_read_u32(reader, at) : 0;
}

uint64_t pt_field_u64(pt_reader *reader, uint32_t table, unsigned slot) {
    const uint32_t at = field(reader, table, slot);
    return at ? pt_read_u64(reader, at) : 0;
}

uint32_t pt_field_table(pt_reader *reader, uint32_t table, unsigned slot) {
    return follow(reader, field(reader, table, slot));
}

pt_span pt_field_list(pt_reader *reader, uint32_t table, unsigned slot, unsigned item_size) {
    const uint32_t at = pt_field_table(reader, table, slot);
    const uint32_t count = at ? pt_read_u32(reader, at) : 0;
    if (count && count > (reader->size - at - 4) / item_size) return (pt_span){0, damage(reader)};
    return (pt_span){count ? at + 4 : 0, count};
}

const char *pt_field_string(pt_reader *reader, uint32_t table, unsigned slot) {
    const pt_span text = pt_field_list(reader, table, slot, 1);
    if (!text.count) return "";
    if (text.at + text.count < reader->size && !reader->bytes[text.at + text.count])
        return (const char *)reader->bytes + text.at;
    damage(reader);
    return "";
}

uint32_t pt_item_u32(pt_reader *reader, pt_span list, uint32_t index) {
    return index < list.count ? pt_read_u32(reader, list.at + 4 * index) : damage(reader);
}

uint64_t pt_item_u64(pt_reader *reader, pt_span list, uint32_t index) {
    return index < list.count ? pt_read_u64(reader, list.at + 8 * index) : damage(reader);
}

uint32_t pt_item_table(pt_reader *reader, pt_span list, uint32_t index) {
    return index < list.count ? follow(reader, list.at + 4 * index) : damage(reader);
}

const char *pt_after(const char *text, const char *prefix) {
    while (text && *prefix) text = *text == *prefix++ ? text + 1 : NULL;
    return text;
}
