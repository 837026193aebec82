/* From reset to main and on to the exit, with the stack painted so that its peak can be read. */
#include "port.h"

enum { PAINT = 0x5AC3A53C, MOST_PAINTED_WORDS = 4096, FAULT_EXIT_CODE = 70 };

int main(void);

#ifdef __arm__
/* Newlib's libm sets errno, and its own errno comes with a kilobyte of RAM for stdio. */
int *__errno(void) {
    static int value;
    return &value;
}
#endif

static volatile uint32_t *lowest_painted(void) {
    const uintptr_t lowest = (uintptr_t)board_stack_top - MOST_PAINTED_WORDS * sizeof(uint32_t);
    return lowest > (uintptr_t)board_bss_end ? (uint32_t *)lowest : board_bss_end;
}

static PT_NOINLINE void paint_stack(volatile uint32_t *word) {
    const uintptr_t in_use = (uintptr_t)__builtin_frame_address(0) - 32;
    for (; (uintptr_t)word < in_use; word++) *word = PAINT;
}

size_t board_stack_peak(void) {
    volatile uint32_t *word = lowest_painted();
    if (*word != PAINT) {
        board_print("error the stack has overflowed\n");
        board_exit(FAULT_EXIT_CODE);
    }
    while (*word == PAINT) word++;
    paint_stack(word);
    return (uintptr_t)board_stack_top - (uintptr_t)word;
}

void board_start(void) {
    const uint32_t *image = board_data_image;
    for (volatile uint32_t *word = board_data_start; word != board_bss_end; word++)
        *word = (uintptr_t)word < (uintptr_t)board_data_end ? *image++ : 0;
    paint_stack(lowest_painted());
    const int code = main();
    board_report("stack", board_stack_peak());
    board_exit(code);
}

void board_fault(uint32_t cause) {
    board_report("\nerror the processor has faulted, with cause", cause);
    board_exit(FAULT_EXIT_CODE);
}
