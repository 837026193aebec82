/* Fill a tensor with a sequence, in logical order whatever its dim order. */
#ifndef PT_DRIVERS_GENERATE_H
#define PT_DRIVERS_GENERATE_H

#include "../../drivers/types.h"

/* Write the next `count` values of a sequence. */
typedef void pt_sequence(size_t count, void *values, void *state);

/* The sequence gives values of `dtype`, which are converted to the tensor's. */
void pt_generate(const pt_tensor *to, pt_sequence *sequence, unsigned dtype, void *state);

#endif
