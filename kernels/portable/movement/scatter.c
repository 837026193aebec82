/* Gather and scatter, where each element has an index of its own, and the scatters that reduce. */
#include "../drivers/checks.h"
#include "../drivers/convert.h"
#include "../drivers/copy.h"
#include "../drivers/loop.h"
#include "drivers/offsets.h"
#include "drivers/subscript.h"

#include <string.h>

static int rank_of(const pt_tensor *tensor) { return tensor->rank ? tensor->rank : 1; }

/* `index` has the tensor's rank, and is no larger in any dimension but `free`. */
static void expect_within(pt_context *ctx, const pt_tensor *index, const pt_tensor *tensor,
                          int free, const pt_tensor *culprit) {
    pt_require_value(ctx, rank_of(index) == rank_of(tensor), culprit,
                     "has %f dimensions, but must have %e",
                     (culprit == index ? tensor : index)->rank, culprit->rank);
    for (int d = 0; d < rank_of(index); d++)
        pt_require_value(ctx, d == free || index->sizes[d] <= tensor->sizes[d], culprit,
                         "does not fit: the index has size %f where there are only %e",
                         tensor->sizes[d], index->sizes[d]);
}

/* Returns the dimension. PyTorch asks nothing of an empty index. */
static int expect_index(pt_context *ctx, const pt_tensor *self, const int64_t *dim,
                        const pt_tensor *index) {
    const int d = pt_dim(ctx, dim, self->rank);
    if (pt_numel(index) > 0 && pt_expect_index_dtype(ctx, index))
        expect_within(ctx, index, self, d, index);
    return d;
}

static pt_tensor cropped(const pt_tensor *tensor, const pt_tensor *index) {
    pt_tensor view = *tensor;
    view.rank = index->rank;
    memcpy(view.sizes, index->sizes, sizeof view.sizes);
    return view;
}

/* Pair each element of `list` with the one of `table` that has its coordinates, but for the index
 * in `dim`. */
static void transfer_along(pt_transfer *transfer, const pt_tensor *table, int dim,
                           const pt_tensor *index, const pt_tensor *list) {
    if (pt_numel(index) == 0) return;
    pt_tensor starts = cropped(table, index);
    starts.strides[dim] = 0;
    const pt_tensor items = cropped(list, index);
    const ptrdiff_t index_size = (ptrdiff_t)pt_dtype_size(index->dtype);
    const ptrdiff_t size = (ptrdiff_t)pt_dtype_size(list->dtype);
    int32_t offsets[PT_BATCH_SIZE];
    pt_loop loop;
    for (bool more = pt_loop_rows(&loop, 3, (const pt_tensor *[]){index, &starts, &items}); more;
         more = pt_loop_next(&loop)) {
        pt_pairs pairs = {
            .table = loop.at[1],
            .offsets = offsets,
            .list_step = loop.step[2],
            .table_dtype = table->dtype,
            .list_dtype = list->dtype,
        };
        const int32_t step = (int32_t)loop.step[1];
        for (int32_t start = 0; (size_t)start < loop.count; start += (int32_t)pairs.count) {
            pairs.count = pt_batch(loop.count - (size_t)start);
            for (int32_t i = 0; i < (int32_t)pairs.count; i++) offsets[i] = (start + i) * step;
            pt_add_offsets(pairs.count, offsets,
                           (char *)loop.at[0] + start * loop.step[0] * index_size, index->dtype,
                           loop.step[0], table, dim);
            pairs.list = (char *)loop.at[2] + start * loop.step[2] * size;
            transfer(&pairs);
        }
    }
}

/* The common gather on a host, of 32-bit elements by int64 indices, in one pass. It stops, and
 * returns false, at an index that is out of range. */
static bool gather_words(const pt_gather_args *a, int dim) {
    const uint64_t size = (uint64_t)a->self->sizes[dim];
    const ptrdiff_t stride = a->self->strides[dim];
    pt_tensor starts = cropped(a->self, a->index);
    starts.strides[dim] = 0;
    pt_loop loop;
    for (bool more = pt_loop_rows(&loop, 3, (const pt_tensor *[]){a->out, a->index, &starts}); more;
         more = pt_loop_next(&loop)) {
        uint32_t *out = loop.at[0];
        const int64_t *indices = loop.at[1];
        const uint32_t *table = loop.at[2];
        const ptrdiff_t count = (ptrdiff_t)loop.count;
        const ptrdiff_t index_step = loop.step[1], table_step = loop.step[2];
        for (ptrdiff_t i = 0; i < count; i++) {
            const int64_t index = indices[i * index_step];
            if ((uint64_t)index >= size) return false;
            memcpy(out + i, table + i * table_step + (ptrdiff_t)index * stride, sizeof *out);
        }
    }
    return true;
}

