/* Training: run a method that was exported with its gradients, and update its weights where they lie.
 *
 *     pt_trainer trainer;
 *     pt_trainer_init(&trainer, &method, &(pt_optimizer){.learning_rate = 0.05}, NULL, 0);
 *     for each batch: write the inputs; pt_train_step(&trainer); read the loss, which is output 0.
 *
 * The rules are those of torch.optim, on float32 parameters.
 */
#ifndef PTERON_TRAIN_H
#define PTERON_TRAIN_H

#include "pteron/pteron.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum pt_rule { PT_SGD = 0, PT_ADAM, PT_ADAMW } pt_rule;

typedef struct pt_optimizer {
    pt_rule rule;
    double learning_rate, weight_decay;
    double momentum, dampening; /* SGD */
    bool nesterov;
    double beta1, beta2, epsilon; /* Adam and AdamW; 0.9, 0.999 and 1e-8 if all three are 0 */
    double max_norm;              /* scale the gradients down to this 2-norm over all of them; 0 does not */
    uint32_t accumulate;          /* update once in this many steps, with their mean gradient; 0 is 1 */
} pt_optimizer;

typedef struct pt_trainer {
    pt_optimizer optimizer; /* learning_rate, weight_decay and max_norm may change between steps */
    uint32_t updates;       /* made so far */
    uint32_t pending;       /* steps accumulated towards the next update */

    /* The rest is private. */
    pt_method *method;
    uint32_t names, first_gradient, count;
    bool ready; /* pt_trainer_init has succeeded */
    bool early; /* the method hands each gradient over as soon as it exists */
    size_t elements;
    float *moments, *sums;
} pt_trainer;

/* A parameter that the step does not use has a gradient whose `data` is NULL. The optimizer skips it. */
typedef struct pt_parameter {
    const char *name; /* as in the PyTorch module */
    pt_tensor weight;
    pt_tensor gradient; /* of the last run, until an input is written */
} pt_parameter;

/* The bytes of optimizer state for a loaded method: none for SGD with no momentum and no accumulation.
 * Here and below, a failure is described in the method. */
pt_status pt_trainer_measure(pt_method *method, const pt_optimizer *optimizer, size_t *size);

/* `memory` is aligned for float. It and the method must outlive the trainer. */
pt_status pt_trainer_init(pt_trainer *trainer, pt_method *method, const pt_optimizer *optimizer, void *memory,
                          size_t size);

/* Run the method on its inputs, and update. If a gradient has a NaN or an infinity, the step returns
 * PT_NOT_FINITE and does not count: weights and optimizer state are untouched.
 *
 * A program from `pteron optimize --early-updates` updates each weight as soon as its gradient exists. It cannot clip
 * or accumulate, it keeps no gradient, and a step that fails leaves the updates that it has already made. */
pt_status pt_train_step(pt_trainer *trainer);

static inline size_t pt_parameter_count(const pt_trainer *trainer) { return trainer->count; }
pt_status pt_get_parameter(const pt_trainer *trainer, size_t index, pt_parameter *parameter);

/* Visit the state that is not trained, such as running statistics. `cursor` starts at 0, and false is the end. A
 * buffer has no gradient, and its name may be empty. */
bool pt_next_buffer(const pt_trainer *trainer, size_t *cursor, pt_parameter *buffer);

#ifdef __cplusplus
}
#endif

#endif
