/* What a checkpoint holds, and which of the two slots it goes to. Nothing in it depends on how the program was
 * optimized: elements are in row-major order, and buffers are found by key. */
#include "../method.h"
#include "notes.h"
#include "ready.h"
#include "stream.h"

#include <string.h>

enum { MARK = 0x4B435450 /* "PTCK" */, VERSION = 1 };

/* The first four fields and the checksum at the end are the same in every version. */
typedef struct header {
    uint32_t mark, version, sequence, size;
    uint32_t origin, tensors; /* checksums: of the exported program, and of the names and types of what is saved */
    uint32_t rule, moments, accumulate;
    uint32_t updates, pending, random_low, random_high;
} header;

static uint32_t key_of(const pt_parameter *item) {
    const pt_tensor *tensor = &item->weight;
    const uint32_t name = pt_crc32(0, item->name, strlen(item->name) + 1);
    return pt_crc32(pt_crc32(name, &tensor->dtype, 1), tensor->sizes, tensor->rank * sizeof(int32_t));
}

/* The optimizer's floats for each weight. They lie `elements` apart, the moments first. */
static size_t planes_of(const pt_trainer *trainer) { return trainer->moment_count + !!trainer->sums; }

/* The header of a checkpoint made now, but for its sequence number. */
static bool describe(const pt_trainer *trainer, header *h) {
    pt_method *m = trainer->method;
    if (!pt_begin_training(trainer)) return false;
    const uint32_t origin = pt_find_plan(m, "__et_training_origin_");
    *h = (header){
        .mark = MARK,
        .version = VERSION,
        .origin = origin ? pt_int_note(m, origin) : pt_crc32(0, m->config.program, m->config.program_size),
        .rule = trainer->optimizer.rule,
        .moments = trainer->moment_count,
        .accumulate = trainer->accumulate,
        .updates = trainer->updates,
        .pending = trainer->pending,
        .random_low = (uint32_t)m->context.random,
        .random_high = (uint32_t)(m->context.random >> 32),
    };
    uint64_t size = sizeof *h + (uint64_t)trainer->elements * sizeof(float) * planes_of(trainer) + sizeof(uint32_t);
    pt_parameter item;
    for (size_t index = 0; index < trainer->count; index++) {
        if (pt_get_parameter(trainer, index, &item) != PT_OK) return false;
        h->tensors = h->tensors * 31 + key_of(&item);
        size += pt_stored_bytes(&item.weight);
    }
    for (size_t cursor = 0; pt_next_buffer(trainer, &cursor, &item);
         size += sizeof(uint32_t) + pt_stored_bytes(&item.weight))
        h->tensors += key_of(&item);
    h->size = (uint32_t)size;
    return size <= INT32_MAX ? pt_sound(m) : pt_method_refuse(m, PT_LIMIT, PT_TEXT("has 2 GB or more to save"));
}

static void move_tensor(pt_stream *stream, const pt_tensor *tensor, void *data) {
    pt_tensor rows;
    pt_tensor_init(&rows, NULL, tensor->dtype, tensor->rank, tensor->sizes);
    const size_t element = pt_dtype_size(tensor->dtype), run = pt_same_layout(&rows, tensor) ? rows.capacity : 1;
    for (size_t at = 0; at < rows.capacity; at += run)
        pt_stream_move(stream, (uint8_t *)data + (size_t)pt_same_element(&rows, at, tensor) * element, run * element);
}

static void move_parameters(const pt_trainer *trainer, pt_stream *stream) {
    float *planes = trainer->moments ? trainer->moments : trainer->sums;
    pt_parameter item;
    for (size_t index = 0, at = 0; index < trainer->count && pt_get_parameter(trainer, index, &item) == PT_OK;
         index++) {
        move_tensor(stream, &item.weight, item.weight.data);
        if (!pt_is_updated(&item)) continue;
        for (size_t plane = 0; planes && plane < planes_of(trainer); plane++)
            move_tensor(stream, &item.weight, planes + plane * trainer->elements + at);
        at += item.weight.capacity;
    }
}

/* The next buffer with this key, going round at most once. Buffers with no name keep their order. */
static bool find_buffer(const pt_trainer *trainer, size_t *cursor, uint32_t key, pt_parameter *item) {
    for (int round = 0; round < 2; round++, *cursor = 0)
        while (pt_next_buffer(trainer, cursor, item))
            if (key_of(item) == key) return true;
    return false;
}

static void move_buffers(const pt_trainer *trainer, pt_stream *stream) {
    pt_parameter item;
    for (size_t each = 0, cursor = 0; !stream->failed && pt_next_buffer(trainer, &each, &item);) {
        uint32_t key = key_of(&item);
        pt_stream_move(stream, &key, sizeof key);
        if (!stream->writing && !find_buffer(trainer, &cursor, key, &item)) stream->failed = true;
        move_tensor(stream, &item.weight, item.weight.data);
    }
}

