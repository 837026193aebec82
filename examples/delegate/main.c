/* Run a program that calls GainBackend on rows of numbers: delegate MODEL.pte 1 2 3 4 5 6 */
#include "gain_delegate.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_NUMBERS = 64 };

static _Alignas(PT_ALIGNMENT) uint8_t program[1 << 16], memory[1 << 16];

static int fail(pt_method *method) {
    char text[200];
    pt_explain(method, text, sizeof text);
    fprintf(stderr, "%s\n", text);
    return 1;
}

int main(int argc, char **argv) {
    FILE *file = argc > 2 && argc - 2 <= MOST_NUMBERS ? fopen(argv[1], "rb") : NULL;
    if (!file) {
        fprintf(stderr, "usage: delegate MODEL.pte NUMBER...\n");
        return 2;
    }
    const size_t size = fread(program, 1, sizeof program, file);
    fclose(file);

    /* A program that also has operators needs their table, such as .operators = &pt_all_operators. */
    const pt_config config = {.program = program, .program_size = size, .delegates = &gain_delegate};
    pt_method method;
    pt_memory need;
    if (pt_measure(&method, &config, &need) != PT_OK) return fail(&method);
    if (pt_load(&method, &config, memory, need.total < sizeof memory ? need.total : sizeof memory) != PT_OK)
        return fail(&method);
    printf("%zu bytes of memory\n", need.total);

    float numbers[MOST_NUMBERS];
    for (int at = 2; at < argc; at++) numbers[at - 2] = strtof(argv[at], NULL);
    pt_value input, output;
    if (pt_get_input(&method, 0, &input) != PT_OK) return fail(&method);
    const bool has_rows = input.kind == PT_TENSOR && input.tensor.rank == 2 && input.tensor.sizes[1];
    const int32_t columns = has_rows ? input.tensor.sizes[1] : 1;
    pt_tensor_init(&input.tensor, numbers, PT_F32, 2, (const int32_t[]){(argc - 2) / columns, columns});
    if (pt_set_input(&method, 0, &input) != PT_OK || pt_run(&method) != PT_OK ||
        pt_get_output(&method, 0, &output) != PT_OK)
        return fail(&method);

    const size_t count = output.kind == PT_TENSOR && output.tensor.dtype == PT_F32 ? pt_numel(&output.tensor) : 0;
    for (size_t at = 0; at < count; at++) printf("%g\n", (double)((const float *)output.tensor.data)[at]);
    return 0;
}
