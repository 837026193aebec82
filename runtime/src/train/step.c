/* One training step: run, check the results, accumulate or clip the gradients, and update. */
#include "../method.h"
#include "backup.h"
#include "finite.h"
#include "ready.h"
#include "rules.h"

#include <float.h>
#include <math.h>
#include <string.h>

typedef enum phase { CHECK, ACCUMULATE, MEASURE, UPDATE } phase;

typedef struct pass {
    phase phase;
    bool finite;
    double squares;
    pt_update update;
} pass;

/* In float32, scaled down where that would overflow. */
static double sum_of_squares(size_t count, const float *values) {
    enum { BLOCK = 256 };
    double total = 0;
    for (size_t start = 0; start < count; start += BLOCK) {
        float sum = 0;
        for (size_t i = start; i < count && i < start + BLOCK; i++) sum += values[i] * values[i];
        if (sum <= FLT_MAX) {
            total += (double)sum;
            continue;
        }
        sum = 0;
        for (size_t i = start; i < count && i < start + BLOCK; i++)
            sum += (values[i] * 0x1p-70f) * (values[i] * 0x1p-70f);
        total += (double)sum * PT_DOUBLE(0x1p140);
    }
    return total;
}

/* `at` is the run's place among all weights, and so in the optimizer's state. */
static void visit_run(const pt_trainer *trainer, pass *p, size_t at, size_t count, float *weights,
                      const float *gradients) {
    float *sums = trainer->sums ? trainer->sums + at : NULL;
    if (p->phase == CHECK) {
        p->finite = p->finite && pt_all_finite(count, gradients);
    } else if (p->phase == ACCUMULATE && sums) {
        const float share = 1 / (float)trainer->optimizer.accumulate;
        for (size_t i = 0; i < count; i++) sums[i] = (trainer->pending ? sums[i] : 0) + share * gradients[i];
    } else if (p->phase == MEASURE) {
        p->squares += sum_of_squares(count, sums ? sums : gradients);
    } else {
        float *moments = p->update.has_moments ? trainer->moments + at : NULL;
        pt_apply_update(&p->update, count, weights, sums ? sums : gradients, moments, trainer->elements);
    }
}

static bool has_gradient(const pt_parameter *parameter) {
    const pt_tensor *weight = &parameter->weight, *gradient = &parameter->gradient;
    return gradient->data && weight->rank == gradient->rank &&
           !memcmp(weight->sizes, gradient->sizes, sizeof weight->sizes);
}

static bool visit_parameter(const pt_trainer *trainer, pass *p, const pt_parameter *parameter, size_t at) {
    pt_method *m = trainer->method;
    const pt_tensor *weight = &parameter->weight, *gradient = &parameter->gradient;
    m->context.error.name = parameter->name;
    if (!has_gradient(parameter)) return pt_damaged(m, "has a gradient of another shape for %n");
    const size_t count = weight->capacity, run = pt_same_layout(weight, gradient) ? count : 1;
    for (size_t element = 0; element < count; element += run)
        visit_run(trainer, p, at + element, run, (float *)weight->data + element,
                  (const float *)gradient->data + pt_same_element(weight, element, gradient));
    return p->finite || pt_method_refuse(m, PT_NOT_FINITE, PT_TEXT("has a gradient that is not finite, for %n"));
}

static bool visit(const pt_trainer *trainer, pass *p, phase which) {
    p->phase = which;
    for (size_t index = 0, at = 0; index < trainer->count; index++) {
        pt_parameter parameter;
        if (pt_get_parameter(trainer, index, &parameter) != PT_OK) return false;
        if (!pt_is_updated(&parameter)) continue;
        if (which == UPDATE && trainer->factors)
            p->update =
                pt_plan_update(&trainer->optimizer, &trainer->factors[index], trainer->updates, p->update.scale);
        if (!visit_parameter(trainer, p, &parameter, at)) return false;
        at += parameter.weight.capacity;
    }
    return true;
}

/* Check and apply the gradient that the last instruction handed over. */
static PT_NOINLINE bool update_early(const pt_trainer *trainer, const pt_early_gradient *gradient) {
    pt_parameter parameter;
    if (pt_get_parameter(trainer, gradient->index, &parameter) != PT_OK) return false;
    const pt_factors *factors = trainer->factors ? &trainer->factors[gradient->index] : NULL;
    pass p = {CHECK, .finite = true, .update = pt_plan_update(&trainer->optimizer, factors, trainer->updates + 1, 1)};
    if (!pt_is_updated(&parameter) || gradient->offset > trainer->elements - parameter.weight.capacity)
        return pt_damaged(trainer->method, "puts a parameter outside the optimizer's state");
    parameter.gradient = *gradient->tensor;
    if (!visit_parameter(trainer, &p, &parameter, gradient->offset)) return false;
    p.phase = UPDATE;
    return visit_parameter(trainer, &p, &parameter, gradient->offset);
}

static PT_NOINLINE void abandon(pt_method *m) {
    const pt_error error = m->context.error;
    pt_abandon(m);
    m->context.error = error;
}

/* What the run has made besides the gradients. The loss is the first output. */
static PT_NOINLINE bool check_results(const pt_trainer *trainer) {
    pt_method *m = trainer->method;
    pt_value loss = {.kind = PT_NONE};
    if (trainer->first_gradient && !pt_current_value(m, pt_item_u32(&m->reader, m->outputs, 0), &loss)) return false;
    if (loss.kind == PT_TENSOR && !pt_stays_finite(&loss.tensor, NULL))
        return pt_method_refuse(m, PT_NOT_FINITE, PT_TEXT("has a loss that is not finite"));
    return pt_check_buffers(trainer);
}

static void step_early(pt_trainer *trainer) {
    pt_method *m = trainer->method;
    pt_context *ctx = &m->context;
    bool is_first = true;
    for (bool more = true; more;) {
        ctx->gradient.tensor = NULL;
        more = pt_step(m) == PT_MORE;
        if (!ctx->gradient.tensor) continue;
        if ((is_first && !pt_check_buffers(trainer)) || !update_early(trainer, &ctx->gradient)) {
            abandon(m);
            return;
        }
        is_first = false;
    }
    if (!pt_failed(ctx) && check_results(trainer)) trainer->updates++;
}

/* Out of line, so that its frame is not on the stack while the method runs. */
static PT_NOINLINE void update_all(pt_trainer *trainer) {
    const pt_optimizer *optimizer = &trainer->optimizer;
    pass p = {.finite = true};
    if (!visit(trainer, &p, CHECK) || !check_results(trainer)) return;
    if (trainer->sums) {
        visit(trainer, &p, ACCUMULATE);
        if (++trainer->pending < optimizer->accumulate) return;
        trainer->pending = 0;
    }
    double scale = 1;
    if (optimizer->max_norm > 0 && visit(trainer, &p, MEASURE))
        scale = optimizer->max_norm / (sqrt(p.squares) + PT_DOUBLE(1e-6));
    p.update = pt_plan_update(optimizer, NULL, ++trainer->updates, scale < 1 ? scale : 1);
    visit(trainer, &p, UPDATE);
}

pt_status pt_train_step(pt_trainer *trainer) {
    pt_context *ctx = &trainer->method->context;
    if (!pt_begin_training(trainer) || !pt_check_settings(trainer)) return ctx->error.status;
    const uint64_t random = ctx->random;
    pt_open_backup(trainer);
    if (trainer->early)
        step_early(trainer);
    else if (pt_run(trainer->method) == PT_OK)
        update_all(trainer);
    pt_close_backup(trainer);
    if (pt_failed(ctx)) ctx->random = random;
    return ctx->error.status;
}
