#include "backup.h"

#include "../method.h"
#include "finite.h"
#include "ready.h"

#include <string.h>

size_t pt_backup_size(const pt_trainer *trainer) {
    size_t size = 0;
    pt_parameter buffer;
    for (size_t cursor = 0; pt_next_buffer(trainer, &cursor, &buffer);) {
        const size_t bytes = pt_stored_bytes(&buffer.weight);
        size = bytes < SIZE_MAX - size ? size + bytes : SIZE_MAX;
    }
    return size;
}

void pt_place_backup(pt_trainer *trainer, uint8_t *spare, size_t spare_size) {
    const pt_method *m = trainer->method;
    const size_t size = pt_backup_size(trainer);
    trainer->restores_buffers = size <= spare_size || size <= m->extra_scratch;
    if (!size || !trainer->restores_buffers) return;
    if (size <= spare_size) {
        trainer->backup = spare;
    } else {
        trainer->backup = m->context.scratch + m->context.scratch_size - size;
        trainer->borrowed_scratch = size;
    }
}

static void copy_buffers(const pt_trainer *trainer, bool restoring) {
    uint8_t *copy = trainer->backup;
    pt_parameter buffer;
    for (size_t cursor = 0; copy && pt_next_buffer(trainer, &cursor, &buffer);) {
        void *live = buffer.weight.data;
        const size_t size = pt_stored_bytes(&buffer.weight);
        if (size) memcpy(restoring ? live : copy, restoring ? copy : live, size);
        copy += size;
    }
}

void pt_open_backup(const pt_trainer *trainer) {
    trainer->method->context.scratch_size -= trainer->borrowed_scratch;
    copy_buffers(trainer, false);
}

void pt_close_backup(const pt_trainer *trainer) {
    pt_context *ctx = &trainer->method->context;
    ctx->scratch_size += trainer->borrowed_scratch;
    if (!pt_failed(ctx)) return;
    const pt_error error = ctx->error;
    pt_begin(trainer->method); /* no tensor can be read while an error stands */
    copy_buffers(trainer, true);
    ctx->error = error;
}

bool pt_check_buffers(const pt_trainer *trainer) {
    pt_method *m = trainer->method;
    const uint8_t *copy = trainer->backup;
    pt_parameter buffer;
    for (size_t cursor = 0; copy && pt_next_buffer(trainer, &cursor, &buffer);) {
        if (!pt_stays_finite(&buffer.weight, copy)) {
            m->context.error.name = *buffer.name ? buffer.name : PT_TEXT("one with no name");
            return pt_method_refuse(m, PT_NOT_FINITE, PT_TEXT("makes a buffer not finite: %n"));
        }
        copy += pt_stored_bytes(&buffer.weight);
    }
    return true;
}
