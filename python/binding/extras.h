/* What Python needs beside the library's own API. */
#ifndef PTERON_EXTRAS_H
#define PTERON_EXTRAS_H

#include "pteron/operators.h"
#include "pteron/pteron.h"

#include <time.h>

static inline const pt_operator_table *all_operators(void) { return &pt_all_operators; }

/* Like pt_run, but returns PT_MORE about once a second, so that Python can notice Ctrl-C. */
static inline pt_status run_a_while(pt_method *method) {
    const time_t start = time(NULL);
    pt_status status = pt_step(method);
    while (status == PT_MORE && time(NULL) == start) status = pt_step(method);
    return status;
}

#endif
