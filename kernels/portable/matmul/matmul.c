/* Matrix products, as the GEMM driver's case of one tap. */
#include "../drivers/checks.h"
#include "../drivers/gemm.h"
#include "../drivers/rows.h"
#include "../drivers/views.h"

#include <math.h>

enum { SCRATCH_FLOATS = 256 };

/* A stack of matrices. Steps are in elements. */
typedef struct matrix {
    void *data;
    int32_t layer, row, column;
} matrix;

/* The last three dimensions; a vector is one row. */
static matrix as_matrix(const pt_tensor *tensor) {
    return (matrix){tensor->data, pt_step_from_end(tensor, 2), pt_step_from_end(tensor, 1),
                    pt_step_from_end(tensor, 0)};
}

static matrix transpose(matrix m) { return (matrix){m.data, m.layer, m.column, m.row}; }

/* out = beta * addend + alpha * left * right, of shape [rows, depth] x [depth, columns]. */
typedef struct product {
    matrix left, right, addend, out;
    int32_t rows, depth, columns;
} product;

/* The driver scales each part of a sum, and infinite parts would cancel to NaN. So an infinite
 * `alpha` comes last. */
static void scale_sums(const product *p, float alpha, float beta) {
    for (ptrdiff_t i = 0; i < p->rows; i++) {
        for (ptrdiff_t j = 0; j < p->columns; j++) {
            float *sum = (float *)p->out.data + i * p->out.row + j * p->out.column;
            *sum *= alpha;
            if (beta != 0)
                *sum += beta *
                        ((const float *)p->addend.data)[i * p->addend.row + j * p->addend.column];
        }
    }
}

/* Layers are groups, unless the caller has made them the taps along PT_HEIGHT, which add up. */
static void multiply(pt_context *ctx, pt_gemm *g, product p) {
    /* Tiles are vectors along the columns, so those should be where `out` is contiguous. */
    if (p.rows > 1 && p.out.column != 1) {
        p = (product){transpose(p.right),
                      transpose(p.left),
                      transpose(p.addend),
                      transpose(p.out),
                      p.columns,
                      p.depth,
                      p.rows};
    }
    const int32_t summed = g->a.sizes[PT_HEIGHT];
    g->a = (pt_volume){p.left.data,
                       p.left.layer,
                       {p.rows, p.depth, 1, summed, 1},
                       {p.left.row, p.left.column, 0, p.left.layer}};
    g->b = (pt_volume){p.right.data,
                       p.right.layer,
                       {1, p.depth, 1, summed, p.columns},
                       {0, p.right.row, 0, p.right.layer, p.right.column}};
    g->c = (pt_volume){
        p.out.data, p.out.layer, {1, p.rows, 1, 1, p.columns}, {0, p.out.row, 0, 0, p.out.column}};
    g->d.data = p.addend.data;
    g->d.row = p.addend.row;
    g->d.column = p.addend.column;
    const bool has_terms = p.depth > 0 && summed > 0;
    const float alpha = g->dtype == PT_F32 && has_terms && g->alpha && g->alpha->kind == PT_FLOAT
                            ? (float)g->alpha->f
                            : 1;
    if (isinf(alpha)) {
        g->alpha = NULL;
        g->d.data = NULL;
    }
    pt_gemm_run(ctx, g);
    if (isinf(alpha))
        scale_sums(&p, alpha, g->beta->kind == PT_FLOAT ? (float)g->beta->f : (float)g->beta->i);
}

/* Prepare and run a product of operands with `rank` dimensions. With an addend, the layers add up.
 */
static void matmul(pt_context *ctx, const pt_tensor *left, const pt_tensor *right, int rank,
                   const pt_tensor *addend, const pt_scalar *beta, const pt_scalar *alpha,
                   pt_tensor *out) {
    pt_gemm g;
    pt_gemm_init(ctx, &g, left, SCRATCH_FLOATS);
    pt_expect_rank(ctx, left, rank);
    pt_expect_tensor(ctx, right, left->dtype, rank, NULL);
    const int32_t layers = rank == 3 ? left->sizes[0] : 1, depth = left->sizes[rank - 1];
    if (rank == 3) pt_expect_size(ctx, right, 0, layers);
    pt_expect_size(ctx, right, rank - 2, depth);
    const int32_t sizes[] = {layers, left->sizes[rank - 2], right->sizes[rank - 1]};
    if (addend) {
        pt_expect_dtype(ctx, addend, left->dtype);
        pt_expect_broadcasts(ctx, addend, 2, sizes + 1);
    }
    const int out_rank = addend ? 2 : rank;
    pt_output(ctx, out, left->dtype, out_rank, sizes + 3 - out_rank);
    if (!pt_ready(ctx)) return;

    product p = {as_matrix(left), as_matrix(right), {0}, as_matrix(out), sizes[1], depth, sizes[2]};
    if (addend) p.addend = as_matrix(addend);
    *(addend ? &g.a.sizes[PT_HEIGHT] : &g.groups) = layers;
    g.alpha = alpha;
    g.beta = beta;
    multiply(ctx, &g, p);
}

