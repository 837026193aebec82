#include "rules.h"
#include "pteron/prelude.h"

#include <math.h>

size_t pt_moment_count(const pt_optimizer *optimizer) {
    return optimizer->rule == PT_SGD ? optimizer->momentum != 0 : 2;
}

static double power(double base, uint32_t exponent) {
    double result = 1;
    for (; exponent; exponent >>= 1, base *= base)
        if (exponent & 1) result *= base;
    return result;
}

pt_update pt_plan_update(const pt_optimizer *o, const pt_factors *factors, uint32_t number, double scale) {
    const double rate = factors ? o->learning_rate * factors->learning_rate : o->learning_rate;
    const double decay = factors ? o->weight_decay * factors->weight_decay : o->weight_decay;
    pt_update update = {.rule = o->rule, .nesterov = o->nesterov, .scale = (float)scale, .shrink = 1};
    update.has_moments = pt_moment_count(o) > 0;
    if (o->rule == PT_ADAMW)
        update.shrink = (float)(1 - rate * decay);
    else
        update.decay = (float)decay;
    if (o->rule == PT_SGD) {
        update.step = (float)rate;
        update.keep[0] = (float)o->momentum;
        update.take[0] = number == 1 ? 1 : (float)(1 - o->dampening);
        return update;
    }
    const double betas[] = {o->beta1, o->beta2};
    for (int at = 0; at < 2; at++) {
        update.keep[at] = (float)betas[at];
        update.take[at] = (float)(1 - betas[at]);
    }
    update.step = (float)(rate / (1 - power(o->beta1, number)));
    update.correction = 1 / sqrtf((float)(1 - power(o->beta2, number)));
    update.epsilon = (float)o->epsilon;
    return update;
}

void pt_apply_update(const pt_update *update, size_t count, float *weights, const float *gradients, float *moments,
                     size_t apart) {
    const pt_update u = *update;
    if (!moments) {
        for (size_t i = 0; i < count; i++) weights[i] -= u.step * (u.scale * gradients[i] + u.decay * weights[i]);
    } else if (u.rule == PT_SGD) {
        for (size_t i = 0; i < count; i++) {
            const float gradient = u.scale * gradients[i] + u.decay * weights[i];
            moments[i] = u.keep[0] * moments[i] + u.take[0] * gradient;
            weights[i] -= u.step * (u.nesterov ? gradient + u.keep[0] * moments[i] : moments[i]);
        }
    } else {
        float *squares = moments + apart;
        for (size_t i = 0; i < count; i++) {
            const float gradient = u.scale * gradients[i] + u.decay * weights[i];
            moments[i] = u.keep[0] * moments[i] + u.take[0] * gradient;
            squares[i] = u.keep[1] * squares[i] + u.take[1] * gradient * gradient;
            weights[i] = u.shrink * weights[i] - u.step * moments[i] / (sqrtf(squares[i]) * u.correction + u.epsilon);
        }
    }
}
