/* Calls that conformance cannot make: in a build that leaves dtypes out, and with an output laid over indices. */
#include "pteron/operators.h"

#include <stdio.h>
#include <string.h>

static pt_context ctx;
static int failures;

static pt_tensor tensor(void *data, pt_dtype dtype, int rank, const int32_t *sizes) {
    pt_tensor made;
    pt_tensor_init(&made, data, dtype, rank, sizes);
    return made;
}

/* The last call gave this status, and its results hold up. */
static void expect(const char *what, pt_status status, bool holds) {
    if (ctx.error.status != status || !holds) failures += printf("%s: status %d\n", what, (int)ctx.error.status) > 0;
    ctx = (pt_context){0};
}

static void use_float16(void) {
    uint16_t halves[] = {0x3C00, 0x3C00}, half_results[] = {1, 1, 1, 1};
    float floats[] = {1, 1}, float_results[4];
    pt_tensor parts[] = {tensor(halves, PT_F16, 1, (int32_t[]){2}), tensor(floats, PT_F32, 1, (int32_t[]){2})};
    pt_tensor half_out = tensor(half_results, PT_F16, 1, (int32_t[]){4});
    pt_tensor float_out = tensor(float_results, PT_F32, 1, (int32_t[]){4});

    pt_op_zeros(&ctx, &(pt_zeros_args){.size = {(int64_t[]){4}, 1}, .out = &half_out});
    expect("zeros", PT_OK, memcmp(half_results, (uint16_t[4]){0}, sizeof half_results) == 0);
    pt_op_cat(&ctx, &(pt_cat_args){.tensors = {parts, 2}, .out = &float_out});
    expect("cat that converts", PT_UNSUPPORTED, true);
    pt_op_cat(&ctx, &(pt_cat_args){.tensors = {(pt_tensor[]){parts[0], parts[0]}, 2}, .out = &half_out});
    expect("cat that only moves", PT_OK, half_results[3] == halves[1]);
    const pt_scalar one = {.i = 1, .kind = PT_INT};
    pt_op_constant_pad_nd(&ctx, &(pt_constant_pad_nd_args){parts, {(int64_t[]){1, 1}, 2}, one, &half_out});
    expect("constant_pad_nd", PT_UNSUPPORTED, true);
}

/* The gradient's bits turn the label into one past the last class. */
static void overwrite_a_label(void) {
    union {
        int64_t label;
        uint32_t bits[3];
        float numbers[3];
    } memory = {.numbers = {0, 0, 5}}, probabilities = {.bits = {2, 0}};
    const int32_t sizes[] = {1, 2};
    const pt_tensor one = tensor(&(float){1}, PT_F32, 0, sizes), in = tensor(&probabilities, PT_F32, 2, sizes);
    const pt_tensor target = tensor(&memory, PT_I64, 1, sizes);
    pt_tensor out = tensor(&memory, PT_F32, 2, sizes);
    pt_op_cross_entropy_backward(&ctx, &(pt_cross_entropy_backward_args){&one, &in, &target, -100, false, &out});
    expect("cross_entropy_backward", PT_OK, memory.numbers[2] == 5);
}

static void overwrite_sparse_indices(void) {
    const int32_t two[] = {2};
    const pt_tensor floats = tensor((float[]){3, 4}, PT_F32, 1, two);
    const pt_tensor columns = tensor((int32_t[]){0, 1}, PT_I32, 1, two),
                    ends = tensor((int32_t[]){1, 2}, PT_I32, 1, two);
    float results[2];
    void *const places[] = {results, columns.data, ends.data};
    for (int at = 0; at < 3; at++) {
        pt_tensor out = tensor(places[at], PT_F32, 1, two);
        pt_op_sparse_linear(&ctx, &(pt_sparse_linear_args){&floats, &floats, &columns, &ends, NULL, &out});
        expect("sparse_linear", at ? PT_BAD_ARGUMENT : PT_OK, results[1] == 16);
    }
}

/* The first entry lands on the second index, and makes it one past the end of the cache. */
static void overwrite_cache_indices(void) {
    int64_t memory[] = {1, 0, 7}, entries[] = {2, 5}, unused;
    const int32_t sizes[] = {1, 2, 1, 1};
    const pt_tensor value = tensor(entries, PT_I64, 4, sizes), indices = tensor(memory, PT_I64, 2, sizes);
    pt_tensor cache = tensor(memory, PT_I64, 4, sizes), out = tensor(&unused, PT_I64, 1, sizes);
    pt_op_update_cache_with_indices(&ctx, &(pt_update_cache_with_indices_args){&value, &cache, 0, &indices, &out});
    expect("update_cache_with_indices", PT_OK, memory[2] == 7);
}

/* So does the first value here, and the caches have 2 rows of 2 floats. */
static void overwrite_cache_positions(void) {
    union {
        int64_t positions[3];
        float rows[6];
    } keys = {{1, 0, 7}}, entries = {{2, 5}}, values = {{0, 0, 7}}, query = {{0}}, results;
    const int32_t sizes[] = {1, 1, 2, 2};
    const pt_tensor q = tensor(&query, PT_F32, 4, sizes), entry = tensor(&entries, PT_F32, 4, sizes);
    const pt_tensor positions = tensor(&keys, PT_I64, 1, sizes + 2);
    pt_tensor key_cache = tensor(&keys, PT_F32, 4, sizes), value_cache = tensor(&values, PT_F32, 4, sizes);
    pt_tensor out = tensor(&results, PT_F32, 4, sizes);
    const pt_cached_attention_args args = {
        &q, &entry, &entry, &key_cache, &value_cache, &positions, {(int64_t[]){2, 2, 2, 2, 2}, 5}, .keep = true, &out};
    static _Alignas(PT_ALIGNMENT) uint8_t scratch[4096];
    ctx.scratch = scratch;
    ctx.scratch_size = sizeof scratch;
    pt_op_cached_attention(&ctx, &args);
    expect("cached_attention", PT_OK, keys.positions[2] == 7 && values.positions[2] == 7);
}

int main(void) {
    use_float16();
    overwrite_sparse_indices();
    overwrite_a_label();
    overwrite_cache_indices();
    overwrite_cache_positions();
    return failures;
}
