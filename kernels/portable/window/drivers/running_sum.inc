/* A template: a sum that carries its rounding error along, so that it stays accurate over millions
 * of terms. Adding costs four operations, so feed it the plain sums of short blocks. */
typedef struct PT_REAL(pt_running_sum) {
    real total, excess;
} PT_REAL(pt_running_sum);

static inline void PT_REAL(pt_add_to_sum)(PT_REAL(pt_running_sum) * sum, real term) {
    const real corrected = term - sum->excess, total = sum->total + corrected;
    sum->excess = isfinite(total) ? (total - sum->total) - corrected : 0;
    sum->total = total;
}
