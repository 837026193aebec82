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

/* What one parameter's learning rate and weight decay are, as multiples of the optimizer's. Neither is negative. */
typedef struct pt_factors {
    double learning_rate, weight_decay;
} pt_factors;

/* The optimizer's settings may change between steps. A step refuses a change that needs other state than the trainer
 * has: between SGD and Adam, to a first momentum or accumulation, or of `accumulate` while steps are pending. */
typedef struct pt_trainer {
    pt_optimizer optimizer;
    uint32_t updates;      /* made so far */
    uint32_t pending;      /* steps accumulated towards the next update */
    bool restores_buffers; /* a failed step puts the buffers back: see pt_trainer_measure_backup */
    /* One for each parameter, in the order of pt_get_parameter, or NULL. It is the caller's, and may be in flash.
     * pt_trainer_init sets it to NULL. */
    const pt_factors *factors;

    /* The rest is private. */
    pt_method *method;
    uint32_t names, first_gradient, count;
    uint32_t moment_count, accumulate; /* as the optimizer's state has them */
    bool ready;                        /* pt_trainer_init has succeeded */
    bool early;                        /* the method hands each gradient over as soon as it exists */
    size_t elements, borrowed_scratch;
    float *moments, *sums;
    uint8_t *backup;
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

/* The bytes of a copy of the buffers, such as running statistics, from which a failed step restores them. It is 0 for a
 * model with none. Add it to the memory of pt_trainer_init or to that of pt_load; the sizes from `pteron firmware`
 * include it. With no room for the copy the trainer still works, but neither checks nor restores the buffers. */
pt_status pt_trainer_measure_backup(pt_method *method, size_t *size);

/* `memory` is aligned for float. It and the method must outlive the trainer. */
pt_status pt_trainer_init(pt_trainer *trainer, pt_method *method, const pt_optimizer *optimizer, void *memory,
                          size_t size);

/* Run the method on its inputs, and update. A NaN or an infinity in a gradient, in the loss, or newly in a buffer gives
 * PT_NOT_FINITE. A step that fails, for that or any other reason, does not count and changes nothing.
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
