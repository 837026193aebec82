/* Sweep the edges of the int8 micro-kernels' tiles, on every table that this CPU has, against their formulas.
 * It runs on a host, where each buffer ends at a page that faults, and as the main.c of a firmware image. */
#define _DEFAULT_SOURCE
#if __has_include("pteron/micro_micro.h")
#include "pteron/micro_micro.h"
#else
#include "../../kernels/micro/micro.h"
#endif

#include <string.h>

enum { SLOT = 1 << 16, SLOTS = 6, GUARD = 64, STALE = 0x5A };
enum { A, B, OUT, WORK, NUMBERS, SUMS };

#if PT_HAS_DISPATCH
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#define board_print puts
#define board_exit exit

static int8_t *new_slot(void) {
    int8_t *const pages = mmap(NULL, 2 * SLOT, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + SLOT, SLOT, PROT_NONE);
    return pages;
}
#else
#include "board/board.h"

static int8_t *new_slot(void) {
    static _Alignas(16) int8_t memory[SLOTS][SLOT];
    static int used;
    return memory[used++];
}
#endif

static int8_t *slots[SLOTS];
static const pt_micro *table;

static void check(bool ok, const char *kernel) {
    if (ok) return;
    board_print(PT_MICRO(table, name)), board_print(kernel);
    board_exit(1);
}

static uint32_t bits(void) {
    static uint32_t state = 1;
    state ^= state << 13, state ^= state >> 17, state ^= state << 5;
    return state;
}

static int32_t draw(int32_t low, int32_t high) { return low + (int32_t)(bits() % (uint32_t)(high - low + 1)); }

/* Random bytes at the end of a slot. A quarter are -128, whose products are the largest. */
static void *filled(int slot, size_t bytes) {
    int8_t *const data = slots[slot] + SLOT - bytes;
    for (size_t i = 0; i < bytes; i++) data[i] = bits() % 4 ? (int8_t)bits() : INT8_MIN;
    return data;
}

static void *stale(int slot, size_t bytes) { return memset(slots[slot] + SLOT - GUARD - bytes, STALE, bytes + GUARD); }

static void check_untouched(const void *from, size_t bytes, const char *kernel) {
    for (size_t i = 0; i < bytes; i++) check(((const int8_t *)from)[i] == STALE, kernel);
}

/* Mostly the numbers of a real layer, at times ones that make many ties, and at times any at all. */
static void draw_scale(int32_t *multiplier, int32_t *shift, int32_t usual_shift) {
    const int32_t kind = draw(0, 39);
    *multiplier = kind == 0 ? (int32_t)bits() : kind < 14 ? 1 << 30 : draw(1 << 30, INT32_MAX);
    *shift = kind == 0 ? draw(-40, 40) : kind == 1 ? draw(-2, 1) : usual_shift - draw(0, 2);
}

static pt_i8_range draw_range(void) {
    return bits() % 2 ? (pt_i8_range){draw(-128, 127), -128, 127}
                      : (pt_i8_range){draw(-9, 9), draw(-20, 10), draw(10, 127)};
}

static pt_i8_scaling draw_scaling(size_t channels, int32_t usual_shift) {
    int32_t *const numbers = filled(NUMBERS, 3 * channels * sizeof(int32_t));
    for (size_t i = 0; i < channels; i++) {
        if (bits() % 8) numbers[i] = draw(-99, 99);
        draw_scale(&numbers[channels + i], &numbers[2 * channels + i], usual_shift);
    }
    return (pt_i8_scaling){numbers, numbers + channels, numbers + 2 * channels, draw_range()};
}

static int8_t fit(uint32_t sum, pt_scale scale, pt_i8_range range) {
    const int32_t x = (int32_t)((uint32_t)pt_rescale((int32_t)sum, scale) + (uint32_t)range.zero_point);
    return (int8_t)(x < range.low ? range.low : x > range.high ? range.high : x);
}

