/* Classify the digit in digit.bin with an int8 model. See docs/tutorials/first-firmware.md. */
#include "board/board.h"
#include "model.h"

#include <math.h>

static _Alignas(PT_ALIGNMENT) uint8_t memory[MODEL_FORWARD_MEMORY_BYTES];
static pt_method method;

static int8_t quantize(float pixel) {
    const float level = roundf(pixel / MODEL_FORWARD_INPUT_0_SCALE) + MODEL_FORWARD_INPUT_0_ZERO_POINT;
    return (int8_t)fminf(fmaxf(level, INT8_MIN), INT8_MAX);
}

int main(void) {
    board_check(&method, pt_load(&method, &model_forward, memory, sizeof memory));

    /* A file of the host's stands in for a camera. */
    const int camera = board_open("digit.bin");
    int8_t *input = pt_input_data(&method, 0);
    for (int i = 0; i < MODEL_FORWARD_INPUT_0_ELEMENTS; i++) {
        float pixel;
        if (!board_read(camera, &pixel, sizeof pixel)) return 1;
        input[i] = quantize(pixel);
    }

    board_check(&method, pt_run(&method));

    const int8_t *scores = pt_output_data(&method, 0);
    int best = 0;
    for (int digit = 1; digit < MODEL_FORWARD_OUTPUT_0_ELEMENTS; digit++)
        if (scores[digit] > scores[best]) best = digit;
    board_report("digit", (uint64_t)best);
    return 0;
}
