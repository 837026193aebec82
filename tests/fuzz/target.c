/* The libFuzzer target: load and run a bundle as an application would, in memory where any stray access shows. */
#define _GNU_SOURCE
#include "target.h"

#include "pteron/micro.h"
#include "pteron/operators.h"

#include <sanitizer/asan_interface.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* These keep a run short. */
enum { MOST_PLANNED = 1 << 17, MOST_MEMORY = 1 << 22, MOST_REPEATS = 100, MOST_BLOCKS = 256, MOST_BUFFERS = 4 };

static void *blocks[MOST_BLOCKS];
static size_t block_count;

void *exact_memory(size_t size) {
    if (block_count == MOST_BLOCKS || size > MOST_MEMORY || posix_memalign(&blocks[block_count], PT_ALIGNMENT, size))
        return NULL;
    return memset(blocks[block_count++], 0x7A, size);
}

/* A copy of a part that cannot be written, nor read past its ends. */
static const void *read_only(const bundle *given, int part) {
    enum { MARGIN = 4096, SIZE = MOST_PART_BYTES + 2 * MARGIN };
    static uint8_t *writable[PARTS], *readable[PARTS];
    if (!readable[part]) {
        const int file = memfd_create("part", 0);
        if (ftruncate(file, SIZE)) abort();
        writable[part] = mmap(NULL, SIZE, PROT_WRITE, MAP_SHARED, file, 0);
        readable[part] = mmap(NULL, SIZE, PROT_READ, MAP_SHARED, file, 0);
    }
    memcpy(writable[part] + MARGIN, given->parts[part], given->sizes[part]);
    ASAN_POISON_MEMORY_REGION(readable[part], SIZE);
    ASAN_UNPOISON_MEMORY_REGION(readable[part] + MARGIN, given->sizes[part]);
    return readable[part] + MARGIN;
}

/* The bundle's input bytes, round and round. */
static void fill(uint8_t *to, size_t size, const bundle *given, size_t *cursor) {
    for (size_t total = given->sizes[INPUTS], count; size && total; size -= count, to += count) {
        count = size < total - *cursor ? size : total - *cursor;
        memcpy(to, given->parts[INPUTS] + *cursor, count);
        *cursor = (*cursor + count) % total;
    }
}

void set_inputs(pt_method *method, const bundle *given, bool shrink) {
    size_t cursor = 0;
    for (size_t index = 0; index < pt_input_count(method); index++) {
        pt_value value;
        pt_tensor *tensor = &value.tensor;
        if (pt_get_input(method, index, &value) != PT_OK) continue;
        if (value.kind == PT_TENSOR) {
            for (int dim = 0; shrink && tensor->flags & PT_RESIZABLE && dim < tensor->rank; dim++)
                if (tensor->sizes[dim] && given->settings.shrink >> dim % 8 & 1) tensor->sizes[dim] /= 2;
            pt_restride(tensor);
            const size_t size = pt_numel(tensor) * pt_dtype_size(tensor->dtype);
            if (size > MOST_PLANNED || !(tensor->data = exact_memory(size))) continue;
            fill(tensor->data, size, given, &cursor);
        } else if (value.kind == PT_INT || value.kind == PT_FLOAT) {
            fill((uint8_t *)&value.scalar.i, sizeof value.scalar.i, given, &cursor);
        }
        pt_set_input(method, index, &value);
    }
}

static void bind_outputs(pt_method *method) {
    pt_value value;
    for (size_t index = 0; index < pt_output_count(method); index++)
        if (pt_get_output(method, index, &value) == PT_OK && value.kind == PT_TENSOR && !value.tensor.data &&
            bytes_of(&value.tensor) <= MOST_PLANNED)
            pt_bind_output(method, index, exact_memory(bytes_of(&value.tensor)), bytes_of(&value.tensor));
}

static void check_outputs(pt_method *method) {
    pt_value value;
    for (size_t index = 0; index < pt_output_count(method); index++)
        if (pt_output_data(method, index) && pt_get_output(method, index, &value) == PT_OK &&
            (pt_numel(&value.tensor) > value.tensor.capacity ||
             __asan_region_is_poisoned(value.tensor.data, bytes_of(&value.tensor))))
            abort();
}

