/* Two steps of plain SGD on a board, for training_memory.py. The inputs are the files image.bin and labels.bin. */
#include "board/board.h"
#include "model.h"
#include "pteron/train.h"

static _Alignas(PT_ALIGNMENT) uint8_t memory[MODEL_FORWARD_MEMORY_BYTES];
static pt_method method;
static pt_trainer trainer;

static void read_input(size_t index, const char *path, size_t size) {
    if (!board_read(board_open(path), pt_input_data(&method, index), size)) board_exit(1);
}

int main(void) {
    static const pt_optimizer sgd = {.learning_rate = 0.01};
    board_check(&method, pt_load(&method, &model_forward, memory, sizeof memory));
    board_check(&method, pt_trainer_init(&trainer, &method, &sgd, NULL, 0));
    for (int step = 0; step < 2; step++) {
        read_input(0, "image.bin", MODEL_FORWARD_INPUT_0_BYTES);
        read_input(1, "labels.bin", MODEL_FORWARD_INPUT_1_BYTES);
        const uint64_t start = board_instructions();
        board_check(&method, pt_train_step(&trainer));
        board_report("step", board_instructions() - start);
    }
    board_report_bytes(pt_output_data(&method, 0), sizeof(float));
    return 0;
}
