/* A main.c that reports on the board itself, and then writes to its flash. */
#include "board/board.h"
#include "model.h"

static _Alignas(PT_ALIGNMENT) uint8_t memory[MODEL_FORWARD_MEMORY_BYTES];
static pt_method method;

static PT_NOINLINE void few_nops(void) { __asm__ volatile(".rept 100\n nop\n .endr"); }
static PT_NOINLINE void many_nops(void) { __asm__ volatile(".rept 10100\n nop\n .endr"); }

static PT_NOINLINE uint64_t cost(void (*volatile function)(void)) {
    const uint64_t start = board_instructions();
    function();
    return board_instructions() - start;
}

int main(void) {
    pt_memory need;
    board_check(&method, pt_measure(&method, &model_forward, &need));
    board_report("declared", sizeof memory);
    board_report("measured", need.total);
    board_report("one_fewer", pt_load(&method, &model_forward, memory, sizeof memory - 1));
    board_report("expected", (size_t)method.context.error.expected);
    board_report("enough", pt_load(&method, &model_forward, memory, sizeof memory));
    board_report("nops", cost(many_nops) - cost(few_nops));

    volatile uint32_t *word = (volatile uint32_t *)model_program;
    const uint32_t before = *word;
    *word = 0;
    board_report("changed", *word != before);
    return 0;
}
