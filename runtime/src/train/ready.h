#ifndef PT_TRAIN_READY_H
#define PT_TRAIN_READY_H

#include "../method.h"
#include "pteron/train.h"

/* Start a public call that needs the optimizer's state. */
static inline bool pt_begin_training(const pt_trainer *trainer) {
    return pt_begin(trainer->method) &&
           (trainer->ready || pt_method_refuse(trainer->method, PT_BAD_INPUT, PT_TEXT("has no trainer set up")));
}

/* Whether the step has a gradient for the parameter. One with none is never updated, and has no optimizer state. */
static inline bool pt_is_updated(const pt_parameter *parameter) { return parameter->gradient.dtype == PT_F32; }

static inline size_t pt_stored_bytes(const pt_tensor *tensor) {
    return tensor->capacity * pt_dtype_size(tensor->dtype);
}

/* Fill in the optimizer's defaults, and check its settings against their ranges and the state that the trainer has. */
bool pt_check_settings(pt_trainer *trainer);

#endif
