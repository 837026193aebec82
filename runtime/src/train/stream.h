/* A checksummed stream of bytes over the pages of a flash. After a failure it moves no more bytes. */
#ifndef PT_TRAIN_STREAM_H
#define PT_TRAIN_STREAM_H

#include "pteron/checkpoint.h"

/* The CRC-32 of zlib, continued from `crc`, which starts at 0. */
uint32_t pt_crc32(uint32_t crc, const void *data, size_t size);

typedef struct pt_stream {
    const pt_flash *flash;
    size_t at, end; /* offsets in the region; `at` starts on a sector */
    uint32_t crc;   /* of all bytes so far */
    bool writing, failed;
} pt_stream;

/* Write `data`, erasing each sector on the way; or read into it, or past the bytes if it is NULL. */
void pt_stream_move(pt_stream *stream, void *data, size_t size);

/* Write or check the checksum, which ends the stream. Returns whether all went well. */
bool pt_stream_close(pt_stream *stream);

#endif
