/* Data movement between views, keyed on element size where the dtypes agree. These only run: call
 * them after pt_ready. pt_copy and pt_fill fail the call if they would have to convert a dtype that
 * the build leaves out. */
#ifndef PT_DRIVERS_COPY_H
#define PT_DRIVERS_COPY_H

#include "types.h"

/* Broadcast `from` to the shape of `to`, and convert it. Flags a cast from complex to real. */
void pt_copy(pt_context *ctx, const pt_tensor *to, const pt_tensor *from);

/* The same for an output that the plan may have laid over `from`. */
void pt_copy_unless_in_place(pt_context *ctx, const pt_tensor *to, const pt_tensor *from);

/* Copy in logical order between any two shapes with as many elements. The first element lands
 * `shift` places on, and the last ones wrap around. */
void pt_copy_flat(const pt_tensor *to, const pt_tensor *from, size_t shift);

void pt_fill(pt_context *ctx, const pt_tensor *to, const pt_scalar *value);
void pt_zero(pt_context *ctx, const pt_tensor *to);

#endif