/* Forbid all planned memory but the tensors of the next call. */
static void fence_arguments(pt_method *method) {
    unsigned kind = FB_INSTRUCTION_KIND_MISSING;
    const uint32_t call = method->next < method->instructions.count ? pt_instruction(method, method->next, &kind) : 0;
    pt_frame frame = {.memory = method->frame};
    if (kind != FB_INSTRUCTION_KIND_KERNEL_CALL || !pt_begin(method) || !pt_decode_call(method, call, &frame)) return;
    ASAN_POISON_MEMORY_REGION(method->planned, method->planned_size);
    size_t end = 0;
    for (const char *code = frame.op->signature; *code; code++) {
        const size_t start = pt_next_field(&end, *code);
        pt_tensors list = {.count = 1};
        if (strchr("TtOLlW", *code)) memcpy(&list, frame.memory + start, end - start);
        for (size_t at = 0; list.items && at < list.count; at++)
            if ((uintptr_t)list.items[at].data - (uintptr_t)method->planned < method->planned_size)
                ASAN_UNPOISON_MEMORY_REGION(list.items[at].data, bytes_of(&list.items[at]));
    }
}

static void explain(pt_method *method) {
    char text[100];
    pt_explain(method, text, sizeof text);
}

static void run(pt_method *method) {
    for (pt_status status = PT_MORE; status == PT_MORE;) {
        fence_arguments(method);
        status = pt_step(method);
        ASAN_UNPOISON_MEMORY_REGION(method->planned, method->planned_size);
    }
    if (pt_failed(&method->context)) explain(method);
    check_outputs(method);
}

/* Workers take turns, last task first. */
static void run_tasks(void *pool, size_t count, pt_task *task, void *data) {
    while (count--) task(data, count, (unsigned)(count % ((pt_threads *)pool)->workers));
}

static bool load(pt_method *method, const bundle *given) {
    static pt_threads threads = {run_tasks, &threads, 1};
    static pt_buffer buffers[MOST_BUFFERS];
    const settings *s = &given->settings;
    threads.workers = 1 + s->workers % 3;
    pt_config config = {
        .program = read_only(given, PROGRAM),
        .program_size = given->sizes[PROGRAM],
        .data = given->sizes[DATA] ? read_only(given, DATA) : NULL,
        .data_size = given->sizes[DATA],
        .operators = &pt_all_operators,
        .delegates = s->workers < 224 ? &back_end : NULL,
        .micro = pt_micro_table(s->micro % 5),
        .threads = threads.workers > 1 ? &threads : NULL,
        .max_repeats = MOST_REPEATS,
        .keep_arguments = s->keep_arguments % 2,
    };
    pt_memory need;
    if (pt_measure(method, &config, &need) != PT_OK || need.planned > MOST_PLANNED) return false;
    if (s->own_buffers % 4 == 0 && method->buffer_sizes.count <= MOST_BUFFERS) {
        config.buffers = buffers;
        config.buffer_count = method->buffer_sizes.count;
        for (uint32_t id = 1; id < config.buffer_count; id++) {
            const size_t size = (size_t)pt_item_u64(&method->reader, method->buffer_sizes, id);
            buffers[id] = (pt_buffer){exact_memory(size), size};
        }
        if (pt_measure(method, &config, &need) != PT_OK) abort();
    }
    const size_t size = need.total + (s->spare_scratch % 2 ? (size_t)s->spare_scratch * s->spare_scratch : 0);
    return pt_load(method, &config, exact_memory(size), size) == PT_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static bundle given;
    pt_method method;
    pt_value argument;
    if (!unpack(&given, bytes, size)) return -1;
    if (load(&method, &given)) {
        bind_outputs(&method);
        for (int round = 0; round < 1 + given.settings.shrink % 2; round++) {
            set_inputs(&method, &given, round);
            run(&method);
        }
        pt_get_argument(&method, 0, given.settings.flash % 8, given.settings.flash / 128, &argument);
        pt_reset(&method);
        train(&method, &given);
    }
    explain(&method);
    while (block_count) free(blocks[--block_count]);
    return 0;
}
