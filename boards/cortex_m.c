/* Reset, flash protection and the instruction counter on Cortex-M. */
#include "port.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))

#define FPU_ACCESS REGISTER(0xE000ED88)
#define MPU_CONTROL REGISTER(0xE000ED94)
#define MPU_REGION REGISTER(0xE000ED98)
#define MPU_BASE REGISTER(0xE000ED9C)
#define MPU_LIMIT REGISTER(0xE000EDA0) /* on Armv7-M, the size and the attributes */
#define MPU_MEMORY_TYPES REGISTER(0xE000EDC0)

enum { MPU_ON_OVER_DEFAULT_MAP = 5, REGION_ON = 1 };

#if __ARM_ARCH >= 8
/* Everything below the RAM, and the ROM that holds a large model. */
static void protect_flash(void) {
    enum { READ_ONLY = 3 << 1, NORMAL_CACHED = 0xAA };
    static const uint32_t regions[][2] = {{0, 0x20000000}, {0x28000000, 0x28800000}};
    MPU_MEMORY_TYPES = NORMAL_CACHED;
    for (uint32_t region = 0; region < 2; region++) {
        MPU_REGION = region;
        MPU_BASE = regions[region][0] | READ_ONLY;
        MPU_LIMIT = (regions[region][1] - 32) | REGION_ON;
    }
    MPU_CONTROL = MPU_ON_OVER_DEFAULT_MAP;
}
#elif __ARM_ARCH == 7
/* Everything below the RAM. */
static void protect_flash(void) {
    enum { READ_ONLY = 6 << 24, CACHED = 1 << 17, SIZE_512_MB = 28 << 1 };
    MPU_REGION = 0;
    MPU_BASE = 0;
    MPU_LIMIT = READ_ONLY | CACHED | SIZE_512_MB | REGION_ON;
    MPU_CONTROL = MPU_ON_OVER_DEFAULT_MAP;
}
#else
static void protect_flash(void) {} /* a Cortex-M0 has no MPU */
#endif

#ifdef BOARD_FPGA_IO
static void start_counter(void) {}

/* The counter has 32 bits, and the slow one beside it tells how often it has wrapped. */
static uint64_t ticks(void) {
    enum { AT_100_HZ = 0x14, COUNTER = 0x18 };
    const uint64_t coarse = (uint64_t)REGISTER(BOARD_FPGA_IO + AT_100_HZ) * (BOARD_MHZ * 10000);
    return coarse + (uint64_t)(int32_t)(REGISTER(BOARD_FPGA_IO + COUNTER) - (uint32_t)coarse);
}
#else
enum { START = 0x000, CAPTURE = 0x040, BIT_MODE = 0x508, PRESCALER = 0x510, CAPTURED = 0x540, BITS_32 = 3 };

static void start_counter(void) {
    REGISTER(BOARD_NRF_TIMER + BIT_MODE) = BITS_32;
    REGISTER(BOARD_NRF_TIMER + PRESCALER) = 0;
    REGISTER(BOARD_NRF_TIMER + START) = 1;
}

static uint64_t ticks(void) {
    REGISTER(BOARD_NRF_TIMER + CAPTURE) = 1;
    return REGISTER(BOARD_NRF_TIMER + CAPTURED);
}
#endif

/* QEMU is told that an instruction takes 128 ns. */
uint64_t board_instructions(void) { return ticks() * (4096 * 1000 / 128 / BOARD_MHZ) / 4096; }

intptr_t board_semihost(uintptr_t operation, const void *argument) {
    register uintptr_t r0 __asm__("r0") = operation;
    register const void *r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
    return (intptr_t)r0;
}

void board_reset(void) {
#ifdef __ARM_FP
    FPU_ACCESS |= 0xFu << 20;
#endif
    protect_flash();
    __asm__ volatile("dsb\n isb" ::: "memory");
    start_counter();
    board_start();
}

/* With no other handler enabled, every fault is a hard fault, which is exception 3. */
static void hard_fault(void) { board_fault(3); }

__attribute__((section(".reset"), used)) static const struct {
    const void *stack;
    void (*reset)(void), (*nmi)(void), (*hard_fault)(void);
} vectors = {board_stack_top, board_reset, hard_fault, hard_fault};
