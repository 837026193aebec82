/* Slots lie end to end, and a hash table of their offsets, never more than half full, finds them by value index. */
#include "method.h"

#include <string.h>

/* Offsets are stored in units of 8 bytes, plus one, so that 0 is a free entry. */
static pt_slot *slot_at(const pt_method *m, uint32_t entry) {
    return entry ? (pt_slot *)(void *)(m->slots + (size_t)(entry - 1) * 8) : NULL;
}

static uint32_t *entry_of(const pt_method *m, uint32_t index) {
    for (uint32_t probe = index * 0x9E3779B1u;; probe++) {
        uint32_t *entry = &m->slot_table[probe & m->slot_mask];
        if (!*entry || slot_at(m, *entry)->index == index) return entry;
    }
}

pt_slot *pt_find_slot(const pt_method *m, uint32_t index) {
    return m->slot_mask ? slot_at(m, *entry_of(m, index)) : NULL;
}

void pt_keep_tensor(pt_slot *slot, const pt_tensor *tensor) {
    slot->kind = PT_TENSOR;
    slot->data = tensor->data;
    slot->capacity = tensor->capacity;
    slot->flags = tensor->flags;
    memcpy(slot->sizes, tensor->sizes, tensor->rank * sizeof(int32_t));
}

void pt_keep_scalar(pt_slot *slot, const pt_scalar *scalar) {
    slot->kind = scalar->kind;
    slot->bits = scalar->i;
}

/* Returns the rank of the value, for the slot's size. */
static unsigned declare(pt_method *m, uint32_t index, pt_slot *slot) {
    unsigned kind;
    pt_value_table(m, index, &kind);
    pt_tensor tensor;
    pt_scalar scalar;
    if (kind != FB_VALUE_KIND_TENSOR) {
        if (pt_declared_scalar(m, index, &scalar) && slot) pt_keep_scalar(slot, &scalar);
        return 0;
    }
    if (!pt_declared_tensor(m, index, &tensor)) return 0;
    if (slot) pt_keep_tensor(slot, &tensor);
    return tensor.rank;
}

void pt_claim_slot(pt_method *m, pt_tally *tally, uint32_t index) {
    pt_slot *slot = NULL;
    if (m->slot_mask) {
        uint32_t *entry = entry_of(m, index);
        if (*entry) return;
        *entry = (uint32_t)(tally->slot_bytes / 8) + 1;
        slot = slot_at(m, *entry);
        slot->index = index;
    }
    tally->slots++;
    tally->slot_bytes += (offsetof(pt_slot, sizes) + declare(m, index, slot) * sizeof(int32_t) + 7) & ~(size_t)7;
}

void pt_restore_slots(pt_method *m) {
    for (uint32_t at = 0; m->slot_mask && at <= m->slot_mask; at++) {
        pt_slot *slot = slot_at(m, m->slot_table[at]);
        if (slot && (slot->kind != PT_TENSOR || !pt_is_unplanned(m, slot->index))) declare(m, slot->index, slot);
    }
}
