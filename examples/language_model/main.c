/* Continue a text with a tiny language model, a character at a time. The weights stay in flash, and the
 * cache of keys and values is state in the method's memory. See docs/how-to/language-models.md. */
#include "board/board.h"
#include "model.h"

enum {
    VOCABULARY = MODEL_FORWARD_OUTPUT_0_ELEMENTS, /* a token is an ASCII character */
    CONTEXT = 96,                                 /* as in train.py */
};

static const char prompt[] = "Errors should";

static _Alignas(PT_ALIGNMENT) uint8_t memory[MODEL_FORWARD_MEMORY_BYTES];
static pt_method method;

/* Add a token to the cache, and return the likeliest one after it. */
static char next_token(char token, int position) {
    *(int64_t *)pt_input_data(&method, 0) = (unsigned char)token;
    *(int64_t *)pt_input_data(&method, 1) = position;
    board_check(&method, pt_run(&method));
    const float *scores = pt_output_data(&method, 0);
    int best = 0;
    for (int other = 1; other < VOCABULARY; other++)
        if (scores[other] > scores[best]) best = other;
    return (char)best;
}

int main(void) {
    board_check(&method, pt_load(&method, &model_forward, memory, sizeof memory));
    const uint64_t start = board_instructions();

    int position = 0;
    char token = 0;
    for (; prompt[position]; position++) token = next_token(prompt[position], position);
    board_print(prompt);

    for (;; position++) {
        board_print((const char[]){token, '\0'});
        if (position == CONTEXT) break;
        token = next_token(token, position);
    }
    board_print("\n");
    board_report("instructions_per_token", (board_instructions() - start) / CONTEXT);
    return 0;
}
