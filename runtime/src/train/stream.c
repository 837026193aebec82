#include "stream.h"
#include "pteron/prelude.h"

#include <string.h>

uint32_t pt_crc32(uint32_t crc, const void *data, size_t size) {
    static const uint32_t of_nibble[16] = {0x00000000, 0x1DB71064, 0x3B6E20C8, 0x26D930AC, 0x76DC4190, 0x6B6B51F4,
                                           0x4DB26158, 0x5005713C, 0xEDB88320, 0xF00F9344, 0xD6D6A3E8, 0xCB61B38C,
                                           0x9B64C2B0, 0x86D3D2D4, 0xA00AE278, 0xBDBDF21C};
    crc = ~crc;
    for (size_t i = 0; i < size; i++) {
        crc ^= ((const uint8_t *)data)[i];
        crc = crc >> 4 ^ of_nibble[crc & 15];
        crc = crc >> 4 ^ of_nibble[crc & 15];
    }
    return ~crc;
}

static bool program_page(const pt_flash *flash, size_t offset) {
    return (offset % flash->sector_size || flash->erase(flash->user, offset, flash->sector_size)) &&
           flash->program(flash->user, offset, flash->page, flash->page_size);
}

void pt_stream_move(pt_stream *stream, void *data, size_t size) {
    const pt_flash *flash = stream->flash;
    stream->failed |= size > stream->end - stream->at;
    for (size_t done = 0; done < size && !stream->failed;) {
        const size_t used = stream->at % flash->page_size, room = flash->page_size - used;
        const size_t count = size - done < room ? size - done : room;
        uint8_t *part = (uint8_t *)flash->page + used;
        if (stream->writing) {
            memcpy(part, (const uint8_t *)data + done, count);
            stream->failed = count == room && !program_page(flash, stream->at - used);
        } else {
            stream->failed = !used && !flash->read(flash->user, stream->at, flash->page, flash->page_size);
            if (data && !stream->failed) memcpy((uint8_t *)data + done, part, count);
        }
        stream->crc = pt_crc32(stream->crc, part, count);
        stream->at += count;
        done += count;
    }
}

bool pt_stream_close(pt_stream *stream) {
    const pt_flash *flash = stream->flash;
    const uint32_t expected = stream->crc;
    uint32_t stored = expected;
    pt_stream_move(stream, &stored, sizeof stored);
    const size_t used = stream->at % flash->page_size;
    if (stream->writing && used && !stream->failed) {
        memset((uint8_t *)flash->page + used, 0xFF, flash->page_size - used);
        stream->failed = !program_page(flash, stream->at - used);
    }
    return !stream->failed && stored == expected;
}
