/* Look-ups and matrix products on weights of 8, 4 or 2 bits, which are unpacked a little at a time.
 */
#include "../../micro/micro.h"
#include "../drivers/checks.h"
#include "../drivers/convert.h"
#include "../drivers/indices.h"
#include "../drivers/loop.h"
#include "../drivers/views.h"

enum {
    REALS = PT_HALVES | PT_SET(PT_F32),
    BLOCK_ROWS = 4,
    BLOCK_COLUMNS = PT_HAS_LARGE_STACK ? 1024 : 16,
    SERIAL_COLUMNS = PT_HAS_LARGE_STACK
        ? 32
        : BLOCK_COLUMNS, /* in one running sum, whose error grows with its length */
    TASK_ROWS = 16 * BLOCK_ROWS
};

/* A matrix whose rows are cut into groups of `group` columns, each with a scale and a zero point.
 */
typedef struct packed {
    const pt_tensor *weight, *scales, *zeros; /* `zeros` may be NULL */
    uint32_t bits, columns, group;
    pt_dequantize_row *unpack_bytes; /* NULL if the layout allows no micro-kernel */
    bool transposed; /* the weight is [columns, rows], with a scale for each column */
} packed;

static bool prepare(pt_context *ctx, packed *w) {
    const pt_tensor *weight = w->weight, *scales = w->scales;
    pt_expect_kind(ctx, weight, PT_SET(PT_U8) | (w->bits == 8 ? PT_SET(PT_I8) : 0));
    pt_expect_rank(ctx, weight, 2);
    pt_expect_kind(ctx, scales, REALS);
    if (scales->rank != 2 || w->transposed) pt_expect_rank(ctx, scales, 1);
    pt_expect_size(ctx, scales, 0, weight->sizes[0]);
    if (w->zeros) {
        pt_expect_kind(ctx, w->zeros, PT_FLOATS | PT_INTEGERS);
        pt_expect_shape(ctx, w->zeros, scales->rank, scales->sizes);
    }
    w->columns =
        (uint32_t)pt_size(ctx, weight, (int64_t)weight->sizes[!w->transposed] * (8 / w->bits));
    const uint32_t groups = (uint32_t)scales->sizes[1];
    if (!pt_require(ctx, groups > 0, scales, "must have a group")) return false;
    w->group = w->transposed ? 1 : (w->columns + groups - 1) / groups;
    if (!w->transposed && weight->strides[1] == 1) {
        if (weight->dtype == PT_I8) w->unpack_bytes = PT_MICRO_OF(ctx, dequantize);
        if (w->bits == 4 && w->group % 2 == 0) w->unpack_bytes = PT_MICRO_OF(ctx, dequantize_4bit);
    }
    return !pt_failed(ctx);
}

static float parameter(const packed *w, const pt_tensor *table, uint32_t row, uint32_t group) {
    const ptrdiff_t at =
        w->transposed ? (ptrdiff_t)group
                      : (ptrdiff_t)row * table->strides[0] + (ptrdiff_t)group * table->strides[1];
    return table->dtype == PT_F32 ? ((const float *)table->data)[at] : pt_load_f32(table, at);
}

/* A weight as it is stored: 4-bit and 2-bit ones are unsigned. */
static int32_t stored(const packed *w, const uint8_t *row, uint32_t column) {
    const uint8_t byte = row[column / (8 / w->bits) * (size_t)w->weight->strides[!w->transposed]];
    if (w->bits == 4) return column % 2 ? byte & 15 : byte >> 4;
    if (w->bits == 2) return byte >> (column % 4 * 2) & 3;
    return w->weight->dtype == PT_I8 ? (int8_t)byte : byte;
}

/* Some weights of a row as floats. `column` is even. */
static void unpack(const packed *w, uint32_t row, uint32_t column, uint32_t count, float *to) {
    const uint8_t *bytes =
        (const uint8_t *)w->weight->data + row * (size_t)w->weight->strides[w->transposed];
    const float middle = w->bits == 8 ? 0 : (float)(1 << (w->bits - 1));
    const uint32_t end = column + count, paired = w->bits == 4;
    for (uint32_t group = column / w->group; column < end; group++) {
        const uint32_t edge = (group + 1) * w->group, part = (edge < end ? edge : end) - column;
        const float scale = parameter(w, w->scales, row, group);
        const float zero = w->zeros ? middle + parameter(w, w->zeros, row, group) : middle;
        if (w->unpack_bytes)
            w->unpack_bytes(part >> paired, to, bytes + (column >> paired), zero, scale);
        else
            for (uint32_t i = 0; i < part; i++)
                to[i] = ((float)stored(w, bytes, column + i) - zero) * scale;
        to += part;
        column += part;
    }
}

