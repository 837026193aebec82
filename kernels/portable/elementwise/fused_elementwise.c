/* Several elementwise operators in one pass over memory. The output is cut into strips, and every
 * step of the expression runs on one strip while its values are in the nearest cache.
 * python/pteron/ir/expressions.py says how the steps are written. */
#include "../drivers/checks.h"
#include "../drivers/convert.h"
#include "../drivers/tasks.h"
#include "../drivers/views.h"
#include "functions.h"

#include <string.h>

enum {
    MOST_INPUTS = 8,
    MOST_VALUES = 32, /* the inputs, and then the result of each step */
    MOST_OPERANDS = 3,
    STORED_DTYPES = PT_BOOLS | PT_HALVES | PT_SET(PT_F32),
    POOL_FLOATS = PT_HAS_LARGE_STACK ? 6144 : 2 * (MOST_VALUES + 1), /* for a strip of each value */
    ELEMENTS_PER_TASK = 16384
};

/* The dimensions are the output's, innermost first, merged where every input allows it. A strip is
 * a part of a row, which runs along the first, or several whole rows. */
typedef struct plan {
    const pt_fused_elementwise_args *a;
    pt_row *rows[MOST_VALUES];
    size_t values;
    unsigned result_dtype; /* of the last value: float32 or bool */
    int rank;
    int32_t sizes[PT_MAX_RANK + 2], strides[MOST_INPUTS][PT_MAX_RANK + 2];
    size_t room;                      /* the floats of each value's buffer */
    size_t strip_columns, strip_rows; /* at most */
    size_t across, down;              /* the strips along the first two dimensions */
    size_t strips, tasks;
} plan;

/* What one thread keeps from strip to strip. */
typedef struct worker {
    const plan *p;
    size_t columns, rows; /* of this strip */
    const void *values[MOST_VALUES];
    struct {
        const char *first;
        size_t count;
    } gathered[MOST_INPUTS]; /* what an input's buffer holds, which a broadcast needs again */
    _Alignas(PT_HAS_CACHES ? PT_CACHE_LINE_BYTES : sizeof(float)) float pool[POOL_FLOATS];
} worker;

static unsigned computed_as(const pt_tensor *input) {
    return input->dtype == PT_BOOL ? PT_BOOL : PT_F32;
}

/* Each operand of a step is an earlier value, of the kind that the function takes. */
static bool check_operands(pt_context *ctx, const pt_ints *steps, size_t at,
                           const pt_function *function, size_t values, uint32_t bools) {
    for (size_t k = 0; function->operands[k]; k++) {
        if (!pt_require(ctx, at + k < steps->count, steps, "end within a step")) return false;
        const int64_t value = steps->items[at + k];
        if (!pt_require(ctx, value >= 0 && value < (int64_t)values, steps,
                        "name a value that does not exist yet") ||
            !pt_require(ctx, (bools >> value & 1) == (function->operands[k] == 'b'), steps,
                        "mix up bools and floats"))
            return false;
    }
    return true;
}

static bool check_steps(pt_context *ctx, plan *p) {
    const pt_ints *steps = &p->a->steps;
    uint32_t bools = 0; /* a bit for each value */
    size_t numbers = 0;
    for (; p->values < p->a->inputs.count; p->values++)
        bools |= (uint32_t)(p->a->inputs.items[p->values].dtype == PT_BOOL) << p->values;
    if (!pt_require(ctx, steps->count > 0, steps, "must not be empty")) return false;
    for (size_t at = 0; at < steps->count; p->values++) {
        const pt_function *function = pt_find_function(steps->items[at]);
        if (!pt_require(ctx, function, steps, "name an unknown function") ||
            !pt_require_value(ctx, p->values < MOST_VALUES, steps, "make more than %e values",
                              MOST_VALUES, 0) ||
            !check_operands(ctx, steps, at + 1, function, p->values, bools))
            return false;
        if (function->rounds_to && !PT_WITH_HALF)
            return pt_fail(ctx, PT_UNSUPPORTED, steps,
                           PT_TEXT("need %F, which this build leaves out"), 0, function->rounds_to);
        p->rows[p->values] = pt_function_row(ctx, function);
        p->result_dtype = function->gives_bool ? PT_BOOL : PT_F32;
        bools |= (uint32_t)function->gives_bool << p->values;
        numbers += function->numbers;
        at += 1 + strlen(function->operands);
    }
    for (size_t i = 0; i < p->a->numbers.count; i++)
        pt_require(ctx, !isnan((float)p->a->numbers.items[i]), &p->a->numbers, "must not be NaN");
    return pt_require_value(ctx, p->a->numbers.count == numbers, &p->a->numbers,
                            "has %f items, but the steps take %e", numbers, p->a->numbers.count);
}

