/* The LSTM and the GRU in integers. docs/design/recurrent.md has the formulas. Qn is a number with
 * n bits of fraction. Sums wrap, and shifts to the right round down. */
#include "int8_recurrence.h"

enum {
    GATE_BITS = 13,       /* of fraction, before an activation */
    UNIT_BITS = 15,       /* and after it */
    MULTIPLIER_BITS = 22, /* of fraction in a multiplier */
    TABLE_BITS = 8,       /* of a gate between two entries of the table */
    TABLE_INTERVALS = 192
};

/* round(2^15 * tanh(i / 32)) */
static const uint16_t tanh_table[TABLE_INTERVALS + 1] = {
    0,     1024,  2045,  3063,  4075,  5079,  6073,  7056,  8025,  8980,  9919,  10840, 11743,
    12625, 13486, 14326, 15143, 15936, 16706, 17452, 18173, 18870, 19542, 20189, 20813, 21411,
    21986, 22538, 23066, 23571, 24054, 24516, 24956, 25376, 25776, 26157, 26519, 26864, 27191,
    27502, 27797, 28076, 28341, 28592, 28830, 29055, 29268, 29470, 29660, 29840, 30010, 30170,
    30322, 30465, 30600, 30727, 30847, 30960, 31067, 31167, 31262, 31351, 31435, 31515, 31589,
    31659, 31726, 31788, 31846, 31901, 31953, 32002, 32048, 32091, 32132, 32170, 32206, 32240,
    32271, 32301, 32329, 32356, 32381, 32404, 32426, 32447, 32466, 32484, 32501, 32517, 32532,
    32547, 32560, 32573, 32584, 32596, 32606, 32616, 32625, 32634, 32642, 32649, 32657, 32663,
    32670, 32676, 32681, 32686, 32691, 32696, 32700, 32704, 32708, 32712, 32715, 32718, 32721,
    32724, 32727, 32729, 32732, 32734, 32736, 32738, 32740, 32741, 32743, 32745, 32746, 32747,
    32749, 32750, 32751, 32752, 32753, 32754, 32755, 32755, 32756, 32757, 32758, 32758, 32759,
    32759, 32760, 32760, 32761, 32761, 32762, 32762, 32762, 32763, 32763, 32763, 32764, 32764,
    32764, 32764, 32765, 32765, 32765, 32765, 32765, 32766, 32766, 32766, 32766, 32766, 32766,
    32766, 32766, 32767, 32767, 32767, 32767, 32767, 32767, 32767, 32767, 32767, 32767, 32767,
    32767, 32767, 32767, 32767, 32767, 32767, 32767, 32768, 32768, 32768, 32768};

PT_ALWAYS_INLINE int32_t times(int32_t x, int32_t factor, int fraction_bits) {
    return (int32_t)(((int64_t)x * factor) >> fraction_bits);
}

PT_ALWAYS_INLINE int32_t rounded(int32_t x, int bits) {
    return wrapping_add(x, 1 << (bits - 1)) >> bits;
}

/* From Q13 to Q15. */
PT_ALWAYS_INLINE int32_t fixed_tanh(int32_t x) {
    const uint32_t size = x < 0 ? 0 - (uint32_t)x : (uint32_t)x;
    const uint32_t index = size >> TABLE_BITS, part = size & ((1 << TABLE_BITS) - 1);
    int32_t y = 1 << UNIT_BITS;
    if (index < TABLE_INTERVALS) {
        const int32_t below = tanh_table[index], above = tanh_table[index + 1];
        y = below + rounded((above - below) * (int32_t)part, TABLE_BITS);
    }
    return x < 0 ? -y : y;
}

PT_ALWAYS_INLINE int32_t fixed_sigmoid(int32_t x) {
    return (fixed_tanh(x >> 1) + (1 << UNIT_BITS)) >> 1;
}

PT_ALWAYS_INLINE int32_t input_term(const channel_scaling *s, int32_t sum) {
    return times(wrapping_add(sum, s->input_bias), s->input_multiplier, MULTIPLIER_BITS);
}

PT_ALWAYS_INLINE int32_t hidden_term(const channel_scaling *s, int32_t sum) {
    return times(wrapping_add(sum, s->hidden_bias), s->hidden_multiplier, MULTIPLIER_BITS);
}

/* Add the two projections of the first `count` channels. The results replace the input's sums. */
static void add_projections(const layer *l, size_t count) {
    int32_t *gate = l->of_input.sums;
    const int32_t *held = l->of_hidden.sums;
    for (const channel_scaling *s = l->scaling, *end = s + count; s != end; s++, gate++)
        *gate = wrapping_add(input_term(s, *gate), hidden_term(s, *held++));
}

