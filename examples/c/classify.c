/* Draw a stroke, and ask the demo's model which digit it is. CMakeLists.txt turns the .pte into digits.h. */
#include "digits.h"

#include <stdio.h>

static _Alignas(PT_ALIGNMENT) uint8_t memory[DIGITS_FORWARD_MEMORY_BYTES];
static pt_method method;

static int fail(void) {
    char text[200];
    pt_explain(&method, text, sizeof text);
    fprintf(stderr, "%s\n", text);
    return 1;
}

int main(void) {
    if (pt_load(&method, &digits_forward, memory, sizeof memory) != PT_OK) return fail();

    float (*image)[28] = pt_input_data(&method, 0);
    for (int y = 0; y < 28; y++)
        for (int x = 0; x < 28; x++) image[y][x] = y >= 4 && y < 24 && x >= 13 && x < 16 ? 1.0f : 0.0f;

    if (pt_run(&method) != PT_OK) return fail();

    const float *scores = pt_output_data(&method, 0);
    int best = 0;
    for (int digit = 1; digit < DIGITS_FORWARD_OUTPUT_0_ELEMENTS; digit++)
        if (scores[digit] > scores[best]) best = digit;
    printf("it is a %d\n", best);
    return 0;
}
