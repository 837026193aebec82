/* Some columns of one row of the weight: where they lie if that will do, else converted into
 * `spare`. */
static const real *PT_REAL(read_row)(const pt_tensor *weight, int32_t row, int32_t column,
                                     size_t count, real *spare) {
    const void *source = cell(weight, row, column);
    if (weight->dtype == PT_REAL_DTYPE && weight->strides[1] == 1) return source;
    pt_convert(count, spare, PT_REAL_DTYPE, 1, source, weight->dtype, weight->strides[1]);
    return spare;
}

/* Reduce `count` columns, from `column` on, over the rows of one bag. Returns how many rows are not
 * padding. */
static int32_t PT_REAL(reduce_bag)(const bag_args *a, int32_t bag, int32_t begin, int32_t end,
                                   int32_t column, size_t count) {
    real totals[PT_BATCH_SIZE], converted[PT_BATCH_SIZE];
    int32_t winners[PT_BATCH_SIZE], members = 0;
    memset(totals, 0, count * sizeof *totals);
    memset(winners, 0, count * sizeof *winners);
    const pt_tensor *weight = a->weight;
    for (int32_t at = begin; at < end; at++) {
        const int32_t index =
            pt_wrap_index(pt_index_at(a->indices->data, a->indices->dtype, at), weight->sizes[0]);
        if (index == a->padding_idx) continue;
        members++;
        if (count == 0) continue;
        const real *row = PT_REAL(read_row)(weight, index, column, count, converted);
        if (a->mode != MAX) {
            const real scale =
                a->per_sample_weights ? PT_REAL(pt_load)(a->per_sample_weights, at) : 1;
            for (size_t i = 0; i < count; i++) totals[i] += row[i] * scale;
            continue;
        }
        for (size_t i = 0; i < count; i++) {
            const bool better = members == 1 || row[i] > totals[i];
            totals[i] = better ? row[i] : totals[i];
            winners[i] = better ? index : winners[i];
        }
    }
    if (count == 0) return members;
    if (a->mode == MEAN && members > 1)
        for (size_t i = 0; i < count; i++) totals[i] /= (real)members;
    pt_convert(count, cell(a->out0, bag, column), a->out0->dtype, a->out0->strides[1], totals,
               PT_REAL_DTYPE, 1);
    if (a->mode == MAX)
        pt_convert(count, cell(a->out3, bag, column), a->out3->dtype, a->out3->strides[1], winners,
                   PT_I32, 1);
    return members;
}
