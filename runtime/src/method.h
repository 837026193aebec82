/* What the runtime's files share. A function that returns bool has recorded an error if it returns false. */
#ifndef PT_METHOD_H
#define PT_METHOD_H

#include "pteron/decoded.h"
#include "pteron/delegate.h"
#include "reader.h"

/* failure.c */

/* Record a failure of the method. Damage that the reader has met is the likelier cause, and goes first. */
bool pt_method_fail(pt_method *m, pt_status status, const char *text, ptrdiff_t expected, ptrdiff_t found);
bool pt_method_refuse(pt_method *m, pt_status status, const char *text);
#define pt_damaged(m, text) pt_method_refuse(m, PT_BAD_FILE, PT_TEXT(text))

/* Whether nothing has failed and the reader has met no damage. */
bool pt_sound(pt_method *m);

void pt_clear_error(pt_context *ctx);

/* Start a public call: clear the last error, unless that is why the method is not loaded. */
bool pt_begin(pt_method *m);

/* Name the operator, and its argument if `position` is not -1, in the error. */
void pt_blame(pt_context *ctx, const pt_operator *op, int position);

/* program.c */

/* Check the file's frame, and find the method that the config names. */
bool pt_open(pt_method *m, const pt_config *config);

/* The table of the method whose name is `prefix` and then this method's, or 0. */
uint32_t pt_find_plan(pt_method *m, const char *prefix);

typedef struct pt_bytes {
    const uint8_t *data;
    size_t size;
} pt_bytes;

/* One of the file's segments, which pt_open has checked. */
pt_bytes pt_program_segment(pt_method *m, uint32_t index);

/* The bytes that the file or the .ptd holds for a tensor, or NULL if it has none or on failure. */
const void *pt_stored_data(pt_method *m, uint32_t table, const pt_tensor *tensor);

/* The table's entry for one of the method's operators, or NULL. */
const pt_operator *pt_find_operator(pt_method *m, uint32_t index);

/* values.c */

/* A value's table, and its FB_VALUE_KIND_. */
uint32_t pt_value_table(pt_method *m, uint32_t index, unsigned *kind);

/* A value as the file declares it. Planned tensors have no data until the method has memory. */
bool pt_declared_tensor(pt_method *m, uint32_t index, pt_tensor *tensor);
bool pt_declared_scalar(pt_method *m, uint32_t index, pt_scalar *scalar);

/* Whether the file gives the tensor no memory, so that the caller or an instruction must. */
bool pt_is_unplanned(pt_method *m, uint32_t index);

/* A value as it is now. */
bool pt_current_tensor(pt_method *m, uint32_t index, pt_tensor *tensor);
bool pt_current_scalar(pt_method *m, uint32_t index, pt_scalar *scalar);
bool pt_current_value(pt_method *m, uint32_t index, pt_value *value);

/* slots.c: RAM for the few values that change while a method runs. All others are read from the file. */

typedef struct pt_slot {
    union {
        void *data;
        int64_t bits; /* of a number */
    };
    uint32_t index, capacity;
    uint8_t kind, flags;
    bool read;     /* something uses this number */
    bool borrowed; /* the data is another value's */
    int32_t sizes[];
} pt_slot;

/* What the loader counts on a pass over the method. Bytes leave out the tensor records. */
typedef struct pt_tally {
    uint64_t slot_bytes, kept_bytes, kept_records;
    uint32_t slots, frame_bytes, frame_records;
} pt_tally;

pt_slot *pt_find_slot(const pt_method *m, uint32_t index);

/* Count a slot for a value, and set it up if the method has memory. */
void pt_claim_slot(pt_method *m, pt_tally *tally, uint32_t index);

/* Put every slot back to what the file declares. Memory that the caller gave stays. */
void pt_restore_slots(pt_method *m);

void pt_keep_tensor(pt_slot *slot, const pt_tensor *tensor);
void pt_keep_scalar(pt_slot *slot, const pt_scalar *scalar);

/* arguments.c */

/* A frame is counted as on a 64-bit target, so that one count holds for all: no field is larger than this. */
enum { PT_FIELD_BYTES = 16 };

/* One decoded call. With no `memory`, decoding only checks and counts. */
typedef struct pt_frame {
    uint8_t *memory; /* starts with the kernel's argument struct */
    pt_tally *tally; /* if set, claims slots for what the call sets */
    const pt_operator *op;
    pt_span args;
    uint32_t bytes, records;
    int32_t longest; /* dimension of any tensor */
} pt_frame;

/* Find a kernel call's operator and decode its arguments. */
bool pt_decode_call(pt_method *m, uint32_t call, pt_frame *frame);

/* Keep the shapes, pointers and numbers that the kernel has set. */
void pt_keep_results(pt_method *m, const pt_frame *frame);

typedef struct pt_kept_call {
    const pt_operator *op; /* NULL where the arguments change between runs */
    const void *args;
} pt_kept_call;

/* Bookkeeping is counted as on a 64-bit target, so that one count holds for all. */
enum { PT_POINTER_BYTES = 8, PT_KEPT_CALL_BYTES = 2 * PT_POINTER_BYTES };

/* A call that uses a slot is decoded on each run. Where calls are kept, so is each tensor as the file declares it: a
 * record for each value follows the kept calls. It has no data until the tensor is first used. */
static inline pt_tensor *pt_kept_tensor(const pt_method *m, uint32_t index) {
    if (!PT_HAS_LARGE_CODE || !m->kept || !m->slot_mask || !m->loaded || index >= m->values.count) return NULL;
    uint8_t *records = (uint8_t *)m->kept + (size_t)m->instructions.count * PT_KEPT_CALL_BYTES;
    return (pt_tensor *)(void *)records + index;
}

/* scan.c */

/* In one method, with the items of lists. Calls can share those, so a small file could take hours to check. */
enum { PT_MOST_ARGUMENTS = 1 << 23 };

/* Check the operators, inputs, instructions and outputs, and count or set up what they need. */
bool pt_scan(pt_method *m, pt_tally *tally);

/* Fail for want of the back end that this table of a delegate names. */
bool pt_refuse_backend(pt_method *m, uint32_t table);

/* The most scratch that any call needs. `memory` holds the largest frame. */
uint64_t pt_scan_scratch(pt_method *m, uint8_t *memory);
uint64_t pt_scan_scratch_on_stack(pt_method *m);

/* kernel.c */

/* The offset of the next field of an argument struct, given its signature letter. Moves `end` past it. */
size_t pt_next_field(size_t *end, char code);

/* tensor.c */

/* The elements of a shape, or SIZE_MAX if a size is negative or they are too many. */
size_t pt_checked_numel(int rank, const int32_t *sizes);

/* The offset in `other` of the element that is at offset `element` in the dense tensor of the same shape. */
ptrdiff_t pt_same_element(const pt_tensor *dense, size_t element, const pt_tensor *other);

/* Copy between tensors of one dtype and shape. `to` is dense. */
void pt_tensor_copy(const pt_tensor *to, const pt_tensor *from);

/* An instruction's table, and its FB_INSTRUCTION_KIND_. */
static inline uint32_t pt_instruction(pt_method *m, uint32_t index, unsigned *kind) {
    const uint32_t table = pt_item_table(&m->reader, m->instructions, index);
    *kind = pt_field_u8(&m->reader, table, FB_INSTRUCTION_CONTENT_KIND);
    return pt_field_table(&m->reader, table, FB_INSTRUCTION_CONTENT);
}

#endif