static pt_stream open_slot(const pt_flash *flash, int slot, bool writing) {
    const size_t half = flash->size / 2, start = slot ? half : 0;
    return (pt_stream){.flash = flash, .at = start, .end = start + half, .writing = writing};
}

/* Write or read a whole checkpoint. */
static bool move_all(const pt_trainer *trainer, pt_stream stream, header *h) {
    pt_stream_move(&stream, h, sizeof *h);
    move_parameters(trainer, &stream);
    move_buffers(trainer, &stream);
    return pt_stream_close(&stream);
}

/* A page that cannot be read counts as torn, which is how flash with ECC shows that. */
static bool is_whole(const pt_flash *flash, int slot, header *h) {
    pt_stream stream = open_slot(flash, slot, false);
    pt_stream_move(&stream, h, sizeof *h);
    if (stream.failed || h->mark != MARK || h->size < sizeof *h + sizeof(uint32_t)) return false;
    pt_stream_move(&stream, NULL, h->size - sizeof *h - sizeof(uint32_t));
    return pt_stream_close(&stream);
}

/* The slot of the newest whole checkpoint, or -1. */
static int find_newest(const pt_flash *flash, header *newest) {
    header second;
    const bool has_first = is_whole(flash, 0, newest), has_second = is_whole(flash, 1, &second);
    if (!has_second || (has_first && newest->sequence - second.sequence <= INT32_MAX)) return has_first ? 0 : -1;
    *newest = second;
    return 1;
}

static bool check_flash(pt_method *m, const pt_flash *f) {
    return (f->read && f->page && f->page_size && f->sector_size && f->sector_size % f->page_size == 0 &&
            f->size % 2 == 0 && f->size / 2 % f->sector_size == 0) ||
           pt_method_refuse(m, PT_BAD_INPUT, PT_TEXT("needs flash with an even number of sectors, of whole pages"));
}

pt_status pt_checkpoint_measure(const pt_trainer *trainer, size_t *size) {
    header now;
    if (describe(trainer, &now)) *size = now.size;
    return trainer->method->context.error.status;
}

static bool save(const pt_trainer *trainer, const pt_flash *flash) {
    pt_method *m = trainer->method;
    header now, stored;
    if (!describe(trainer, &now) || !check_flash(m, flash)) return false;
    if (now.size > flash->size / 2)
        return pt_method_fail(m, PT_NO_MEMORY, PT_TEXT("needs %e bytes in each half of the flash, but has %f"),
                              (ptrdiff_t)now.size, (ptrdiff_t)(flash->size / 2));
    const int newest = find_newest(flash, &stored), slot = newest == 0;
    now.sequence = newest < 0 ? 1 : stored.sequence + 1;
    return (flash->program && flash->erase && move_all(trainer, open_slot(flash, slot, true), &now) &&
            is_whole(flash, slot, &stored) && stored.sequence == now.sequence) ||
           pt_method_refuse(m, PT_STORAGE, PT_TEXT("could not write its checkpoint to the flash"));
}

pt_status pt_checkpoint_save(const pt_trainer *trainer, const pt_flash *flash) {
    save(trainer, flash);
    return trainer->method->context.error.status;
}

static bool check_stored(pt_method *m, const header *now, const header *stored) {
    if (stored->version != VERSION)
        return pt_method_fail(m, PT_UNSUPPORTED, PT_TEXT("got a checkpoint of version %f, but knows %e: update Pteron"),
                              VERSION, (ptrdiff_t)stored->version);
    if (stored->origin != now->origin)
        return pt_method_refuse(m, PT_BAD_INPUT, PT_TEXT("got a checkpoint of another model"));
    if (stored->tensors != now->tensors)
        return pt_method_refuse(m, PT_BAD_INPUT, PT_TEXT("got a checkpoint that trains other parameters"));
    if (stored->rule != now->rule || stored->moments != now->moments || stored->accumulate != now->accumulate)
        return pt_method_refuse(m, PT_BAD_INPUT, PT_TEXT("got a checkpoint of another optimizer or accumulation"));
    return (stored->size == now->size && stored->pending < now->accumulate) ||
           pt_damaged(m, "got a checkpoint that contradicts itself");
}

static bool load(pt_trainer *trainer, const pt_flash *flash) {
    pt_method *m = trainer->method;
    header now, stored;
    if (!describe(trainer, &now) || !check_flash(m, flash)) return false;
    const int slot = find_newest(flash, &stored);
    if (slot < 0) return pt_method_refuse(m, PT_NOT_FOUND, PT_TEXT("found no whole checkpoint"));
    if (!check_stored(m, &now, &stored)) return false;
    if (!move_all(trainer, open_slot(flash, slot, false), &stored))
        return pt_method_refuse(m, PT_STORAGE, PT_TEXT("could not read its checkpoint a second time"));
    trainer->updates = stored.updates;
    trainer->pending = stored.pending;
    m->context.random = (uint64_t)stored.random_high << 32 | stored.random_low;
    return true;
}

pt_status pt_checkpoint_load(pt_trainer *trainer, const pt_flash *flash) {
    load(trainer, flash);
    return trainer->method->context.error.status;
}
