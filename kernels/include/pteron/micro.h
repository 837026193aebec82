/* Choosing micro-kernels on a host, for pt_config.micro. On a microcontroller the build fixes them.
 */
#ifndef PTERON_MICRO_H
#define PTERON_MICRO_H

#include "pteron/kernel.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The tables that this CPU can run, best first and "scalar" last; then NULL. */
const pt_micro *pt_micro_table(size_t index);

const char *pt_micro_name(const pt_micro *table);

#ifdef __cplusplus
}
#endif

#endif
