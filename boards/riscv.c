/* Reset, flash protection and the instruction counter on RV32, in machine mode. */
#include "port.h"

#define READ_CSR(name, value) __asm__ volatile("csrr %0, " #name : "=r"(value))
#define WRITE_CSR(name, value) __asm__ volatile("csrw " #name ", %0" ::"r"(value))

uint64_t board_instructions(void) {
    uint32_t high, low, again;
    do {
        READ_CSR(minstreth, high);
        READ_CSR(minstret, low);
        READ_CSR(minstreth, again);
    } while (high != again);
    return (uint64_t)high << 32 | low;
}

/* The host knows the call by the two instructions around the break, which must be full-size and in one page. */
intptr_t board_semihost(uintptr_t operation, const void *argument) {
    register uintptr_t a0 __asm__("a0") = operation;
    register const void *a1 __asm__("a1") = argument;
    __asm__ volatile(".balign 16\n .option push\n .option norvc\n"
                     "slli zero, zero, 31\n ebreak\n srai zero, zero, 7\n .option pop"
                     : "+r"(a0)
                     : "r"(a1)
                     : "memory");
    return (intptr_t)a0;
}

__attribute__((aligned(4))) static void trap(void) {
    uint32_t cause;
    READ_CSR(mcause, cause);
    board_fault(cause);
}

/* Only a locked entry binds machine mode. Entry 1 covers the addresses from entry 0 up to its own. */
__attribute__((used)) static void protect_and_start(void) {
    enum { READ = 1, EXECUTE = 4, TOP_OF_RANGE = 8, LOCKED = 128 };
    WRITE_CSR(mtvec, trap);
    WRITE_CSR(pmpaddr0, (uintptr_t)board_flash_start / 4);
    WRITE_CSR(pmpaddr1, (uintptr_t)board_ram_start / 4);
    WRITE_CSR(pmpcfg0, (READ | EXECUTE | TOP_OF_RANGE | LOCKED) << 8);
    board_start();
}

__attribute__((naked, section(".reset"))) void board_reset(void) {
    __asm__("la sp, board_stack_top\n j protect_and_start");
}
