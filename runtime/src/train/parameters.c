/* Finding a training method's parameters, and laying out the optimizer's state. */
#include "../method.h"
#include "backup.h"
#include "notes.h"
#include "ready.h"
#include "rules.h"

#include <string.h>

static bool read_gradient(pt_method *m, uint32_t output, pt_tensor *gradient) {
    unsigned kind;
    const uint32_t index = pt_item_u32(&m->reader, m->outputs, output);
    pt_value_table(m, index, &kind);
    if (kind == FB_VALUE_KIND_NULL) {
        *gradient = (pt_tensor){0};
        return pt_sound(m);
    }
    return pt_current_tensor(m, index, gradient) &&
           (gradient->dtype == PT_F32 ||
            pt_method_refuse(m, PT_UNSUPPORTED, PT_TEXT("trains %n, which is not float32")));
}

static bool read_weight(pt_method *m, uint32_t output, pt_parameter *parameter) {
    pt_tensor *weight = &parameter->weight;
    if (!pt_current_tensor(m, pt_item_u32(&m->reader, m->outputs, output), weight)) return false;
    if (weight->dtype != PT_F32 && pt_is_updated(parameter))
        return pt_method_refuse(m, PT_UNSUPPORTED, PT_TEXT("trains %n, which is not float32"));
    if (weight->flags & (PT_READ_ONLY | PT_RESIZABLE) || !weight->data)
        return pt_damaged(m, "trains %n, which has no writable memory");
    return true;
}

pt_status pt_get_parameter(const pt_trainer *trainer, size_t index, pt_parameter *parameter) {
    pt_method *m = trainer->method;
    if (!pt_begin(m) || (index >= trainer->count && !pt_method_fail(m, PT_BAD_INPUT, PT_TEXT("has only %e parameters"),
                                                                    (ptrdiff_t)trainer->count, 0)))
        return m->context.error.status;
    const uint32_t gradient = trainer->first_gradient + (uint32_t)index;
    parameter->name =
        pt_field_string(&m->reader, pt_note(m, trainer->names, (uint32_t)index, FB_VALUE_KIND_STRING), FB_STRING_VALUE);
    if (!read_gradient(m, gradient, &parameter->gradient) || !read_weight(m, gradient + trainer->count, parameter))
        m->context.error.name = parameter->name;
    return m->context.error.status;
}

static bool is_parameter(const pt_trainer *trainer, uint32_t index) {
    pt_method *m = trainer->method;
    for (uint32_t at = trainer->first_gradient + trainer->count; at < m->outputs.count; at++)
        if (pt_item_u32(&m->reader, m->outputs, at) == index) return true;
    return false;
}

bool pt_next_buffer(const pt_trainer *trainer, size_t *cursor, pt_parameter *buffer) {
    pt_method *m = trainer->method;
    pt_reader *reader = &m->reader;
    while (m->loaded && *cursor < m->values.count) {
        unsigned kind;
        const uint32_t index = (uint32_t)(*cursor)++, table = pt_value_table(m, index, &kind);
        if (kind != FB_VALUE_KIND_TENSOR || !pt_field_table(reader, table, FB_TENSOR_ALLOCATION)) continue;
        const char *name =
            pt_field_string(reader, pt_field_table(reader, table, FB_TENSOR_EXTRA), FB_TENSOR_EXTRA_NAME);
        if ((!*name && !pt_field_u32(reader, table, FB_TENSOR_DATA_INDEX)) || is_parameter(trainer, index)) continue;
        *buffer = (pt_parameter){.name = name};
        return pt_declared_tensor(m, index, &buffer->weight);
    }
    return false;
}

static bool is_fraction(double value) { return value >= 0 && value < 1; }

static bool is_valid(const pt_optimizer *o) {
    return (unsigned)o->rule <= PT_ADAMW && o->learning_rate >= 0 && o->weight_decay >= 0 && o->momentum >= 0 &&
           o->epsilon >= 0 && o->max_norm >= 0 && is_fraction(o->beta1) && is_fraction(o->beta2) &&
           (!o->nesterov || (o->momentum > 0 && o->dampening == 0));
}

static bool has_valid_factors(const pt_trainer *trainer) {
    for (uint32_t index = 0; trainer->factors && index < trainer->count; index++)
        if (!(trainer->factors[index].learning_rate >= 0 && trainer->factors[index].weight_decay >= 0)) return false;
    return true;
}

/* A momentum that goes to 0 leaves its state unused. */
static bool fits_state(const pt_trainer *trainer) {
    const pt_optimizer *o = &trainer->optimizer;
    const size_t moments = pt_moment_count(o);
    const bool is_paused = moments == 0 && trainer->moment_count == 1;
    if (moments != trainer->moment_count && !is_paused) return false;
    return o->accumulate == trainer->accumulate || (trainer->sums && !trainer->pending);
}

