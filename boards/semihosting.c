/* The host's console and files. */
#include "port.h"

#include <string.h>

enum { OPEN = 0x01, WRITE_TEXT = 0x04, READ = 0x06, EXIT_WITH_CODE = 0x20 };
enum { READ_BINARY = 1, APPLICATION_EXIT = 0x20026 };

void board_print(const char *text) { board_semihost(WRITE_TEXT, text); }

int board_open(const char *path) {
    return (int)board_semihost(OPEN, (const uintptr_t[]){(uintptr_t)path, READ_BINARY, strlen(path)});
}

bool board_read(int file, void *data, size_t size) {
    const intptr_t unread = board_semihost(READ, (const uintptr_t[]){(uintptr_t)file, (uintptr_t)data, size});
    return unread == 0;
}

void board_exit(int code) {
    for (;;) board_semihost(EXIT_WITH_CODE, (const uintptr_t[]){APPLICATION_EXIT, (uintptr_t)code});
}
