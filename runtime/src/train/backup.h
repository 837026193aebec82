/* A copy of the buffers, such as running statistics, which a run changes before anyone knows that the step is good.
 * With no room for the copy, these functions do nothing. */
#ifndef PT_TRAIN_BACKUP_H
#define PT_TRAIN_BACKUP_H

#include "pteron/train.h"

size_t pt_backup_size(const pt_trainer *trainer);

/* Find room for the copy: in `spare`, or else in the method's extra scratch. */
void pt_place_backup(pt_trainer *trainer, uint8_t *spare, size_t spare_size);

/* These two go around each step. Closing puts the buffers back if the method has failed. */
void pt_open_backup(const pt_trainer *trainer);
void pt_close_backup(const pt_trainer *trainer);

/* Fail if the run has put a NaN or an infinity into a buffer. One that was there before, as in a mask, may stay. */
bool pt_check_buffers(const pt_trainer *trainer);

#endif
