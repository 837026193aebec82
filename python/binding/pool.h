/* The thread pool behind `threads=`: one implementation of the runtime's parallel-for hook. */
#ifndef PTERON_POOL_H
#define PTERON_POOL_H

#include "pteron/kernel.h"

/* The thread that calls `run` is one of the workers. One thread calls it at a time. NULL if out of resources. */
pt_threads *pool_start(unsigned workers);
void pool_stop(pt_threads *threads);

#endif