/* Add a dimension outside those so far, or lengthen the outermost if the new one continues it. */
static void add_dim(plan *p, int dim) {
    const pt_tensor *out = p->a->out;
    const int last = p->rank - 1;
    bool continues = last >= 0;
    for (size_t k = 0; k < p->a->inputs.count; k++) {
        const int32_t stride = pt_broadcast_stride(&p->a->inputs.items[k], out->rank, dim);
        continues = continues && stride == (int64_t)p->strides[k][last] * p->sizes[last];
        p->strides[k][p->rank] = stride;
    }
    if (continues)
        p->sizes[last] *= out->sizes[dim];
    else
        p->sizes[p->rank++] = out->sizes[dim];
}

static void plan_strips(plan *p) {
    const pt_tensor *out = p->a->out;
    for (int at = out->rank - 1; at >= 0; at--)
        if (out->sizes[out->order[at]] > 1) add_dim(p, out->order[at]);
    while (p->rank < 2) p->sizes[p->rank++] = 1;

    const size_t columns = (size_t)p->sizes[0], rows = (size_t)p->sizes[1];
    p->room = POOL_FLOATS / (p->values + 1); /* a rounding needs a spare buffer */
    if (PT_HAS_LARGE_STACK) p->room -= p->room % PT_CACHE_LINE_FLOATS;
    p->strip_columns = pt_min(columns, p->room);
    p->strip_rows = pt_min(rows, p->room / p->strip_columns);
    p->across = pt_divide_up(columns, p->strip_columns);
    p->down = pt_divide_up(rows, p->strip_rows);
    p->strips = pt_numel(out) / (columns * rows) * p->across * p->down;
}

static float *buffer_of(worker *w, size_t value) { return w->pool + value * w->p->room; }

static void fill(float *to, float value, size_t count) {
    for (size_t i = 0; i < count; i++) to[i] = value;
}

/* The strip of input k: where it lies if it is dense and needs no conversion, or else a copy. */
static const void *gather(worker *w, size_t k, int32_t offset) {
    const pt_tensor *input = &w->p->a->inputs.items[k];
    const ptrdiff_t step = w->p->strides[k][0], pitch = w->p->strides[k][1];
    const unsigned dtype = computed_as(input);
    const size_t count = w->rows * w->columns;
    const bool is_dense = step == 1 && (w->rows == 1 || pitch == (ptrdiff_t)w->columns);
    const char *first = pt_at(input, offset);
    if (is_dense && input->dtype == dtype) return first;

    void *buffer = buffer_of(w, k);
    if (w->gathered[k].first == first && w->gathered[k].count >= count) return buffer;
    w->gathered[k].first = first;
    w->gathered[k].count = count;
    const size_t run = is_dense ? count : w->columns;
    const size_t size = pt_dtype_size(dtype);
    const ptrdiff_t pitch_bytes = pitch * (ptrdiff_t)pt_dtype_size(input->dtype);
    for (size_t done = 0, row = 0; done < count; done += run, row++) {
        const void *from = first + (ptrdiff_t)row * pitch_bytes;
        void *to = (char *)buffer + done * size;
        if (step == 0 && input->dtype == PT_F32)
            fill(to, *(const float *)from, run);
        else
            pt_convert(run, to, dtype, 1, from, input->dtype, step);
    }
    return buffer;
}

