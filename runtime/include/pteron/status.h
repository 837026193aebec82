/* How a failure is reported: a status, and a record of where it happened. */
#ifndef PTERON_STATUS_H
#define PTERON_STATUS_H

#include "pteron/config.h"

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum pt_status {
    PT_OK = 0,
    PT_MORE,             /* from pt_step: no failure, and instructions remain */
    PT_BAD_FILE,         /* the program or its data is damaged, foreign or misaligned */
    PT_UNSUPPORTED,      /* the file is sound, but needs something that this build lacks */
    PT_NOT_FOUND,        /* no such method, or no such tensor in the .ptd */
    PT_MISSING_OPERATOR, /* `found` of the method's operators are not in the table */
    PT_NO_MEMORY,        /* `expected` bytes are needed, and `found` were given */
    PT_BAD_INPUT,        /* the caller's input, output or memory does not fit the method */
    PT_BAD_ARGUMENT,     /* a kernel refuses an argument */
    PT_LIMIT,            /* a stated limit was passed */
    PT_NOT_FINITE,       /* a gradient has a NaN or an infinity */
    PT_STORAGE           /* the flash did not keep a checkpoint, or give it back */
} pt_status;

/* The strings point into the program or the library, and are NULL where they do not apply. */
typedef struct pt_error {
    pt_status status;
    int32_t instruction; /* or -1 */
    int32_t position;    /* of the argument, input or output at fault, or -1 */
    int32_t dimension;   /* at fault, or -1 */
    const char *op;      /* the operator's name */
    const char *subject; /* the argument's name, or "input" or "output" */
    const char *name;    /* of the method, delegate or tensor that is missing */
    const char *text;    /* a template for pt_error_text */
    ptrdiff_t expected, found;
} pt_error;

/* Write one line that describes the error. Like snprintf, it ends the text with a NUL, cuts it to fit,
 * and returns its whole length. */
size_t pt_error_text(const pt_error *error, char *text, size_t size);

#ifdef __cplusplus
}
#endif

#endif
