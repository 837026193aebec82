/* What the files of the fuzz target share. */
#ifndef FUZZ_TARGET_H
#define FUZZ_TARGET_H

#include "bundle.h"

extern const pt_delegate back_end;

static inline size_t bytes_of(const pt_tensor *tensor) { return tensor->capacity * pt_dtype_size(tensor->dtype); }

/* Memory of exactly this size, with stale bytes in it. It lasts until the end of this bundle's run. */
void *exact_memory(size_t size);

/* Fill the inputs from the bundle. With `shrink`, dynamic ones are smaller than their bounds. */
void set_inputs(pt_method *method, const bundle *given, bool shrink);

/* If the method trains: take steps, save a checkpoint, damage it, load it, and go on. */
void train(pt_method *method, const bundle *given);

#endif
