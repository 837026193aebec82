/* The host's console and files. */
#include "port.h"

#include <string.h>

enum { OPEN = 0x01, WRITE_TEXT = 0x04, WRITE = 0x05, READ = 0x06, EXIT_WITH_CODE = 0x20 };
enum { READ_BINARY = 1, WRITE_BINARY = 5, APPLICATION_EXIT = 0x20026 };

void board_print(const char *text) { board_semihost(WRITE_TEXT, text); }

static int open_as(uintptr_t mode, const char *path) {
    return (int)board_semihost(OPEN, (const uintptr_t[]){(uintptr_t)path, mode, strlen(path)});
}

int board_open(const char *path) { return open_as(READ_BINARY, path); }
int board_create(const char *path) { return open_as(WRITE_BINARY, path); }

/* The host answers with the bytes that are left. From a pipe, it may take several calls. */
static bool transfer(uintptr_t operation, int file, uintptr_t address, size_t size) {
    while (size) {
        const size_t left = (size_t)board_semihost(operation, (const uintptr_t[]){(uintptr_t)file, address, size});
        if (left >= size) return false;
        address += size - left;
        size = left;
    }
    return true;
}

bool board_read(int file, void *data, size_t size) { return transfer(READ, file, (uintptr_t)data, size); }
bool board_write(int file, const void *data, size_t size) { return transfer(WRITE, file, (uintptr_t)data, size); }

void board_exit(int code) {
    for (;;) board_semihost(EXIT_WITH_CODE, (const uintptr_t[]){APPLICATION_EXIT, (uintptr_t)code});
}