void pt_op_mm(pt_context *ctx, const pt_mm_args *a) {
    matmul(ctx, a->self, a->mat2, 2, NULL, NULL, NULL, a->out);
}

void pt_op_bmm(pt_context *ctx, const pt_bmm_args *a) {
    matmul(ctx, a->self, a->mat2, 3, NULL, NULL, NULL, a->out);
}

void pt_op_addmm(pt_context *ctx, const pt_addmm_args *a) {
    matmul(ctx, a->mat1, a->mat2, 2, a->self, &a->beta, &a->alpha, a->out);
}

void pt_op_addbmm(pt_context *ctx, const pt_addbmm_args *a) {
    matmul(ctx, a->batch1, a->batch2, 3, a->self, &a->beta, &a->alpha, a->out);
}

void pt_op_addmv(pt_context *ctx, const pt_addmv_args *a) {
    pt_gemm g;
    pt_gemm_init(ctx, &g, a->mat, SCRATCH_FLOATS);
    pt_expect_rank(ctx, a->mat, 2);
    pt_expect_tensor(ctx, a->vec, a->mat->dtype, 1, a->mat->sizes + 1);
    pt_expect_dtype(ctx, a->self, a->mat->dtype);
    pt_expect_broadcasts(ctx, a->self, 1, a->mat->sizes);
    pt_output(ctx, a->out, a->mat->dtype, 1, a->mat->sizes);
    if (!pt_ready(ctx)) return;

    g.alpha = &a->alpha;
    g.beta = &a->beta;
    multiply(ctx, &g,
             (product){as_matrix(a->vec), transpose(as_matrix(a->mat)), as_matrix(a->self),
                       as_matrix(a->out), 1, a->mat->sizes[1], a->mat->sizes[0]});
}

/* An operand of `linear` as a matrix with a row for each index of the leading dimensions. */
typedef struct rows {
    const pt_tensor *tensor;
    int trailing; /* 1 if it has a last dimension of features, else 0 */
    matrix *matrix;
} rows;

void pt_op_linear(pt_context *ctx, const pt_linear_args *a) {
    const pt_tensor *input = a->input, *weight = a->weight;
    pt_gemm g;
    pt_gemm_init(ctx, &g, input, SCRATCH_FLOATS);
    pt_expect_dtype(ctx, weight, input->dtype);
    pt_require(ctx, input->rank >= 1, input, "must have at least 1 dimension");
    pt_require(ctx, weight->rank == 1 || weight->rank == 2, weight, "must have 1 or 2 dimensions");
    if (pt_failed(ctx)) return;
    const int leading = input->rank - 1, trailing = weight->rank - 1;
    pt_expect_size(ctx, weight, trailing, input->sizes[leading]);
    int32_t sizes[PT_MAX_RANK];
    for (int dim = 0; dim < leading; dim++) sizes[dim] = input->sizes[dim];
    sizes[leading] = trailing ? weight->sizes[0] : 1;
    if (a->bias) {
        pt_expect_dtype(ctx, a->bias, input->dtype);
        pt_expect_broadcasts(ctx, a->bias, leading + trailing, sizes);
    }
    pt_output(ctx, a->out, input->dtype, leading + trailing, sizes);
    if (!pt_ready(ctx) || pt_numel(a->out) == 0) return;

    product p = {.right = transpose(as_matrix(weight)),
                 .rows = 1,
                 .depth = input->sizes[leading],
                 .columns = sizes[leading]};
    const rows operands[] = {
        {a->out, trailing, &p.out}, {input, 1, &p.left}, {a->bias, trailing, &p.addend}};
    const rows *end = operands + (a->bias ? 3 : 2);

    /* Leading dimensions join the rows for as long as every operand steps evenly across them. */
    int outer = leading;
    for (; outer > 0; outer--) {
        bool even = true;
        for (const rows *r = operands; r < end; r++) {
            const int32_t stride = pt_step_from_end(r->tensor, leading - outer + r->trailing);
            if (p.rows == 1) r->matrix->row = stride;
            even = even && (sizes[outer - 1] == 1 || stride == (int64_t)r->matrix->row * p.rows);
        }
        if (!even) break;
        p.rows *= sizes[outer - 1];
    }
    const int32_t count = (int32_t)pt_numel(a->out) / (p.rows * p.columns);
    for (int32_t index = 0; index < count; index++) {
        for (const rows *r = operands; r < end; r++) {
            ptrdiff_t offset = 0;
            for (int32_t dim = outer - 1, rest = index; dim >= 0; rest /= sizes[dim--])
                offset += (ptrdiff_t)(rest % sizes[dim]) *
                          pt_step_from_end(r->tensor, leading - 1 - (int)dim + r->trailing);
            r->matrix->data = pt_numel(r->tensor) ? pt_at(r->tensor, offset) : NULL;
            r->matrix->column = r->trailing ? pt_step_from_end(r->tensor, 0) : 0;
        }
        multiply(ctx, &g, p);
    }
}
