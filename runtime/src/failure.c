/* Filling in the error record. */
#include "method.h"

void pt_clear_error(pt_context *ctx) {
    ctx->error = (pt_error){.instruction = -1, .position = -1, .dimension = -1};
    ctx->culprit = NULL;
}

bool pt_begin(pt_method *m) {
    if (m->loaded != PT_MAX_RANK) return pt_method_refuse(m, PT_BAD_INPUT, PT_TEXT("is not loaded"));
    m->reader.damaged = false;
    pt_clear_error(&m->context);
    return true;
}

bool pt_fail(pt_context *ctx, pt_status status, const void *culprit, const char *text, ptrdiff_t expected,
             ptrdiff_t found) {
    if (pt_failed(ctx)) return false;
    ctx->culprit = culprit;
    ctx->error.status = status;
    ctx->error.text = text;
    ctx->error.expected = expected;
    ctx->error.found = found;
    return false;
}

bool pt_refuse_value(pt_context *ctx, const void *culprit, const char *text, ptrdiff_t expected, ptrdiff_t found) {
    return pt_fail(ctx, PT_BAD_ARGUMENT, culprit, text, expected, found);
}

bool pt_refuse(pt_context *ctx, const void *culprit, const char *text) {
    return pt_refuse_value(ctx, culprit, text, 0, 0);
}

bool pt_sound(pt_method *m) {
    if (m->reader.damaged)
        pt_fail(&m->context, PT_BAD_FILE, NULL, PT_TEXT("is damaged: an offset or an index is out of bounds"), 0, 0);
    return !pt_failed(&m->context);
}

bool pt_method_fail(pt_method *m, pt_status status, const char *text, ptrdiff_t expected, ptrdiff_t found) {
    return pt_sound(m) && pt_fail(&m->context, status, NULL, text, expected, found);
}

bool pt_method_refuse(pt_method *m, pt_status status, const char *text) {
    return pt_method_fail(m, status, text, 0, 0);
}

void pt_blame(pt_context *ctx, const pt_operator *op, int position) {
    const char *name = PT_WITH_MESSAGES && position >= 0 ? op->argument_names : NULL;
    for (int skipped = 0; name && skipped < position;) skipped += !*name++;
    ctx->error.op = op->name;
    ctx->error.position = position;
    ctx->error.subject = name;
}
