/* Errors as text, with no stdio. */
#include "method.h"

typedef struct writer {
    char *text;
    size_t size, length;
} writer;

/* Names come from the file, so control characters are not passed on to a terminal. */
static void put_char(writer *out, char c) {
    if (out->length + 1 < out->size) out->text[out->length] = (unsigned char)c < ' ' || c == 0x7F ? '?' : c;
    out->length++;
}

static void put(writer *out, const char *text) {
    while (text && *text) put_char(out, *text++);
}

static void put_number(writer *out, ptrdiff_t number) {
    const size_t magnitude = number < 0 ? 0 - (size_t)number : (size_t)number;
    size_t unit = 1;
    while (magnitude / unit >= 10) unit *= 10;
    if (number < 0) put_char(out, '-');
    for (; unit; unit /= 10) put_char(out, (char)('0' + magnitude / unit % 10));
}

/* One of a list of words that each end with a comma. */
static void put_word(writer *out, const char *words, ptrdiff_t index) {
    for (; *words; words++) {
        if (*words == ',')
            index--;
        else if (!index)
            put_char(out, *words);
    }
}

static void put_template(writer *out, const pt_error *error) {
    static const char dtypes[] = "uint8,int8,int16,int32,int64,float16,float32,float64,?,complex64,complex128,bool,"
                                 "?,?,?,bfloat16,None,?,?,?,?,?,bits16,?,?,?,?,uint16,uint32,uint64,";
    static const char kinds[] = "None,a bool,an int,a float,a tensor,a string,";
    for (const char *at = error->text; *at; at++) {
        switch (*at == '%' && at[1] ? *++at : 0) {
        case 'e': put_number(out, error->expected); break;
        case 'f': put_number(out, error->found); break;
        case 'd': put_number(out, error->dimension); break;
        case 'E': put_word(out, dtypes, error->expected); break;
        case 'F': put_word(out, dtypes, error->found); break;
        case 'J': put_word(out, kinds, error->expected); break;
        case 'K': put_word(out, kinds, error->found); break;
        case 'n': put(out, error->name); break;
        default: put_char(out, *at);
        }
    }
}

static void put_error(writer *out, const pt_error *error) {
    if (error->instruction >= 0) {
        put(out, "instruction ");
        put_number(out, error->instruction);
        put(out, error->op ? ", " : " ");
    }
    put(out, error->op);
    if (error->op) put(out, error->position >= 0 ? ": " : " ");
    if (error->position >= 0) {
        put(out, error->subject ? error->subject : "item");
        if (!error->op || !error->subject) put_char(out, ' '), put_number(out, error->position);
        put_char(out, ' ');
    } else if (!error->op && error->instruction < 0) {
        put(out, "the program ");
    }
    if (PT_WITH_MESSAGES && error->text) {
        put_template(out, error);
        return;
    }
    const char *const labels[] = {"has status ", ", expected ", ", found "};
    const ptrdiff_t numbers[] = {error->status, error->expected, error->found};
    for (int at = 0; at < 3; at++) put(out, labels[at]), put_number(out, numbers[at]);
}

static size_t finish(const writer *out) {
    if (out->size) out->text[out->length < out->size ? out->length : out->size - 1] = '\0';
    return out->length;
}

size_t pt_error_text(const pt_error *error, char *text, size_t size) {
    writer out = {text, size, 0};
    put_error(&out, error);
    return finish(&out);
}

size_t pt_explain(pt_method *method, char *text, size_t size) {
    writer out = {text, size, 0};
    put(&out, method->config.method);
    put(&out, ": ");
    put_error(&out, &method->context.error);
    const char *separator = ": ";
    for (uint32_t at = 0; method->context.error.status == PT_MISSING_OPERATOR && at < method->operators.count; at++) {
        if (pt_find_operator(method, at)) continue;
        const uint32_t entry = pt_item_table(&method->reader, method->operators, at);
        const char *overload = pt_field_string(&method->reader, entry, FB_OPERATOR_OVERLOAD);
        put(&out, separator);
        put(&out, pt_field_string(&method->reader, entry, FB_OPERATOR_NAME));
        put(&out, *overload ? "." : "");
        put(&out, overload);
        separator = ", ";
    }
    return finish(&out);
}