static int8_t scaled(int32_t sum, const pt_i8_scaling *s, size_t channel) {
    const pt_scale scale = pt_scale_of(s->multipliers[channel], s->shifts[channel]);
    return fit((uint32_t)sum + (uint32_t)s->bias[channel], scale, s->range);
}

/* Returns whether the table takes this layout. */
static bool multiply(const pt_i8_layout *l, size_t rows, size_t columns, size_t depth) {
    const size_t work = rows > 1 || l->input_offset ? l->work * depth : 0;
    const pt_i8_product p = {l,
                             rows,
                             columns,
                             depth,
                             filled(A, rows * depth),
                             filled(B, columns * depth),
                             stale(SUMS, rows * columns * sizeof(int32_t)),
                             stale(WORK, work)};
    if (!PT_MICRO(table, multiply_i8)(&p)) return false;
    for (size_t at = 0; at < rows * columns; at++) {
        const size_t column = at % columns;
        const int8_t *const a = p.a + at / columns * depth;
        const int8_t *const w = p.weights + column / l->block * l->block * depth + column % l->block * l->group;
        int32_t sum = 0;
        for (size_t i = 0; i < depth; i++)
            sum += (a[i] + l->input_offset) * w[i / l->group * l->group * l->block + i % l->group];
        check(p.sums[at] == sum, "multiply");
    }
    check_untouched(p.sums + rows * columns, GUARD, "multiply");
    check_untouched((int8_t *)p.work + work, GUARD, "multiply");
    return true;
}

static void sweep_products(void) {
    int taken = 0;
    for (const pt_i8_layout *l = pt_i8_layouts; l < pt_i8_layouts + PT_LAYOUTS; l++) {
        if (!multiply(l, 1, l->block, l->group)) continue;
        taken++;
        for (size_t rows = 1; rows <= 2u * l->rows + 1; rows++)
            for (size_t blocks = 1; blocks <= 5; blocks++)
                for (size_t groups = 1; groups <= 3; groups++) multiply(l, rows, blocks * l->block, groups * l->group);
        for (size_t groups = 4; groups <= 20; groups++)
            multiply(l, 1 + groups % 2 * l->rows, 2 * l->block, groups * l->group);
    }
    check(taken == 1, "has not one layout of its own");
}

static void requantize(size_t rows, size_t columns) {
    const size_t sums_row = (columns + 3) / 4 * 4, out_row = columns + bits() % 3;
    int32_t *const sums = filled(SUMS, rows * sums_row * sizeof(int32_t));
    for (size_t i = 0; i < rows * sums_row; i++)
        sums[i] = bits() % 8 ? draw(-2000, 2000) : bits() % 4 ? sums[i] : INT32_MIN;
    const pt_i8_scaling scaling = draw_scaling(columns, -3);
    const pt_i8_sums block = {rows, columns, sums, stale(OUT, rows * out_row), sums_row, out_row};
    PT_MICRO(table, requantize)(&block, &scaling);
    for (size_t at = 0; at < rows * out_row + GUARD; at++) {
        const size_t row = at / out_row, column = at % out_row;
        const bool is_set = row < rows && column < columns;
        check(block.out[at] == (is_set ? scaled(sums[row * sums_row + column], &scaling, column) : STALE),
              "requantize");
    }
}

static pt_scale any_scale(int32_t usual_shift) {
    int32_t multiplier, shift;
    draw_scale(&multiplier, &shift, usual_shift);
    return pt_scale_of(multiplier, shift);
}

static void add(size_t count) {
    const int8_t *const a = filled(A, count), *const b = filled(B, count);
    int8_t *const out = stale(OUT, count);
    const pt_i8_addition k = {.a = {draw(-128, 127), any_scale(0)},
                              .b = {draw(-128, 127), any_scale(0)},
                              .scale = any_scale(-18),
                              .range = draw_range()};
    PT_MICRO(table, add_i8)(count, out, a, b, &k);
    for (size_t i = 0; i < count; i++) {
        const uint32_t x = (uint32_t)pt_rescale((a[i] - k.a.zero_point) * (1 << PT_ADD_HEADROOM), k.a.scale);
        const uint32_t y = (uint32_t)pt_rescale((b[i] - k.b.zero_point) * (1 << PT_ADD_HEADROOM), k.b.scale);
        check(out[i] == fit(x + y, k.scale, k.range), "add");
    }
    check_untouched(out + count, GUARD, "add");
}

