/* The update rules, on runs of contiguous floats. */
#ifndef PT_TRAIN_RULES_H
#define PT_TRAIN_RULES_H

#include "pteron/train.h"

/* One update's coefficients, worked out in double and rounded once. */
typedef struct pt_update {
    pt_rule rule;
    bool nesterov, has_moments;
    float scale;            /* of the gradient */
    float decay;            /* the share of the weight that joins the gradient */
    float shrink;           /* the factor on the weight itself */
    float step;             /* the learning rate, with Adam's first bias correction */
    float keep[2], take[2]; /* moment = keep * moment + take * gradient (squared, for the second) */
    float correction, epsilon;
} pt_update;

/* The floats of state that the rule keeps for each weight. */
size_t pt_moment_count(const pt_optimizer *optimizer);

/* `number` counts updates from 1. `factors` may be NULL. */
pt_update pt_plan_update(const pt_optimizer *optimizer, const pt_factors *factors, uint32_t number, double scale);

/* The second moments lie `apart` floats after the first. */
void pt_apply_update(const pt_update *update, size_t count, float *weights, const float *gradients, float *moments,
                     size_t apart);

#endif
