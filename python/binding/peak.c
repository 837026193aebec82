#include "peak.h"

#include "../../kernels/micro/micro.h"

enum { ROWS = 24, COLUMNS = 64, DEPTH = 256, PRODUCTS = 64, FLOAT_WORK = 3 << 23 };

/* The operands fit in the first-level cache, and the rows and the columns are whole tiles on every table. */
static size_t spin_on_integers(const pt_micro *table) {
    _Alignas(64) static const int8_t zeros[COLUMNS * DEPTH];
    _Alignas(64) int32_t sums[ROWS * COLUMNS];
    _Alignas(64) uint8_t work[ROWS * DEPTH];
    const pt_i8_product product = {.layout = &pt_i8_layouts[table->int8_layout - 1],
                                   .rows = ROWS,
                                   .columns = COLUMNS,
                                   .depth = DEPTH,
                                   .a = zeros,
                                   .weights = zeros,
                                   .sums = sums,
                                   .work = work};
    for (int turn = 0; turn < PRODUCTS; turn++) table->multiply_i8(&product);
    return (size_t)PRODUCTS * ROWS * COLUMNS * DEPTH;
}

size_t spin_at_peak(const pt_micro *table, bool integers) {
    if (integers) return spin_on_integers(table);
    if (!table->spin) return 0;
    table->spin(FLOAT_WORK, 0.5f);
    return FLOAT_WORK;
}
