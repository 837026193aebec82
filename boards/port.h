/* Between the start-up code that all boards share, and the code of one processor. */
#ifndef PT_BOARD_PORT_H
#define PT_BOARD_PORT_H

#include "board.h"

/* From the linker script. */
extern uint32_t board_flash_start[], board_data_image[], board_data_start[], board_data_end[];
extern uint32_t board_ram_start[], board_bss_end[], board_stack_top[];

/* Set up the RAM and run main. The processor calls it from reset, with a stack. */
_Noreturn void board_start(void);

/* Report a fault and exit. */
_Noreturn void board_fault(uint32_t cause);

intptr_t board_semihost(uintptr_t operation, const void *argument);

#endif
