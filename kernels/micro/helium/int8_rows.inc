/* Requantization and the 3x3 depthwise convolution, for helium/int8.c. */

PT_NOINLINE static void requantize_any(const pt_i8_sums *b, const pt_i8_scaling *s, size_t at, size_t count) {
    const ints bias = ints_load(s->bias + at, count);
    const scales scale = scales_of(ints_load(s->multipliers + at, count), ints_load(s->shifts + at, count));
    for (size_t row = 0; row < b->rows; row++) {
        const ints sum = ints_add(vldrwq_s32(b->sums + row * b->sums_row + at), bias);
        ints_narrow(b->out + row * b->out_row + at, ints_rescale(sum, scale), count, &s->range);
    }
}

/* Four channels at a time, from `at` to `end` or until a shift is not to the right by 1 to 31 bits. Almost every
 * layer has only those, and they spare the left shift and a mask. Returns the first channel that it did not take. */
VEC_INLINE size_t requantize_usual(const pt_i8_sums *b, const pt_i8_scaling *s, size_t at, size_t end) {
    const struct {
        const int32_t *bias, *multipliers, *shifts, *sums;
        int8_t *out;
        size_t rows, end;
    } bases = {s->bias, s->multipliers, s->shifts, b->sums, b->out, b->rows, end};
    register const void *state PT_IN(r12) = &bases;
    register const size_t sums_row PT_IN(r8) = b->sums_row * sizeof(int32_t), out_row PT_IN(r9) = b->out_row;
    register const int32_t zero_point PT_IN(r10) = s->range.zero_point;
    __asm__ volatile(
        "1: ldm %[bases], {r0-r4, lr}\n"
        "add r2, r2, %[at], lsl #2\n"
        "vldrw.u32 q2, [r2]\n"
        "vmvn q3, q2\n"
        "movs r2, #30\n"
        "vmaxv.u32 r2, q3\n"
        "cmp r2, #30\n"
        "bne 3f\n"
        "add r0, r0, %[at], lsl #2\n"
        "vldrw.u32 q0, [r0]\n"
        "add r1, r1, %[at], lsl #2\n"
        "vldrw.u32 q1, [r1]\n"
        "vbic.i32 q1, #0x80000000\n"
        "add r3, r3, %[at], lsl #2\n"
        "add r4, %[at]\n"
        "dls lr, lr\n"
        "2: vldrw.u32 q3, [r3]\n"
        "vadd.i32 q3, q3, q0\n"
        "vqrdmulh.s32 q3, q3, q1\n"
        "add r3, %[sums_row]\n"
        "vshr.s32 q4, q3, #31\n"
        "vadd.i32 q3, q3, q4\n"
        "vrshl.s32 q3, q3, q2\n"
        "vadd.i32 q3, q3, %[zero_point]\n"
        "vmax.s32 q3, q3, %q[low]\n"
        "vmin.s32 q3, q3, %q[high]\n"
        "vstrb.32 q3, [r4]\n"
        "add r4, %[out_row]\n"
        "le lr, 2b\n"
        "add %[at], #4\n"
        "ldr r0, [%[bases], #24]\n"
        "cmp %[at], r0\n"
        "bne 1b\n"
        "3:"
        : [at] "+&r"(at)
        : [bases] "r"(state), [sums_row] "r"(sums_row), [out_row] "r"(out_row), [zero_point] "r"(zero_point),
          [low] "w"(ints_splat(s->range.low)), [high] "w"(ints_splat(s->range.high))
        : "r0", "r1", "r2", "r3", "r4", "lr", "q0", "q1", "q2", "q3", "q4", "cc", "memory");
    return at;
}

void pt_helium_requantize(const pt_i8_sums *block, const pt_i8_scaling *scaling) {
    const size_t columns = block->columns, whole = columns & ~(size_t)3;
    for (size_t at = 0; at < columns; at += 4) {
        if (at < whole) at = requantize_usual(block, scaling, at, whole);
        if (at < columns) requantize_any(block, scaling, at, at < whole ? 4 : columns - at);
    }
}

/* The sums of `count` windows along a row, for a whole slice. Each half of it is summed as its even channels and its
 * odd ones, which the store interleaves. */
VEC_INLINE void sum_3x3(int32_t *sums, size_t count, const pt_i8_band *b, const int8_t *at) {
    const int8_t *top = at, *middle = top + b->tap_row_step, *bottom = middle + b->tap_row_step;
    __asm__ volatile(".macro pt_tap even, odd, row, column, tap, half\n"
                     "vldrb.s16 q4, [\\row, #16 * \\column + \\half]\n"
                     "vldrb.s16 q5, [%[w], #16 * (\\tap + \\column - 4) + \\half]\n"
                     ".if \\tap + \\column\n"
                     "vmullb.s16 q6, q4, q5\n"
                     "vadd.i32 \\even, \\even, q6\n"
                     "vmullt.s16 q6, q4, q5\n"
                     "vadd.i32 \\odd, \\odd, q6\n"
                     ".else\n"
                     "vmullb.s16 \\even, q4, q5\n"
                     "vmullt.s16 \\odd, q4, q5\n"
                     ".endif\n"
                     ".endm\n"
                     "dls lr, %[count]\n"
                     "1:\n"
                     ".irp half, 0, 8\n"
                     ".irp column, 0, 1, 2\n"
                     "pt_tap q0, q1, %[top], \\column, 0, \\half\n"
                     "pt_tap q0, q1, %[middle], \\column, 3, \\half\n"
                     "pt_tap q0, q1, %[bottom], \\column, 6, \\half\n"
                     ".endr\n"
                     "vst20.32 {q0, q1}, [%[sums]]\n"
                     "vst21.32 {q0, q1}, [%[sums]]!\n"
                     ".endr\n"
                     "add %[top], %[along]\n"
                     "add %[middle], %[along]\n"
                     "add %[bottom], %[along]\n"
                     "le lr, 1b\n"
                     ".purgem pt_tap"
                     : [top] "+&l"(top), [middle] "+&l"(middle), [bottom] "+&l"(bottom), [sums] "+&r"(sums)
                     : [w] "l"(b->weights + 4 * PT_SLICE), [count] "r"(count), [along] "r"(b->column_step)
                     : "lr", "q0", "q1", "q4", "q5", "q6", "memory");
}

VEC_INLINE void depthwise_3x3(const pt_i8_band *b, const pt_i8_scaling *scaling) {
    enum { ROOM = 6 };
    int32_t sums[ROOM * PT_SLICE];
    pt_i8_sums held = {0, b->channels, sums, b->out, PT_SLICE, b->out_pixel};
    for (size_t row = 0; row < b->rows; row++) {
        for (size_t column = 0; column < b->columns; column += ROOM) {
            held.rows = b->columns - column < ROOM ? b->columns - column : ROOM;
            sum_3x3(sums, held.rows, b, b->band + row * b->row_step + column * b->column_step);
            pt_helium_requantize(&held, scaling);
            held.out += held.rows * held.out_row;
        }
    }
}
