/* Steps of plain SGD on a board, for fine_tuning.py. Each record of lessons.bin is a learning rate, an input and a
 * label. */
#include "board/board.h"
#include "model.h"
#include "pteron/train.h"

static _Alignas(PT_ALIGNMENT) uint8_t memory[MODEL_FORWARD_MEMORY_BYTES];
static pt_method method;
static pt_trainer trainer;

static bool next_lesson(int file) {
    return board_read(file, &trainer.optimizer.learning_rate, sizeof(double)) &&
           board_read(file, pt_input_data(&method, 0), MODEL_FORWARD_INPUT_0_BYTES) &&
           board_read(file, pt_input_data(&method, 1), MODEL_FORWARD_INPUT_1_BYTES);
}

int main(void) {
    board_check(&method, pt_load(&method, &model_forward, memory, sizeof memory));
    board_check(&method, pt_trainer_init(&trainer, &method, &(pt_optimizer){.rule = PT_SGD}, NULL, 0));
    for (const int file = board_open("lessons.bin"); next_lesson(file);) {
        const uint64_t start = board_instructions();
        board_check(&method, pt_train_step(&trainer));
        board_report("step", board_instructions() - start);
        board_report_bytes(pt_output_data(&method, 0), sizeof(float));
    }
    return 0;
}