static void depthwise(size_t columns, size_t channels, size_t kernel_rows, size_t kernel_columns, size_t dilation) {
    const size_t rows = 1 + bits() % (columns < 8 ? 12 : 2), stride = 1 + bits() % 2;
    const size_t pitch = PT_SLICE * ((columns - 1) * stride + (kernel_columns - 1) * dilation + 1);
    const size_t taps = kernel_rows * kernel_columns, out_pixel = channels + bits() % 2;
    const pt_i8_band b = {rows,
                          columns,
                          channels,
                          kernel_rows,
                          kernel_columns,
                          filled(A, (rows + kernel_rows - 1) * pitch),
                          filled(B, taps * PT_SLICE),
                          pitch,
                          stride * PT_SLICE,
                          pitch,
                          dilation * PT_SLICE,
                          stale(OUT, rows * columns * out_pixel),
                          out_pixel};
    const pt_i8_scaling scaling = draw_scaling(channels, -8);
    PT_MICRO(table, depthwise_i8)(&b, &scaling);
    for (size_t at = 0; at < rows * columns * out_pixel; at++) {
        const size_t pixel = at / out_pixel, channel = at % out_pixel;
        const int8_t *const window = b.band + pixel / columns * pitch + pixel % columns * b.column_step + channel;
        int32_t sum = 0;
        for (size_t tap = 0; tap < taps && channel < channels; tap++)
            sum += window[tap / kernel_columns * pitch + tap % kernel_columns * b.tap_column_step] *
                   b.weights[tap * PT_SLICE + channel];
        check(b.out[at] == (channel < channels ? scaled(sum, &scaling, channel) : STALE), "depthwise");
    }
    check_untouched(b.out + rows * columns * out_pixel, GUARD, "depthwise");
}

/* Six runs, with a gap after each in the target. */
static void copy(size_t bytes, size_t gap) {
    const size_t pitch = bytes + gap;
    const int8_t *const from = filled(A, 6 * bytes);
    int8_t *const to = stale(OUT, 6 * pitch);
    PT_MICRO(table, copy_i8)(to, from, bytes, (pt_i8_loop[]){{2, 3 * pitch, 3 * bytes}, {3, pitch, bytes}});
    for (size_t at = 0; at < 6 * pitch; at++)
        check(to[at] == (at % pitch < bytes ? from[at / pitch * bytes + at % pitch] : STALE), "copy");
    check_untouched(to + 6 * pitch, GUARD, "copy");

    int8_t *const row = stale(OUT, pitch);
    PT_MICRO(table, fill_i8)(row, -3, bytes);
    for (size_t at = 0; at < pitch + GUARD; at++) check(row[at] == (at < bytes ? -3 : STALE), "fill");
}

static void sweep_table(void) {
    sweep_products();
    for (size_t count = 1; count <= 140; count++) {
        requantize(1 + count % 7, 1 + count % 37);
        add(count);
        copy(count, 1), copy(count, 4);
    }
    for (size_t columns = 1; columns <= 50; columns++) {
        depthwise(columns, 1 + columns % PT_SLICE, 3, 3, 1);
        depthwise(columns, 1 + columns * 7 % PT_SLICE, 1 + columns % 4, 1 + columns % 5, 1 + bits() % 2);
    }
    board_print(PT_MICRO(table, name)), board_print("\n");
}

int main(void) {
    for (int slot = 0; slot < SLOTS; slot++) slots[slot] = new_slot();
#if PT_HAS_DISPATCH
    for (size_t index = 0; (table = pt_micro_table(index)); index++) sweep_table();
#else
    sweep_table();
#endif
    return 0;
}
