/* As much of a board as trials.c needs, for a Linux process. */
#include "board.h"

#include <fcntl.h>
#include <unistd.h>

int board_open(const char *path) { return open(path, O_RDONLY); }
int board_create(const char *path) { return creat(path, 0666); }

bool board_read(int file, void *data, size_t size) {
    for (ssize_t count; size; size -= (size_t)count, data = (char *)data + count)
        if ((count = read(file, data, size)) <= 0) return false;
    return true;
}

bool board_write(int file, const void *data, size_t size) { return write(file, data, size) == (ssize_t)size; }

size_t board_stack_peak(void) { return 0; }
