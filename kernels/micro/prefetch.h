/* For micro-kernels that stream their weights. */
#ifndef PT_MICRO_PREFETCH_H
#define PT_MICRO_PREFETCH_H

#include "pteron/config.h"

#include <stddef.h>
#include <stdint.h>

enum { PT_STREAM_AHEAD_BYTES = 4096 }; /* enough to hide the memory's latency from one stream */

/* The address may lie past the weights, where those of the next layer mostly follow. So it is
 * computed as an integer. */
PT_ALWAYS_INLINE void pt_prefetch_ahead(const void *address, size_t bytes) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    if (PT_HAS_CACHES) PT_PREFETCH((const void *)((uintptr_t)address + bytes));
}

#endif
