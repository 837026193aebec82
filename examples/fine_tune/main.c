/* A digit classifier meets inverted digits, and recovers by training on the device. See docs/fine-tuning.md. */
#include "board/board.h"
#include "model.h"
#include "pteron/checkpoint.h"

#include <string.h>

enum { PIXELS = 28 * 28, CLASSES = 10 };

static _Alignas(PT_ALIGNMENT) uint8_t training_memory[MODEL_FORWARD_MEMORY_BYTES];
static _Alignas(PT_ALIGNMENT) uint8_t prediction_memory[MODEL_PREDICT_MEMORY_BYTES];
static pt_method training, prediction;
static pt_trainer trainer;

/* QEMU has no flash that can be programmed, so the board's external memory stands in for a NOR chip. */
static uint8_t *chip(size_t offset) { return (uint8_t *)0x21000000 + offset; }

static bool read_chip(void *user, size_t offset, void *data, size_t size) {
    (void)user;
    memcpy(data, chip(offset), size);
    return true;
}

static bool program_chip(void *user, size_t offset, const void *data, size_t size) {
    (void)user;
    for (size_t i = 0; i < size; i++) *chip(offset + i) &= ((const uint8_t *)data)[i];
    return true;
}

static bool erase_chip(void *user, size_t offset, size_t size) {
    (void)user;
    memset(chip(offset), 0xFF, size);
    return true;
}

static uint8_t page[256];
static const pt_flash flash = {read_chip,          program_chip,        erase_chip,
                               .size = 128 * 1024, .sector_size = 4096, .page_size = sizeof page,
                               .page = page};

static void boot(void) {
    board_check(&training, pt_load(&training, &model_forward, training_memory, sizeof training_memory));
    board_check(&prediction, pt_load(&prediction, &model_predict, prediction_memory, sizeof prediction_memory));
    board_check(&training, pt_trainer_init(&trainer, &training, &(pt_optimizer){.learning_rate = 0.005}, NULL, 0));
    const pt_status status = pt_checkpoint_load(&trainer, &flash);
    if (status != PT_NOT_FOUND) board_check(&training, status);
}

/* A file of the host's stands in for a camera. Each record is the pixels as floats, and then the label. */
static bool next_digit(int file, pt_method *method, int64_t *label) {
    return board_read(file, pt_input_data(method, 0), PIXELS * sizeof(float)) && board_read(file, label, sizeof *label);
}

static void measure(const char *name) {
    unsigned right = 0;
    int64_t label;
    for (const int file = board_open("unseen.bin"); next_digit(file, &prediction, &label);) {
        board_check(&prediction, pt_run(&prediction));
        const float *scores = pt_output_data(&prediction, 0);
        int best = 0;
        for (int digit = 1; digit < CLASSES; digit++)
            if (scores[digit] > scores[best]) best = digit;
        right += best == label;
    }
    board_report(name, right);
}

int main(void) {
    boot();
    measure("right_before");
    for (const int file = board_open("lessons.bin"); next_digit(file, &training, pt_input_data(&training, 1));)
        board_check(&training, pt_train_step(&trainer));
    board_check(&training, pt_checkpoint_save(&trainer, &flash));

    boot(); /* as after a power cut: the weights in RAM are the first ones again, until the checkpoint loads */
    board_report("steps", trainer.updates);
    measure("right_after");
    return 0;
}
