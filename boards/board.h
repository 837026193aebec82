/* What a program can ask of its board. Text and files go through semihosting, so they need an emulator or a debugger.
 * The start-up code calls main, prints the peak stack, and exits with main's result. */
#ifndef PT_BOARD_H
#define PT_BOARD_H

#include "pteron/pteron.h"

/* The instructions executed so far. The count holds under QEMU, with the flags that the Makefile gives it. */
uint64_t board_instructions(void);

void board_print(const char *text);

/* Print a space and a decimal number. */
void board_print_number(uint64_t number);

/* Print the line "<name> <number>". */
void board_report(const char *name, uint64_t number);

/* Print the line "bytes <hexadecimal digits>". */
void board_report_bytes(const void *data, size_t size);

/* Print every output of the method, for `pteron firmware --run` to read. */
void board_report_outputs(pt_method *method);

/* If the status is a failure, print the method's error and exit. */
void board_check(pt_method *method, pt_status status);

/* Open a file of the host's to read it, or to write it afresh; or give -1. */
int board_open(const char *path);
int board_create(const char *path);

/* Read or write exactly `size` bytes, or give false. */
bool board_read(int file, void *data, size_t size);
bool board_write(int file, const void *data, size_t size);

/* The most stack that was in use since the last call, or since reset. */
size_t board_stack_peak(void);

_Noreturn void board_exit(int code);

#endif
