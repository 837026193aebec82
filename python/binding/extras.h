/* What Python needs beside the library's own API. */
#ifndef PTERON_EXTRAS_H
#define PTERON_EXTRAS_H

#include "pteron/checkpoint.h"
#include "pteron/operators.h"

#include <string.h>
#include <time.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

static inline const pt_operator_table *all_operators(void) { return &pt_all_operators; }

/* Like pt_run, but returns PT_MORE about once a second, so that Python can notice Ctrl-C. */
static inline pt_status run_a_while(pt_method *method) {
    const time_t start = time(NULL);
    pt_status status = pt_step(method);
    while (status == PT_MORE && time(NULL) == start) status = pt_step(method);
    return status;
}

/* glibc keeps freed blocks that lie between live ones, unless it is asked to give their pages to the system. */
static inline void return_free_memory(void) {
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

static inline bool read_memory(void *memory, size_t offset, void *data, size_t size) {
    return memcpy(data, (char *)memory + offset, size);
}

static inline bool program_memory(void *memory, size_t offset, const void *data, size_t size) {
    return memcpy((char *)memory + offset, data, size);
}

static inline bool erase_memory(void *memory, size_t offset, size_t size) {
    return memset((char *)memory + offset, 0xFF, size);
}

static inline pt_flash flash_in_memory(void *memory, size_t size, void *page, size_t page_size) {
    return (pt_flash){read_memory, program_memory, erase_memory, memory, size, page_size, page_size, page};
}

#endif
