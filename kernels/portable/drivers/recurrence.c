#include "recurrence.h"

#include "checks.h"

enum { MOST_FEATURES = 1 << 16 };

static void shape_output(pt_context *ctx, const pt_recurrence *r, pt_tensor *out, unsigned dtype,
                         bool has_all_steps) {
    const int32_t sizes[] = {has_all_steps ? r->steps : 1, r->batch, r->units};
    pt_output(ctx, out, dtype, 3, sizes);
}

bool pt_prepare_recurrence(pt_context *ctx, pt_recurrence *r, unsigned dtype, unsigned cell_dtype) {
    pt_expect_tensor(ctx, r->input, dtype, 3, NULL);
    pt_expect_tensor(ctx, r->hidden, dtype, 2, NULL);
    if (pt_failed(ctx)) return false;
    r->steps = r->input->sizes[0];
    r->batch = r->input->sizes[1];
    r->inputs = r->input->sizes[2];
    r->units = r->hidden->sizes[1];
    pt_require(ctx, pt_numel(r->input) > 0 && r->inputs <= MOST_FEATURES, r->input,
               "must not be empty, and may have at most 2^16 features");
    pt_expect_size(ctx, r->hidden, 0, r->batch);
    pt_require(ctx, r->units > 0 && r->units <= MOST_FEATURES, r->hidden,
               "must have 1 to 2^16 units");
    pt_expect_tensor(ctx, r->cell, cell_dtype, 2, r->hidden->sizes);
    if (pt_failed(ctx)) return false;
    r->channels = r->units * (r->cell ? PT_LSTM_GATES : PT_GRU_GATES);
    if (r->out) shape_output(ctx, r, r->out, dtype, r->all_outputs);
    if (r->cells) shape_output(ctx, r, r->cells, cell_dtype, r->all_cells);
    return !pt_failed(ctx);
}
