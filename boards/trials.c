/* The board's side of `pteron conform --board`: read a program and its calls, make them, and send back the outcomes.
 * python/pteron/conformance/board.py is the other side, and describes the messages. */
#include "board.h"
#include "pteron/operators.h"

#include <string.h>

enum { POISON = 0xFF, GUARD_BYTES = 64 };

/* A request, and after it the method's memory. */
static _Alignas(PT_ALIGNMENT) uint8_t room[TRIAL_BYTES];

static const uint8_t *cursor;
static int replies;
static pt_method method;
static pt_value value;

static const void *take(size_t size) {
    const void *start = cursor;
    cursor += (size + PT_ALIGNMENT - 1) / PT_ALIGNMENT * PT_ALIGNMENT;
    return start;
}

static void send_words(uint32_t first, uint32_t second, uint32_t third) {
    board_write(replies, (const uint32_t[]){first, second, third}, 3 * sizeof(uint32_t));
}

static bool send_status(void) {
    const pt_error *error = &method.context.error;
    send_words(error->status, (uint32_t)error->position, error->op != NULL);
    return error->status == PT_OK;
}

static void take_input(void) {
    const uint32_t *header = take(4 * sizeof(uint32_t));
    const int32_t *sizes = take(header[2] * sizeof(int32_t));
    const void *content = take(header[3]);
    value.kind = (pt_kind)header[0];
    if (value.kind == PT_TENSOR)
        pt_tensor_init(&value.tensor, (void *)content, (pt_dtype)header[1], (int)header[2], sizes);
    else
        memcpy(&value.scalar.i, content, sizeof value.scalar.i);
}

static void send_output(void) {
    const pt_tensor *tensor = &value.tensor;
    const bool is_tensor = value.kind == PT_TENSOR;
    const size_t size = is_tensor ? pt_numel(tensor) * pt_dtype_size(tensor->dtype) : sizeof value.scalar.i;
    send_words(value.kind, is_tensor ? tensor->rank : 0, size);
    if (is_tensor) board_write(replies, tensor->sizes, tensor->rank * sizeof(int32_t));
    board_write(replies, is_tensor ? tensor->data : (const void *)&value.scalar.i, size);
}

static void call(void) {
    pt_status status = PT_OK;
    for (size_t index = 0; index < pt_input_count(&method); index++) {
        take_input();
        if (status == PT_OK) status = pt_set_input(&method, index, &value);
    }
    if (status == PT_OK) pt_run(&method);
    if (!send_status()) return;
    for (size_t index = 0; index < pt_output_count(&method); index++) {
        pt_get_output(&method, index, &value);
        send_output();
    }
}

static void serve(size_t request_size) {
    static pt_config config = {.operators = &pt_all_operators};
    cursor = room;
    const uint32_t *header = take(3 * sizeof(uint32_t));
    config.program = take(header[0]);
    config.program_size = header[0];

    pt_memory need = {0};
    uint8_t *memory = room + request_size;
    if (pt_measure(&method, &config, &need) == PT_OK) {
        const size_t free = sizeof room - request_size - GUARD_BYTES;
        need.total = need.total + header[1] <= free ? need.total + header[1] : 0;
        memset(memory, POISON, need.total + GUARD_BYTES);
        board_stack_peak();
        pt_load(&method, &config, memory, need.total);
    }
    if (!send_status()) return;
    for (uint32_t calls = header[2]; calls; calls--) call();
    bool intact = true;
    for (size_t at = 0; at < GUARD_BYTES; at++) intact = intact && memory[need.total + at] == POISON;
    send_words(intact, board_stack_peak(), 0);
}

int main(void) {
    const int requests = board_open("/dev/stdin");
    replies = board_create("/dev/stdout");
    for (uint32_t size; board_read(requests, &size, sizeof size) && board_read(requests, room, size);) serve(size);
    return 0;
}
