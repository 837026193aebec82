/* Checkpoints on NOR flash: the weights and other state, the optimizer's state, the step count and the random state.
 *
 *     after pt_trainer_init:  pt_checkpoint_load(&trainer, &flash), which gives PT_NOT_FOUND on the first boot
 *     between steps:          pt_checkpoint_save(&trainer, &flash)
 *
 * The region has two slots, and a save leaves the newest checkpoint alone. So wherever the power fails, the next boot
 * loads the old checkpoint or the new one, whole. docs/reference/format.md has the layout.
 */
#ifndef PTERON_CHECKPOINT_H
#define PTERON_CHECKPOINT_H

#include "pteron/train.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Offsets count from the start of the region, and a callback returns false if it fails. Reads and programs are of one
 * whole page, and a page is programmed at most once after its sector is erased. */
typedef struct pt_flash {
    bool (*read)(void *user, size_t offset, void *data, size_t size);
    bool (*program)(void *user, size_t offset, const void *data, size_t size);
    bool (*erase)(void *user, size_t offset, size_t size); /* one sector */
    void *user;
    size_t size;        /* an even number of sectors */
    size_t sector_size; /* a whole number of pages */
    size_t page_size;
    void *page; /* `page_size` bytes of RAM to work in */
} pt_flash;

/* The bytes of one checkpoint, which each half of the region must hold. A failure is described in the method. */
pt_status pt_checkpoint_measure(const pt_trainer *trainer, size_t *size);

/* It reads the checkpoint back, and gives PT_STORAGE if that is not whole. */
pt_status pt_checkpoint_save(const pt_trainer *trainer, const pt_flash *flash);

/* Load the newest whole checkpoint. One of another model or optimizer is PT_BAD_INPUT. A failure changes nothing, but
 * for PT_STORAGE, after which the method and the trainer must be set up again. */
pt_status pt_checkpoint_load(pt_trainer *trainer, const pt_flash *flash);

#ifdef __cplusplus
}
#endif

#endif
