/* The functions that the steps of pteron::fused_elementwise can apply. */
#ifndef PT_ELEMENTWISE_FUNCTIONS_H
#define PT_ELEMENTWISE_FUNCTIONS_H

#include "../drivers/map.h"

typedef struct pt_function {
    const char *operands; /* a letter for each: f for a float32 value, and b for a bool */
    pt_row *plain;        /* NULL for a number, which has no operands, and for a rounding */
    uint8_t tuned;        /* the pt_tuned_row that can replace `plain` */
    uint8_t numbers;      /* how many parameters the row takes */
    uint8_t rounds_to;    /* the 16-bit dtype of a rounding, and else 0 */
    bool gives_bool;
} pt_function;

/* The function with this code, or NULL. */
const pt_function *pt_find_function(int64_t code);

/* Its fastest row. */
pt_row *pt_function_row(pt_context *ctx, const pt_function *function);

#endif
