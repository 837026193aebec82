/* The part of the C API that Python uses, in cffi's notation: the compiler fills in each `...`. */

#define PT_MAX_RANK ...
enum { PT_RESIZABLE, PT_READ_ONLY, PT_UNSHAPED, PT_NO_DTYPE, ... };
typedef enum { PT_NONE, PT_BOOLEAN, PT_INT, PT_FLOAT, PT_TENSOR, PT_STRING, ... } pt_kind;
typedef enum { PT_OK, PT_MORE, PT_BAD_FILE, PT_UNSUPPORTED, PT_NOT_FOUND, PT_MISSING_OPERATOR, PT_NO_MEMORY,
               PT_BAD_INPUT, PT_BAD_ARGUMENT, PT_LIMIT, PT_NOT_FINITE, ... } pt_status;

typedef struct { pt_status status; int32_t instruction, position; const char *op, *subject;
                 ptrdiff_t expected, found; ...; } pt_error;
typedef struct { void *data; uint32_t capacity; uint8_t dtype, rank, flags; uint8_t order[...];
                 int32_t sizes[...]; int32_t strides[...]; ...; } pt_tensor;
typedef struct { int64_t i; double f; uint8_t kind; ...; } pt_scalar;
typedef struct { pt_kind kind; pt_scalar scalar; pt_tensor tensor; const char *string; ...; } pt_value;

typedef ... pt_micro;
typedef struct { unsigned workers; ...; } pt_threads;
typedef struct { const char *name, *signature; ...; } pt_operator;
typedef struct pt_operator_table { const pt_operator *const *operators; size_t count;
                                   const struct pt_operator_table *next; } pt_operator_table;
typedef struct { pt_error error; const pt_micro *micro; const pt_threads *threads; uint64_t random; uint8_t *scratch;
                 size_t scratch_size, scratch_used; bool preparing, dropped_imaginary; ...; } pt_context;

typedef struct pt_buffer { void *data; size_t size; } pt_buffer;
typedef struct { const void *program; size_t program_size; const void *data; size_t data_size; const char *method;
                 const pt_operator_table *operators; const pt_micro *micro; const pt_threads *threads; uint64_t seed;
                 const pt_buffer *buffers; size_t buffer_count; uint32_t max_repeats; bool keep_arguments; ...; } pt_config;
typedef struct { size_t total, planned, scratch, bookkeeping, tensor_records; } pt_memory;
typedef struct { pt_context context; uint32_t next; int32_t complex_cast; ...; } pt_method;

const pt_operator_table *all_operators(void);
const pt_micro *pt_micro_table(size_t);
const char *pt_micro_name(const pt_micro *);

void pt_tensor_init(pt_tensor *, void *, int, int, const int32_t *);
void pt_restride(pt_tensor *);
pt_status pt_call(pt_context *, const pt_operator *, const void *);
size_t pt_error_text(const pt_error *, char *, size_t);

pt_status pt_measure(pt_method *, const pt_config *, pt_memory *);
pt_status pt_load(pt_method *, const pt_config *, void *, size_t);
pt_status pt_reset(pt_method *);
size_t pt_input_count(const pt_method *);
size_t pt_output_count(const pt_method *);
size_t pt_instruction_count(const pt_method *);
pt_status pt_get_input(pt_method *, size_t, pt_value *);
pt_status pt_get_output(pt_method *, size_t, pt_value *);
pt_status pt_set_input(pt_method *, size_t, const pt_value *);
pt_status pt_bind_output(pt_method *, size_t, void *, size_t);
pt_status run_a_while(pt_method *);
void pt_abandon(pt_method *);
pt_status pt_step(pt_method *);
pt_status pt_get_argument(pt_method *, uint32_t, size_t, size_t, pt_value *);
size_t pt_explain(pt_method *, char *, size_t);

typedef enum { PT_SGD, PT_ADAM, PT_ADAMW, ... } pt_rule;
typedef struct { pt_rule rule; double learning_rate, weight_decay, momentum, dampening; bool nesterov;
                 double beta1, beta2, epsilon, max_norm; uint32_t accumulate; ...; } pt_optimizer;
typedef struct { double learning_rate, weight_decay; } pt_factors;
typedef struct { pt_optimizer optimizer; uint32_t updates, pending, first_gradient, moment_count;
                 bool restores_buffers; const pt_factors *factors; size_t elements; float *sums; ...; } pt_trainer;
typedef struct { const char *name; pt_tensor weight, gradient; ...; } pt_parameter;
pt_status pt_trainer_measure(pt_method *, const pt_optimizer *, size_t *);
pt_status pt_trainer_measure_backup(pt_method *, size_t *);
pt_status pt_trainer_init(pt_trainer *, pt_method *, const pt_optimizer *, void *, size_t);
pt_status pt_train_step(pt_trainer *);
size_t pt_parameter_count(const pt_trainer *);
pt_status pt_get_parameter(const pt_trainer *, size_t, pt_parameter *);
bool pt_next_buffer(const pt_trainer *, size_t *, pt_parameter *);

typedef struct { bool (*read)(void *, size_t, void *, size_t); bool (*program)(void *, size_t, const void *, size_t);
                 bool (*erase)(void *, size_t, size_t); size_t size, sector_size, page_size; void *page; ...; } pt_flash;
pt_status pt_checkpoint_measure(const pt_trainer *, size_t *);
pt_status pt_checkpoint_save(const pt_trainer *, const pt_flash *);
pt_status pt_checkpoint_load(pt_trainer *, const pt_flash *);
pt_flash flash_in_memory(void *, size_t, void *, size_t);

void return_free_memory(void);
size_t spin_at_peak(const pt_micro *, bool);
pt_threads *pool_start(unsigned);
void pool_stop(pt_threads *);
