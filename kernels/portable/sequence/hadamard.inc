/* Sylvester's transform of each run of `power` elements, scaled to keep its length. */
static void PT_REAL(transform_runs)(real *row, size_t length, size_t power) {
    for (size_t half = 1; half < power; half *= 2)
        for (size_t start = 0; start < length; start += 2 * half)
            for (size_t i = start; i < start + half; i++) {
                const real sum = row[i] + row[i + half];
                row[i + half] = row[i] - row[i + half];
                row[i] = sum;
            }
    const real factor = 1 / PT_MATH(sqrt, row[0])((real)power);
    for (size_t i = 0; i < length; i++) row[i] *= factor;
}

/* Mix the 28 runs of a row. */
static void PT_REAL(mix_runs)(real *row, size_t power) {
    for (real *column = row; column < row + power; column++) {
        real before[ORDER];
        for (size_t j = 0; j < ORDER; j++) before[j] = column[j * power];
        for (size_t i = 0; i < ORDER; i++) {
            real sum = 0;
            for (size_t j = 0; j < ORDER; j++) sum += is_positive(i, j) ? before[j] : -before[j];
            column[i * power] = sum;
        }
    }
}

static void PT_REAL(transform)(void *row, size_t length, size_t power) {
    PT_REAL(transform_runs)(row, length, power);
    if (power < length) PT_REAL(mix_runs)(row, power);
}
