/* What the float32 LSTM and GRU share with their gradients: the activations of their gates. */
#ifndef PT_DRIVERS_GATES_H
#define PT_DRIVERS_GATES_H

#include "../../drivers/map.h"

PT_ROW(plain_sigmoid, float, float, 1, 1 / (1 + expf(-x)))
PT_ROW(plain_tanh, float, float, 1, tanhf(x))

typedef struct pt_gate_rows {
    pt_row *sigmoid, *tanh;
} pt_gate_rows;

static inline pt_gate_rows pt_find_gate_rows(pt_context *ctx) {
    pt_row *sigmoid = PT_MICRO_OF(ctx, tuned_row)(PT_ROW_SIGMOID);
    pt_row *tanh = PT_MICRO_OF(ctx, tuned_row)(PT_ROW_TANH);
    return (pt_gate_rows){sigmoid ? sigmoid : plain_sigmoid, tanh ? tanh : plain_tanh};
}

static inline void pt_check_cell_clip(pt_context *ctx, const pt_scalar *clip) {
    pt_require(ctx, clip->kind == PT_NONE || (clip->f > 0 && clip->f < PT_DOUBLE(1e30)), clip,
               "must be positive, and below 1e30");
}

#endif
