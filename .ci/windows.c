/* For .ci/windows: runs the model on input.bin with each table of micro-kernels that the CPU has, on one thread and on
 * two. Each output goes to a file of its own, such as avx2-2.out. */
#include "model.h"
#include "pool.h"
#include "pteron/micro.h"

#include <stdio.h>

enum { SPARE_SCRATCH = 1 << 20 }; /* for the second thread */

static _Alignas(PT_ALIGNMENT) uint8_t memory[MODEL_FORWARD_MEMORY_BYTES + SPARE_SCRATCH];
static pt_method method;

static const pt_threads *pool;
static size_t jobs; /* that were given to the pool */

static void run_counted(void *state, size_t count, pt_task *task, void *data) {
    jobs++;
    pool->run(state, count, task, data);
}

static bool read_input(void) {
    FILE *file = fopen("input.bin", "rb");
    return file && fread(pt_input_data(&method, 0), MODEL_FORWARD_INPUT_0_BYTES, 1, file) && !fclose(file);
}

static bool write_output(const pt_config *config) {
    char name[64];
    snprintf(name, sizeof name, "%s-%u.out", pt_micro_name(config->micro), config->threads ? 2U : 1U);
    FILE *file = fopen(name, "wb");
    return file && fwrite(pt_output_data(&method, 0), MODEL_FORWARD_OUTPUT_0_BYTES, 1, file) && !fclose(file);
}

static bool run(const pt_micro *micro, const pt_threads *threads) {
    pt_config config = model_forward;
    config.micro = micro;
    config.threads = threads;
    if (pt_load(&method, &config, memory, sizeof memory) != PT_OK || !read_input()) return false;
    return pt_run(&method) == PT_OK && write_output(&config);
}

int main(void) {
    pt_threads *started = pool_start(2);
    if (!started) return 1;
    pool = started;
    pt_threads counted = *pool;
    counted.run = run_counted;
    for (size_t index = 0; pt_micro_table(index); index++)
        if (!run(pt_micro_table(index), NULL) || !run(pt_micro_table(index), &counted)) return 1;
    pool_stop(started);
    return jobs ? 0 : 1;
}
