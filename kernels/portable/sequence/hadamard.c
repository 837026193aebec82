/* The Walsh-Hadamard transform of each row, with which SpinQuant spreads outliers. */
#include "../drivers/checks.h"
#include "../drivers/convert.h"
#include "../drivers/rows.h"
#include "../drivers/views.h"

#include <math.h>

enum { CIRCULANT = 7, ORDER = 4 * CIRCULANT };

/* Williamson's matrix of order 28 has four by four circulant blocks. These are their first rows. */
static bool is_positive(size_t row, size_t column) {
    static const char signs[4][4][CIRCULANT + 1] = {{"+------", "++----+", "+-+--+-", "+--++--"},
                                                    {"--++++-", "+------", "-++--++", "+-+--+-"},
                                                    {"-+-++-+", "+--++--", "+------", "--++++-"},
                                                    {"-++--++", "-+-++-+", "++----+", "+------"}};
    return signs[row / CIRCULANT][column / CIRCULANT][(column + ORDER - row) % CIRCULANT] == '+';
}

#define PT_TEMPLATE "../sequence/hadamard.inc"
#include "../drivers/each_real.h"

void pt_op_fast_hadamard_transform(pt_context *ctx, const pt_fast_hadamard_transform_args *a) {
    const pt_tensor *mat = a->mat;
    const size_t length = (size_t)pt_size_from_end(mat, 0);
    const size_t power = length % ORDER ? length : length / ORDER;
    pt_expect_kind(ctx, mat, PT_FLOATS);
    pt_require(ctx, (power & (power - 1)) == 0 || !pt_numel(mat), mat,
               "must have rows whose length is a power of 2, or 28 times one");
    if (!pt_output_like(ctx, a->out, mat)) return;
    const unsigned type = pt_compute_type(mat->dtype);
    void *row = pt_scratch(ctx, length, pt_dtype_size(type));
    if (!pt_ready(ctx)) return;

    for (size_t index = 0; index * length < pt_numel(mat); index++) {
        const void *from = pt_at(mat, pt_leading_offset(mat, mat, 1, index));
        void *to = pt_at(a->out, pt_leading_offset(a->out, mat, 1, index));
        pt_convert(length, row, type, 1, from, mat->dtype, pt_step_from_end(mat, 0));
        PT_FOR_REAL(transform, type)(row, length, power);
        pt_convert(length, to, mat->dtype, pt_step_from_end(a->out, 0), row, type, 1);
    }
}
