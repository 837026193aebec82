/* The constant methods that describe a training method. `plan` is the table of one of them. */
#ifndef PT_TRAIN_NOTES_H
#define PT_TRAIN_NOTES_H

#include "../method.h"

/* The table of its output `at`, which must be of this kind. */
static inline uint32_t pt_note(pt_method *m, uint32_t plan, uint32_t at, unsigned kind) {
    pt_reader *reader = &m->reader;
    const uint32_t index = pt_item_u32(reader, pt_field_list(reader, plan, FB_METHOD_OUTPUTS, 4), at);
    const uint32_t value = pt_item_table(reader, pt_field_list(reader, plan, FB_METHOD_VALUES, 4), index);
    if (pt_field_u8(reader, value, FB_VALUE_CONTENT_KIND) != kind) reader->damaged = true;
    return pt_field_table(reader, value, FB_VALUE_CONTENT);
}

static inline uint32_t pt_int_note(pt_method *m, uint32_t plan) {
    return pt_field_u32(&m->reader, pt_note(m, plan, 0, FB_VALUE_KIND_INT), FB_INT_VALUE);
}

#endif
