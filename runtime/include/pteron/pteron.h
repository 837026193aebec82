/* Pteron runs ExecuTorch programs in memory that the caller provides.
 *
 *     pt_config config = {.program = model, .program_size = sizeof model, .operators = &pt_all_operators};
 *     pt_method method;
 *     if (pt_load(&method, &config, memory, sizeof memory) != PT_OK) pt_explain(&method, text, sizeof text);
 *     memcpy(pt_input_data(&method, 0), image, sizeof image);
 *     pt_run(&method);
 *     const float *scores = pt_output_data(&method, 0);
 *
 * There is no global state and nothing to free. One pt_method serves one thread at a time.
 */
#ifndef PTERON_VERSIONED_PTERON_H
#define PTERON_VERSIONED_PTERON_H

#ifdef PTERON_PTERON_H /* the guard of this file before there was a PT_VERSION */
#error "this file includes the headers of two versions of Pteron"
#endif

#include "pteron/kernel.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Zero means default. What the pointers reach must outlive the method; the struct itself need not. */
typedef struct pt_config {
    const void *program; /* the .pte, aligned to PT_ALIGNMENT; it is never written */
    size_t program_size;
    const void *data; /* the .ptd, if the program's weights are external */
    size_t data_size;
    const char *method; /* "forward" */
    const pt_operator_table *operators;
    const struct pt_delegate *delegates; /* none; see pteron/delegate.h */
    const pt_micro *micro;               /* the best for this CPU */
    const pt_threads *threads;           /* none */
    void *user;                          /* reaches kernels as ctx->user */
    uint64_t seed;                       /* of the random operators */

    /* Planned memory of the caller's own, by memory id: to share state between methods, or to use another
     * RAM bank. A NULL entry, or one past the count, comes out of the memory given to pt_load. */
    const struct pt_buffer *buffers;
    size_t buffer_count;

    const struct pt_decoded *decoded; /* none; `pteron firmware` sets it */

    uint32_t max_repeats; /* instructions that one run's loops may go back over, so that every run ends: 2^22 */
    bool keep_arguments;  /* decode each call's arguments once, at load: more RAM, less time per call */
} pt_config;

typedef struct pt_buffer {
    void *data; /* aligned to PT_ALIGNMENT */
    size_t size;
} pt_buffer;

/* The bytes that a method needs. More than `total` is more scratch, which some kernels turn into speed. */
typedef struct pt_memory {
    size_t total; /* the sum of the next three */
    size_t planned, scratch, bookkeeping;
    size_t tensor_records; /* how many PT_TENSOR_BYTES are in `bookkeeping`; all else is the same on any target */
} pt_memory;

/* The room for a pt_tensor: in this build, and in one with another PT_MAX_RANK. */
#define PT_TENSOR_BYTES ((sizeof(pt_tensor) + PT_ALIGNMENT - 1) / PT_ALIGNMENT * PT_ALIGNMENT)
#define PT_TENSOR_BYTES_AT(rank)                                                                                       \
    ((offsetof(pt_tensor, order) + (rank) * (1 + 2 * sizeof(int32_t)) + PT_ALIGNMENT - 1) / PT_ALIGNMENT * PT_ALIGNMENT)

/* An input or an output. */
typedef struct pt_value {
    pt_kind kind;
    pt_scalar scalar; /* PT_BOOLEAN, PT_INT, PT_FLOAT */
    pt_tensor tensor; /* PT_TENSOR */
    const char *string;
} pt_value;

typedef struct pt_reader {
    const uint8_t *bytes;
    uint32_t size;
    bool damaged;
} pt_reader;

typedef struct pt_span {
    uint32_t at, count;
} pt_span;

typedef struct pt_method {
    pt_context context;   /* context.error describes the last failure */
    uint32_t next;        /* the instruction that pt_step runs next */
    int32_t complex_cast; /* the first instruction of this run that cast complex to real, or -1 */

    /* The rest is private. */
    pt_config config;
    pt_reader reader;
    uint32_t root, plan, repeats, slot_mask;
    size_t segment_base, planned_size, extra_scratch;
    pt_span values, inputs, outputs, instructions, operators, buffer_sizes;
    uint8_t *planned, *frame, *slots, **buffers;
    const pt_operator **resolved;
    uint32_t *slot_table;
    struct pt_kept_call *kept;
    uint8_t loaded; /* the PT_MAX_RANK of the runtime that loaded it, or 0 */
    bool running, used_slot;
} pt_method;

/* Check the whole method and count its memory. `method` only receives the error, if there is one. */
pt_status pt_measure(pt_method *method, const pt_config *config, pt_memory *need);

/* Check the method, and set it up in `memory`, which is aligned to PT_ALIGNMENT and is the method's from
 * then on. Methods that share a buffer must all be loaded before any runs. */
#ifndef PT_IN_FOLDER /* where every symbol has such a name */
#define pt_load PT_LINK_NAME(pt_load, PT_MAX_RANK)
#endif
pt_status pt_load(pt_method *method, const pt_config *config, void *memory, size_t size);

/* Put state and trainable weights back to their first values, and abandon a run that is under way. */
pt_status pt_reset(pt_method *method);

/* Where to write an input, or read an output; NULL if it is no tensor with memory. Set every input before
 * every run, since the plan reuses its memory. An output lasts until an input is written. */
void *pt_input_data(pt_method *method, size_t index);
const void *pt_output_data(pt_method *method, size_t index);

static inline size_t pt_input_count(const pt_method *method) { return method->inputs.count; }
static inline size_t pt_output_count(const pt_method *method) { return method->outputs.count; }
static inline size_t pt_instruction_count(const pt_method *method) { return method->instructions.count; }

/* Describe an input or an output, with its present shape. */
pt_status pt_get_input(pt_method *method, size_t index, pt_value *value);
pt_status pt_get_output(pt_method *method, size_t index, pt_value *value);

/* Check an input's dtype and shape, and copy it in from any strides. If the program plans no memory for
 * it, the data is used where it lies, and must be in the input's dim order. */
pt_status pt_set_input(pt_method *method, size_t index, const pt_value *value);

/* Give memory to an output for which the program plans none. */
pt_status pt_bind_output(pt_method *method, size_t index, void *data, size_t size);

/* Run to the end. After a failure the method is still loaded, and the next run starts afresh. */
pt_status pt_run(pt_method *method);

/* Run one instruction. Returns PT_MORE until the run ends. */
pt_status pt_step(pt_method *method);

/* Give up a run between steps, so that the next starts afresh. State keeps what has been written to it. */
void pt_abandon(pt_method *method);

/* Describe an argument of a kernel call, for debuggers and profilers: item `item` of a list of tensors,
 * or the argument itself. Its kind is PT_NONE past the end. */
pt_status pt_get_argument(pt_method *method, uint32_t instruction, size_t position, size_t item, pt_value *value);

/* Like pt_error_text for the last failure, with the method's name and every missing operator. */
size_t pt_explain(pt_method *method, char *text, size_t size);

#ifdef __cplusplus
}
#endif

#endif
