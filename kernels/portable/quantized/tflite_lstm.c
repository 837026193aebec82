/* The int8 LSTM with TensorFlow Lite Micro's bytes. It holds each term of a gate to 16 bits, from
 * -8 to 8, so it is less exact than pteron::int8_lstm. docs/design/recurrent.md has the
 * formulas. */
#include "drivers/logistic.h"
#include "int8_recurrence.h"

enum { GATE_BITS = 12, UNIT_BITS = 15 }; /* of fraction, before an activation and after it */

/* `shifts` has one for each gate of the input, then for each of the hidden state, and then this. */
enum { HIDDEN_SHIFT = 2 * PT_LSTM_GATES, SHIFTS };

typedef struct rounding {
    const int16_t *table;
    const int64_t *shifts;
    pt_scale hidden; /* from a product of two units to the levels of the hidden state */
} rounding;

PT_ALWAYS_INLINE int16_t saturated(int32_t x) { return (int16_t)clamp(x, INT16_MIN, INT16_MAX); }

PT_ALWAYS_INLINE int16_t term_of(int32_t sum, int32_t bias, int32_t multiplier, int32_t shift) {
    const pt_scale scale = pt_scale_of(multiplier, shift); /* tcc gets it wrong as an argument */
    return saturated(pt_rescale(wrapping_add(sum, bias), scale));
}

static void sum_gates(pt_context *ctx, const layer *l, const int64_t *shifts) {
    const size_t channels = (size_t)l->r.channels, units = (size_t)l->r.units;
    const int32_t *const given = l->of_input.sums, *const held = l->of_hidden.sums;
    for (size_t channel = 0; channel < channels; channel++) {
        const size_t at = channel % PT_INT8_CHUNK, gate = channel / units;
        if (at == 0) {
            project_chunk(ctx, l, &l->of_input, channel, l->of_input.sums);
            project_chunk(ctx, l, &l->of_hidden, channel, l->of_hidden.sums);
        }
        const channel_scaling *s = l->scaling + channel;
        const int32_t input_shift = (int32_t)shifts[gate],
                      hidden_shift = (int32_t)shifts[PT_LSTM_GATES + gate];
        l->gates[channel] =
            saturated(term_of(given[at], s->input_bias, s->input_multiplier, input_shift) +
                      term_of(held[at], s->hidden_bias, s->hidden_multiplier, hidden_shift));
    }
}

static void lstm_step(pt_context *ctx, const layer *l) {
    const rounding r = *(const rounding *)l->rounding;
    const size_t units = (size_t)l->r.units;
    const int32_t excess = l->cell_bits - GATE_BITS;
    const pt_logistic sigmoid = {r.table, 3, 0, false}, gate_tanh = {r.table, 3, 0, true};
    const pt_logistic cell_tanh = {r.table, excess < 0 ? 3 << -excess : 3,
                                   excess < 0 ? 0 : (unsigned)excess, true};
    const pt_scale to_keep = pt_scale_of(1 << 30, 1 - UNIT_BITS);
    const pt_scale to_add = pt_scale_of(1 << 30, 1 + l->cell_bits - 2 * UNIT_BITS);
    const pt_i8_range levels = {l->range.zero_point, INT8_MIN, INT8_MAX};
    sum_gates(ctx, l, r.shifts);
    for (size_t unit = 0; unit < units; unit++) {
        const int16_t *gate = l->gates + unit;
        const int32_t forget = pt_logistic_of(&sigmoid, gate[PT_LSTM_FORGET * units]);
        const int32_t admit = pt_logistic_of(&sigmoid, gate[PT_LSTM_INPUT * units]);
        const int32_t candidate = pt_logistic_of(&gate_tanh, gate[PT_LSTM_CANDIDATE * units]);
        const int32_t output = pt_logistic_of(&sigmoid, gate[PT_LSTM_OUTPUT * units]);
        const int32_t kept = saturated(pt_rescale(forget * l->cell[unit], to_keep));
        const int32_t added = saturated(pt_rescale(admit * candidate, to_add));
        l->cell[unit] = saturated(clamp(kept + added, -l->cell_clip, l->cell_clip));
        const int32_t hidden = output * pt_logistic_of(&cell_tanh, l->cell[unit]);
        l->of_hidden.row[unit] = (int8_t)pt_fit(pt_rescale(hidden, r.hidden), &levels);
    }
}

void pt_op_tflite_lstm(pt_context *ctx, const pt_tflite_lstm_args *a) {
    if (!pt_require(ctx, a->shifts.count == SHIFTS, &a->shifts, "must have 9 items")) return;
    const int64_t *shifts = a->shifts.items;
    for (size_t at = 0; at < SHIFTS; at++) pt_bounded(ctx, &a->shifts, &shifts[at], -31, 31);
    const rounding r = {a->table->data, shifts,
                        pt_read_scale(ctx, &a->multiplier, &shifts[HIDDEN_SHIFT])};
    layer l = {.r = PT_LSTM_RECURRENCE(a),
               .of_input = {.weight = a->input_weight},
               .of_hidden = {.weight = a->hidden_weight},
               .gates_by_chunks = true,
               .rounding = &r};
    pt_expect_tensor(ctx, a->table, PT_I16, 1, (const int32_t[]){PT_LOGISTIC_ENTRIES});
    l.cell_bits = pt_bounded(ctx, &a->cell_bits, &a->cell_bits, 0, UNIT_BITS);
    l.cell_clip = pt_bounded(ctx, &a->cell_clip, &a->cell_clip, 0, -INT16_MIN);
    if (prepare(ctx, &l, a->scaling, &a->layout, &a->multiplier, &a->output))
        run_layer(ctx, &l, lstm_step);
}
