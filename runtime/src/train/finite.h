/* Looking for NaNs and infinities by their bits, which needs no floating-point unit. */
#ifndef PT_TRAIN_FINITE_H
#define PT_TRAIN_FINITE_H

#include "pteron/tensor.h"

bool pt_all_finite(size_t count, const float *values);

/* Whether each element is finite, or else is as it was in `before`, which may be NULL. The tensor is dense, and of
 * any dtype. */
bool pt_stays_finite(const pt_tensor *tensor, const uint8_t *before);

#endif