static void apply_sigmoid(int32_t *gate, size_t count) {
    for (const int32_t *end = gate + count; gate != end; gate++) *gate = fixed_sigmoid(*gate);
}

PT_ALWAYS_INLINE int8_t hidden_level(int32_t fine, int32_t zero_point) {
    return (int8_t)clamp(rounded(fine, FINE_BITS) + zero_point, INT8_MIN, INT8_MAX);
}

static void project(pt_context *ctx, const layer *l, const projection *p) {
    for (size_t first = 0; first < l->columns; first += PT_INT8_CHUNK)
        project_chunk(ctx, l, p, first, p->sums + first);
}

static void lstm_step(pt_context *ctx, const layer *l) {
    project(ctx, l, &l->of_input);
    project(ctx, l, &l->of_hidden);
    const size_t units = (size_t)l->r.units;
    int32_t *gates = l->of_input.sums;
    add_projections(l, PT_LSTM_GATES * units);
    apply_sigmoid(gates + PT_LSTM_INPUT * units, 2 * units); /* and the forget gate after it */
    apply_sigmoid(gates + PT_LSTM_OUTPUT * units, units);
    for (size_t unit = 0; unit < units; unit++) {
        const int32_t *gate = gates + unit;
        const int32_t kept = gate[PT_LSTM_FORGET * units] * l->cell[unit];
        const int32_t added =
            gate[PT_LSTM_INPUT * units] * fixed_tanh(gate[PT_LSTM_CANDIDATE * units]);
        const int32_t sum = rounded(kept + (added >> (UNIT_BITS - l->cell_bits)), UNIT_BITS);
        const int32_t cell = clamp(sum, -l->cell_clip, l->cell_clip);
        const int32_t squashed = fixed_tanh(cell * (1 << (GATE_BITS - l->cell_bits)));
        const int32_t hidden = rounded(gate[PT_LSTM_OUTPUT * units] * squashed, UNIT_BITS);
        l->cell[unit] = (int16_t)cell;
        l->of_hidden.row[unit] =
            hidden_level(times(hidden, l->multiplier, MULTIPLIER_BITS), l->range.zero_point);
    }
}

static void gru_step(pt_context *ctx, const layer *l) {
    project(ctx, l, &l->of_input);
    project(ctx, l, &l->of_hidden);
    const size_t units = (size_t)l->r.units;
    int32_t *gates = l->of_input.sums;
    add_projections(l, 2 * units); /* the reset gate, and the update gate */
    apply_sigmoid(gates, 2 * units);
    for (size_t unit = 0; unit < units; unit++) {
        const size_t channel = PT_GRU_CANDIDATE * units + unit;
        const int32_t reset = gates[PT_GRU_RESET * units + unit];
        const int32_t update = gates[PT_GRU_UPDATE * units + unit];
        const int32_t given = input_term(l->scaling + channel, gates[channel]);
        const int32_t held = hidden_term(l->scaling + channel, l->of_hidden.sums[channel]);
        const int32_t squashed = fixed_tanh(wrapping_add(given, times(held, reset, UNIT_BITS)));
        const int32_t candidate = times(squashed, l->multiplier, MULTIPLIER_BITS);
        const int32_t twice_kept = times(l->cell[unit] - candidate, update, UNIT_BITS - 1);
        l->cell[unit] = (int16_t)clamp(candidate + rounded(twice_kept, 1), INT16_MIN, INT16_MAX);
        l->of_hidden.row[unit] = hidden_level(l->cell[unit], l->range.zero_point);
    }
}

void pt_op_int8_lstm(pt_context *ctx, const pt_int8_lstm_args *a) {
    layer l = {.r = PT_LSTM_RECURRENCE(a),
               .of_input = {.weight = a->input_weight},
               .of_hidden = {.weight = a->hidden_weight}};
    l.cell_bits = pt_bounded(ctx, &a->cell_bits, &a->cell_bits, 0, GATE_BITS);
    l.cell_clip = pt_bounded(ctx, &a->cell_clip, &a->cell_clip, 1, INT16_MAX);
    if (prepare(ctx, &l, a->scaling, &a->layout, &a->multiplier, &a->output))
        run_layer(ctx, &l, lstm_step);
}

void pt_op_int8_gru(pt_context *ctx, const pt_int8_gru_args *a) {
    layer l = {.r = {.input = a->input,
                     .hidden = a->hidden,
                     .out = a->out,
                     .reverse = a->reverse,
                     .all_outputs = a->all_outputs},
               .of_input = {.weight = a->input_weight},
               .of_hidden = {.weight = a->hidden_weight}};
    if (prepare(ctx, &l, a->scaling, &a->layout, &a->multiplier, &a->output))
        run_layer(ctx, &l, gru_step);
}