static uint32_t block_width(const packed *w, uint32_t column, uint32_t most) {
    return w->columns - column < most ? w->columns - column : most;
}

static unsigned result_dtype(pt_context *ctx, const pt_scalar *dtype, unsigned otherwise) {
    const unsigned chosen = dtype ? pt_dtype_argument(ctx, dtype, otherwise) : otherwise;
    if (dtype)
        pt_require(ctx, pt_is(chosen, REALS & PT_BUILT_DTYPES), dtype,
                   "must be float32 or a 16-bit float");
    return chosen;
}

static void embed(pt_context *ctx, packed *w, const pt_tensor *indices, const pt_scalar *dtype,
                  pt_tensor *out) {
    const int rank = indices->rank;
    if (!prepare(ctx, w) || !pt_expect_index_dtype(ctx, indices) ||
        !pt_expect_room(ctx, indices, rank))
        return;
    pt_require(ctx, w->columns % (uint32_t)w->scales->sizes[1] == 0, w->scales,
               "must cut a row into equal groups");
    pt_tensor places = *indices;
    pt_insert_dim(&places, rank, (int32_t)w->columns, 0);
    pt_output(ctx, out, result_dtype(ctx, dtype, w->scales->dtype), rank + 1, places.sizes);
    if (!pt_ready(ctx) || !pt_expect_indices(ctx, indices, 0, w->weight->sizes[0])) return;

    pt_loop loop;
    for (bool more = pt_loop_lanes(&loop, rank, 2, (const pt_tensor *[]){out, &places}); more;
         more = pt_loop_next(&loop)) {
        const int32_t row =
            pt_wrap_index(pt_index_at(loop.at[1], indices->dtype, 0), w->weight->sizes[0]);
        for (uint32_t column = 0; column < w->columns; column += BLOCK_COLUMNS) {
            float block[BLOCK_COLUMNS];
            char *to =
                (char *)loop.at[0] + column * (size_t)loop.step[0] * pt_dtype_size(out->dtype);
            const uint32_t count = block_width(w, column, BLOCK_COLUMNS);
            unpack(w, (uint32_t)row, column, count, block);
            pt_convert(count, to, out->dtype, loop.step[0], block, PT_F32, 1);
        }
    }
}

typedef struct product {
    packed w;
    const pt_tensor *input, *bias; /* `bias` may be NULL */
    pt_tensor *out;
    pt_multiply *dots; /* NULL unless all is float32, with contiguous rows */
} product;

/* Columns `first` to `end` of the result, from blocks of unpacked weights that stay in the cache.
 */
static void multiply_blocks(const product *p, uint32_t first, uint32_t end) {
    float block[BLOCK_ROWS][BLOCK_COLUMNS];
    const uint32_t most =
        PT_HAS_LARGE_STACK && p->dots != pt_scalar_dots ? BLOCK_COLUMNS : SERIAL_COLUMNS;
    pt_product tile = {.rows = (size_t)p->out->sizes[0],
                       .runs = 1,
                       .b = block[0],
                       .a_row = p->input->strides[0],
                       .a_step = 1,
                       .b_step = BLOCK_COLUMNS,
                       .c_row = p->out->strides[0],
                       .d_step = 1,
                       .alpha = 1,
                       .beta = 1};
    for (uint32_t row = first; row < end; row += BLOCK_ROWS) {
        tile.columns = end - row < BLOCK_ROWS ? end - row : BLOCK_ROWS;
        tile.c = (float *)p->out->data + row;
        tile.d = p->bias ? (const float *)p->bias->data + row : NULL;
        tile.d_row = 0;
        for (uint32_t column = 0; column < p->w.columns; column += most) {
            tile.depth = block_width(&p->w, column, most);
            tile.a = (const float *)p->input->data + column;
            for (uint32_t k = 0; k < tile.columns; k++)
                unpack(&p->w, row + k, column, (uint32_t)tile.depth, block[k]);
            p->dots(&tile);
            tile.d = tile.c;
            tile.d_row = tile.c_row;
        }
    }
}

/* The same for any dtypes and layouts, an element at a time. */
static void multiply_elements(const product *p, uint32_t first, uint32_t end) {
    float weights[SERIAL_COLUMNS], values[SERIAL_COLUMNS];
    const int32_t *strides = p->input->strides;
    for (ptrdiff_t sample = 0; sample < p->out->sizes[0]; sample++)
        for (uint32_t row = first; row < end; row++) {
            float sum = p->bias ? pt_load_f32(p->bias, (ptrdiff_t)row) : 0;
            for (uint32_t column = 0; column < p->w.columns; column += SERIAL_COLUMNS) {
                const uint32_t count = block_width(&p->w, column, SERIAL_COLUMNS);
                unpack(&p->w, row, column, count, weights);
                pt_convert(count, values, PT_F32, 1,
                           pt_at(p->input, sample * strides[0] + (ptrdiff_t)column * strides[1]),
                           p->input->dtype, strides[1]);
                float part = 0;
                for (uint32_t k = 0; k < count; k++) part += values[k] * weights[k];
                sum += part;
            }
            pt_store_f32(p->out, sample * p->out->strides[0] + (ptrdiff_t)row * p->out->strides[1],
                         sum);
        }
}

