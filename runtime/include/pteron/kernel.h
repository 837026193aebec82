/* The interface between the runtime and a kernel.
 *
 * A kernel is one function in two parts. It first prepares: it checks its arguments, shapes its outputs
 * and asks for scratch. It then runs, but only if pt_ready says so:
 *
 *     void twice(pt_context *ctx, const twice_args *a) {
 *         pt_require(ctx, a->self->dtype == PT_F32, a->self, "must be float32");
 *         pt_output(ctx, a->out, PT_F32, a->self->rank, a->self->sizes);
 *         if (!pt_ready(ctx)) return;
 *         ...
 *     }
 *
 * The first failure sticks and later ones are ignored, so checks can follow each other with no branch.
 * Arguments come from a file: trust none. Outputs hold stale bytes. A kernel changes no argument but its
 * outputs, and those only through pt_output and their data.
 */
#ifndef PTERON_KERNEL_H
#define PTERON_KERNEL_H

#include "pteron/status.h"
#include "pteron/tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

/* List arguments. `items` is NULL for None, and never for an empty list. */
typedef struct pt_ints {
    const int64_t *items;
    size_t count;
} pt_ints;

typedef struct pt_doubles {
    const double *items;
    size_t count;
} pt_doubles;

typedef struct pt_tensors {
    pt_tensor *items;
    size_t count;
} pt_tensors;

/* Which outputs are wanted. An unwanted output is a placeholder: never look at it, not even its pointer. */
typedef struct pt_mask {
    bool wanted[8];
} pt_mask;

/* The caller's parallel-for. `run` calls task(data, index, worker) once for each index below `count`, and
 * returns when all are done. Tasks that run at the same time get different workers, below `workers`. */
typedef void pt_task(void *data, size_t index, unsigned worker);
typedef struct pt_threads {
    void (*run)(void *pool, size_t count, pt_task *task, void *data);
    void *pool;
    unsigned workers;
} pt_threads;

/* The gradient of parameter `index`, whose first element is number `offset` among those of all parameters. */
typedef struct pt_early_gradient {
    const pt_tensor *tensor;
    uint32_t index, offset;
} pt_early_gradient;

typedef struct pt_micro pt_micro;
typedef struct pt_operator pt_operator;

typedef struct pt_context {
    pt_error error;
    const pt_micro *micro;     /* the micro-kernels; NULL picks the best for this CPU */
    const pt_threads *threads; /* NULL runs on the calling thread */
    void *user;                /* for the application's own kernels */
    uint64_t random;           /* the whole state of the random generator */
    uint8_t *scratch;          /* aligned to PT_ALIGNMENT */
    size_t scratch_size, scratch_used;
    const void *culprit;
    pt_early_gradient gradient; /* one that the trainer is to apply before the next instruction */
    bool preparing;             /* only prepare; no tensor has data when the loader does this */
    bool dropped_imaginary;     /* set by a cast from complex to real */
} pt_context;

enum {
    PT_OP_SCRATCH = 1,   /* calls pt_scratch */
    PT_OP_VIEW = 2,      /* points its output at its input's data */
    PT_OP_RANK_SHIFT = 8 /* PT_OPERATOR puts the kernel's PT_MAX_RANK above the flags, for the loader to check */
};

/* `signature` has a letter for each field of the argument struct; lower case also takes None.
 *
 *     T t  const pt_tensor *     O  pt_tensor *, written     L l  pt_tensors (l: items may be None)
 *     I    int64_t               F  double                   W    pt_tensors, written
 *     B    bool                  S  pt_scalar                R    pt_scalar *, written
 *     N n  pt_ints               d  pt_doubles               M    pt_mask for the outputs after it
 *     Z z  const char *          s i f b  pt_scalar: any number, an int, a float, a bool
 */
struct pt_operator {
    const char *name; /* as in the program, such as "aten::add.out" */
    const char *signature;
    const char *argument_names; /* each ends with a NUL; may be NULL */
    void (*kernel)(pt_context *ctx, const void *args);
    unsigned flags;
};

