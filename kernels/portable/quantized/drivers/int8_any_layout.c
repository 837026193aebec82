#include "int8_driver.h"

void pt_int8_multiply_any(const pt_i8_product *p) {
    const size_t block = p->layout->block, group = p->layout->group;
    const int32_t offset = p->layout->input_offset;
    for (size_t row = 0; row < p->rows; row++) {
        for (size_t column = 0; column < p->columns; column++) {
            const size_t lane = column & (block - 1);
            const int8_t *a = p->a + row * p->depth;
            const int8_t *w = p->weights + (column - lane) * p->depth + lane * group;
            uint32_t sum = 0;
            for (size_t term = 0; term < p->depth; term += group)
                for (size_t i = 0; i < group; i++)
                    sum += (uint32_t)((a[term + i] + offset) * w[term * block + i]);
            p->sums[row * p->columns + column] = (int32_t)sum;
        }
    }
}