bool pt_check_settings(pt_trainer *trainer) {
    pt_method *m = trainer->method;
    pt_optimizer *o = &trainer->optimizer;
    if (!o->accumulate) o->accumulate = 1;
    if (o->beta1 == 0 && o->beta2 == 0 && o->epsilon == 0) {
        o->beta1 = PT_DOUBLE(0.9);
        o->beta2 = PT_DOUBLE(0.999);
        o->epsilon = PT_DOUBLE(1e-8);
    }
    if (!is_valid(o) || !has_valid_factors(trainer))
        return pt_method_refuse(m, PT_BAD_INPUT, PT_TEXT("got an optimizer setting that is out of range"));
    if (trainer->early && (o->accumulate > 1 || o->max_norm > 0))
        return pt_method_refuse(m, PT_BAD_INPUT, PT_TEXT("updates early, so it can neither clip nor accumulate"));
    if (trainer->ready && !fits_state(trainer))
        return pt_method_refuse(m, PT_BAD_INPUT, PT_TEXT("got optimizer settings that need a new trainer"));
    trainer->accumulate = o->accumulate;
    return true;
}

/* Everything but the memory. Returns its size in `size`. */
static bool open_trainer(pt_trainer *trainer, pt_method *m, const pt_optimizer *optimizer, size_t *size) {
    *trainer = (pt_trainer){.optimizer = *optimizer, .method = m, .moment_count = (uint32_t)pt_moment_count(optimizer)};
    if (!pt_begin(m)) return false;
    const uint32_t boundary = pt_find_plan(m, "__et_training_gradients_index_");
    trainer->names = pt_find_plan(m, "__et_training_fqn_");
    if (!boundary || !trainer->names)
        return pt_method_refuse(m, PT_NOT_FOUND, PT_TEXT("was not exported for training"));
    trainer->first_gradient = pt_int_note(m, boundary);
    trainer->count = pt_field_list(&m->reader, trainer->names, FB_METHOD_OUTPUTS, 4).count;
    if ((uint64_t)trainer->first_gradient + 2 * (uint64_t)trainer->count != m->outputs.count)
        return pt_damaged(m, "has gradients, parameters and names that do not match up");

    for (uint32_t index = 0; index < trainer->count; index++) {
        pt_parameter parameter;
        if (pt_get_parameter(trainer, index, &parameter) != PT_OK) return false;
        if (!pt_is_updated(&parameter)) continue;
        if (parameter.weight.capacity > PTRDIFF_MAX / 16 - trainer->elements)
            return pt_method_refuse(m, PT_LIMIT, PT_TEXT("has more parameters than can be addressed"));
        trainer->elements += parameter.weight.capacity;
        trainer->early |= parameter.weight.capacity && !parameter.gradient.capacity;
    }
    if (!pt_check_settings(trainer)) return false;
    *size = trainer->elements * sizeof(float) * (trainer->moment_count + (trainer->accumulate > 1));
    return pt_sound(m);
}

pt_status pt_trainer_measure(pt_method *method, const pt_optimizer *optimizer, size_t *size) {
    pt_trainer trainer;
    open_trainer(&trainer, method, optimizer, size);
    return method->context.error.status;
}

pt_status pt_trainer_measure_backup(pt_method *method, size_t *size) {
    pt_trainer trainer;
    if (open_trainer(&trainer, method, &(pt_optimizer){.rule = PT_SGD}, size)) *size = pt_backup_size(&trainer);
    return method->context.error.status;
}

static void place_state(pt_trainer *trainer, uint8_t *memory, size_t size, size_t needed) {
    if (needed && (!memory || size < needed || (uintptr_t)memory % sizeof(float))) {
        pt_method_fail(trainer->method, PT_NO_MEMORY, PT_TEXT("needs %e aligned bytes for the optimizer, but got %f"),
                       (ptrdiff_t)needed, (ptrdiff_t)size);
        return;
    }
    if (needed) {
        float *state = memset(memory, 0, needed);
        if (trainer->moment_count) trainer->moments = state;
        if (trainer->accumulate > 1) trainer->sums = state + trainer->moment_count * trainer->elements;
    }
    pt_place_backup(trainer, memory ? memory + needed : NULL, memory ? size - needed : 0);
}

pt_status pt_trainer_init(pt_trainer *trainer, pt_method *method, const pt_optimizer *optimizer, void *memory,
                          size_t size) {
    size_t needed = 0;
    if (open_trainer(trainer, method, optimizer, &needed)) place_state(trainer, memory, size, needed);
    trainer->ready = !pt_failed(&method->context);
    if (!trainer->ready) trainer->count = 0;
    return method->context.error.status;
}