/* Gather the inputs of a strip, and return its offset in the output. */
static size_t enter_strip(worker *w, size_t strip) {
    const plan *p = w->p;
    const size_t columns = (size_t)p->sizes[0], rows = (size_t)p->sizes[1];
    const size_t plane = strip / p->across / p->down;
    size_t index[PT_MAX_RANK + 2];
    index[0] = strip % p->across * p->strip_columns;
    index[1] = strip / p->across % p->down * p->strip_rows;
    size_t rest = plane;
    for (int dim = 2; dim < p->rank; dim++) {
        index[dim] = rest % (size_t)p->sizes[dim];
        rest /= (size_t)p->sizes[dim];
    }
    w->columns = pt_min(p->strip_columns, columns - index[0]);
    w->rows = pt_min(p->strip_rows, rows - index[1]);
    for (size_t k = 0; k < p->a->inputs.count; k++) {
        int32_t offset = 0;
        for (int dim = 0; dim < p->rank; dim++) offset += (int32_t)index[dim] * p->strides[k][dim];
        w->values[k] = gather(w, k, offset);
    }
    return (plane * rows + index[1]) * columns + index[0];
}

/* A number is filled in for a thread's first strip, and stays. */
static void run_steps(worker *w, void *out, bool is_first) {
    const plan *p = w->p;
    const size_t count = w->rows * w->columns, last = p->values - 1;
    const int64_t *step = p->a->steps.items;
    const unsigned out_dtype = p->a->out->dtype;
    pt_params params = {0};
    for (size_t value = p->a->inputs.count, number = 0; value <= last; value++) {
        const pt_function *function = pt_find_function(*step++);
        const void *in[MOST_OPERANDS] = {0};
        for (size_t k = 0; function->operands[k]; k++) in[k] = w->values[*step++];
        for (size_t k = 0; k < function->numbers; k++)
            params.f32[k] = (float)p->a->numbers.items[number++];

        void *result = buffer_of(w, value);
        if (p->rows[value]) {
            if (value == last && out_dtype == p->result_dtype) result = out;
            p->rows[value](count, result, in, &params);
        } else if (function->rounds_to) {
            void *spare = buffer_of(w, p->values);
            pt_convert(count, spare, function->rounds_to, 1, in[0], PT_F32, 1);
            pt_convert(count, result, PT_F32, 1, spare, function->rounds_to, 1);
        } else if (is_first) {
            fill(result, params.f32[0], p->strip_rows * p->strip_columns);
        }
        w->values[value] = result;
    }
    if (w->values[last] != out)
        pt_convert(count, out, out_dtype, 1, w->values[last], p->result_dtype, 1);
}

static PT_NOINLINE void run_task(void *data, size_t task, unsigned thread) {
    const plan *p = data;
    const size_t share = pt_divide_up(p->strips, p->tasks);
    const size_t first = task * share, end = pt_min(first + share, p->strips);
    worker w;
    (void)thread;
    w.p = p;
    memset(w.gathered, 0, sizeof w.gathered);
    for (size_t strip = first; strip < end; strip++) {
        const size_t offset = enter_strip(&w, strip);
        run_steps(&w, pt_at(p->a->out, (ptrdiff_t)offset), strip == first);
    }
}

void pt_op_fused_elementwise(pt_context *ctx, const pt_fused_elementwise_args *a) {
    plan p = {.a = a};
    if (!pt_require_value(ctx, a->inputs.count > 0 && a->inputs.count <= MOST_INPUTS, &a->inputs,
                          "must be from 1 to %e tensors", MOST_INPUTS, 0))
        return;
    int rank = 0;
    int32_t sizes[PT_MAX_RANK];
    for (size_t k = 0; k < a->inputs.count; k++) {
        pt_expect_kind(ctx, &a->inputs.items[k], STORED_DTYPES);
        pt_broadcast(ctx, &a->inputs.items[k], &rank, sizes);
    }
    if (pt_failed(ctx) || !check_steps(ctx, &p)) return;
    if (pt_output(ctx, a->out, pt_out_dtype(a->out, PT_F32), rank, sizes))
        pt_expect_kind(ctx, a->out, STORED_DTYPES);
    if (!pt_ready(ctx) || !pt_numel(a->out)) return;

    plan_strips(&p);
    const size_t worth = PT_HAS_THREADS ? pt_numel(a->out) / ELEMENTS_PER_TASK : 0;
    p.tasks = pt_max(pt_min(worth, pt_workers(ctx)), 1);
    pt_run_tasks(ctx, p.tasks > 1, p.tasks, run_task, &p);
}