void pt_op_gather(pt_context *ctx, const pt_gather_args *a) {
    const int dim = expect_index(ctx, a->self, &a->dim, a->index);
    pt_output(ctx, a->out, a->self->dtype, a->index->rank, a->index->sizes);
    if (!pt_ready(ctx)) return;
    const bool has_words = pt_dtype_size(a->self->dtype) == 4 && a->index->dtype == PT_I64;
    if (PT_HAS_LARGE_CODE && has_words && gather_words(a, dim)) return;
    if (pt_expect_indices(ctx, a->index, 0, a->self->sizes[dim]))
        transfer_along(pt_take, a->self, dim, a->index, a->out);
}

/* A scatter whose arguments have been checked, but for the index's values. */
typedef struct scatter {
    const pt_tensor *self, *index, *src, *out;
    int dim;
    const pt_subscript *slices; /* if the index names whole slices */
} scatter;

static scatter prepare(pt_context *ctx, const pt_tensor *self, const int64_t *dim,
                       const pt_tensor *index, const pt_tensor *src, pt_tensor *out) {
    const scatter job = {self, index, src, out, expect_index(ctx, self, dim, index), NULL};
    if (src) pt_expect_dtype(ctx, src, self->dtype);
    if (src && pt_numel(index) > 0) expect_within(ctx, index, src, -1, src);
    pt_output_like(ctx, out, self);
    return job;
}

/* Check the index's values, and start `work` as a copy of self. */
static bool begin(pt_context *ctx, const scatter *job, const pt_tensor *work) {
    if (!pt_ready(ctx) || !pt_expect_indices(ctx, job->index, 0, job->self->sizes[job->dim]))
        return false;
    pt_copy_unless_in_place(ctx, work, job->self);
    return true;
}

static pt_tensor value_source(pt_context *ctx, const scatter *job, pt_element *storage,
                              const pt_scalar *value) {
    pt_expect_kind(ctx, job->self, PT_ALL_DTYPES);
    if (pt_numel(job->index) > 0) pt_expect_holds(ctx, value, job->self->dtype);
    return pt_constant(storage, job->self->dtype, value);
}

void pt_op_scatter_src(pt_context *ctx, const pt_scatter_src_args *a) {
    const scatter job = prepare(ctx, a->self, &a->dim, a->index, a->src, a->out);
    if (begin(ctx, &job, a->out)) transfer_along(pt_scatter, a->out, job.dim, a->index, a->src);
}

void pt_op_scatter_value(pt_context *ctx, const pt_scatter_value_args *a) {
    const scatter job = prepare(ctx, a->self, &a->dim, a->index, NULL, a->out);
    pt_element value;
    const pt_tensor src = value_source(ctx, &job, &value, &a->value);
    if (begin(ctx, &job, a->out)) transfer_along(pt_scatter, a->out, job.dim, a->index, &src);
}

typedef enum reduction { SUM, PROD, MEAN, AMAX, AMIN, UNKNOWN } reduction;

static reduction parse(const char *name) {
    static const char names[][5] = {"sum", "prod", "mean", "amax", "amin"};
    for (reduction how = SUM; how < UNKNOWN; how++)
        if (strcmp(name, names[how]) == 0 || (how >= AMAX && strcmp(name, names[how] + 1) == 0))
            return how;
    return UNKNOWN;
}

static reduction parse_legacy(pt_context *ctx, const char *const *name) {
    if (strcmp(*name, "add") == 0) return SUM;
    pt_require(ctx, strcmp(*name, "multiply") == 0, name, "must be add or multiply");
    return PROD;
}

static void apply(const scatter *job, pt_transfer *transfer, const pt_tensor *table,
                  const pt_tensor *list) {
    if (job->slices)
        pt_subscript_run(job->slices, transfer, table, list);
    else
        transfer_along(transfer, table, job->dim, job->index, list);
}

