/* Calls that `pteron firmware` has decoded ahead of time, into flash. Only generated code fills these in.
 *
 * Decoding a call's arguments from the file takes thousands of instructions. Here they lie as the kernel takes them,
 * but for the planned tensors, whose addresses depend on the memory that pt_load gets. Like any C, they are trusted.
 */
#ifndef PTERON_DECODED_H
#define PTERON_DECODED_H

#include "pteron/pteron.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct pt_planned_argument {
    const pt_tensor *tensor; /* all but its data */
    uint32_t offset;
    uint16_t memory_id;
    uint16_t field; /* the offset, in the argument struct, of the pointer to it */
} pt_planned_argument;

typedef struct pt_decoded_call {
    const pt_operator *op;
    const void *args;
    const pt_planned_argument *planned;
    uint16_t args_size, planned_count;
} pt_decoded_call;

typedef struct pt_decoded {
    const pt_config *config; /* a config with another program, data, method or operator table ignores the calls */
    const pt_decoded_call *const *calls; /* by instruction; NULL for one that is decoded as it runs */
    uint32_t count;
} pt_decoded;

#ifdef __cplusplus
}
#endif

#endif
