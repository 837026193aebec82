/* Loops that multiply as fast as a core can, for `pteron bench` to time. */
#ifndef PTERON_PEAK_H
#define PTERON_PEAK_H

#include "pteron/micro.h"

#include <stdbool.h>

/* Work for some hundreds of microseconds with the instructions of this table. Returns how many multiply-accumulates
 * that was, which is 0 for floats if the table has no vectors. */
size_t spin_at_peak(const pt_micro *table, bool integers);

#endif