/* Turn sums into means. Integers round down. */
static void divide_by_counts(const pt_tensor *sums, const int32_t *counts, bool include_self) {
    const ptrdiff_t total = (ptrdiff_t)pt_numel(sums);
    for (ptrdiff_t i = 0; i < total; i++) {
        const uint32_t count = (uint32_t)counts[i] + include_self;
        if (sums->dtype == PT_F32) {
            ((float *)sums->data)[i] /= (float)(count + (count == 0));
        } else if (PT_WITH_F64 && sums->dtype == PT_F64) {
            ((double *)sums->data)[i] /= count + (count == 0);
        } else if (count > 1) {
            const int64_t sum = pt_load_i64(sums, i);
            pt_store_i64(sums, i, sum / count - (sum % count < 0));
        }
    }
}

static void reduce(pt_context *ctx, const scatter *job, reduction how, bool include_self) {
    static pt_transfer *const folds[] = {pt_scatter_sum, pt_scatter_product, pt_scatter_sum,
                                         pt_scatter_max, pt_scatter_min};
    pt_expect_kind(ctx, job->self,
                   how == SUM    ? PT_ALL_DTYPES
                   : how == MEAN ? PT_INTEGERS | PT_FLOATS
                                 : PT_REALS);
    if (pt_failed(ctx)) return;
    const size_t total = pt_numel(job->self);
    pt_tensor work = *job->out;
    if (how < AMAX && pt_is(work.dtype, PT_HALVES)) {
        work.dtype = PT_F32;
        work.data = pt_scratch(ctx, total, sizeof(float));
    }
    int32_t *counts = how == MEAN ? pt_scratch(ctx, total, sizeof *counts) : NULL;
    if (!begin(ctx, job, &work) || total == 0) return;

    if (!include_self) { /* Start from the identity. For an extreme, any of the values will do. */
        pt_element storage;
        const pt_tensor identity =
            pt_constant(&storage, work.dtype, &(pt_scalar){.i = how == PROD, .kind = PT_INT});
        apply(job, pt_scatter, &work, how < AMAX ? &identity : job->src);
    }
    apply(job, folds[how], &work, job->src);
    if (counts) {
        pt_tensor histogram = work;
        histogram.dtype = PT_I32;
        histogram.data = memset(counts, 0, total * sizeof *counts);
        apply(job, pt_scatter_count, &histogram, job->src);
        divide_by_counts(&work, counts, include_self);
    }
    pt_copy_unless_in_place(ctx, job->out, &work);
}

void pt_op_scatter_add(pt_context *ctx, const pt_scatter_add_args *a) {
    const scatter job = prepare(ctx, a->self, &a->dim, a->index, a->src, a->out);
    reduce(ctx, &job, SUM, true);
}

void pt_op_scatter_reduce(pt_context *ctx, const pt_scatter_reduce_args *a) {
    const scatter job = prepare(ctx, a->self, &a->dim, a->index, a->src, a->out);
    reduce(ctx, &job, parse_legacy(ctx, &a->reduce), true);
}

void pt_op_scatter_value_reduce(pt_context *ctx, const pt_scatter_value_reduce_args *a) {
    scatter job = prepare(ctx, a->self, &a->dim, a->index, NULL, a->out);
    pt_element value;
    const pt_tensor src = value_source(ctx, &job, &value, &a->value);
    job.src = &src;
    reduce(ctx, &job, parse_legacy(ctx, &a->reduce), true);
}

void pt_op_scatter_reduce_two(pt_context *ctx, const pt_scatter_reduce_two_args *a) {
    const scatter job = prepare(ctx, a->self, &a->dim, a->index, a->src, a->out);
    const reduction how = parse(a->reduce);
    if (pt_require(ctx, how != UNKNOWN, &a->reduce, "must be sum, prod, mean, amax or amin"))
        reduce(ctx, &job, how, a->include_self);
}

void pt_op_index_reduce(pt_context *ctx, const pt_index_reduce_args *a) {
    const reduction how = parse(a->reduce);
    if (!pt_require(ctx, how != UNKNOWN && how != SUM, &a->reduce,
                    "must be prod, mean, amax or amin"))
        return;
    pt_subscript plan;
    pt_expect_kind(ctx, a->self, PT_INTEGERS | PT_FLOATS);
    pt_subscript_vector(ctx, &plan, a->self, &a->dim, a->index);
    if (pt_failed(ctx)) return;
    pt_expect_tensor(ctx, a->source, a->self->dtype, plan.rank, plan.sizes);
    pt_output_like(ctx, a->out, a->self);
    reduce(ctx, &(scatter){a->self, a->index, a->source, a->out, plan.first, &plan}, how,
           a->include_self);
}
