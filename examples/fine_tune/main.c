/* A classifier learns on the device, and survives a power cut while it saves. See docs/tutorials/fine-tuning.md. */
#include "board/board.h"
#include "model.h"
#include "pteron/checkpoint.h"

#include <string.h>

enum { CLASSES = MODEL_PREDICT_OUTPUT_0_ELEMENTS, STEPS_BETWEEN_SAVES = 100, STEP_OF_THE_CUT = 300 };

static _Alignas(PT_ALIGNMENT) uint8_t training_memory[MODEL_FORWARD_MEMORY_BYTES];
static _Alignas(PT_ALIGNMENT) uint8_t prediction_memory[MODEL_PREDICT_MEMORY_BYTES];
static pt_method training, prediction;
static pt_trainer trainer;

/* QEMU has no flash that can be programmed, so the board's external memory stands in for a NOR chip. */
static uint8_t *chip(size_t offset) { return (uint8_t *)0x21000000 + offset; }

static size_t pages_until_the_cut = SIZE_MAX;

static bool read_chip(void *user, size_t offset, void *data, size_t size) {
    (void)user;
    memcpy(data, chip(offset), size);
    return true;
}

static bool program_chip(void *user, size_t offset, const void *data, size_t size) {
    (void)user;
    if (pages_until_the_cut-- == 0) return false;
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

/* The weights in RAM are the first ones again, until the checkpoint loads. */
static void boot(void) {
    pt_optimizer sgd = {.rule = PT_SGD};
    if (!board_read(board_open("rate.bin"), &sgd.learning_rate, sizeof sgd.learning_rate)) board_exit(1);
    board_check(&training, pt_load(&training, &model_forward, training_memory, sizeof training_memory));
    board_check(&prediction, pt_load(&prediction, &model_predict, prediction_memory, sizeof prediction_memory));
    board_check(&training, pt_trainer_init(&trainer, &training, &sgd, NULL, 0));
    const pt_status status = pt_checkpoint_load(&trainer, &flash);
    if (status != PT_NOT_FOUND) board_check(&training, status);
}

/* A file of the host's stands in for a sensor. Each record is an input, and then the label. */
static bool next_example(int file, pt_method *method, int64_t *label) {
    return board_read(file, pt_input_data(method, 0), MODEL_FORWARD_INPUT_0_BYTES) &&
           board_read(file, label, sizeof *label);
}

static void measure(const char *name) {
    unsigned right = 0, right_of_last = 0;
    int64_t label;
    for (const int file = board_open("unseen.bin"); next_example(file, &prediction, &label);) {
        board_check(&prediction, pt_run(&prediction));
        const float *scores = pt_output_data(&prediction, 0);
        int best = 0;
        for (int other = 1; other < CLASSES; other++)
            if (scores[other] > scores[best]) best = other;
        right += best == label;
        right_of_last += best == label && label == CLASSES - 1;
    }
    board_report(name, right);
    board_report("of_the_last_class", right_of_last);
}

/* Go through the lessons that the trainer has not had yet. It gives false if the power fails. */
static bool learn(bool has_cut) {
    const int file = board_open("lessons.bin");
    for (uint32_t step = 1; next_example(file, &training, pt_input_data(&training, 1)); step++) {
        if (step <= trainer.updates) continue;
        board_check(&training, pt_train_step(&trainer));
        if (has_cut && step == STEP_OF_THE_CUT) pages_until_the_cut = 3;
        if (step % STEPS_BETWEEN_SAVES == 0 && pt_checkpoint_save(&trainer, &flash) != PT_OK) return false;
    }
    return pt_checkpoint_save(&trainer, &flash) == PT_OK;
}

int main(void) {
    boot();
    measure("right_before");
    if (!learn(true)) {
        boot();
        board_report("resumed_from", trainer.updates);
        if (!learn(false)) return 1;
    }
    boot();
    board_report("steps", trainer.updates);
    measure("right_after");
    return 0;
}
