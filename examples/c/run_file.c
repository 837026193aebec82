/* Run any stock .pte on inputs of zeros, with no Python: cc run_file.c $(pkg-config --cflags --libs pteron) */
#include <pteron/operators.h>
#include <pteron/pteron.h>

#include <stdio.h>
#include <stdlib.h>

static _Alignas(PT_ALIGNMENT) uint8_t program[1 << 26];

static int fail(pt_method *method) {
    char text[400];
    pt_explain(method, text, sizeof text);
    fprintf(stderr, "%s\n", text);
    return 1;
}

int main(int argc, char **argv) {
    FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
    if (!file) {
        fputs("usage: run_file MODEL.pte\n", stderr);
        return 2;
    }
    const size_t size = fread(program, 1, sizeof program, file);
    fclose(file);

    const pt_config config = {.program = program, .program_size = size, .operators = &pt_all_operators};
    pt_method method;
    pt_memory need;
    if (pt_measure(&method, &config, &need) != PT_OK) return fail(&method);
    void *memory = aligned_alloc(PT_ALIGNMENT, need.total);
    if (pt_load(&method, &config, memory, need.total) != PT_OK || pt_run(&method) != PT_OK) return fail(&method);

    printf("%zu bytes of memory\n", need.total);
    for (size_t index = 0; index < pt_output_count(&method); index++) {
        pt_value output;
        if (pt_get_output(&method, index, &output) == PT_OK && output.kind == PT_TENSOR)
            printf("output %zu has %zu elements\n", index, pt_numel(&output.tensor));
    }
    free(memory);
    return 0;
}
