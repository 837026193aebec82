/* Numbers, outputs and errors as lines of text, with no stdio. */
#include "board.h"

#include <string.h>

/* Doubles the digits for each bit, since a 64-bit division would link 700 bytes of code. */
void board_print_number(uint64_t number) {
    char text[] = " 00000000000000000000";
    for (int bit = 0; bit < 64; bit++, number <<= 1) {
        int carry = (int)(number >> 63);
        for (char *digit = text + sizeof text - 2; digit > text; digit--) {
            const int doubled = 2 * (*digit - '0') + carry;
            carry = doubled >= 10;
            *digit = (char)('0' + doubled - 10 * carry);
        }
    }
    char *start = text;
    while (start[1] == '0' && start[2]) *++start = ' ';
    board_print(start);
}

void board_report(const char *name, uint64_t number) {
    board_print(name);
    board_print_number(number);
    board_print("\n");
}

void board_report_bytes(const void *data, size_t size) {
    const uint8_t *bytes = data;
    board_print("bytes ");
    while (size) {
        char text[129], *end = text;
        for (; size && end < text + sizeof text - 1; size--, bytes++) {
            *end++ = "0123456789abcdef"[*bytes >> 4];
            *end++ = "0123456789abcdef"[*bytes & 15];
        }
        *end = '\0';
        board_print(text);
    }
    board_print("\n");
}

void board_report_outputs(pt_method *method) {
    for (size_t index = 0; index < pt_output_count(method); index++) {
        pt_value value;
        const pt_tensor *tensor = &value.tensor;
        board_check(method, pt_get_output(method, index, &value));
        board_print("output");
        for (int dim = 0; value.kind == PT_TENSOR && dim < tensor->rank; dim++)
            board_print_number((uint32_t)tensor->sizes[dim]);
        board_report("\nkind", value.kind);
        if (value.kind == PT_TENSOR)
            board_report_bytes(tensor->data, pt_numel(tensor) * pt_dtype_size(tensor->dtype));
        else if (value.kind == PT_STRING)
            board_report_bytes(value.string, strlen(value.string));
        else
            board_report_bytes(&value.scalar.i, sizeof value.scalar.i);
    }
}

void board_check(pt_method *method, pt_status status) {
    if (status == PT_OK || status == PT_MORE) return;
#if PT_WITH_MESSAGES
    char text[256];
    pt_explain(method, text, sizeof text);
    board_print("error ");
    board_print(text);
    board_print("\n");
#else
    const pt_error *error = &method->context.error;
    board_report("error status", status);
    if (error->instruction >= 0) board_report("error instruction", (uint32_t)error->instruction);
    board_report("error expected", (size_t)error->expected);
    board_report("error found", (size_t)error->found);
#endif
    board_exit(1);
}
