/* Editing the values of a .pte. Offsets in a flatbuffer point forwards, so a new value goes at the end of the file. */
#ifndef FUZZ_EDIT_H
#define FUZZ_EDIT_H

#include "bundle.h"

enum { MOST_ITEMS = 18 };

typedef struct editor {
    bundle *bundle;
    pt_method method; /* opened, but not loaded */
} editor;

typedef struct list {
    uint32_t count;
    int64_t items[MOST_ITEMS];
} list;

typedef struct tensor {
    uint8_t dtype, dynamism;
    uint32_t data_index, memory_id, offset;
    list sizes, order;
} tensor;

/* Each of these fails quietly where the file is damaged or full. */
bool open_editor(editor *e, bundle *b);
void poke(editor *e, uint32_t at, uint64_t value, size_t size);

list get_list(editor *e, uint32_t table, unsigned slot, unsigned item_size);
tensor get_tensor(editor *e, uint32_t table);

void put_number(editor *e, uint32_t index, unsigned kind, uint64_t bits);
void put_list(editor *e, uint32_t index, unsigned kind, const list *items, unsigned item_size);
void put_tensor(editor *e, uint32_t index, const tensor *t);

/* Give the tensor planned memory that no other has. */
void place_apart(editor *e, tensor *t);

#endif
