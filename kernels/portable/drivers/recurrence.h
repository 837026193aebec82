/* What the recurrent layers share, in float and in integers: their sizes, and their steps. */
#ifndef PT_DRIVERS_RECURRENCE_H
#define PT_DRIVERS_RECURRENCE_H

#include "pteron/kernel.h"

/* The gates of each layer, in the order of the rows of its weights, which is PyTorch's. */
enum { PT_LSTM_INPUT, PT_LSTM_FORGET, PT_LSTM_CANDIDATE, PT_LSTM_OUTPUT, PT_LSTM_GATES };
enum { PT_GRU_RESET, PT_GRU_UPDATE, PT_GRU_CANDIDATE, PT_GRU_GATES };

/* The caller sets the arguments, and pt_prepare_recurrence the sizes. */
typedef struct pt_recurrence {
    const pt_tensor *input;         /* [steps, batch, inputs] */
    const pt_tensor *hidden, *cell; /* [batch, units], before the first step; a GRU has no cell */
    pt_tensor *out, *cells;         /* [steps, batch, units], or [1, batch, units] for the last */
    bool reverse, all_outputs, all_cells;
    int32_t steps, batch, inputs, units;
    int32_t channels; /* one for each gate of each unit */
} pt_recurrence;

/* Each LSTM operator has its own struct of arguments, with these fields in common. */
#define PT_LSTM_RECURRENCE(args)                                                                   \
    {.input = (args)->input,                                                                       \
     .hidden = (args)->hidden,                                                                     \
     .cell = (args)->cell,                                                                         \
     .out = (args)->out,                                                                           \
     .cells = (args)->cells,                                                                       \
     .reverse = (args)->reverse,                                                                   \
     .all_outputs = (args)->all_outputs,                                                           \
     .all_cells = (args)->all_cells}

/* Check the input and the first state, and shape any outputs. Returns false if the call failed. */
bool pt_prepare_recurrence(pt_context *ctx, pt_recurrence *r, unsigned dtype, unsigned cell_dtype);

/* The index in the input of a step. */
static inline int32_t pt_time_of(const pt_recurrence *r, int32_t step) {
    return r->reverse ? r->steps - 1 - step : step;
}

/* Where an item of the batch starts at some time, in the input or in an output. An output that
 * has only the last step has one row for all times. */
static inline ptrdiff_t pt_row_offset(const pt_tensor *sequence, int32_t time, int32_t item) {
    const ptrdiff_t start = sequence->sizes[0] > 1 ? (ptrdiff_t)time * sequence->strides[0] : 0;
    return start + (ptrdiff_t)item * sequence->strides[1];
}

/* Whether an output keeps the results of this step. */
static inline bool pt_keeps_step(const pt_recurrence *r, const pt_tensor *output, int32_t step) {
    return output && (output->sizes[0] > 1 || step == r->steps - 1);
}

#endif
