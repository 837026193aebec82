/* Sweep the micro-kernels of dynamic quantization and of 16-bit weights against their formulas, on the best table that
 * this CPU has. Small whole numbers keep every float exact. It runs on a host, and as the main.c of a firmware image.
 */
#if __has_include("pteron/micro_dynamic.h")
#include "pteron/micro_dynamic.h"
#else
#include "../../kernels/micro/dynamic.h"
#endif

#include <math.h>

#if PT_HAS_DISPATCH
#include <stdio.h>
#include <stdlib.h>
#define board_print puts
#define board_exit exit
#else
#include "board/board.h"
#endif

enum { STEPS = 4, TERMS = STEPS * PT_STEP_TERMS, ZERO_POINT = -7 };

static const pt_dynamic_kernels *kernels;
static float rows[PT_STRIP_ROWS][TERMS];
static pt_step_levels steps[STEPS * PT_STRIP_ROWS];
static uint8_t weights[PT_SLICE_COLUMNS * TERMS];
static float scales[PT_SLICE_COLUMNS * STEPS];
static uint16_t bf16_scales[PT_SLICE_COLUMNS * STEPS];
static pt_totals totals;

static void check(bool ok, const char *kernel) {
    if (ok) return;
    board_print(kernel);
    board_exit(1);
}

static int32_t below(int32_t limit) {
    static uint32_t state = 1;
    state = state * 1664525 + 1013904223;
    return (int32_t)(state >> 16) % limit;
}

/* With a multiplier of a half, so that odd numbers are ties. */
static int32_t level_of(float x) {
    if (isnan(x)) return INT8_MIN;
    const int32_t level = (int32_t)rintf(x / 2) + ZERO_POINT;
    return level < INT8_MIN ? INT8_MIN : level > INT8_MAX ? INT8_MAX : level;
}

static int32_t weight_at(const pt_dynamic_product *p, unsigned bits, size_t column, size_t term) {
    const size_t byte = term * bits / 8, within = column % p->panel;
    const uint8_t stored =
        weights[(column - within) * TERMS * bits / 8 + (byte / 4 * p->panel + within) * 4 + byte % 4];
    return bits == 8 ? (int8_t)stored : (term % 2 ? stored >> 4 : stored & 15) - 8;
}

static void quantize_rows(const pt_dynamic_product *p, unsigned bits) {
    for (size_t row = 0; row < p->rows; row++) {
        for (size_t term = 0; term < TERMS; term++) rows[row][term] = below(50) ? (float)(below(600) - 300) : NAN;
        kernels->quantize(steps + row, p->rows, rows[row], STEPS, (pt_token_mapping){0.5f, ZERO_POINT}, bits);
        for (size_t step = 0; step < STEPS; step++) {
            const size_t first = step - step % p->block_steps;
            if (step != first) steps[first * p->rows + row].offset += steps[step * p->rows + row].offset;
        }
    }
}

static void multiply(const pt_dynamic_product *p, unsigned bits) {
    const pt_format_kernels *format = bits == 8             ? &kernels->int8
                                      : p->block_steps == 1 ? &kernels->short_int4
                                                            : &kernels->int4;
    quantize_rows(p, bits);
    check(format->dot(p, format->tile(p, 0)) == p->rows, "rows");
    for (size_t row = 0; row < p->rows; row++)
        for (size_t column = 0; column < p->columns; column++) {
            const size_t within = column % p->panel;
            const float *scale = scales + (column - within) * p->blocks + within;
            int32_t total = 0;
            for (size_t term = 0; term < TERMS; term++)
                total += level_of(rows[row][term]) * weight_at(p, bits, column, term) *
                         (int32_t)scale[term / PT_STEP_TERMS / p->block_steps * p->panel];
            check(totals[row][column] == (float)total, "product");
        }
}

static void sweep_products(void) {
    for (size_t at = 0; at < sizeof weights; at++) weights[at] = (uint8_t)below(256);
    for (size_t at = 0; at < PT_SLICE_COLUMNS * STEPS; at++) {
        uint32_t bits;
        scales[at] = (float)(below(7) - 3);
        memcpy(&bits, &scales[at], sizeof bits);
        bf16_scales[at] = (uint16_t)(bits >> 16);
    }
    const size_t panel = kernels->panel ? kernels->panel : PT_WIDE_PANEL;
    for (size_t turn = 0; turn < 6 * PT_STRIP_ROWS; turn++) {
        const bool is_bf16 = below(2);
        const size_t blocks = (size_t)1 << turn % 3;
        const pt_dynamic_product p = {.steps = steps,
                                      .weights = weights,
                                      .scales = is_bf16 ? (void *)bf16_scales : scales,
                                      .has_bf16_scales = is_bf16,
                                      .rows = 1 + turn / 6,
                                      .columns = panel * (size_t)(1 + below((int32_t)(PT_SLICE_COLUMNS / panel))),
                                      .panel = panel,
                                      .blocks = blocks,
                                      .block_steps = STEPS / blocks,
                                      .totals = totals};
        multiply(&p, turn % 2 ? 4 : 8);
    }
}

static void range(size_t count) {
    float low = 0, high = 0;
    for (size_t at = 0; at < count; at++) {
        low = rows[0][at] < low ? rows[0][at] : low;
        high = rows[0][at] > high ? rows[0][at] : high;
    }
    const pt_value_range found = kernels->range(rows[0], count);
    check(found.low == low && found.high == high, "range");
}

/* The residual is the output, and whatever follows a row must stay. */
static void finish(size_t columns) {
    static const float row_scales[] = {2, 0.5f}, zero_points[] = {3, -5};
    static float out[2][PT_SLICE_COLUMNS + 1];
    for (size_t row = 0; row < 2; row++)
        for (size_t column = 0; column <= columns; column++) {
            out[row][column] = 9;
            totals[row][column % columns] = (float)below(99);
        }
    const float *sums = scales, *bias = scales + PT_SLICE_COLUMNS;
    kernels->finish(&(pt_dynamic_results){totals[0], row_scales, zero_points, sums, bias, out[0], out[0], 2, columns,
                                          PT_SLICE_COLUMNS + 1, 12, 150});
    for (size_t row = 0; row < 2; row++) {
        for (size_t column = 0; column < columns; column++) {
            const float y =
                row_scales[row] * (totals[row][column] - zero_points[row] * sums[column]) + bias[column] + 9;
            check(out[row][column] == (y < 12 ? 12 : y > 150 ? 150 : y), "finish");
        }
        check(out[row][columns] == 9, "finish");
    }
}

int main(void) {
    pt_context context = {0};
    const pt_micro *table = pt_micro_for(&context);
    kernels = PT_MICRO(table, dynamic);
    sweep_products();
    for (size_t count = 1; count <= TERMS; count++) range(count);
    for (size_t columns = 1; columns <= PT_SLICE_COLUMNS; columns++) finish(columns);
    board_print(PT_MICRO(table, name));
    board_print("\n");
    return 0;
}
