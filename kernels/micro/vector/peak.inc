/* Multiply-adds that wait for nothing: their sums stay in registers, and are enough to fill the
 * pipelines. */

VEC_TARGET float VEC_KERNEL(spin)(size_t multiply_adds, float x) {
    enum { SUMS = VEC_REGISTERS * 3 / 4 };
    vec sums[SUMS];
    PT_UNROLL(32)
    for (int i = 0; i < SUMS; i++) sums[i] = vec_splat(x + (float)i);
    const vec factor = vec_splat(x);
    for (size_t done = 0; done < multiply_adds; done += (size_t)SUMS * VEC_LANES) {
        PT_UNROLL(32)
        for (int i = 0; i < SUMS; i++) sums[i] = vec_fma(factor, factor, sums[i]);
    }
    PT_UNROLL(32)
    for (int i = 1; i < SUMS; i++) sums[0] = vec_add(sums[0], sums[i]);
    return vec_sum(sums[0]);
}
