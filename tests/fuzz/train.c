/* Training steps, around a checkpoint that the bundle damages. */
#include "../../runtime/src/train/stream.h"
#include "target.h"

enum { SECTOR = 256, MOST_CHECKPOINT_BYTES = 1 << 15, SIZE_AT = 12 };

static bool read_page(void *user, size_t offset, void *data, size_t size) {
    return memcpy(data, (uint8_t *)user + offset, size);
}

static bool program_page(void *user, size_t offset, const void *data, size_t size) {
    return memcpy((uint8_t *)user + offset, data, size);
}

static bool erase(void *user, size_t offset, size_t size) { return memset((uint8_t *)user + offset, 0xFF, size); }

/* Make the checksum right again, so that the damage gets past it. */
static void repair(uint8_t *slot, size_t room) {
    uint32_t size;
    memcpy(&size, slot + SIZE_AT, sizeof size);
    if (size < sizeof size || size > room) return;
    const uint32_t crc = pt_crc32(0, slot, size - sizeof crc);
    memcpy(slot + size - sizeof crc, &crc, sizeof crc);
}

static void reload(pt_trainer *trainer, const bundle *given) {
    size_t size;
    if (pt_checkpoint_measure(trainer, &size) != PT_OK || size > MOST_CHECKPOINT_BYTES) return;
    const size_t half = (size / SECTOR + 1) * SECTOR, page = SECTOR >> given->settings.flash % 4 * 2;
    uint8_t *region = exact_memory(2 * half);
    const pt_flash flash = {read_page, program_page, erase, region, 2 * half, SECTOR, page, exact_memory(page)};
    if (!region) return;
    pt_checkpoint_save(trainer, &flash);
    if (given->settings.flash & 4) pt_checkpoint_save(trainer, &flash);
    uint8_t *newest = region + (given->settings.flash & 4 ? half : 0);
    for (size_t at = 0; at < given->sizes[DAMAGE] && at < half; at++) newest[at] ^= given->parts[DAMAGE][at];
    if (given->settings.flash & 24) repair(newest, half);
    pt_checkpoint_load(trainer, &flash);
    if (given->settings.flash & 32) pt_checkpoint_save(trainer, &flash);
}

void train(pt_method *method, const bundle *given) {
    const unsigned bits = given->settings.optimizer;
    const pt_optimizer optimizer = {
        .rule = (pt_rule)(bits % 4 % 3),
        .learning_rate = 0.1,
        .weight_decay = bits & 4 ? 0.01 : 0,
        .momentum = bits & 8 ? 0.9 : 0,
        .nesterov = (bits & 24) == 24,
        .max_norm = bits & 32 ? 1 : 0,
        .accumulate = bits & 64 ? 2 : 0,
    };
    pt_trainer trainer;
    size_t size, backup;
    if (pt_trainer_measure(method, &optimizer, &size) != PT_OK || pt_trainer_measure_backup(method, &backup) != PT_OK)
        return;
    if (!(bits & 128) && backup <= MOST_CHECKPOINT_BYTES) size += backup;
    if (pt_trainer_init(&trainer, method, &optimizer, exact_memory(size), size) != PT_OK) return;
    set_inputs(method, given, false);
    pt_train_step(&trainer);
    reload(&trainer, given);
    set_inputs(method, given, false);
    pt_train_step(&trainer);
}
