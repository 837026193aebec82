/* Spot keywords in a .wav file, 20 ms at a time. The window, the FFT, the mel bands and the
 * logarithm are all inside the model. See docs/tutorials/audio.md. */
#include "board/board.h"
#include "model.h"

#include <string.h>

enum {
    RATE = 16000,
    HOP = MODEL_FORWARD_INPUT_0_BYTES / sizeof(float), /* the new samples of each frame */
    SURE_FRAMES = 4,                                   /* a keyword must be likely in so many frames in a row */
    CLASSES = 5,
};

static const char *const names[CLASSES] = {NULL, "yes", "no", "stop", "go"};

static _Alignas(PT_ALIGNMENT) uint8_t memory[MODEL_FORWARD_MEMORY_BYTES];
static pt_method method;

/* The parts of a .wav file. They are little-endian, as the boards are. */
typedef struct chunk {
    char name[4];
    uint32_t size;
} chunk;

typedef struct wav_format {
    uint16_t encoding, channels;
    uint32_t rate, bytes_per_second;
    uint16_t block, bits;
} wav_format;

static _Noreturn void fail(const char *problem) {
    board_print(problem);
    board_exit(1);
}

static void read_header(int file, void *data, size_t size) {
    if (!board_read(file, data, size)) fail("speech.wav is missing, or ends before its sound\n");
}

/* Go to the first sample, and return how many there are. */
static uint32_t find_samples(int file) {
    char riff[12];
    read_header(file, riff, sizeof riff);
    if (memcmp(riff, "RIFF", 4) != 0 || memcmp(riff + 8, "WAVE", 4) != 0) fail("speech.wav is not a .wav file\n");

    wav_format format = {0};
    chunk next;
    read_header(file, &next, sizeof next);
    while (memcmp(next.name, "data", 4) != 0) {
        uint32_t left = next.size + next.size % 2;
        if (memcmp(next.name, "fmt ", 4) == 0 && left >= sizeof format) {
            read_header(file, &format, sizeof format);
            left -= sizeof format;
        }
        for (char skipped; left; left--) read_header(file, &skipped, 1);
        read_header(file, &next, sizeof next);
    }
    if (format.encoding != 1 || format.channels != 1 || format.rate != RATE || format.bits != 16)
        fail("speech.wav must have one channel of 16-bit samples at 16 kHz\n");
    return next.size / sizeof(int16_t);
}

/* The keyword that is likely after these samples, or 0. */
static int classify(const int16_t *samples) {
    float *input = pt_input_data(&method, 0);
    for (int i = 0; i < HOP; i++) input[i] = (float)samples[i] / 32768;
    board_check(&method, pt_run(&method));
    const float *probabilities = pt_output_data(&method, 0);
    for (int keyword = 1; keyword < CLASSES; keyword++)
        if (probabilities[keyword] > 0.8f) return keyword;
    return 0;
}

int main(void) {
    board_check(&method, pt_load(&method, &model_forward, memory, sizeof memory));

    /* A file of the host's stands in for a microphone. */
    const int file = board_open("speech.wav");
    const uint32_t frames = find_samples(file) / HOP;
    int16_t samples[HOP];
    int last = 0, streak = 0;
    uint64_t most_instructions = 0;
    for (uint32_t frame = 1; frame <= frames && board_read(file, samples, sizeof samples); frame++) {
        const uint64_t start = board_instructions();
        const int keyword = classify(samples);
        const uint64_t instructions = board_instructions() - start;
        if (instructions > most_instructions) most_instructions = instructions;

        streak = keyword == last ? streak + 1 : 1;
        last = keyword;
        if (keyword && streak == SURE_FRAMES) board_report(names[keyword], (uint64_t)frame * HOP * 1000 / RATE);
    }
    board_report("instructions_per_frame", most_instructions);
    return 0;
}