static void multiply_task(void *data, size_t index, unsigned worker) {
    const product *p = data;
    const uint32_t first = (uint32_t)index * TASK_ROWS, left = (uint32_t)p->out->sizes[1] - first;
    (void)worker;
    (p->dots ? multiply_blocks : multiply_elements)(p, first,
                                                    first + (left < TASK_ROWS ? left : TASK_ROWS));
}

static void multiply(pt_context *ctx, product *p, const pt_scalar *dtype) {
    const pt_tensor *input = p->input;
    pt_expect_kind(ctx, input, REALS);
    pt_expect_rank(ctx, input, 2);
    if (!prepare(ctx, &p->w)) return;
    pt_expect_size(ctx, input, 1, p->w.columns);
    const int32_t sizes[] = {input->sizes[0], p->w.weight->sizes[p->w.transposed]};
    if (p->bias) {
        pt_expect_dtype(ctx, p->bias, input->dtype);
        pt_expect_shape(ctx, p->bias, 1, sizes + 1);
    }
    pt_output(ctx, p->out, result_dtype(ctx, dtype, input->dtype), 2, sizes);
    if (!pt_ready(ctx) || sizes[0] == 0) return;

    if (input->dtype == PT_F32 && p->out->dtype == PT_F32 && input->strides[1] == 1 &&
        p->out->strides[1] == 1 && p->w.columns)
        p->dots = PT_MICRO_OF(ctx, dots);
    pt_parallel(ctx, ((size_t)sizes[1] + TASK_ROWS - 1) / TASK_ROWS, multiply_task, p);
}

#define WEIGHTS(a, width)                                                                          \
    {.weight = a->weight, .scales = a->weight_scales, .zeros = a->weight_zero_points, .bits = width}

void pt_op_packed_linear(pt_context *ctx, const pt_packed_linear_args *a) {
    if (!pt_require(ctx, a->bits == 2 || a->bits == 4 || a->bits == 8, &a->bits,
                    "must be 2, 4 or 8"))
        return;
    multiply(
        ctx,
        &(product){
            .w = WEIGHTS(a, (uint32_t)a->bits), .input = a->input, .bias = a->bias, .out = a->out},
        NULL);
}

void pt_op_quantized_mixed_linear(pt_context *ctx, const pt_quantized_mixed_linear_args *a) {
    multiply(ctx, &(product){.w = WEIGHTS(a, 8), .input = a->input, .out = a->out}, &a->dtype);
}

void pt_op_quantized_mixed_mm(pt_context *ctx, const pt_quantized_mixed_mm_args *a) {
    product p = {.w = WEIGHTS(a, 8), .input = a->input, .out = a->out};
    p.w.transposed = true;
    multiply(ctx, &p, NULL);
}

void pt_op_quantized_embedding_byte(pt_context *ctx, const pt_quantized_embedding_byte_args *a) {
    embed(ctx, &(packed)WEIGHTS(a, 8), a->indices, NULL, a->out);
}

void pt_op_quantized_embedding_byte_dtype(pt_context *ctx,
                                          const pt_quantized_embedding_byte_dtype_args *a) {
    embed(ctx, &(packed)WEIGHTS(a, 8), a->indices, &a->dtype, a->out);
}

void pt_op_quantized_embedding_4bit(pt_context *ctx, const pt_quantized_embedding_4bit_args *a) {
    embed(ctx, &(packed)WEIGHTS(a, 4), a->indices, NULL, a->out);
}

void pt_op_quantized_embedding_4bit_dtype(pt_context *ctx,
                                          const pt_quantized_embedding_4bit_dtype_args *a) {
    embed(ctx, &(packed)WEIGHTS(a, 4), a->indices, &a->dtype, a->out);
}

void pt_op_quantized_embedding_2bit(pt_context *ctx, const pt_quantized_embedding_2bit_args *a) {
    embed(ctx, &(packed)WEIGHTS(a, 2), a->indices, NULL, a->out);
}

void pt_op_quantized_embedding_2bit_dtype(pt_context *ctx,
                                          const pt_quantized_embedding_2bit_dtype_args *a) {
    embed(ctx, &(packed)WEIGHTS(a, 2), a->indices, &a->dtype, a->out);
}
