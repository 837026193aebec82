/* The statistics of batch normalization in training. */

static void PT_REAL(update)(const pt_block *block, int operand, real momentum, const real *sums,
                            real divisor) {
    pt_chunk chunk;
    real *running = (real *)&chunk;
    pt_block_load(block, operand, &chunk);
    for (size_t i = 0; i < block->width; i++)
        running[i] = momentum * (sums[i] / divisor) + (1 - momentum) * running[i];
    pt_block_store(block, operand, running, PT_REAL_DTYPE);
}

/* Update the running statistics, whose variance is the unbiased one, and turn sums of squares into
 * 1 / std. */
static void PT_REAL(finish_batch)(const pt_block *block, const call *c, const void *means,
                                  void *squares) {
    const real size = (real)block->groups->size, eps = (real)c->eps;
    real *values = squares;
    if (c->updates) {
        PT_REAL(update)(block, RUNNING_MEAN, (real)c->momentum, means, 1);
        PT_REAL(update)(block, RUNNING_VAR, (real)c->momentum, values, size - 1);
    }
    for (size_t i = 0; i < block->width; i++)
        values[i] = values[i] == 0 && eps == 0 ? 0 : 1 / PT_MATH(sqrt, eps)(values[i] / size + eps);
}