/* The first match wins, so a table can replace operators of the `next` one. */
typedef struct pt_operator_table {
    const pt_operator *const *operators;
    size_t count;
    const struct pt_operator_table *next;
} pt_operator_table;

#if PT_WITH_MESSAGES
#define PT_TEXT(text) (text)
#else
#define PT_TEXT(text) NULL
#endif

/* Define `pt_operator_<symbol>` for the kernel `pt_op_<symbol>`, whose arguments are a `pt_<symbol>_args`. */
#define PT_OPERATOR(symbol, name, signature, argument_names, flags)                                                    \
    static void pt_enter_##symbol(pt_context *ctx, const void *args) {                                                 \
        pt_op_##symbol(ctx, (const pt_##symbol##_args *)args);                                                         \
    }                                                                                                                  \
    extern const pt_operator pt_operator_##symbol;                                                                     \
    const pt_operator pt_operator_##symbol = {name, signature, PT_TEXT(argument_names), pt_enter_##symbol,             \
                                              (flags) | PT_MAX_RANK << PT_OP_RANK_SHIFT}

/* Call a kernel with no program. `ctx` starts as zeros, plus scratch; with `preparing` set, the call
 * leaves in `scratch_used` the least scratch that the kernel needs. */
pt_status pt_call(pt_context *ctx, const pt_operator *op, const void *args);

/* Record a failure and return false. `culprit` names the argument: it is the tensor or list item itself,
 * or the address of a field. `text` continues a sentence that starts with the argument's name; in it,
 * %e and %f stand for `expected` and `found`, and %E and %F for the dtypes with those numbers. */
bool pt_fail(pt_context *ctx, pt_status status, const void *culprit, const char *text, ptrdiff_t expected,
             ptrdiff_t found);
bool pt_refuse(pt_context *ctx, const void *culprit, const char *text);
bool pt_refuse_value(pt_context *ctx, const void *culprit, const char *text, ptrdiff_t expected, ptrdiff_t found);

/* Expressions that fail the call unless `ok`, and have its value. */
#define pt_require(ctx, ok, culprit, text) ((ok) ? true : pt_refuse(ctx, culprit, PT_TEXT(text)))
#define pt_require_value(ctx, ok, culprit, text, expected, found)                                                      \
    ((ok) ? true : pt_refuse_value(ctx, culprit, PT_TEXT(text), (ptrdiff_t)(expected), (ptrdiff_t)(found)))

static inline bool pt_failed(const pt_context *ctx) { return ctx->error.status != PT_OK; }

/* Whether to go on from preparing to running. */
static inline bool pt_ready(const pt_context *ctx) { return !pt_failed(ctx) && !ctx->preparing; }

/* State an output's dtype and shape. A dynamic output is resized; any other must match already.
 * Returns false, and touches nothing, once the call has failed. */
bool pt_output(pt_context *ctx, pt_tensor *out, unsigned dtype, int rank, const int32_t *sizes);

/* Take `count` items of `size` bytes from the scratch, before pt_ready; use them only after it. The loader
 * learns the need by preparing the call at its upper-bound shapes. So ask for the least that works, the
 * same on every target, and for a PT_RESIZABLE tensor enough for any smaller shape. */
void *pt_scratch(pt_context *ctx, size_t count, size_t size);

/* The scratch that is left over, for larger tiles and more workers. It may be none. */
void *pt_spare_scratch(const pt_context *ctx, size_t *size);

static inline unsigned pt_workers(const pt_context *ctx) { return ctx->threads ? ctx->threads->workers : 1; }

/* Run `count` tasks, on the caller's threads if there are any. Tasks must not touch `ctx`. */
void pt_parallel(const pt_context *ctx, size_t count, pt_task *task, void *data);

#ifdef __cplusplus
}
#endif

#endif
